option(BUILD_TESTING "Build the tests" ON)
set(CLLIFE_SANITIZE "" CACHE STRING "Sanitizers for all code, as for -fsanitize")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "cllife needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()
set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Clang, which lints and emits libFuzzer's coverage, takes the system's C++ library unless it is told of GCC 16's.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  set(CLLIFE_GCC ${CMAKE_CXX_COMPILER})
endif()
find_program(CLLIFE_GCC NAMES g++-16 g++ REQUIRED)
execute_process(COMMAND ${CLLIFE_GCC} -print-libgcc-file-name OUTPUT_VARIABLE libgcc OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(GET libgcc PARENT_PATH gcc_folder)
set(CLLIFE_GCC_LIBRARY --gcc-install-dir=${gcc_folder})
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:${CLLIFE_GCC_LIBRARY}>)
add_link_options($<$<LINK_LANG_AND_ID:CXX,Clang>:${CLLIFE_GCC_LIBRARY}>)

add_compile_options(-Wall -Wextra -Werror -fPIC -pthread)
# Debian's Abseil includes <ciso646>, which GCC's library answers with a #warning, and its InlinedVector copies its
# unused part.
add_compile_options(-Wno-cpp $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# No function is replaced at run time, so position-independent code can be inlined like any other.
add_compile_options(-fno-semantic-interposition)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300 CL_ENABLE_BETA_EXTENSIONS)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  add_compile_definitions(CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()
if(CLLIFE_SANITIZE)
  add_compile_options(-fsanitize=${CLLIFE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # GCC's manual advises against -Werror here: sanitizers bring false warnings.
  add_compile_options(-Wno-error)
  add_link_options(-fsanitize=${CLLIFE_SANITIZE})
endif()

# The build tree has the layout of an installation, so that cllife finds its parts in one way: relative to itself.
set(CLLIFE_PARTS lib/cllife)
set(CLLIFE_DATA share/cllife)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLLIFE_PARTS})
# An installation has the compiler's C++ library among its parts, since the system's may be older.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CLLIFE_PARTS}" "$ORIGIN")

# Most of a source file's time goes into templates that its neighbours instantiate too.
option(CMAKE_UNITY_BUILD "Compile several sources of a target as one" ON)

# Reading the same library headers again and again is half of a clean build's time.
# A precompiled header serves only sources with its own options, which follow `headers`.
function(cllife_precompile target headers)
  target_compile_options(${target} PRIVATE ${ARGN})
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS)
    return()
  elseif(NOT TARGET ${headers})
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/empty.cpp CONTENT "")
    add_library(${headers} OBJECT ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(${headers} PRIVATE fmt::fmt)
    target_compile_options(${headers} PRIVATE ${ARGN})
    target_precompile_headers(${headers} PRIVATE
      <algorithm> <atomic> <chrono> <deque> <filesystem> <fstream> <functional> <map> <mutex> <optional> <random> <ranges>
      <set> <span> <sstream> <thread> <fmt/format.h> <absl/container/inlined_vector.h> <absl/container/flat_hash_map.h>)
  endif()
  target_precompile_headers(${target} REUSE_FROM ${headers})
endfunction()

# The library of one folder: cllife_library(model SOURCES ... [PUBLIC ...] [PRIVATE ...]) gives cllife::model.
# COLD code spends its time waiting for workers or writing files, and is optimized only as far as that compiles quickly.
function(cllife_library name)
  cmake_parse_arguments(arg "COLD" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(cllife_${name} STATIC ${arg_SOURCES})
  add_library(cllife::${name} ALIAS cllife_${name})
  set_target_properties(cllife_${name} PROPERTIES EXPORT_NAME ${name})
  if(arg_COLD AND NOT CLLIFE_SANITIZE)
    cllife_precompile(cllife_${name} cllife_cold_headers -Og)
  else()
    cllife_precompile(cllife_${name} cllife_headers)
  endif()
  target_compile_features(cllife_${name} PUBLIC cxx_std_23)
  target_include_directories(cllife_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                                   $<INSTALL_INTERFACE:include/cllife>)
  target_link_libraries(cllife_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# A program or shared library that cllife starts or loads. `cllife` is not complete without it.
function(cllife_part target)
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLLIFE_PARTS})
  set_property(GLOBAL APPEND PROPERTY CLLIFE_PART_TARGETS ${target})
  install(TARGETS ${target} RUNTIME DESTINATION ${CLLIFE_PARTS} LIBRARY DESTINATION ${CLLIFE_PARTS})
endfunction()

# Adds sources to a target with libFuzzer's coverage, which only clang can emit.
function(cllife_instrumented_sources target)
  find_program(CLLIFE_CLANG NAMES clang++-22 clang++ REQUIRED)
  if(CLLIFE_SANITIZE)
    set(sanitize -fsanitize=${CLLIFE_SANITIZE} -fno-sanitize=function)
  endif()
  foreach(source IN LISTS ARGN)
    cmake_path(GET source STEM stem)
    set(object ${CMAKE_CURRENT_BINARY_DIR}/${target}-${stem}.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${source} DEPFILE ${object}.d COMMAND_EXPAND_LISTS
      COMMAND ${CLLIFE_CLANG} -std=c++${CMAKE_CXX_STANDARD} -O1 -g1 -DNDEBUG -fPIC -fvisibility=hidden -fsanitize=fuzzer-no-link
              ${CLLIFE_GCC_LIBRARY}
              "$<LIST:TRANSFORM,$<TARGET_PROPERTY:${target},COMPILE_DEFINITIONS>,PREPEND,-D>"
              "$<LIST:TRANSFORM,$<FILTER:$<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>,EXCLUDE,^/usr/include$>,PREPEND,-I>"
              ${sanitize}
              -MD -MF ${object}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${object})
    target_sources(${target} PRIVATE ${object})
  endforeach()
  set_target_properties(${target} PROPERTIES LINKER_LANGUAGE CXX)
endfunction()

option(BUILD_TESTING "Build the tests" ON)
set(CLLIFE_SANITIZE "" CACHE STRING "Sanitizers for all code, as for -fsanitize")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Werror)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=300)
foreach(version 1_0 1_1 1_2 2_0 2_1 2_2)
  add_compile_definitions(CL_USE_DEPRECATED_OPENCL_${version}_APIS)
endforeach()
if(CLLIFE_SANITIZE)
  add_compile_options(-fsanitize=${CLLIFE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${CLLIFE_SANITIZE})
endif()

# The build tree has the layout of an installation, so that cllife finds its parts in one way: relative to itself.
set(CLLIFE_PARTS lib/cllife)
set(CLLIFE_DATA share/cllife)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CLLIFE_PARTS})

# The library of one folder: cllife_library(model SOURCES ... [PUBLIC ...] [PRIVATE ...]) gives cllife::model.
function(cllife_library name)
  cmake_parse_arguments(arg "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(cllife_${name} STATIC ${arg_SOURCES})
  add_library(cllife::${name} ALIAS cllife_${name})
  set_target_properties(cllife_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(cllife_${name} PUBLIC cxx_std_20)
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

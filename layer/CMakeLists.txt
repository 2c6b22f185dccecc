# Takes the sanitizers off the targets that follow in the calling folder.
function(cllife_unsanitized_folder)
  foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options EXCLUDE REGEX "sanitize")
    set_directory_properties(PROPERTIES ${property} "${options}")
  endforeach()
endfunction()

# Both libraries are loaded into other people's programs. So they are never sanitized, since a sanitizer's runtime must
# be there first, and they bring no shared C++ library, which could be older than the one that a driver needs.
cllife_unsanitized_folder()
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-O2 -fvisibility=hidden -ftls-model=initial-exec -ffunction-sections -fdata-sections)
set(CMAKE_INSTALL_RPATH "")
add_link_options(LINKER:-z,nodelete,-z,now,--no-undefined,--gc-sections)

add_library(cllife_shim MODULE shim.cpp)
target_compile_options(cllife_shim PRIVATE -fno-exceptions -fno-builtin -fno-plt)
target_link_options(cllife_shim PRIVATE -nostdlib++ -static-libgcc LINKER:--as-needed)
cllife_part(cllife_shim)

# The model's tables are compiled again, with these options.
function(add_layer target)
  add_library(${target} MODULE ${ARGN}
    api_commands.cpp api_memory.cpp api_objects.cpp api_svm.cpp callbacks.cpp commands.cpp driver.cpp entry.cpp gates.cpp
    host_memory.cpp host_rectangle.cpp intercepted_call.cpp kernels.cpp ledger.cpp objects.cpp process.cpp python.cpp
    recorder.cpp regions.cpp report.cpp sites.cpp storage.cpp
    ../model/calls.cpp ../model/constants.cpp ../model/driver.cpp ../model/rules.cpp)
  target_compile_definitions(${target} PRIVATE NDEBUG XXH_INLINE_ALL)
  target_include_directories(${target} PRIVATE ${xxhash_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE fmt::fmt-header-only nlohmann_json::nlohmann_json)
  target_link_options(${target} PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
                      LINKER:--wrap=__cxa_atexit)
endfunction()

add_layer(cllife_layer)
target_link_options(cllife_layer PRIVATE -static-libstdc++ -static-libgcc)
cllife_part(cllife_layer)

# For tests, whose programs bring the sanitizer's runtime.
if(CLLIFE_SANITIZE)
  add_layer(cllife_layer_sanitized EXCLUDE_FROM_ALL)
  target_compile_options(cllife_layer_sanitized PRIVATE -O1 -fsanitize=${CLLIFE_SANITIZE} -fno-sanitize-recover=all)
  target_link_options(cllife_layer_sanitized PRIVATE LINKER:-z,undefs)
else()
  add_library(cllife_layer_sanitized ALIAS cllife_layer)
endif()

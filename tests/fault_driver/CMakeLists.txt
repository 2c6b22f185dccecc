file(GLOB sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "_test.cpp$")

add_library(cllife_fault_driver SHARED ${sources})
# The libFuzzer process that loads this one supplies the coverage symbols.
add_library(cllife_fault_driver_instrumented SHARED EXCLUDE_FROM_ALL)
cllife_instrumented_sources(cllife_fault_driver_instrumented ${sources})

foreach(target cllife_fault_driver cllife_fault_driver_instrumented)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # The headers, but not the loader. The worker threads outlive any dlclose().
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:OpenCL::OpenCL,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
endforeach()
target_precompile_headers(cllife_fault_driver PRIVATE <algorithm> <atomic> <condition_variable> <deque> <functional> <map>
                          <mutex> <optional> <random> <ranges> <set> <span> <string> <thread> <vector>)

add_executable(fault_driver_test fault_driver_test.cpp build_test.cpp command_buffer_test.cpp transfer_test.cpp)
target_compile_definitions(fault_driver_test PRIVATE FAULT_DRIVER_PATH="$<TARGET_FILE:cllife_fault_driver>")
target_link_libraries(fault_driver_test PRIVATE GTest::gtest_main OpenCL::OpenCL Threads::Threads)
add_dependencies(fault_driver_test cllife_fault_driver)
add_test(NAME fault_driver_test COMMAND fault_driver_test)

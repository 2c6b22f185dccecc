function(add_fault_driver target)
  add_library(${target} SHARED ${ARGN}
    call.cpp command_buffer.cpp context.cpp device.cpp event.cpp icd.cpp kernel.cpp memory.cpp object.cpp
    program.cpp queue.cpp scheduler.cpp semaphore.cpp settings.cpp svm.cpp transfer.cpp)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  # The headers, but not the loader. The worker threads outlive any dlclose().
  target_include_directories(${target} SYSTEM PRIVATE $<TARGET_PROPERTY:OpenCL::OpenCL,INTERFACE_INCLUDE_DIRECTORIES>)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic)
endfunction()

add_fault_driver(cllife_fault_driver)

# The libFuzzer process that loads this one supplies the coverage symbols.
add_fault_driver(cllife_fault_driver_instrumented EXCLUDE_FROM_ALL)
target_compile_options(cllife_fault_driver_instrumented PRIVATE -fsanitize=fuzzer-no-link)

add_executable(fault_driver_test fault_driver_test.cpp)
target_compile_definitions(fault_driver_test PRIVATE FAULT_DRIVER_PATH="$<TARGET_FILE:cllife_fault_driver>")
target_link_libraries(fault_driver_test PRIVATE GTest::gtest_main OpenCL::OpenCL Threads::Threads)
add_dependencies(fault_driver_test cllife_fault_driver)
add_test(NAME fault_driver_test COMMAND fault_driver_test)

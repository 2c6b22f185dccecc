add_executable(layer_tests endings_test.cpp generated_test.cpp reports_test.cpp rules_test.cpp watch_test.cpp watched.cpp)
target_link_libraries(layer_tests PRIVATE cllife::fuzz cllife::watch cllife::support absl::strings GTest::gmock_main)
target_compile_definitions(layer_tests PRIVATE SCRIPTS="${CMAKE_CURRENT_SOURCE_DIR}")
gtest_discover_tests(layer_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

# The programs that are watched stand for other people's, and are built the same way whatever cllife is built with.
cllife_unsanitized_folder()
include_directories(${PROJECT_SOURCE_DIR})
add_compile_options(-O0 -g)
find_library(CLBLAST_LIBRARY clblast REQUIRED)

add_executable(layer_scenarios scenario.cpp scenarios_callbacks.cpp scenarios_endings.cpp scenarios_handles.cpp
               scenarios_memory.cpp scenarios_order.cpp scenarios_svm.cpp)
add_executable(layer_scenarios_asan scenario.cpp scenarios_callbacks.cpp)
# This one also runs on the fault driver, which needs the runtime of whatever sanitizer it is built with.
set(sanitizers address)
if(CLLIFE_SANITIZE MATCHES "address|thread")
  set(sanitizers ${CLLIFE_SANITIZE})
endif()
target_compile_options(layer_scenarios_asan PRIVATE -fsanitize=${sanitizers})
target_link_options(layer_scenarios_asan PRIVATE -fsanitize=${sanitizers})
add_executable(layer_clblast_axpy clblast_axpy.c)
target_link_libraries(layer_clblast_axpy PRIVATE ${CLBLAST_LIBRARY})
add_executable(layer_opens_loader opens_loader.c)
add_library(layer_keeper SHARED keeps_context.c)
target_compile_options(layer_keeper PRIVATE -g0)
target_link_libraries(layer_keeper PRIVATE OpenCL::OpenCL)
target_link_libraries(layer_scenarios PRIVATE layer_keeper)
add_library(layer_other MODULE other_layer.cpp)
foreach(program layer_scenarios layer_scenarios_asan layer_clblast_axpy)
  target_link_libraries(${program} PRIVATE OpenCL::OpenCL)
endforeach()
set_target_properties(layer_scenarios layer_scenarios_asan layer_clblast_axpy layer_opens_loader layer_other layer_keeper
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

foreach(use CLLIFE=cllife LAYER=cllife_layer FAULT_DRIVER=cllife_fault_driver SCENARIOS=layer_scenarios
            SANITIZED_SCENARIOS=layer_scenarios_asan CLBLAST_AXPY=layer_clblast_axpy OPENS_LOADER=layer_opens_loader
            OTHER_LAYER=layer_other)
  string(REPLACE "=" ";" use ${use})
  list(POP_FRONT use macro target)
  target_compile_definitions(layer_tests PRIVATE ${macro}="$<TARGET_FILE:${target}>")
  add_dependencies(layer_tests ${target})
endforeach()
add_dependencies(layer_tests cllife_shim cllife-print cllife-worker)

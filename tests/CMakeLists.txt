include_directories(${PROJECT_SOURCE_DIR})
add_subdirectory(fault_driver)
add_subdirectory(layer)

add_library(cllife_broken_layer MODULE campaign/broken_layer.cpp)
target_include_directories(cllife_broken_layer SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})

add_executable(cllife-tests helpers.cpp scripted.cpp
  model/id_set_test.cpp model/program_text_test.cpp model/trace_text_test.cpp model/machine_test.cpp oracle/judge_test.cpp
  oracle/rules_test.cpp oracle/allowed_test.cpp runner/runner_test.cpp minimize/shrink_test.cpp known/known_bugs_test.cpp fuzz/target_test.cpp
  fuzz/schedule_policy_test.cpp fuzz/driver_signal_test.cpp runner/confinement_test.cpp runner/scheduler_test.cpp runner/leaks_test.cpp
  runner/sanitizers_test.cpp
  report/c_program_test.cpp report/documents_test.cpp campaign/faults_test.cpp
  campaign/campaign_test.cpp campaign/throttling_test.cpp campaign/focus_test.cpp minimize/signature_test.cpp
  litmus/suite_test.cpp cli/cli_test.cpp cli/findings_test.cpp cli/verdicts_test.cpp cli/install_test.cpp
  cli/export_test.cpp report/story_test.cpp)
# What is hot in these tests is in the libraries.
target_compile_options(cllife-tests PRIVATE -O0)
target_precompile_headers(cllife-tests PRIVATE helpers.hpp)
target_link_libraries(cllife-tests PRIVATE cllife::campaign cllife::litmus absl::strings nlohmann_json::nlohmann_json GTest::gmock_main)
target_compile_definitions(cllife-tests PRIVATE
  CLLIFE_BIN="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}" CLLIFE_SOURCE="${PROJECT_SOURCE_DIR}" CLLIFE_BUILD="${PROJECT_BINARY_DIR}"
  CLLIFE_SANITIZE="${CLLIFE_SANITIZE}" FAULT_DRIVER="$<TARGET_FILE:cllife_fault_driver>"
  BROKEN_LAYER="$<TARGET_FILE:cllife_broken_layer>"
  SANITIZED_LAYER="$<TARGET_FILE:cllife_layer_sanitized>" INSTRUMENTED_DRIVER="$<TARGET_FILE:cllife_fault_driver_instrumented>")
add_dependencies(cllife-tests cllife cllife_fault_driver cllife_layer_sanitized cllife_broken_layer)
# The tests of the tsan preset need no coverage.
if(NOT CLLIFE_SANITIZE STREQUAL thread)
  add_dependencies(cllife-tests cllife-fuzz-readers cllife_fault_driver_instrumented)
endif()
gtest_discover_tests(cllife-tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST)

# The walk-throughs of the manual. A program that they build has no sanitizer, and so could not load cllife's parts.
if(NOT CLLIFE_SANITIZE)
  file(GLOB guides CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/guide-*.md)
  foreach(guide IN LISTS guides)
    cmake_path(GET guide STEM name)
    add_test(NAME Manual.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/cli/run_guide.py ${guide} ${PROJECT_BINARY_DIR})
  endforeach()
endif()

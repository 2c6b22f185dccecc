add_executable(cllife-properties programs.cpp model_properties.cpp solver_properties.cpp driver_properties.cpp)
cllife_precompile(cllife-properties cllife_headers)
# RapidCheck's headers use std::aligned_storage, which C++23 deprecates.
target_compile_options(cllife-properties PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
target_link_libraries(cllife-properties PRIVATE cllife::known cllife::report rapidcheck GTest::gtest_main)
add_dependencies(cllife-properties cllife-worker)
install(TARGETS cllife-properties RUNTIME DESTINATION bin)

gtest_discover_tests(cllife-properties DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1 max_success=300")
add_dependencies(cllife-properties cllife_fault_driver)
add_test(NAME Driver.OnTheFaultlessDriver COMMAND cllife-properties --gtest_filter=Driver.*)
set_tests_properties(Driver.OnTheFaultlessDriver PROPERTIES
  ENVIRONMENT "RC_PARAMS=seed=2 max_success=300;CLLIFE_DRIVER=$<TARGET_FILE:cllife_fault_driver>")
add_test(NAME Driver.FailsOnAFaultAndPrintsItsSeed COMMAND cllife-properties --gtest_filter=Driver.GeneratedProgramsConform)
set_tests_properties(Driver.FailsOnAFaultAndPrintsItsSeed PROPERTIES
  ENVIRONMENT "RC_PARAMS=seed=3 max_success=1000;CLLIFE_DRIVER=$<TARGET_FILE:cllife_fault_driver>;CLLIFE_FAULT=mem-destructor-lifo"
  PASS_REGULAR_EXPRESSION "seed=3.*on_destroy.*mem-destructor-lifo")

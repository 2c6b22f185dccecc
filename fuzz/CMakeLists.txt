cllife_library(fuzz
  SOURCES builder.cpp generator.cpp motifs.cpp mutator.cpp shape.cpp features.cpp focus.cpp avoidance.cpp states.cpp build_budget.cpp
          driver_signal.cpp edge_table.cpp input_selection.cpp schedule_policy.cpp function_health.cpp
  PUBLIC cllife::oracle cllife::runner
  PRIVATE absl::strings)

# OSS-Fuzz and ClusterFuzzLite name the engine. cllife's own code is not instrumented: what counts is the model's state
# and, if it is instrumented, the driver, which finds the engine's hooks among this program's exports.
if(DEFINED ENV{LIB_FUZZING_ENGINE})
  set(engine $ENV{LIB_FUZZING_ENGINE})
else()
  find_library(engine Fuzzer HINTS /usr/lib/llvm-22/lib REQUIRED NO_CACHE)
endif()
set(CLLIFE_FUZZING_ENGINE ${engine} CACHE STRING "What a libFuzzer target links with")
add_executable(cllife-fuzzer target.cpp)
# With libc before it, the engine's own memcmp and strstr stay out, which would race on the driver's threads. The hooks
# must still come before libc.
target_link_libraries(cllife-fuzzer PRIVATE cllife::known cllife::executor cllife::report absl::strings
                      cllife_hooks -l:libc.so.6 ${CLLIFE_FUZZING_ENGINE})
# Not gcc's hook, __sanitizer_cov_trace_pc, which libFuzzer answers by exiting.
foreach(hooks __sanitizer_cov_8bit_counters_init __sanitizer_cov_pcs_init __sanitizer_cov_trace_[cdgs]* __sanitizer_cov_trace_pc_indir __sancov_*)
  target_link_options(cllife-fuzzer PRIVATE LINKER:--export-dynamic-symbol=${hooks})
endforeach()
cllife_part(cllife-fuzzer)

if(NOT BUILD_TESTING)
  return()
endif()
add_executable(cllife-fuzz-readers EXCLUDE_FROM_ALL readers_target.cpp)
cllife_instrumented_sources(cllife-fuzz-readers ../model/program_text.cpp ../model/trace_text.cpp)
target_link_libraries(cllife-fuzz-readers PRIVATE cllife::known simdjson::simdjson ${CLLIFE_FUZZING_ENGINE})
# The instrumented readers come first, and take the place of those in the model's library.
target_link_options(cllife-fuzz-readers PRIVATE LINKER:--allow-multiple-definition)
set_target_properties(cllife-fuzz-readers PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

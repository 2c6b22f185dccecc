# The side that loads a driver, and the side that never does.
cllife_library(executor
  SOURCES platform.cpp executor.cpp perform.cpp worker_context.cpp thread_pool.cpp supervised.cpp fork_server.cpp
          leaks.cpp edges.cpp
  PUBLIC cllife::runner cllife_hooks OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS}
  PRIVATE PkgConfig::dw)
cllife_library(runner
  SOURCES trace_buffer.cpp process.cpp watchdog.cpp stacks.cpp drivers.cpp libraries.cpp runner.cpp cached_objects.cpp confinement.cpp
  PUBLIC cllife::model cllife::support
  PRIVATE cllife::watch absl::strings PkgConfig::dw)
# A worker starts the sooner the fewer libraries it loads. A driver's sanitizer finds its hook among the exports.
target_link_options(cllife_executor INTERFACE LINKER:--as-needed,--export-dynamic-symbol=__sanitizer_report_error_summary)

add_executable(cllife-worker worker_main.cpp)
target_link_libraries(cllife-worker PRIVATE cllife::executor)
cllife_part(cllife-worker)

# No sanitizer may see into these: they run inside its own functions, and must not order a driver's threads for it.
add_library(cllife_hooks SHARED scheduler.c heap.c)
add_library(cllife_coverage MODULE coverage.cpp)
foreach(part cllife_hooks cllife_coverage)
  target_include_directories(${part} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${part} PRIVATE -O2 -g1 -fno-sanitize=all -ftls-model=initial-exec)
  set_target_properties(${part} PROPERTIES UNITY_BUILD OFF)
  cllife_part(${part})
endforeach()

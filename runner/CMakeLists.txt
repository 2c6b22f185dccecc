# The side that loads a driver, and the side that never does.
cllife_library(executor
  SOURCES platform.cpp executor.cpp perform.cpp station.cpp crew.cpp supervised.cpp
  PUBLIC cllife::runner OpenCL::OpenCL Threads::Threads ${CMAKE_DL_LIBS})
cllife_library(runner
  SOURCES board.cpp process.cpp watchdog.cpp drivers.cpp runner.cpp stand_ins.cpp confinement.cpp
  PUBLIC cllife::model cllife::support
  PRIVATE absl::strings)

add_executable(cllife-worker worker_main.cpp)
target_link_libraries(cllife-worker PRIVATE cllife::executor)
cllife_part(cllife-worker)

add_executable(layer_bench calls.cpp)
target_link_libraries(layer_bench PRIVATE OpenCL::OpenCL Threads::Threads)

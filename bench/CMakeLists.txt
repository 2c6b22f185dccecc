add_subdirectory(layer)

add_executable(cllife-bench-bare bare_loop.cpp)
target_link_libraries(cllife-bench-bare PRIVATE OpenCL::OpenCL)
add_library(cllife-bench-count MODULE count_layer.cpp)
add_executable(cllife-bench-oracle oracle.cpp)
cllife_precompile(cllife-bench-oracle cllife_headers)
target_link_libraries(cllife-bench-oracle PRIVATE cllife::oracle)

cmake_minimum_required(VERSION 3.25)
project(cllife VERSION 0.1.0 DESCRIPTION "Judges OpenCL object lifetimes against the specification" LANGUAGES C CXX)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(support)
add_subdirectory(model)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

cmake_minimum_required(VERSION 3.25)
project(cllife VERSION 0.1.0 DESCRIPTION "Judges OpenCL object lifetimes against the specification" LANGUAGES C CXX)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(support)
add_subdirectory(model)
add_subdirectory(oracle)
add_subdirectory(runner)
add_subdirectory(report)
add_subdirectory(fuzz)
add_subdirectory(campaign)
add_subdirectory(layer)
add_subdirectory(watch)
add_subdirectory(cli)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/corpus ${PROJECT_BINARY_DIR}/${CLLIFE_DATA} SYMBOLIC)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()

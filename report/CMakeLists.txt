cllife_library(report COLD
  SOURCES terminal.cpp c_calls.cpp c_evidence.cpp c_variables.cpp c_program.cpp c_scaffolding.cpp issue.cpp json.cpp html.cpp timeline.cpp junit.cpp
          reference.cpp summary.cpp story.cpp excerpt.cpp test_case.cpp cts.cpp job_summary.cpp
  PUBLIC cllife::oracle cllife::support
  PRIVATE absl::strings nlohmann_json::nlohmann_json)

# A reproducer that needs a seeded schedule holds the workers' scheduler.
set(scheduler ${PROJECT_SOURCE_DIR}/runner/scheduler.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scheduler})
file(READ ${scheduler} scheduler_source)
file(CONFIGURE OUTPUT scheduler_source.inc CONTENT "R\"c(@scheduler_source@)c\"" @ONLY)
set_property(SOURCE c_scaffolding.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR})

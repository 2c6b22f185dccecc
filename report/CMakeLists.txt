cllife_library(report
  SOURCES terminal.cpp c_calls.cpp c_evidence.cpp c_variables.cpp c_program.cpp c_scaffolding.cpp issue.cpp json.cpp html.cpp timeline.cpp junit.cpp
          reference.cpp summary.cpp
  PUBLIC cllife::oracle cllife::support
  PRIVATE absl::strings nlohmann_json::nlohmann_json)

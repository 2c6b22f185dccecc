cllife_library(litmus COLD
  SOURCES suite.cpp answers.cpp expectations.cpp outcome.cpp survey.cpp table.cpp
  PUBLIC cllife::known cllife::report
  PRIVATE nlohmann_json::nlohmann_json)

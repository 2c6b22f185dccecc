cllife_library(model
  SOURCES calls.cpp constants.cpp driver.cpp program.cpp refusal.cpp arguments.cpp functions.cpp rules.cpp
          schedule.cpp program_text.cpp trace_text.cpp
          machine.cpp legality.cpp validity.cpp contents.cpp progress.cpp state_hash.cpp clean_up.cpp
  PUBLIC absl::inlined_vector fmt::fmt
  PRIVATE absl::flat_hash_map absl::flat_hash_set absl::strings simdjson::simdjson nlohmann_json::nlohmann_json)

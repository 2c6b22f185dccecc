cllife_library(watch
  SOURCES calls.cpp channel.cpp collector.cpp driver_users.cpp ending.cpp ledger.cpp process_tree.cpp
          render.cpp suppressions.cpp symbols.cpp watch.cpp
  PUBLIC cllife::model cllife::support nlohmann_json::nlohmann_json
  PRIVATE absl::flat_hash_map absl::strings PkgConfig::dw)

add_executable(cllife-print print_main.cpp)
target_link_libraries(cllife-print PRIVATE cllife::watch)
cllife_part(cllife-print)

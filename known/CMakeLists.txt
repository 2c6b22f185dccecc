cllife_library(known
  SOURCES known_bugs.cpp
  PUBLIC cllife::minimize
  PRIVATE absl::strings tomlplusplus::tomlplusplus)

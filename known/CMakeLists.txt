cllife_library(known COLD
  SOURCES known_bugs.cpp
  PUBLIC cllife::minimize
  PRIVATE absl::strings tomlplusplus::tomlplusplus)

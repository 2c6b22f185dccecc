cllife_library(minimize COLD
  SOURCES shrink.cpp signature.cpp ingredients.cpp title.cpp minimizer.cpp reduction.cpp confirm.cpp
  PUBLIC cllife::fuzz cllife::runner
  PRIVATE absl::strings)

cllife_library(support SOURCES escape.cpp files.cpp outputs.cpp spawn.cpp PUBLIC fmt::fmt PRIVATE absl::strings)
target_compile_definitions(cllife_support PRIVATE CLLIFE_PARTS="${CLLIFE_PARTS}" CLLIFE_DATA="${CLLIFE_DATA}")

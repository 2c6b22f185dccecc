cllife_library(support SOURCES files.cpp spawn.cpp PUBLIC fmt::fmt)
target_compile_definitions(cllife_support PRIVATE CLLIFE_PARTS="${CLLIFE_PARTS}" CLLIFE_DATA="${CLLIFE_DATA}")

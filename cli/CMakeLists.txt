add_executable(cllife main.cpp common.cpp fuzz.cpp findings.cpp export.cpp run.cpp allowed.cpp litmus.cpp lookup.cpp watch.cpp)
target_link_libraries(cllife PRIVATE cllife::campaign cllife::litmus cllife::watch absl::strings CLI11::CLI11)
target_compile_definitions(cllife PRIVATE CLLIFE_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and CLI11 is slow to compile.
target_compile_options(cllife PRIVATE -O0)
target_precompile_headers(cllife PRIVATE <CLI/CLI.hpp> <fmt/format.h> <absl/container/inlined_vector.h> <ranges>)
get_property(parts GLOBAL PROPERTY CLLIFE_PART_TARGETS)
add_dependencies(cllife ${parts})
install(TARGETS cllife RUNTIME DESTINATION bin)

#pragma once

#include <string>
#include <vector>

#include "fuzz/known.hpp"
#include "runner/drivers.hpp"

namespace cllife::cli {

inline constexpr const char* driver_help =
    "Part of a platform's name, or an .icd file, a library or a conda prefix (default: PoCL, or the only driver)";
inline constexpr const char* known_help = "A file of known bugs, besides cllife's own";

/// Reads a program and checks that it is legal. Errors name the file and the line.
Program load_program(const fs::path& file);

/// Prints the findings of one trace, notes included. Gives whether one accuses the driver and is not known.
bool print_findings(const Judgement& judgement, const Trace& trace, const std::vector<KnownBug>& known);

}  // namespace cllife::cli

#pragma once

#include <string>
#include <vector>

#include "support/spawn.hpp"

namespace cllife {

/// Makes a worker load first what a driver's `library` cannot bring along later: the runtimes of its sanitizers, the
/// hooks of its coverage, and the C++ library of its conda prefix if that is newer than the worker's. Gives the names
/// of the sanitizers.
std::vector<std::string> add_runtimes(const std::string& library, Environment& environment);

}  // namespace cllife

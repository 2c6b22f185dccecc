#pragma once

#include "known/known_bugs.hpp"
#include "report/summary.hpp"

namespace cllife {

/// Adds to the known-bugs file, which it makes if need be, an entry for each of `findings` that still stands and whose
/// signature it does not list. What is in the file stays as it is. Gives the new entries. Throws InputError.
std::vector<KnownBug> accept_findings(std::vector<Bucket> findings, const fs::path& file);

}  // namespace cllife

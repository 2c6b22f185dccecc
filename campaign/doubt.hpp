#pragma once

#include <optional>
#include <vector>

#include "fuzz/investigator.hpp"
#include "support/files.hpp"

namespace cllife {

/// What a libFuzzer worker left behind when it stopped.
struct Doubt {
  std::vector<Machine> recent;   ///< Oldest first. The last is the one that ran.
  std::optional<Sighting> seen;  ///< None if no sound trace was left.
  Diagnostics diagnostics = {};  ///< They are not saved.
};

/// What stands in the way of `plan` in its trace, if anything. Throws InputError if the trace is unsound.
std::optional<Sighting> sighting_in(const Machine& plan, Trace trace, Schedule schedule);

/// Saves a doubt in `folder`, so that a kill does not lose it, and gives the path of its program. Its trace and the
/// programs before it lie beside that.
fs::path save_doubt(const fs::path& folder, const Doubt& doubt);
/// With no program in it, if that is not legal on `driver`. A trace from another driver is left out.
Doubt load_doubt(const fs::path& program, const Driver& driver);
void remove_doubt(const fs::path& program);

}  // namespace cllife

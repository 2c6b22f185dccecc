#pragma once

#include <optional>
#include <vector>

#include "minimize/minimizer.hpp"
#include "support/files.hpp"

namespace cllife {

/// What a libFuzzer worker left behind when it stopped.
struct Candidate {
  std::vector<Machine> recent;   ///< Oldest first. The last is the one that ran.
  std::optional<Failure> seen;   ///< None if no sound trace was left.
  Diagnostics diagnostics = {};  ///< They are not saved.
};

/// What can be told of a failure without minimizing: its symptom, any early signature, and where a leak was allocated.
std::string kind_of(const Candidate& candidate);

/// What stands in the way of `plan` in its trace, if anything. Throws InputError if the trace is unsound.
std::optional<Failure> failure_in(const Machine& plan, Trace trace);

/// Saves a candidate in `folder`, so that a kill does not lose it, and gives the path of its program. Its trace and the
/// programs before it lie beside that.
fs::path save_candidate(const fs::path& folder, const Candidate& candidate);
/// With no program in it, if that is not legal on `driver`. A trace from another driver is left out.
Candidate load_candidate(const fs::path& program, const Driver& driver);
void remove_candidate(const fs::path& program);

}  // namespace cllife

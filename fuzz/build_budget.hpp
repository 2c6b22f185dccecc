#pragma once

#include <array>
#include <atomic>

#include "fuzz/builder.hpp"

namespace cllife {

/// One build can take a driver as long as a thousand other programs. This keeps what builds from source add to a
/// search's time, and what builds from a binary add, to a sixteenth each. Workers share it; all zeros is its start.
class BuildBudget {
 public:
  bool affords(const Machine& plan) const;
  /// `plan` without the builds that cannot be afforded now.
  Machine trim(const Machine& plan, Filter& filter) const;
  /// If a plan builds, or `warms_up` its worker, what `seconds` is above the usual time is put down to compiling. Gives
  /// the part that is search.
  double charge(const Machine& plan, double seconds, bool warms_up);
  /// All that was charged, less compiling.
  double searching() const { return searching_; }
  /// The compiling that programs asked for. What a new worker has to compile again is in neither.
  double building() const { return spent_[0] + spent_[1]; }

 private:
  bool affords(Call maker) const;

  std::atomic<double> searching_;
  std::atomic<double> typical_;
  std::array<std::atomic<double>, 2> spent_;  ///< On sources, and on binaries.
};

}  // namespace cllife

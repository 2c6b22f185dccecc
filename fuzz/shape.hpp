#pragma once

#include <bitset>
#include <span>

#include "model/program.hpp"

namespace cllife {

/// A minimized program, as a pattern. A program contains it if it makes the same calls on the same objects in the same
/// order, whatever else it does. Since shrinking has tried the simpler forms, `marker` stands for any command, `read`
/// for any on a buffer, `buffer` for a sub-buffer too, `kernel` for a clone, and `status` in a callback for any call
/// that names the event. An option that is absent may be present.
class Shape {
 public:
  explicit Shape(Program pattern);

  using Calls = std::bitset<call_count>;
  /// A match whose last statement is `op`, which is or would be statement `id` of `plan`. It gives the last statement
  /// of the match that is no clean-up, or none. `present` has at least the calls up to there.
  Id ends_at(const Listing& plan, Id id, const Op& op, const Calls& present) const;
  bool may_end_with(Call call) const;
  const Program& pattern() const { return pattern_; }

 private:
  class Matcher;

  Program pattern_;
  std::vector<Id> actions_;  ///< Statements whose order matters. The others only make objects for these.
  Calls calls_;              ///< That a program must have.
};

/// The clean-up counts as part of `plan`.
bool contains_any(const Listing& plan, std::span<const Shape> shapes);

}  // namespace cllife

#pragma once

#include <optional>

#include "fuzz/avoidance.hpp"
#include "model/machine.hpp"

namespace cllife {

/// Builds a program from statements that may or may not fit, and keeps only those that are legal. Everything that
/// makes or edits a program goes through this, so none of them can make an illegal one.
class Builder {
 public:
  /// Where each statement of some other program went; none if it was left out.
  using Renaming = ById<Id>;

  /// With a filter, it also leaves out what that stops.
  explicit Builder(Support support, Filter* filter = nullptr);

  const Machine& machine() const { return machine_; }
  const Program& program() const { return machine_.program(); }
  const Filter* filter() const { return filter_; }
  size_t size() const { return program().ops.size(); }

  /// None if it is refused; `rejection` then says why, if the reason is a rule.
  Id add(const Op& op);
  const std::optional<Rejection>& rejection() const { return rejection_; }
  /// Adds a statement of another program. Events that were left out leave its wait list.
  Id copy(Op op, const Renaming& renaming);

  /// Winds the program up. What stands in the way of that is left out.
  Machine finish() &&;

 private:
  Machine machine_;
  Filter* filter_;
  std::optional<Rejection> rejection_;
};

/// `program` without the statements for which `left_out` is set, and without all that then becomes illegal.
Machine rebuild(const Program& program, Support support, const ById<char>& left_out = {}, Filter* filter = nullptr);

/// One program after the other, each with its clean-up written out.
Machine concatenate(const std::vector<Machine>& plans);

}  // namespace cllife

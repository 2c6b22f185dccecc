#pragma once

// What the specification lets a program do, with no driver: the same ordering rules, with the program's own order in
// place of a trace.

#include <optional>
#include <vector>

#include "oracle/explain.hpp"
#include "oracle/solver.hpp"

namespace cllife {

/// Whether one moment may come before another.
struct Possibility {
  enum class Is : uint8_t { allowed, forbidden, inconclusive };
  Is is;
  bool inferred = false;             ///< Stated clauses alone would allow it.
  std::vector<Reason> reasons = {};  ///< If it is forbidden.
  std::vector<Moment> witness = {};  ///< If it is allowed: a schedule in which it does.
};

/// Whether host memory may be freed at an `ask_free` or `free_host` statement.
struct Safety {
  enum class Is : uint8_t { safe, unsafe, open, inconclusive };
  Is is;
  std::vector<Reason> reasons = {};
  std::vector<Moment> witness = {};  ///< If it is unsafe: a schedule in which the memory is still needed.
};

class Outcomes {
 public:
  /// `plan` must outlive this. `clauses` leaves rules out, to see what rests on them.
  Outcomes(const Machine& plan, Version version, Clauses clauses = all_clauses());

  /// Whether any schedule keeps every rule. None on a time-out.
  std::optional<bool> consistent();
  /// Without `explain` there are neither reasons nor a witness.
  Possibility may_precede(Moment first, Moment second, bool explain = true);
  /// Whether these moments may come in this order. None on a time-out.
  std::optional<bool> admits(std::span<const Moment> sequence);
  Safety may_free(Id statement);

  /// The moments worth listing: where callbacks begin, releases are entered and commands complete.
  std::vector<Moment> landmarks() const;

 private:
  /// Z3 takes only what a graph cannot settle. With `explain`, `witness` is put in the order of a schedule, if any.
  Solution solve(Clauses clauses, std::span<const Constraint> asked, bool explain, std::vector<Moment>& witness);

  const Machine& plan_;
  History history_;
  Order order_;
  Clauses clauses_;
  std::optional<Solver> solver_;
  Explainer say_;
};

/// What a claim's point means. `begin` and `end` are those of a callback or host function, else of a command, else of
/// a call.
Moment moment_of(const Listing& listing, Point point);

}  // namespace cllife

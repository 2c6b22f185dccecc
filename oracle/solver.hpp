#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "oracle/order.hpp"

namespace cllife {

/// An order in Z3: each moment that was not seen is an integer, and each constraint a labelled inequality.
class Solver {
 public:
  Solver(const History& history, const Order& order);
  ~Solver();

  /// Whether the chosen clauses can hold together with `extra`. With `explain`, a broken order comes with a minimal
  /// core, which leaves `extra` out.
  Solution solve(Clauses clauses, std::span<const Constraint> extra = {}, bool explain = true);
  /// After `solve` has found that the order conforms: those moments, in the order of its schedule.
  std::vector<Moment> schedule(std::vector<Moment> moments);

 private:
  struct State;
  std::unique_ptr<State> state_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace cllife

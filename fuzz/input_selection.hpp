#pragma once

#include <functional>

#include "fuzz/generator.hpp"
#include "fuzz/states.hpp"

namespace cllife {

/// Chooses the next program to run. The model tells which states a program will reach for a fraction of what a driver
/// takes to run it, so while new programs easily reach new states, it makes a few and keeps the one with the most.
/// After that, half its programs are bred from the corpus.
class InputSelection {
 public:
  /// None, one to mutate, or two to cross.
  using Parents = absl::InlinedVector<const Program*, 2>;

  InputSelection(Support support, Avoidance avoidance, const SharedStatistics& statistics)
      : support_(support), filter_(std::move(avoidance)), statistics_(statistics) {}

  /// A new program, with no feedback.
  Machine fresh(Random& random);
  /// `parents` is asked only if they are needed.
  Machine next(Random& random, const std::function<Parents()>& parents);
  const Avoidance& avoidance() const { return filter_.avoidance(); }

 private:
  Machine child(const Parents& parents, Random& random);
  size_t novelty(const Machine& plan);

  Support support_;
  Filter filter_;
  const SharedStatistics& statistics_;
  double yield_ = 1;  ///< The share of recent candidates that had a new state.
  std::vector<State> states_;
};

}  // namespace cllife

#pragma once

#include <functional>

#include "fuzz/generator.hpp"
#include "fuzz/states.hpp"

namespace cllife {

/// Chooses the next program to run. The model tells which states a program will reach for a fraction of what a driver
/// takes to run it, so while new programs easily reach new states, it makes a few and keeps the one with the most.
/// After that, half its programs are bred from the corpus.
class Breeder {
 public:
  Breeder(Support support, Avoidance avoidance, const Commons& commons)
      : support_(support), lookout_(std::move(avoidance)), commons_(commons) {}

  /// A new program, with no feedback.
  Machine fresh(Random& random);
  /// `parents` is asked only if they are needed. It gives none, one to mutate, or two to cross.
  Machine next(Random& random, const std::function<std::vector<Program>()>& parents);
  const Avoidance& avoidance() const { return lookout_.avoidance(); }

 private:
  Machine child(const std::vector<Program>& parents, Random& random);
  size_t novelty(const Machine& plan);

  Support support_;
  Lookout lookout_;
  const Commons& commons_;
  double yield_ = 1;  ///< The share of recent candidates that had a new state.
  std::vector<State> states_;
};

}  // namespace cllife

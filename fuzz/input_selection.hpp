#pragma once

#include <unordered_map>

#include "fuzz/generator.hpp"
#include "fuzz/states.hpp"

namespace cllife {

/// Chooses the next program to run. The model tells which states a program will reach for a fraction of what a driver
/// takes to run it, so while new programs easily reach new states, it makes a few and keeps the one with the most.
/// After that, half its programs are bred from libFuzzer's corpus. Besides, it breeds from the programs that reached
/// the rarest signal in the driver: three quarters of all where that has edges, and an eighth where it does not.
/// Under ThreadSanitizer, two programs in three are made for races instead.
class InputSelection {
 public:
  /// The texts of a parent, and of another to cross it with. Either may be empty.
  using Parents = std::array<std::string_view, 2>;

  InputSelection(Support support, Avoidance avoidance, SharedStatistics& statistics)
      : support_(support), filter_(std::move(avoidance)), statistics_(statistics), rare_(statistics.driver_signal) {}

  /// A new program, with no feedback.
  Machine fresh(Random& random);
  /// A child has the schedule of its first parent.
  Machine next(Random& random, const Parents& offered);
  const Avoidance& avoidance() const { return filter_.avoidance(); }
  void avoid(Avoidance avoidance) { filter_ = Filter(std::move(avoidance)); }

 private:
  Machine affordable(Machine plan);
  Machine child(const Parents& parents, Random& random);
  std::optional<Machine> child_in_turn(RareParents::Parent picked, Random& random);
  const Program& parsed(std::string_view text);
  size_t novelty(const Machine& plan);

  Support support_;
  Filter filter_;
  SharedStatistics& statistics_;
  RareParents rare_;
  std::unordered_map<std::string, Program> parsed_;
  std::vector<State> states_;
};

}  // namespace cllife

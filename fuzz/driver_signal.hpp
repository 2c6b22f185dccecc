#pragma once

#include <array>
#include <atomic>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "fuzz/random.hpp"

namespace cllife {

/// A place from which a driver locks or allocates or, from `place_count` on, an edge of an instrumented one.
using Signal = uint32_t;
inline constexpr size_t place_count = size_t{1} << 13;
inline constexpr size_t edge_count = size_t{1} << 19;

/// What a campaign has reached inside the driver, how often, and with which programs. Workers share it, and all zeros
/// is its start.
class DriverSignal {
 public:
  /// Counts a run of `program`, and keeps it for each signal that has none yet, or one of more lines. Gives the first
  /// that had none.
  std::optional<Signal> add(std::span<const Signal> reached, std::string_view program);
  /// Takes over what an earlier run kept.
  void restore(Signal signal, std::string_view program);

  /// Of those that have a program, in the order in which they came.
  size_t size() const { return size_; }
  Signal operator[](size_t position) const { return order_[position]; }
  std::string_view program(Signal signal) const;
  bool is_reached(Signal signal) const { return entries_[signal].runs != 0; }
  bool is_rare(Signal signal) const { return entries_[signal].runs < 64; }
  uint32_t edges() const { return edges_; }
  uint32_t runs(Signal signal) const { return entries_[signal].runs; }
  /// How often its program was a parent.
  uint32_t children(Signal signal) const { return entries_[signal].children; }
  /// Gives how many there were before.
  uint32_t count_child(Signal signal) { return entries_[signal].children++; }

 private:
  struct Entry {
    std::atomic<uint64_t> program;  ///< From the top: its offset in `texts_`, and 16 bits each of lines and bytes.
    std::atomic<uint32_t> runs;
    std::atomic<uint32_t> children;
  };
  /// 0 if there is no room.
  uint64_t store(std::string_view program);
  /// Whether it is the signal's first.
  bool assign(Signal signal, uint64_t stored);

  std::array<Entry, place_count + edge_count> entries_;
  std::array<std::atomic<Signal>, place_count + edge_count> order_;
  std::atomic<uint32_t> size_;
  std::atomic<uint32_t> edges_;
  std::atomic<uint64_t> used_;
  std::array<char, size_t{64} << 20> texts_;
};

/// Picks parents so that the rarest signal gets the most children. A new edge thus has the search nearly to itself
/// until it has had as much effort as the others, which is what gets through a chain of conditions.
class RareParents {
 public:
  explicit RareParents(DriverSignal& signal) : signal_(signal) {}

  struct Parent {
    std::string_view program;  ///< Empty if there is none.
    uint32_t turn = 0;         ///< How often its signal was picked before.
  };
  Parent pick(Random& random);

 private:
  void update();

  DriverSignal& signal_;
  std::vector<Signal> parents_;     ///< The newest first.
  std::vector<double> cumulative_;  ///< Their weights.
  size_t picks_ = 0;
};

}  // namespace cllife

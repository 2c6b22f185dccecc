#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace cllife {

/// The edge counters of the instrumented libraries that this process has loaded. An edge has the same number in every
/// process that loads the same libraries.
class Edges {
 public:
  Edges();

  /// How many numbers there are. With gcc's instrumentation they are hashes, and most stand for no edge.
  size_t size() const { return size_; }
  /// Adds the edges that have been passed since `clear`.
  void add_passed(std::vector<uint32_t>& edges) const;
  void clear() const;
  /// Of its code; null if that is not known, or not yet.
  const void* address(size_t edge) const;

 private:
  struct Region {
    std::span<uint8_t> counters;
    const void* const* addresses;  ///< May be null.
    size_t stride;
  };
  void add_library(const char* path, uintptr_t base);

  std::vector<Region> regions_;
  size_t size_ = 0;
};

/// Adds `first` plus the position of each counter that is not 0.
void add_nonzero(std::span<const uint8_t> counters, uint32_t first, std::vector<uint32_t>& positions);

/// What libcllife_coverage.so fills in, under the name `cllife_traced_edges`, for a driver that calls it at each edge.
struct TracedEdges {
  static constexpr size_t count = size_t{1} << 17;
  uint8_t counters[count];
  const void* addresses[count];
  bool used;
};

}  // namespace cllife

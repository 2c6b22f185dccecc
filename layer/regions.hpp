#pragma once

// Ranges of the address space that OpenCL has a claim on, found by address. The index is split by address, and a search
// takes no lock where there is nothing to find.

#include <absl/container/inlined_vector.h>

#include <atomic>
#include <memory>

#include "layer/objects.hpp"

namespace cllife::layer {

struct Command;
struct Storage;

struct Range {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  static Range of(const void* start, size_t size) {
    const auto address = reinterpret_cast<uintptr_t>(start);
    return {address, address + std::min(size, UINTPTR_MAX - address)};
  }
  bool empty() const { return begin >= end; }
  bool overlaps(Range other) const { return begin < other.end && other.begin < end; }
};

struct Region {
  /// A source is `sealed` as well for as long as nothing but the host can write it.
  /// `device_writes` stands for a destination or a host pointer in memory that is not the application's to free.
  enum class Use : uint8_t { source, sealed, destination, device_writes, host_ptr, mapping, svm };

  Use use;
  Range range;
  uint32_t context = 0;
  std::weak_ptr<Command> command = {};  ///< Of a source, a destination or a mapping.
  std::weak_ptr<Storage> storage = {};  ///< Of the others.
};

/// Keeps a region in the index.
class Claim {
 public:
  Claim() = default;
  explicit Claim(Region* region);
  Claim(Claim&&) noexcept = default;
  Claim& operator=(Claim other) noexcept {
    region_.swap(other.region_);
    return *this;
  }
  ~Claim();

  Region* operator->() const { return region_.get(); }
  explicit operator bool() const { return region_ != nullptr; }

 private:
  std::shared_ptr<Region> region_;
};

using Regions = absl::InlinedVector<std::shared_ptr<Region>, 2>;
Regions regions_in(Range range, Flags<Region::Use> uses, size_t limit = SIZE_MAX);

/// One bit for each 16 bytes of address, modulo 32 MiB: whether a region may start there. A block of the heap that
/// holds any of a region holds its start.
extern std::array<std::atomic<uint64_t>, size_t{1} << 15> region_starts;

/// False if certainly no region starts in the range.
inline bool may_start_in(Range range) {
  const uintptr_t first = range.begin >> 4;
  const uintptr_t last = (range.end - 1) >> 4;
  const auto word = [](uintptr_t n) { return region_starts[n % region_starts.size()].load(std::memory_order_relaxed); };
  uint64_t mask = ~uint64_t{0} << first % 64;
  // For a large block, the search is cheaper than this.
  if (last - first > 4096) return !range.empty();
  for (uintptr_t n = first / 64; n < last / 64; ++n) {
    if ((word(n) & std::exchange(mask, ~uint64_t{0})) != 0) return true;
  }
  return (word(last / 64) & mask & ~uint64_t{0} >> (63 - last % 64)) != 0;
}

}  // namespace cllife::layer

#pragma once

#include <cstdint>
#include <iterator>
#include <random>

namespace cllife {

/// The same numbers from the same seed on every platform, which the standard's distributions do not promise.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed * 0x9E3779B97F4A7C15 ^ seed >> 7) {}

  uint32_t next() { return static_cast<uint32_t>(engine_() >> 32); }
  size_t below(size_t bound) { return (uint64_t{next()} * bound) >> 32; }
  size_t between(size_t least, size_t most) { return least + below(most - least + 1); }
  bool one_in(size_t odds) { return below(odds) == 0; }
  template <typename Range>
  auto pick(const Range& range) {
    return range[below(std::size(range))];
  }

 private:
  std::linear_congruential_engine<uint64_t, 6364136223846793005, 1442695040888963407, 0> engine_;
};

}  // namespace cllife

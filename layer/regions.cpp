#include "layer/regions.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "layer/lock.hpp"

namespace cllife::layer {

std::array<std::atomic<uint64_t>, size_t{1} << 15> region_starts;

namespace {

constexpr int chunk_bits = 18;

/// The use and the power of two of the length, which bounds how far before a range a region that overlaps it can begin;
/// then the range, which thousands of transfers may share.
using Key = std::tuple<Region::Use, int, uintptr_t, uintptr_t, const Region*>;

struct alignas(64) Shard {
  std::atomic<size_t> size = 0;
  std::mutex mutex;
  std::map<Key, std::shared_ptr<Region>> regions;
};
std::array<Shard, 128> shards;

/// How many regions stand behind each bit of `region_starts`. Both wrap around with the shards, whose mutexes guard
/// them.
std::array<uint32_t, region_starts.size() * 64> start_counts;
static_assert(start_counts.size() * 16 == shards.size() << chunk_bits);

void count_start(const Shard& shard, Range range, int change) {
  if (&shard != &shards[(range.begin >> chunk_bits) % shards.size()]) return;
  const size_t place = (range.begin >> 4) % start_counts.size();
  start_counts[place] += static_cast<uint32_t>(change);
  const uint64_t bit = uint64_t{1} << place % 64;
  start_counts[place] != 0 ? region_starts[place / 64] |= bit : region_starts[place / 64] &= ~bit;
}

Key key_of(const Region& region) {
  const auto [begin, end] = region.range;
  return {region.use, 63 - std::countl_zero(end - begin), begin, end, &region};
}

void search(const Shard& shard, Range range, Region::Use use, size_t limit, Regions& found) {
  const auto& regions = shard.regions;
  auto entry = regions.lower_bound({use, 0, 0, 0, nullptr});
  while (entry != regions.end() && entry->second->use == use && found.size() < limit) {
    const auto [same_use, width, begin, end, region] = entry->first;
    const uintptr_t earliest = range.begin - std::min(range.begin, UINTPTR_MAX >> (63 - width));
    if (begin >= range.end) {
      entry = regions.lower_bound({use, width + 1, 0, 0, nullptr});
    } else if (begin < earliest) {
      entry = regions.lower_bound({use, width, earliest, 0, nullptr});
    } else if (end <= range.begin) {
      entry = regions.lower_bound({use, width, begin, range.begin + 1, nullptr});
    } else {
      found.push_back(entry++->second);
    }
  }
}

template <typename Action>
void each_shard(Range range, const Action& action) {
  if (range.empty()) return;
  const uintptr_t first = range.begin >> chunk_bits;
  const uintptr_t last = std::min((range.end - 1) >> chunk_bits, first + shards.size() - 1);
  for (uintptr_t chunk = first; chunk <= last; ++chunk) action(shards[chunk % shards.size()]);
}

}  // namespace

Claim::Claim(Region* region) : region_(region) {
  each_shard(region->range, [&](Shard& shard) {
    const Lock lock(shard.mutex);
    shard.regions.emplace(key_of(*region), region_);
    count_start(shard, region->range, 1);
    shard.size = shard.regions.size();
  });
}

Claim::~Claim() {
  if (!region_) return;
  each_shard(region_->range, [&](Shard& shard) {
    const Lock lock(shard.mutex);
    shard.regions.erase(key_of(*region_));
    count_start(shard, region_->range, -1);
    shard.size = shard.regions.size();
  });
}

Regions regions_in(Range range, Flags<Region::Use> uses, size_t limit) {
  Regions found;
  each_shard(range, [&](Shard& shard) {
    if (shard.size == 0) return;
    const Lock lock(shard.mutex);
    for (Region::Use use : uses) search(shard, range, use, limit, found);
  });
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace cllife::layer

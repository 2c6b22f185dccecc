#include "layer/regions.hpp"

#include <algorithm>
#include <bit>
#include <map>

#include "layer/lock.hpp"

namespace cllife::layer {
namespace {

constexpr int chunk_bits = 18;

/// Regions are sorted by the power of two of their length first, which bounds how far before a range one that overlaps
/// it can begin.
using Key = std::tuple<int, uintptr_t, const Region*>;

struct alignas(64) Shard {
  std::atomic<size_t> size = 0;
  std::mutex mutex;
  std::map<Key, std::shared_ptr<Region>> regions;
};
std::array<Shard, 128> shards;

Key key_of(const Region& region) {
  return {std::min<int>(std::bit_width(region.range.end - region.range.begin), 63), region.range.begin, &region};
}

template <typename Visit>
void each_shard(Range range, const Visit& visit) {
  if (range.empty()) return;
  const uintptr_t first = range.begin >> chunk_bits;
  const uintptr_t last = std::min((range.end - 1) >> chunk_bits, first + shards.size() - 1);
  for (uintptr_t chunk = first; chunk <= last; ++chunk) visit(shards[chunk % shards.size()]);
}

}  // namespace

Claim::Claim(Region* region) : region_(region) {
  each_shard(region->range, [&](Shard& shard) {
    const Lock lock(shard.mutex);
    shard.regions.emplace(key_of(*region), region_);
    shard.size = shard.regions.size();
  });
}

Claim::~Claim() {
  if (!region_) return;
  each_shard(region_->range, [&](Shard& shard) {
    const Lock lock(shard.mutex);
    shard.regions.erase(key_of(*region_));
    shard.size = shard.regions.size();
  });
}

bool may_have_regions(Range range) {
  bool any = false;
  each_shard(range, [&](const Shard& shard) { any |= shard.size.load(std::memory_order_relaxed) != 0; });
  return any;
}

Regions regions_in(Range range) {
  Regions found;
  each_shard(range, [&](Shard& shard) {
    if (shard.size == 0) return;
    const Lock lock(shard.mutex);
    const auto& regions = shard.regions;
    for (auto group = regions.begin(); group != regions.end();) {
      const int width = std::get<0>(group->first);
      const uintptr_t earliest = range.begin - std::min(range.begin, uintptr_t{1} << width);
      const auto last = regions.lower_bound({width, range.end, nullptr});
      for (auto entry = regions.lower_bound({width, earliest, nullptr}); entry != last; ++entry) {
        if (entry->second->range.overlaps(range)) found.push_back(entry->second);
      }
      group = regions.lower_bound({width + 1, 0, nullptr});
    }
  });
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace cllife::layer

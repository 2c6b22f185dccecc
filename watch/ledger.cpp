#include "watch/ledger.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <map>
#include <ranges>
#include <sstream>

namespace cllife::watch {
namespace {

class Image {
 public:
  explicit Image(std::string bytes) : bytes_(std::move(bytes)) { std::memcpy(&header, bytes_.data(), sizeof header); }

  std::string text_at(uintptr_t address) const {
    return address - header.address < bytes_.size() ? bytes_.c_str() + (address - header.address) : "";
  }

  /// Each record lies before the one that names it, so this ends.
  template <typename Record>
  std::vector<Record> list(uintptr_t newest) const {
    std::vector<Record> records;
    for (size_t end = bytes_.size(), at = newest - header.address; at < end && end - at >= sizeof(Record);) {
      std::memcpy(&records.emplace_back(), bytes_.data() + at, sizeof(Record));
      end = std::exchange(at, records.back().older - header.address);
    }
    return records;
  }

  wire::Ledger header;

 private:
  std::string bytes_;
};

void add(Population& sum, const wire::Tally& tally) {
  if (sum.peak == 0 || tally.first.milliseconds < sum.first.milliseconds) sum.first = tally.first;
  sum.kind = tally.kind;
  sum.count += tally.made - std::min(tally.made, tally.dropped);
  sum.bytes += tally.made_bytes - std::min(tally.made_bytes, tally.dropped_bytes);
  sum.peak += tally.peak;
  sum.peaked = {std::max(sum.peaked.commands, tally.peaked.commands),
                std::max(sum.peaked.milliseconds, tally.peaked.milliseconds)};
}

}  // namespace

bool Population::keeps_growing(wire::Moment now) const {
  constexpr uint64_t few = 32;
  constexpr uint64_t very_many = 10'000;
  const auto by = [&](uint64_t wire::Moment::* clock, uint64_t a_while) {
    const uint64_t rising = peaked.*clock - std::min(first.*clock, peaked.*clock);
    const uint64_t level = now.*clock - std::min(now.*clock, peaked.*clock);
    return (rising >= a_while || count >= very_many) && level <= rising / 4;
  };
  // An idle program makes no progress, and one that only makes objects enqueues nothing.
  return count >= few && count >= peak / 2 &&
         (by(&wire::Moment::commands, few / 2) || by(&wire::Moment::milliseconds, 250));
}

uint64_t Snapshot::objects() const {
  return std::ranges::fold_left(live | std::views::transform(&Population::count), uint64_t{0}, std::plus());
}

std::optional<Snapshot> read_ledger(const std::filesystem::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  if (bytes.view().size() < sizeof(wire::Ledger)) return std::nullopt;
  const Image image(std::move(bytes).str());
  Snapshot snapshot{.taken = {image.header.commands, wire::milliseconds()},
                    .live = {},
                    .calls = {},
                    .crash = image.header.crash,
                    .incomplete = image.header.incomplete != 0};
  std::map<std::pair<uintptr_t, Kind>, Population> by_site;
  for (const auto& tally : image.list<wire::Tally>(image.header.tallies)) {
    if (std::to_underlying(tally.kind) >= kind_table.size() || tally.kind == Kind::root_device) continue;
    Population& population = by_site[{tally.site, tally.kind}];
    add(population, tally);
    if (tally.sample != 0) population.sample = image.text_at(tally.sample);
  }
  for (auto& [site, population] : by_site) {
    if (population.count == 0) continue;
    population.site = image.text_at(site.first);
    snapshot.live.push_back(std::move(population));
  }
  for (const auto& thread : image.list<wire::Thread>(image.header.threads)) {
    if (thread.site != 0) snapshot.calls.push_back({image.text_at(thread.site), thread.stranger, thread.crashed != 0});
  }
  return snapshot;
}

}  // namespace cllife::watch

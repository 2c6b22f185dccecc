#include "campaign/campaign.hpp"
#include "campaign/causes.hpp"

namespace cllife {
namespace {

void add_totals(Totals& sum, const Totals& more, size_t findings) {
  sum.executions += more.executions;
  sum.calls += more.calls;
  sum.seconds += more.seconds;
  sum.states = std::max(sum.states, more.states);
  sum.restarts += more.restarts;
  sum.notes += more.notes;
  sum.inconclusive += more.inconclusive;
  sum.cross_checked += more.cross_checked;
  sum.searching += more.searching;
  for (size_t rule = 0; rule < rule_count; ++rule) sum.tested[rule] += more.tested[rule];
  sum.progress.push_back({sum.seconds, sum.executions, sum.states, static_cast<uint32_t>(findings)});
}

void add_entry(std::vector<Entry>& entries, Entry entry) {
  const auto same = std::ranges::find_if(entries, [&](const Entry& other) {
    return other.item.trace.driver.title() == entry.item.trace.driver.title() &&
           Cause(other.item).same_as(Cause(entry.item));
  });
  if (same == entries.end()) {
    while (std::ranges::count(entries, entry.name, &Entry::name) != 0) entry.name += "x";
    entries.push_back(std::move(entry));
    return;
  }
  if (quality(entry.item) > quality(same->item)) std::swap(same->item, entry.item);
  for (const Program& shape : entry.item.shapes) add_shape(same->item, shape);
  same->sightings += entry.sightings;
  same->perhaps_fixed &= entry.perhaps_fixed;
  if (same->known.empty()) same->known = entry.known;
}

void copy_missing(const fs::path& from, const fs::path& to) {
  for (const std::string& name : Folder::list(from)) {
    if (!fs::exists(to / name)) write_file(to / name, read_file(from / name));
  }
}

}  // namespace

Summary merge_campaigns(const std::vector<fs::path>& sources, const fs::path& out) {
  std::vector<Folder> folders(sources.begin(), sources.end());
  const Folder target(out, folders.front().driver(), false);
  Summary summary{target.driver(), 0, target.totals(), target.entries()};
  for (const Folder& folder : folders) {
    if (fs::equivalent(folder.root(), out)) continue;
    const Totals totals = folder.totals();
    const Source source{folder.driver().title(), totals.calls, totals.seconds};
    std::vector<Source>& merged = summary.totals.sources;
    if (totals.calls != 0 && std::ranges::count(merged, source) != 0) continue;
    merged.push_back(source);
    merged.insert(merged.end(), totals.sources.begin(), totals.sources.end());
    for (Entry& entry : folder.entries()) add_entry(summary.entries, std::move(entry));
    add_totals(summary.totals, totals, summary.entries.size());
    copy_missing(folder.corpus(), target.corpus());
    copy_missing(folder.pending(), target.pending());
  }
  for (const Entry& entry : summary.entries) write_bundle(target.finding(entry.name), entry);
  target.save(summary);
  return summary;
}

}  // namespace cllife

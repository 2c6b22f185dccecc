#include "campaign/campaign.hpp"
#include "campaign/causes.hpp"

namespace cllife {
namespace {

/// `apart`: the campaigns share no run, so that their sightings are not the same ones.
void add_entry(std::vector<Entry>& entries, Entry entry, bool apart) {
  const auto same = std::ranges::find_if(entries, [&](const Entry& other) {
    return other.item.trace.driver.title() == entry.item.trace.driver.title() &&
           Cause(other.item).same_as(Cause(entry.item));
  });
  if (same == entries.end()) {
    entry.name = unused_name(entry.name, entries);
    entries.push_back(std::move(entry));
    return;
  }
  absorb(same->item, std::move(entry.item));
  same->sightings = apart ? same->sightings + entry.sightings : std::max(same->sightings, entry.sightings);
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
  const Folder target(out, (Folder::is_campaign(out) ? Folder(out) : Folder(sources.front())).driver(), false);
  Summary summary{target.driver(), 0, target.totals(), target.entries()};
  for (const Folder& folder : folders) {
    if (fs::equivalent(folder.root(), out)) continue;
    const Totals totals = folder.totals();
    Totals& sum = summary.totals;
    const size_t expected = sum.runs.size() + totals.runs.size();
    bool news = totals.runs.empty();
    for (const Run& run : totals.runs) news |= sum.add(run);
    for (Entry& entry : folder.entries()) add_entry(summary.entries, std::move(entry), sum.runs.size() == expected);
    sum.states = std::max(sum.states, totals.states);
    if (news)
      sum.progress.push_back({sum.seconds, sum.executions, sum.states, static_cast<uint32_t>(summary.entries.size())});
    copy_missing(folder.corpus(), target.corpus());
    copy_missing(folder.pending(), target.pending());
  }
  for (const Entry& entry : summary.entries) write_bundle(target.finding(entry.name), entry);
  target.save(summary);
  return summary;
}

}  // namespace cllife

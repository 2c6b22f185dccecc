#include <fmt/format.h>

#include "campaign/buckets.hpp"
#include "campaign/campaign.hpp"

namespace cllife {
namespace {

void copy_missing(const fs::path& from, const fs::path& to) {
  for (const std::string& name : Folder::list(from)) {
    if (!fs::exists(to / name)) write_file(to / name, read_file(from / name));
  }
}

}  // namespace

void merge_finding(std::vector<Bucket>& entries, Bucket entry, bool apart) {
  const auto same = std::ranges::find_if(entries, [&](const Bucket& other) {
    return other.signature == entry.signature && other.item.trace.driver.title() == entry.item.trace.driver.title();
  });
  if (same == entries.end()) {
    entry.name = unused_name(entry.name, entries);
    entries.push_back(std::move(entry));
    return;
  }
  same->occurrences = apart ? same->occurrences + entry.occurrences : std::max(same->occurrences, entry.occurrences);
  same->perhaps_fixed &= entry.perhaps_fixed;
  if (same->known.empty()) same->known = entry.known;
  absorb(*same, std::move(entry));
}

std::vector<Bucket> findings_in(const std::vector<fs::path>& places, const Warn& warn) {
  std::vector<Bucket> entries;
  for (const fs::path& place : places) {
    if (Folder::is_campaign(place)) {
      entries.append_range(Folder(place, warn).entries());
    } else if (fs::exists(place / "finding.json")) {
      entries.push_back(read_bundle(place));
    } else {
      throw InputError(place.string() + (fs::exists(place) ? ": this is neither a campaign's folder nor a finding's"
                                                           : ": no such folder"));
    }
  }
  return entries;
}

Summary merge_campaigns(const std::vector<fs::path>& sources, const fs::path& out, const Warn& warn) {
  std::vector<Folder> folders;
  for (const fs::path& source : sources) {
    if (!fs::exists(source)) throw InputError(source.string() + ": no such folder");
    if (Folder::is_campaign(source) || std::ranges::none_of(sources, Folder::is_campaign)) {
      folders.emplace_back(source, warn);
    } else if (warn) {
      warn(source.string() + " is not a campaign's folder, so it is left out");
    }
  }
  const Folder target(out, Folder::is_campaign(out) ? Folder(out).driver() : folders.front().driver(), false, warn);
  Summary summary{target.driver(), 0, target.summary().totals, target.entries()};
  for (const Folder& folder : folders) {
    const Summary part = folder.summary();
    const Totals& totals = part.totals;
    // A machine that tested nothing must not pass for the sake of the others.
    const std::string why = !part.too_little.empty() ? part.too_little
                            : totals.executions <= 2 * totals.inconclusive
                                ? "most programs were inconclusive, or none ran"
                                : "";
    if (!why.empty() && summary.too_little.empty())
      summary.too_little = fmt::format("in {}, {}", folder.root().string(), why);
    if (fs::equivalent(folder.root(), out)) continue;
    Totals& sum = summary.totals;
    const size_t expected = sum.runs.size() + totals.runs.size();
    bool news = totals.runs.empty();
    for (const Run& run : totals.runs) news |= sum.add(run);
    for (Bucket& entry : folder.entries())
      merge_finding(summary.entries, std::move(entry), sum.runs.size() == expected);
    sum.states = std::max(sum.states, totals.states);
    if (totals.edges > sum.edges) std::tie(sum.edges, sum.edges_by_file) = std::tie(totals.edges, totals.edges_by_file);
    if (news)
      sum.progress.push_back(
          {sum.seconds, sum.executions, sum.states, static_cast<uint32_t>(summary.entries.size()), sum.edges});
    copy_missing(folder.corpus(), target.corpus());
    copy_missing(folder.pending(), target.pending());
  }
  for (const Bucket& entry : summary.entries) write_bundle(target.finding(entry.name), entry);
  target.save(summary);
  return summary;
}

}  // namespace cllife

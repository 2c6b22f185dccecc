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

void merge_finding(std::vector<Bucket>& buckets, Bucket bucket, bool apart) {
  const auto same = std::ranges::find_if(buckets, [&](const Bucket& other) {
    return other.signature == bucket.signature && other.item.trace.driver.title() == bucket.item.trace.driver.title();
  });
  if (same == buckets.end()) {
    bucket.name = unused_name(bucket.name, buckets);
    buckets.push_back(std::move(bucket));
    return;
  }
  same->occurrences = apart ? same->occurrences + bucket.occurrences : std::max(same->occurrences, bucket.occurrences);
  same->perhaps_fixed &= bucket.perhaps_fixed;
  if (same->known.empty()) same->known = bucket.known;
  absorb(*same, std::move(bucket));
}

std::vector<Bucket> findings_in(const std::vector<fs::path>& places, const Warn& warn) {
  std::vector<Bucket> buckets;
  for (const fs::path& place : places) {
    if (Folder::is_campaign(place)) {
      buckets.append_range(Folder(place, warn).buckets());
    } else if (fs::exists(place / "finding.json")) {
      buckets.push_back(read_bundle(place));
    } else {
      throw InputError(place.string() + (fs::exists(place) ? ": this is neither a campaign's folder nor a finding's"
                                                           : ": no such folder"));
    }
  }
  return buckets;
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
  Summary summary{target.driver(), 0, target.summary().totals, target.buckets()};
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
    for (Bucket& bucket : folder.buckets())
      merge_finding(summary.buckets, std::move(bucket), sum.runs.size() == expected);
    sum.states = std::max(sum.states, totals.states);
    if (totals.edges > sum.edges) std::tie(sum.edges, sum.edges_by_file) = std::tie(totals.edges, totals.edges_by_file);
    if (news)
      sum.progress.push_back(
          {sum.seconds, sum.executions, sum.states, static_cast<uint32_t>(summary.buckets.size()), sum.edges});
    copy_missing(folder.corpus(), target.corpus());
    copy_missing(folder.pending(), target.pending());
  }
  for (const Bucket& bucket : summary.buckets) write_bundle(target.finding(bucket.name), bucket);
  target.save(summary);
  return summary;
}

}  // namespace cllife

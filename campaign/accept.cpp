#include "campaign/accept.hpp"

#include <fmt/format.h>

#include "campaign/campaign.hpp"
#include "minimize/signature.hpp"

namespace cllife {
namespace {

KnownBug bug_for(const Bucket& bucket) {
  const Reproducer& item = bucket.item;
  KnownBug bug{.id = bucket.known.empty() ? bucket.name : bucket.known,
               .title = bucket.title,
               .link = "",
               .driver = item.trace.driver.platform,
               .from = version_numbers(item.trace.driver.version),
               .to = {},
               .rule = item.finding.rule,
               .symptom = item.finding.symptom,
               .flaky = item.flaky(),
               .signatures = {bucket.signature}};
  // A program that was not minimized is no pattern, and that of a report would stand for every crash that contains it.
  if (item.hits != 0 && !is_recoverable_report(bucket.signature)) bug.shapes = {item.shapes.begin(), item.shapes.end()};
  return bug;
}

}  // namespace

std::vector<KnownBug> accept_findings(std::vector<Bucket> findings, const fs::path& file) {
  std::string text = fs::exists(file) ? read_file(file) : "";
  std::vector<KnownBug> listed = in_file(file, [&] { return parse_known_bugs(text); });
  if (text.empty()) text = fmt::format("format = {}", known_bugs_format);
  if (!text.ends_with('\n')) text += '\n';

  std::vector<Bucket> buckets;
  for (Bucket& bucket : findings) {
    if (!bucket.perhaps_fixed && bucket.item.finding.verdict != Verdict::inconclusive)
      merge_finding(buckets, std::move(bucket), true);
  }
  // An entry has no upper version, so that of the oldest release does for the later ones.
  std::ranges::stable_sort(buckets, {},
                           [](const Bucket& bucket) { return version_numbers(bucket.item.trace.driver.version); });
  std::vector<KnownBug> added;
  for (const Bucket& bucket : buckets) {
    const auto lists_it = [&](const KnownBug& bug) {
      return bug.applies_to(bucket.item.trace.driver) && bug.lists(bucket.item.finding.rule, bucket.signature);
    };
    if (std::ranges::any_of(listed, lists_it)) continue;
    listed.push_back(added.emplace_back(bug_for(bucket)));
    text += to_toml(added.back());
  }
  in_file(file.string() + " cannot be added to", [&] { return parse_known_bugs(text); });
  if (!added.empty() || !fs::exists(file)) write_file(file, text);
  return added;
}

}  // namespace cllife

#include "campaign/accept.hpp"

#include <fmt/format.h>

#include "campaign/campaign.hpp"

namespace cllife {
namespace {

KnownBug bug_for(const Bucket& entry) {
  const Reproducer& item = entry.item;
  KnownBug bug{.id = entry.known.empty() ? entry.name : entry.known,
               .title = entry.title,
               .link = "",
               .driver = item.trace.driver.platform,
               .from = version_numbers(item.trace.driver.version),
               .to = {},
               .rule = item.finding.rule,
               .symptom = item.finding.symptom,
               .flaky = item.flaky(),
               .signatures = {entry.signature}};
  // A program that was not minimized is no pattern.
  if (item.hits != 0) bug.shapes = {item.shapes.begin(), item.shapes.end()};
  return bug;
}

}  // namespace

std::vector<KnownBug> accept_findings(std::vector<Bucket> findings, const fs::path& file) {
  std::string text = fs::exists(file) ? read_file(file) : "";
  std::vector<KnownBug> listed = in_file(file, [&] { return parse_known_bugs(text); });
  if (text.empty()) text = fmt::format("format = {}", known_bugs_format);
  if (!text.ends_with('\n')) text += '\n';

  std::vector<Bucket> entries;
  for (Bucket& entry : findings) {
    if (!entry.perhaps_fixed && entry.item.finding.verdict != Verdict::inconclusive)
      merge_finding(entries, std::move(entry), true);
  }
  // An entry has no upper version, so that of the oldest release does for the later ones.
  std::ranges::stable_sort(entries, {},
                           [](const Bucket& entry) { return version_numbers(entry.item.trace.driver.version); });
  std::vector<KnownBug> added;
  for (const Bucket& entry : entries) {
    const auto lists_it = [&](const KnownBug& bug) {
      return bug.applies_to(entry.item.trace.driver) && bug.lists(entry.item.finding.rule, entry.signature);
    };
    if (std::ranges::any_of(listed, lists_it)) continue;
    listed.push_back(added.emplace_back(bug_for(entry)));
    text += to_toml(added.back());
  }
  in_file(file.string() + " cannot be added to", [&] { return parse_known_bugs(text); });
  if (!added.empty() || !fs::exists(file)) write_file(file, text);
  return added;
}

}  // namespace cllife

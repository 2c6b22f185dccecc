#include <fmt/format.h>

#include "report/documents.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"

namespace cllife {

// A test case for each rule, which passes unless it has a new finding, and one for each known bug.
std::string to_junit(const Summary& summary) {
  using escape::markup;
  std::string cases;
  size_t tests = 0;
  size_t failures = 0;
  size_t skipped = 0;
  const auto add = [&](std::string_view group, std::string_view name, const std::string& inner) {
    ++tests;
    failures += static_cast<size_t>(inner.starts_with("<failure"));
    skipped += static_cast<size_t>(inner.starts_with("<skipped"));
    cases +=
        fmt::format("    <testcase classname=\"cllife.{}\" name=\"{}\">{}</testcase>\n", group, markup(name), inner);
  };
  for (const RuleInfo& rule : all_rules()) {
    if (rule.group > RuleGroup::failure) continue;
    bool broken = false;
    for (const Bucket& bucket : summary.buckets) {
      const Finding& finding = bucket.item.finding;
      if (finding.rule != rule.rule || !bucket.is_new()) continue;
      broken = true;
      std::string chain;
      for (const Reason& reason : finding.reasons) chain += markup(reason.text) + "\n";
      add("findings", bucket.name,
          fmt::format("<failure type=\"{}\" message=\"{}\">{}{}</failure>", to_string(finding.verdict),
                      markup(finding.observed), chain, rate_of(bucket.item)));
    }
    const bool untested = rule.group == RuleGroup::driver && summary.totals.tested[static_cast<size_t>(rule.rule)] == 0;
    if (!broken) add("rules", rule.id, untested ? "<skipped message=\"not put to the test\"/>" : "");
  }
  const bool unsound = !summary.too_little.empty();
  if (unsound) add("campaign", "enough-was-judged", fmt::format("<error message=\"{}\"/>", markup(summary.too_little)));
  for (const KnownStatus& bug : summary.known) {
    add("known", bug.id,
        fmt::format("<skipped message=\"{}: {}\"/>", bug.reproduces ? "known bug" : "perhaps fixed",
                    markup(bug.title)));
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="cllife on {}" tests="{}" failures="{}" errors="{:d}" skipped="{}" time="{:.1f}">
{}  </testsuite>
</testsuites>
)",
                     markup(summary.drivers()), tests, failures, unsound, skipped, summary.totals.seconds, cases);
}

}  // namespace cllife

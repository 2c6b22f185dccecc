#include <fmt/format.h>

#include "report/documents.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"

namespace cllife {

std::string to_job_summary(const Summary& summary) {
  using escape::markdown;
  constexpr size_t most_rows = 200;  // GitHub takes a summary of up to 1 MB.
  const Totals& totals = summary.totals;
  std::string text = fmt::format("## cllife on {}\n\n**{}** {} programs and {} calls in {:.0f} s, over {} run{}.\n",
                                 markdown(summary.drivers()), markdown(summary.headline()),
                                 fmt::group_digits(totals.executions), fmt::group_digits(totals.calls), totals.seconds,
                                 totals.runs.size(), totals.runs.size() == 1 ? "" : "s");
  for (const auto& [heading, fails, buckets] : summary.groups()) {
    std::string table = "| Finding | Verdict | Title | Rate |\n|---|---|---|---|\n";
    for (const Bucket* bucket : buckets | std::views::take(most_rows)) {
      table += fmt::format("| {} | {} | {} | {} |\n", markdown(bucket->name), to_string(bucket->item.finding.verdict),
                           markdown(bucket->title), rate_of(bucket->item));
    }
    text += fails ? fmt::format("\n### {} ({})\n\n{}", heading, buckets.size(), table)
                  : fmt::format("\n<details><summary>{} ({})</summary>\n\n{}\n</details>\n", heading, buckets.size(),
                                table);
  }
  if (std::ranges::any_of(summary.buckets, &Bucket::is_new)) {
    text +=
        "\nEach has an `issue.md` and a `repro.c` in the campaign's `findings/`. "
        "`cllife accept DIR --known FILE` makes them known.\n";
  }
  return text;
}

}  // namespace cllife

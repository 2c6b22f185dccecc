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
  for (const auto& [heading, fails, entries] : summary.groups()) {
    std::string table = "| Finding | Verdict | Title | Rate |\n|---|---|---|---|\n";
    for (const Bucket* entry : entries | std::views::take(most_rows)) {
      table += fmt::format("| {} | {} | {} | {} |\n", markdown(entry->name), to_string(entry->item.finding.verdict),
                           markdown(entry->title), rate_of(entry->item));
    }
    text += fails ? fmt::format("\n### {} ({})\n\n{}", heading, entries.size(), table)
                  : fmt::format("\n<details><summary>{} ({})</summary>\n\n{}\n</details>\n", heading, entries.size(),
                                table);
  }
  if (std::ranges::any_of(summary.entries, &Bucket::is_new)) {
    text +=
        "\nEach has an `issue.md` and a `repro.c` in the campaign's `findings/`. "
        "`cllife accept DIR --known FILE` makes them known.\n";
  }
  return text;
}

}  // namespace cllife

#include "report/terminal.hpp"

#include <fmt/format.h>

#include "report/story.hpp"
#include "support/escape.hpp"

namespace cllife {

std::string wrapped(std::string_view text, std::string_view margin) {
  constexpr size_t width = 100;
  std::string lines;
  std::string line;
  for (const auto word : text | std::views::split(' ')) {
    if (word.empty()) continue;
    if (!line.empty() && margin.size() + line.size() + 1 + word.size() > width)
      lines += fmt::format("{}{}\n", margin, std::exchange(line, ""));
    line.append(line.empty() ? "" : " ").append_range(word);
  }
  return line.empty() ? lines : fmt::format("{}{}{}\n", lines, margin, line);
}

std::string to_columns(const std::vector<std::vector<std::string>>& rows) {
  constexpr size_t widest = 84;
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], std::min(row[i].size(), widest));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", escape::line(row[i]), widths[i]);
    text.append(line, 0, line.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

std::string to_terminal(const std::vector<Reason>& reasons) {
  std::vector<std::vector<std::string>> rows;
  rows.reserve(reasons.size());
  for (const Reason& reason : reasons)
    rows.push_back({fmt::format("{:3}. {}", rows.size() + 1, reason.text), reason.basis});
  return to_columns(rows);
}

namespace {

std::string headline(const Finding& finding, const Driver& driver, std::string_view remark) {
  return fmt::format("{} {} on {}{}\n", to_string(finding.verdict), info(finding.rule).id, escape::line(driver.title()),
                     remark.empty() ? "" : fmt::format("   ({})", escape::line(remark)));
}

}  // namespace

std::string to_terminal(const Finding& finding, const Driver& driver, std::string_view remark) {
  return headline(finding, driver, remark) + to_terminal(finding.reasons);
}

std::string to_terminal(const Bucket& bucket) {
  const Reproducer& item = bucket.item;
  const Story story = story_of(item);
  std::string text = escape::line(bucket.title) + "\n" +
                     headline(item.finding, item.trace.driver,
                              rate_of(item) + (bucket.known.empty() ? "" : "; known bug " + bucket.known)) +
                     wrapped(escape::line(story.does), "  ");
  if (has_a_chain(item.finding)) return text + to_terminal(item.finding.reasons);
  text += wrapped(escape::line("Expected: " + story.expected), "  ") +
          wrapped(escape::line("Observed: " + story.observed), "  ");
  for (const std::string& frame : item.trace.frames | std::views::take(3))
    text += fmt::format("    in {}\n", escape::line(frame));
  return text;
}

// A finding from before stacks were kept has only the frames of its trace.
std::string stacks_of(const Bucket& bucket) {
  const std::vector<Backtrace>& stacks = bucket.diagnostics.stacks;
  std::string text;
  for (const std::string& frame : stacks.empty() ? bucket.item.trace.frames : std::vector<std::string>())
    text += escape::line(frame) + "\n";
  for (const auto& [what, frames] : stacks) {
    text += escape::line(what) + ":\n";
    bool in_cllife = false;
    for (const auto& [depth, frame] : frames | std::views::enumerate) {
      const bool was_in_cllife = std::exchange(in_cllife, frame.module.starts_with("cllife-"));
      if (in_cllife && was_in_cllife) continue;
      text += fmt::format("  #{} {}\n", depth, in_cllife ? "(the test program)" : escape::line(to_text(frame)));
    }
  }
  return text;
}

std::string rate_of(const Reproducer& item) {
  return fmt::format("reproduced {} of {}{}", item.hits, item.runs, item.flaky() ? ", flaky" : "");
}

}  // namespace cllife

#include "report/terminal.hpp"

#include <fmt/format.h>

#include "support/escape.hpp"

namespace cllife {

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

std::string to_terminal(const Finding& finding, const Driver& driver, std::string_view remark) {
  return fmt::format("{} {} on {}{}\n{}", to_string(finding.verdict), info(finding.rule).id,
                     escape::line(driver.title()), remark.empty() ? "" : fmt::format("   ({})", escape::line(remark)),
                     to_terminal(finding.reasons));
}

std::string to_terminal(const Bucket& entry) {
  return to_terminal(entry.item.finding, entry.item.trace.driver,
                     rate_of(entry.item) + (entry.known.empty() ? "" : "; known bug " + entry.known));
}

std::string rate_of(const Reproducer& item) {
  return fmt::format("reproduced {} of {}{}", item.hits, item.runs, item.flaky() ? ", flaky" : "");
}

}  // namespace cllife

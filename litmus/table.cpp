#include "litmus/table.hpp"

#include <fmt/format.h>

#include "litmus/answers.hpp"
#include "report/documents.hpp"
#include "report/terminal.hpp"
#include "report/test_case.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

using Row = Comparison::Row;

bool is_about(const Litmus& litmus, Rule rule) {
  return !litmus.program.illegal && litmus.wrong_claims.empty() && std::ranges::count(litmus.subjects(), rule) != 0;
}

const Cell* cell_of(const Survey& survey, const Litmus& litmus) {
  const auto found = survey.cells.find(litmus.name);
  return found == survey.cells.end() ? nullptr : &found->second;
}

bool accused(const Cell& cell) { return cell.is == Cell::Is::fails || cell.is == Cell::Is::known; }

std::string model_says(const Litmus& litmus) {
  if (!litmus.wrong_claims.empty()) return fmt::format("{}", fmt::join(litmus.wrong_claims, "; "));
  if (litmus.program.probe) return "anything: the program is not legal";
  const Machine plan = admit(litmus.program);
  Outcomes outcomes(plan, latest_version);
  std::vector<std::string> parts;
  for (const Reply& reply : answer_claims(plan, outcomes)) parts.push_back(reply.subject + ": " + reply.ruling);
  return parts.empty() ? "any result" : fmt::format("{}", fmt::join(parts, "; "));
}

/// With a `program`, the row is for all of `suite`, whatever that is about.
Row rule_row(Rule rule, std::span<const Litmus> suite, const std::vector<Survey>& surveys,
             const std::string& program = "") {
  Row row{rule, program, "required"};
  for (const Survey& survey : surveys) {
    std::vector<std::string>& lines = row.cells.emplace_back();
    uint32_t kept = 0;
    bool fails = false;
    bool ran = false;
    for (const Litmus& litmus : suite) {
      const Cell* cell = !program.empty() || is_about(litmus, rule) ? cell_of(survey, litmus) : nullptr;
      if (cell == nullptr || cell->is == Cell::Is::noted) continue;
      ran = true;
      fails |= accused(*cell);
      if (cell->is == Cell::Is::conforms) kept += cell->runs();
      if (cell->is == Cell::Is::inconclusive) lines.push_back(litmus.name + " is inconclusive");
      if (accused(*cell)) lines.push_back(fmt::format("{} fails {}/{}", litmus.name, cell->accusing, cell->runs()));
    }
    row.fails.push_back(fails);
    if (kept != 0) lines.push_back(fmt::format("kept {0}/{0}", kept));
    if (lines.empty()) lines.emplace_back(ran ? "not supported" : "not run");
  }
  return row;
}

Row question_row(Rule question, const Litmus& litmus, const std::vector<Survey>& surveys) {
  Row row{question, litmus.name, model_says(litmus)};
  for (const Survey& survey : surveys) {
    std::vector<std::string>& lines = row.cells.emplace_back();
    const Cell* cell = cell_of(survey, litmus);
    row.fails.push_back(cell != nullptr && accused(*cell));
    if (cell == nullptr) {
      lines.emplace_back("not run");
      continue;
    }
    for (const auto& [outcome, count] : cell->outcomes)
      lines.push_back(count == 0 ? outcome : fmt::format("{} ({}/{})", outcome, count, cell->runs()));
  }
  return row;
}

std::string title(const Row& row) { return row.program.empty() ? std::string(info(row.rule).id) : row.program; }

template <typename Escape>
std::string joined(const std::vector<std::string>& lines, const Escape& escape) {
  return fmt::format("{}", fmt::join(lines | std::views::transform(escape), "<br>"));
}

std::string markdown_rules(const Comparison& table) {
  std::string text = "| Rule | Model |";
  std::string rule = "|---|---|";
  for (const std::string& driver : table.drivers) {
    text += fmt::format(" {} |", escape::markdown(driver));
    rule += "---|";
  }
  text += "\n" + rule + "\n";
  for (const Row& row : table.rules) {
    text += fmt::format("| {} | {} |", row.program.empty() ? "`" + title(row) + "`" : escape::markdown(row.program),
                        escape::markdown(row.model));
    for (size_t i = 0; i < row.cells.size(); ++i)
      text += fmt::format(" {0}{1}{0} |", row.fails[i] ? "**" : "", joined(row.cells[i], escape::markdown));
    text += "\n";
  }
  return text;
}

/// Outcomes are sentences, so here each driver gets a line.
std::string markdown_question(const Comparison& table, const Row& row) {
  std::string text = fmt::format("| {} | Seen |\n|---|---|\n| *The model allows* | {} |\n",
                                 escape::markdown(row.program), escape::markdown(row.model));
  for (size_t i = 0; i < row.cells.size(); ++i) {
    text += fmt::format("| {0} | {1}{2}{1} |\n", escape::markdown(table.drivers[i]), row.fails[i] ? "**" : "",
                        joined(row.cells[i], escape::markdown));
  }
  return text;
}

std::string html_table(const Comparison& table, const std::vector<Row>& rows) {
  std::string text = "<div class=\"scroll\"><table><tr><th><th>The model allows";
  for (const std::string& driver : table.drivers) text += "<th>" + escape::markup(driver);
  for (const Row& row : rows) {
    text += fmt::format("\n<tr><td title=\"{}\">{}{}<td>{}", escape::markup(info(row.rule).summary), info(row.rule).id,
                        row.program.empty() ? "" : "<br><small>" + escape::markup(row.program) + "</small>",
                        escape::markup(row.model));
    for (size_t i = 0; i < row.cells.size(); ++i)
      text += fmt::format("<td{}>{}", row.fails[i] ? " class=\"violation\"" : "", joined(row.cells[i], escape::markup));
  }
  return text + "</table></div>";
}

}  // namespace

Comparison compare(const std::vector<Litmus>& suite, const std::vector<Survey>& surveys) {
  Comparison table;
  for (const Survey& survey : surveys) table.drivers.push_back(survey.driver);
  for (const RuleInfo& rule : all_rules()) {
    const auto about = [&](const Litmus& litmus) { return is_about(litmus, rule.rule); };
    if (rule.group == RuleGroup::driver && std::ranges::any_of(suite, about))
      table.rules.push_back(rule_row(rule.rule, suite, surveys));
    if (rule.group != RuleGroup::question) continue;
    for (const Litmus& litmus : suite | std::views::filter(about))
      table.questions.push_back(question_row(rule.rule, litmus, surveys));
  }
  for (const Litmus& litmus : suite) {
    const auto has_a_row = [](Rule rule) {
      return info(rule).group == RuleGroup::driver || info(rule).group == RuleGroup::question;
    };
    if (!litmus.wrong_claims.empty()) {
      table.rules.push_back(question_row(Rule::crash, litmus, surveys));
    } else if (!litmus.program.illegal && std::ranges::none_of(litmus.subjects(), has_a_row)) {
      table.rules.push_back(rule_row(Rule::crash, {&litmus, 1}, surveys, litmus.name));
    }
  }
  return table;
}

std::string to_terminal(const Comparison& table) {
  std::vector<std::vector<std::string>> lines{{"Rule", "Model"}};
  lines.front().insert(lines.front().end(), table.drivers.begin(), table.drivers.end());
  for (const Row& row : table.rules) {
    const size_t height = std::ranges::max(row.cells, {}, &std::vector<std::string>::size).size();
    for (size_t level = 0; level < height; ++level) {
      lines.push_back({level == 0 ? escape::line(title(row)) : "", level == 0 ? row.model : ""});
      for (const auto& cell : row.cells) lines.back().push_back(level < cell.size() ? cell[level] : "");
    }
  }
  std::string text = table.rules.empty() ? "" : to_columns(lines);
  for (const Row& row : table.questions) {
    lines = {{"  the model allows", row.model}};
    for (size_t i = 0; i < row.cells.size(); ++i) {
      for (const std::string& seen : row.cells[i])
        lines.push_back({&seen == row.cells[i].data() ? "  " + table.drivers[i] : "", seen});
    }
    text += fmt::format("\n{}: {}\n{}", info(row.rule).id, escape::line(row.program), to_columns(lines));
  }
  return text;
}

std::string to_markdown(const Comparison& table) {
  std::string text = table.rules.empty() ? "" : "## Rules\n\n" + markdown_rules(table) + "\n";
  text += "## Open questions\n";
  std::optional<Rule> last;
  for (const Row& row : table.questions) {
    if (std::exchange(last, row.rule) != row.rule)
      text += fmt::format("\n### {}\n\n{}\n", info(row.rule).id, escape::markdown(info(row.rule).summary));
    text += "\n" + markdown_question(table, row);
  }
  return text;
}

std::string to_html(const Comparison& table) {
  return html_page("Drivers side by side", "<style>body { max-width: none; font-size: 13px; }</style><h2>Rules</h2>" +
                                               html_table(table, table.rules) + "<h2>Open questions</h2>" +
                                               html_table(table, table.questions));
}

std::string question_program(const Litmus& litmus, Rule question) {
  return to_c(
      TestCase{.item = {admit(litmus.program), {}, {question, Verdict::note, "", "", ""}},
               .description = {fmt::format("{}: an open question. {}", info(question).id, info(question).summary),
                               "This program prints what it sees."}});
}

std::string question_issue(Rule question, const std::vector<Litmus>& suite, const Comparison& table) {
  const RuleInfo& rule = info(question);
  std::string text = fmt::format("# {}\n\nThe [specification]({}) does not say. Earlier discussion: {}.\n",
                                 escape::markdown(rule.summary), specification_url(question), rule.source);
  for (const Row& row : table.questions) {
    if (row.rule != question) continue;
    const Litmus& litmus = *std::ranges::find(suite, row.program, &Litmus::name);
    text += fmt::format("\n## {}\n\n{}\n{}\n<details><summary>The same in C</summary>\n\n{}\n</details>\n",
                        escape::markdown(row.program), escape::fenced("text", litmus.text),
                        markdown_question(table, row), escape::fenced("c", question_program(litmus, question)));
  }
  return text;
}

}  // namespace cllife

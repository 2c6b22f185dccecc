#include "report/reference.hpp"

#include <fmt/format.h>

#include "oracle/order.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

constexpr std::array<std::string_view, 4> headings{"What a driver owes", "Failures that name no rule",
                                                   "What an application owes", "What the specification leaves open"};

std::vector<std::string> clauses_of(Rule rule) {
  std::vector<std::string> sentences;
  for (size_t position = 0; position < clause_count; ++position) {
    const ClauseInfo& clause = info(static_cast<Clause>(position));
    if (clause.rule != rule || is_link(clause.clause)) continue;
    std::string sentence = fmt::format(fmt::runtime(clause.text), "A", "B", "the call", "the call",
                                       "the release is entered", "the call returns");
    sentence += clause.inferred ? " (inferred)" : "";
    if (std::ranges::count(sentences, sentence) == 0) sentences.push_back(sentence);
  }
  return sentences;
}

}  // namespace

std::string list_rules() {
  std::string text;
  for (size_t group = 0; group < headings.size(); ++group) {
    std::vector<std::vector<std::string>> rows;
    for (const RuleInfo& rule : all_rules()) {
      if (static_cast<size_t>(rule.group) == group)
        rows.push_back({"  " + std::string(rule.id), std::string(rule.summary)});
    }
    text += fmt::format("{}{}:\n{}", text.empty() ? "" : "\n", headings[group], to_columns(rows));
  }
  return text;
}

std::string describe_rule(Rule rule) {
  const RuleInfo& row = info(rule);
  std::string text =
      fmt::format("{} ({}, OpenCL {}+)\n  {}\n", row.id, to_string(row.group), to_string(row.since), row.summary);
  for (const std::string& sentence : clauses_of(rule)) text += fmt::format("  - {}\n", sentence);
  return text + fmt::format("  {}\n  {}\n", row.source, specification_url(rule));
}

std::string rules_reference() {
  std::string text =
      "# Rules\n\n`cllife rules --markdown` writes this page from the code, and a test fails if the two differ. The "
      "version is the\n"
      "first in which a program can observe the rule. A breach of an inferred part is a suspect, not a violation.\n"
      "A and B stand for the objects, commands or callbacks that a clause puts in order.\n";
  for (size_t group = 0; group < headings.size(); ++group) {
    text += fmt::format("\n## {}\n\n| Id | From | Meaning | Source |\n|---|---|---|---|\n", headings[group]);
    for (const RuleInfo& rule : all_rules()) {
      if (static_cast<size_t>(rule.group) != group) continue;
      std::string meaning = escape::markdown(rule.summary);
      for (const std::string& sentence : clauses_of(rule.rule)) meaning += "<br>· " + escape::markdown(sentence);
      text += fmt::format("| `{}` | {} | {} | [{}]({}) |\n", rule.id, to_string(rule.since), meaning,
                          escape::markdown(rule.source), specification_url(rule.rule));
    }
  }
  return text;
}

}  // namespace cllife

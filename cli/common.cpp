#include "cli/common.hpp"

#include <fmt/format.h>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/terminal.hpp"

namespace cllife::cli {

void KnownOptions::add_to(CLI::App& command) {
  command.add_option("--known", files, known_help)->allow_extra_args(false);
  command.add_flag("--no-known", not_shipped, "Ignore cllife's own list of known bugs");
}

std::vector<KnownBug> KnownOptions::load(const Driver& driver) const {
  return load_known_bugs(driver, !not_shipped, {files.begin(), files.end()});
}

Rule rule_named(const std::string& id) {
  const std::optional<Rule> rule = find_rule(id);
  if (!rule) throw InputError(id + " is not a rule or a question; 'cllife rules' lists them");
  return *rule;
}

Program load_program(const fs::path& file) {
  return parse_file(file, [](const std::string& text) {
    Program program = parse_program(text);
    admit(program);
    return program;
  });
}

bool has_news(const Judgement& judgement, const Trace& trace, const std::vector<KnownBug>& known) {
  return std::ranges::any_of(judgement.findings, [&](const Finding& finding) {
    return accuses(finding.verdict) && find_known(known, finding, trace) == nullptr;
  });
}

void print_findings(const Judgement& judgement, const Trace& trace, const std::vector<KnownBug>& known) {
  for (const Finding& finding : judgement.findings) {
    const KnownBug* bug = find_known(known, finding, trace);
    fmt::print("{}", to_terminal(finding, trace.driver, bug != nullptr ? "known bug " + bug->id : ""));
  }
}

}  // namespace cllife::cli

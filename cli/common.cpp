#include "cli/common.hpp"

#include <fmt/format.h>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/terminal.hpp"

namespace cllife::cli {

Program load_program(const fs::path& file) {
  const std::string text = read_file(file);
  return in_file(file, [&] {
    Program program = parse_program(text);
    admit(program);
    return program;
  });
}

bool print_findings(const Judgement& judgement, const Trace& trace, const std::vector<KnownBug>& known) {
  Program plan;
  if (!judgement.findings.empty() && !known.empty()) plan.ops = trace.ops;
  bool fresh = false;
  for (const Finding& finding : judgement.findings) {
    const KnownBug* bug = find_known(known, finding, plan);
    fresh |= accuses(finding.verdict) && bug == nullptr;
    fmt::print("{}", to_terminal(finding, trace.driver, bug != nullptr ? "known bug " + bug->id : ""));
  }
  return fresh;
}

}  // namespace cllife::cli

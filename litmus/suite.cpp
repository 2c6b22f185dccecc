#include "litmus/suite.hpp"

#include <fmt/format.h>

#include "litmus/answers.hpp"
#include "model/error.hpp"
#include "model/machine.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

Program checked_program(const std::string& text) {
  Program program = parse_program(text);
  if (!program.illegal) {
    admit(program);
    return program;
  }
  Machine machine;
  const auto found = first_rejection(program, machine);
  if (!found || found->first.rule != *program.illegal) {
    throw InputError(fmt::format("this program says that it breaks {}, but it {}", info(*program.illegal).id,
                                 found ? fmt::format("breaks {}", info(found->first.rule).id) : "is legal"));
  }
  return program;
}

void check_claims(Litmus& litmus) {
  Program& program = litmus.program;
  if (program.illegal || program.probe || (program.claims.empty() && !program.has(Call::ask_free))) return;
  const Machine plan = admit(program);
  Outcomes outcomes(plan, latest_version);
  const ById<std::string> names = names_of(plan.program());
  for (const Reply& reply : answer_claims(plan, outcomes)) {
    if (reply.is != Reply::Is::otherwise) continue;
    litmus.wrong_claims.push_back(fmt::format("'{}' is wrong: it is {}", reply.question, reply.ruling));
    for (Claim& claim : program.claims) {
      if (claim_text(claim, names) == reply.question) claim.sort = Claim::Sort::allow;
    }
  }
}

}  // namespace

std::vector<Rule> Litmus::subjects() const {
  std::vector<Rule> rules = program.about;
  if (program.probe && std::ranges::count(rules, *program.probe) == 0) rules.push_back(*program.probe);
  return rules;
}

std::vector<Litmus> load_suite(const std::vector<fs::path>& places) {
  std::vector<fs::path> files;
  for (const fs::path& place : places.empty() ? std::vector{data_path("litmus")} : places) {
    if (!fs::is_directory(place)) {
      files.push_back(place);
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(place)) {
      if (entry.path().extension() == ".life" && !entry.is_directory()) files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  std::map<fs::path, int> stems;
  for (const fs::path& file : files) ++stems[file.stem()];
  std::vector<Litmus> suite;
  for (const fs::path& file : files) {
    const std::string text = read_file(file);
    suite.push_back({stems[file.stem()] == 1 ? file.stem() : file, text,
                     in_file(file, [&] { return checked_program(text); }), file});
    check_claims(suite.back());
  }
  return suite;
}

}  // namespace cllife

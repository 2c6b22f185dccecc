// cllife run and check.

#include <fmt/format.h>

#include <cstring>
#include <fstream>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"
#include "runner/runner.hpp"
#include "support/escape.hpp"

namespace cllife::cli {
namespace {

struct Arguments {
  std::vector<std::string> files;
  std::string driver;
  std::string trace;
  KnownOptions known;
  unsigned repeat = 2;
};

bool is_unsettled(const Judgement& judgement) {
  return std::ranges::count(judgement.findings, Verdict::inconclusive, &Finding::verdict) != 0;
}

/// Prints how one trace came out, and gives its exit status.
int conclude(const std::string& file, const Trace& trace, const Judgement& judgement,
             const std::vector<KnownBug>& known) {
  print_findings(judgement, trace, known);
  const bool fresh = has_news(judgement, trace, known);
  const bool partial = trace.ending == Ending::cut || trace.ending == Ending::abandoned;
  const bool unsettled = is_unsettled(judgement);
  std::string_view outcome = trace.origin == Origin::probe ? "a probe, which accuses no driver"
                             : unsettled                   ? "inconclusive"
                                                           : "conforms";
  if (partial && trace.records.empty()) outcome = "has no call";
  if (judgement.accusation() != nullptr) outcome = fresh ? "fails" : "shows only known bugs";
  fmt::print("{}: {}{}\n", escape::line(file), outcome,
             partial ? fmt::format("; judged as far as it goes, since {}", escape::line(trace.cause)) : "");
  if (fresh) return new_finding;
  return (unsettled && judgement.accusation() == nullptr) || (partial && trace.records.empty()) ? nothing_judged
                                                                                                : nothing_new;
}

/// Of several runs, the one that shows most is reported.
std::tuple<bool, bool, bool> gravity(const Judgement& judgement) {
  return {judgement.accusation() != nullptr, is_unsettled(judgement), !judgement.findings.empty()};
}

int run(const Arguments& given) {
  if (!given.trace.empty() && given.files.size() != 1)
    throw InputError("--trace saves one trace, so it takes one program");
  if (std::error_code absent; !given.trace.empty() && fs::equivalent(given.trace, given.files.front(), absent))
    throw InputError(given.trace + ": --trace would overwrite the program");
  std::vector<Program> programs;
  programs.reserve(given.files.size());
  for (const std::string& file : given.files) programs.push_back(load_program(file));
  Runner runner(choose_driver(given.driver));
  const Driver& driver = runner.target().driver;
  const std::vector<KnownBug> known = given.known.load(driver);

  int status = nothing_judged;
  for (size_t i = 0; i < programs.size(); ++i) {
    if (!driver.support.covers(programs[i].needs())) {
      fmt::print("{}: skipped, since it needs {}\n", escape::line(given.files[i]),
                 describe_lack(driver.support, programs[i].needs()));
      continue;
    }
    const Machine plan = admit(programs[i], driver.support);
    runner.restart();
    Trace trace;
    Judgement judgement;
    for (unsigned round = 0; round < given.repeat && !has_news(judgement, trace, known); ++round) {
      Trace latest = runner.run(plan, Patience::full(programs[i].compiles()), schedule_of_repeat(round));
      Judgement found = judge(latest, round == 0 ? Rigour::cross_check : Rigour::confirm);
      if (round != 0 && !has_news(found, latest, known) && gravity(found) <= gravity(judgement)) continue;
      trace = std::move(latest);
      judgement = std::move(found);
    }
    if (!given.trace.empty()) write_file(given.trace, to_text(trace));
    const int outcome = conclude(given.files[i], trace, judgement, known);
    if (status != new_finding && outcome != nothing_judged) status = outcome;
  }
  return status;
}

int check(const Arguments& given) {
  const std::string& file = given.files.front();
  std::ifstream in(file, std::ios::binary);
  if (!in || fs::is_directory(file)) throw InputError(fmt::format("{}: {}", file, std::strerror(in ? EISDIR : errno)));
  const Trace trace = in_file(file, [&] { return read_trace(in); });
  return conclude(file, trace, in_file(file, [&] { return judge(trace); }), given.known.load(trace.driver));
}

}  // namespace

void add_run(CLI::App& app, int& status) {
  const auto given = std::make_shared<Arguments>();
  CLI::App* runs = app.add_subcommand("run", "Run programs on a driver and judge them");
  runs->add_option("FILE", given->files, ".life programs")->required();
  runs->add_option("--driver", given->driver, driver_help);
  runs->add_option("--trace", given->trace, "Save the trace to this file");
  runs->add_option("--repeat", given->repeat,
                   "Run each up to so many times, to catch a race (default: 2, one for each schedule)")
      ->check(CLI::Range(1U, 100'000'000U).description(""));
  runs->callback([given, &status] { status = run(*given); });

  CLI::App* checks = app.add_subcommand("check", "Judge a saved trace, with no driver");
  checks->add_option("TRACE", given->files, "A trace from run, watch or a finding")->required()->expected(1);
  checks->callback([given, &status] { status = check(*given); });

  for (CLI::App* command : {runs, checks}) given->known.add_to(*command);
}

}  // namespace cllife::cli

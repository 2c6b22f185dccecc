// cllife run and check.

#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <set>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "minimize/signature.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"
#include "report/terminal.hpp"
#include "runner/runner.hpp"
#include "support/escape.hpp"
#include "support/outputs.hpp"

namespace cllife::cli {
namespace {

struct RunArguments {
  std::vector<std::string> files;
  DriverOptions driver;
  std::string trace;
  KnownOptions known;
  unsigned repeat = 0;  ///< Or as `usual_repeats` says.
};

/// A trace, and what it comes to.
struct Outcome {
  Trace trace;
  Judgement judgement;
  std::vector<const KnownBug*> known;  ///< For each finding.

  Outcome(Trace judged, Rigour rigour, const std::function<const KnownBug*(const Finding&, const Trace&)>& identify)
      : trace(std::move(judged)), judgement(judge(trace, rigour)) {
    for (const Finding& finding : judgement.findings)
      known.push_back(finding.is_obstacle() && trace.origin != Origin::probe ? identify(finding, trace) : nullptr);
  }

  bool has_news() const {
    return std::ranges::any_of(std::views::zip(judgement.findings, known), [](const auto& pair) {
      return accuses(std::get<0>(pair).verdict) && std::get<1>(pair) == nullptr;
    });
  }
  /// A known bug accounts for a crash, a hang or a failed call, but not for a trace that is cut.
  std::string unjudged() const {
    return judgement.accusation() != nullptr && trace.ending != Ending::cut ? "" : why_unjudged(trace, judgement);
  }
  /// Of several runs, the one that shows most is reported.
  std::tuple<bool, bool, bool, bool> gravity() const {
    return {has_news(), judgement.accusation() != nullptr, !unjudged().empty(), !judgement.findings.empty()};
  }

  /// Prints it, and gives its exit status.
  int conclude(const std::string& file) const {
    for (const auto& [finding, bug] : std::views::zip(judgement.findings, known))
      fmt::print("{}", to_terminal(finding, trace.driver, bug != nullptr ? "known bug " + bug->id : ""));
    const bool partial = trace.ending == Ending::cut || trace.ending == Ending::abandoned;
    std::string words = trace.origin == Origin::probe ? "a probe, which accuses no driver" : "conforms";
    if (judgement.accusation() != nullptr) words = "shows only known bugs";
    if (!unjudged().empty()) words = partial ? "inconclusive" : "inconclusive, since " + unjudged();
    if (has_news()) words = "fails";
    if (partial) words += "; judged as far as it goes, since " + (trace.cause.empty() ? "it is cut" : trace.cause);
    fmt::print("{}: {}\n", escape::line(file), escape::line(words));
    return has_news() ? new_finding : unjudged().empty() ? nothing_new : nothing_judged;
  }
};

/// Enough to see again what a campaign found. A program that names a schedule is known to depend on it.
unsigned usual_repeats(const Machine& plan) {
  if (plan.program().probe || plan.program().has(Call::exit)) return 2;
  return plan.schedule() == Schedule::any ? 256 : Minimizer::most_runs;
}

Outcome run_one(const Machine& plan, unsigned repeat, const std::vector<KnownBug>& known, Runner& runner) {
  Minimizer minimizer(runner.target(), [] { return false; });
  std::vector<std::pair<Wanted, const KnownBug*>> identified;
  std::optional<Outcome> gravest;
  std::vector<std::string> known_reports;
  runner.restart();
  runner.tolerate(known_reports);
  const bool slow = plan.program().compiles();
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::milliseconds(plan.schedule() == Schedule::any ? 500 : 3000);
  // A worker that a known bug has ended would be ended again.
  const auto is_enough = [&](unsigned rounds) {
    if (repeat != 0) return rounds == repeat;
    return rounds >= 2 &&
           (rounds >= usual_repeats(plan) || runner.fresh() || std::chrono::steady_clock::now() > deadline);
  };
  bool again = false;
  for (unsigned round = 0; (again || !is_enough(round)) && !(gravest && gravest->has_news());) {
    const Schedule schedule = schedule_of_repeat(plan.schedule(), round);
    const auto identify = [&](const Finding& finding, const Trace& trace) {
      const Wanted way = Wanted::again(finding, trace);
      const auto found = std::ranges::find(identified, way, &decltype(identified)::value_type::first);
      if (found != identified.end()) return found->second;
      Failure failure{plan, trace, finding, round / 2 + 1};
      failure.plan.set_schedule(schedule);
      return identified.emplace_back(way, find_known(known, failure, minimizer)).second;
    };
    Outcome latest(runner.run(plan, Patience::full(slow), schedule, round == 1 ? LeakCheck::full : LeakCheck::none),
                   round == 0 ? Rigour::cross_check : Rigour::confirm, identify);
    // The sanitizer may have been told to halt at a report.
    if (!known_reports.empty() && latest.trace.cause.starts_with("exit status")) break;
    // A sanitizer's report ends the run, and another may lie behind it. So the round is made again, and goes past that
    // one.
    again = is_recoverable_report(latest.trace.cause) && !std::ranges::contains(known_reports, latest.trace.cause);
    if (again) {
      known_reports.push_back(latest.trace.cause);
      runner.tolerate(known_reports);
    } else {
      ++round;
    }
    if (!gravest || latest.gravity() > gravest->gravity()) gravest = std::move(latest);
  }
  return std::move(*gravest);
}

int run(const RunArguments& given) {
  if (!given.trace.empty() && given.files.size() != 1)
    throw InputError("--trace saves one trace, so it takes one program");
  std::vector<fs::path> inputs(given.files.begin(), given.files.end());
  inputs.append_range(given.known.files);
  check_outputs({{given.trace, file_kind::trace}}, inputs);
  std::vector<Program> programs;
  programs.reserve(given.files.size());
  for (const std::string& file : given.files) programs.push_back(load_program(file));
  Runner runner(given.driver.choose());
  const Driver& driver = runner.target().driver;
  const std::vector<KnownBug> known = given.known.load(driver);

  std::set<int> statuses;
  for (const auto& [file, program] : std::views::zip(given.files, programs)) {
    if (!driver.support.covers(program.needs())) {
      fmt::print("{}: skipped, since it needs {}\n", escape::line(file),
                 describe_lack(driver.support, program.needs()));
      continue;
    }
    const Outcome outcome = run_one(admit(program, driver.support), given.repeat, known, runner);
    if (!given.trace.empty()) write_file(given.trace, to_text(outcome.trace));
    statuses.insert(outcome.conclude(file));
  }
  if (statuses.contains(new_finding)) return new_finding;
  return statuses == std::set<int>{nothing_new} ? nothing_new : nothing_judged;
}

int check(const RunArguments& given) {
  const std::string& file = given.files.front();
  std::ifstream in(file, std::ios::binary);
  if (!in || fs::is_directory(file)) throw InputError(fmt::format("{}: {}", file, std::strerror(in ? EISDIR : errno)));
  Trace trace = in_file(file, [&] { return read_trace(in); });
  const std::vector<KnownBug> known = given.known.load(trace.driver);
  const auto identify = [&](const Finding& finding, const Trace& judged) { return find_known(known, finding, judged); };
  return in_file(file, [&] { return Outcome(std::move(trace), Rigour::confirm, identify); }).conclude(file);
}

}  // namespace

void add_run(CLI::App& app, int& status) {
  const auto given = std::make_shared<RunArguments>();
  CLI::App* runs = app.add_subcommand("run", "Run programs on a driver and judge them");
  runs->add_option("FILE", given->files, ".life programs")->required();
  given->driver.add_to(*runs);
  runs->add_option("--trace", given->trace, "Save the trace to this file");
  runs->add_option(
          "--repeat", given->repeat,
          "Run each up to so many times, to catch a race (default: 256, or 3000 if it names a schedule; fewer if slow)")
      ->check(CLI::Range(1U, 100'000'000U).description(""));
  runs->callback([given, &status] { status = run(*given); });

  CLI::App* checks = app.add_subcommand("check", "Judge a saved trace, with no driver");
  checks->add_option("TRACE", given->files, "A trace from run, watch or a finding")->required()->expected(1);
  checks->callback([given, &status] { status = check(*given); });

  for (CLI::App* command : {runs, checks}) given->known.add_to(*command);
}

}  // namespace cllife::cli

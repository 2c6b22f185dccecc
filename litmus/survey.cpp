#include "litmus/survey.hpp"

#include <fmt/format.h>

#include "fuzz/function_health.hpp"
#include "minimize/minimizer.hpp"
#include "model/error.hpp"
#include "oracle/judge.hpp"
#include "report/terminal.hpp"
#include "support/json.hpp"

namespace cllife {
namespace {

class Surveyor {
 public:
  Surveyor(const Target& target, const SurveyOptions& options)
      : runner_(target), minimizer_(target, [] { return false; }), options_(options) {
    runner_.restart(Birth::forked);
  }

  Cell run(const Program& program) {
    const Support support = runner_.target().driver.support;
    if (!support.covers(program.needs()))
      return {Cell::Is::skipped, {{"needs " + describe_lack(support, program.needs()), 0}}};
    if (program.probe && !options_.probes) return {Cell::Is::skipped, {{"probes were not run", 0}}};
    const Machine plan = admit(program, support);
    Cell cell = repeat(plan, false);
    if (cell.is != Cell::Is::fails) return cell;
    // Each hang costs the whole deadline, and a driver that has so many has failed already.
    constexpr int most_hangs = 10;
    const bool hangs = first_->evidence.empty() && first_->rule != Rule::crash;
    if (hangs && hangs_ >= most_hangs) return {Cell::Is::inconclusive, {{"too many hangs to confirm this one", 0}}};
    // An accusation that is news is made only by a process of its own, and with full patience.
    runner_.restart();
    Cell again = repeat(plan, true);
    runner_.restart(Birth::forked);
    hangs_ += static_cast<int>(hangs && again.is == Cell::Is::fails);
    if (again.is == Cell::Is::fails || again.is == Cell::Is::known) return again;
    // A race need not show twice. It stands if its own trace proves it, and a hang that patience cures is none.
    if (proves_itself(*first_)) return cell;
    if (hangs) return again;
    cell.is = Cell::Is::inconclusive;
    cell.accusing = 0;
    return cell;
  }

  std::string complaint() const { return health_.complaint(); }

 private:
  Cell repeat(const Machine& plan, bool patient) {
    const Program& program = plan.program();
    uint32_t runs = options_.runs;
    if (std::ranges::count(program.ops, Call::thread, &Op::call) != 0) runs *= 20;
    if (program.probe || program.compiles()) runs = (runs + 9) / 10;
    known_ways_.clear();
    Cell cell{program.probe ? Cell::Is::noted : Cell::Is::conforms};
    // A run that ends its process is slow, so fewer of those are made.
    for (uint32_t run = 0, deaths = 0; run < runs && deaths * 10 < options_.runs; ++run) {
      const bool slow = program.compiles();
      const bool checks_heap = run == 0 && std::ranges::contains(program.about, Rule::driver_frees_memory);
      const Trace trace = runner_.run(plan, patient || program.probe ? Patience::full(slow) : Patience::quick(slow),
                                      Schedule::any, checks_heap ? LeakCheck::full : LeakCheck::none);
      const Judgement judgement = judge(trace, run == 0 ? Rigour::cross_check : Rigour::confirm);
      ++cell.outcomes[outcome_of(program, trace, judgement)];
      cell.accusing += static_cast<uint32_t>(judgement.accusation() != nullptr);
      // A lack of resources may pass, so it gets a second run.
      deaths += static_cast<uint32_t>(runner_.fresh() && (run != 0 || trace.ending != Ending::abandoned));
      if (!program.probe) health_.add(trace);
      const bool passes = cell.is == Cell::Is::conforms || (cell.is == Cell::Is::noted && trace.ending == Ending::cut);
      if (passes && judgement.accusation() == nullptr && !why_unjudged(trace, judgement).empty())
        cell.is = Cell::Is::inconclusive;
      for (const Finding& finding : judgement.findings) weigh(cell, finding, trace, plan);
    }
    // What a fault leaves behind must not be blamed on the next program.
    if (cell.is == Cell::Is::known) runner_.restart(Birth::forked);
    return cell;
  }

  void weigh(Cell& cell, const Finding& finding, const Trace& trace, const Machine& plan) {
    if (cell.is == Cell::Is::fails || !accuses(finding.verdict)) return;
    // It takes minimizing to tell, so that is done once for each way in which a program fails.
    const Wanted way = Wanted::again(finding, trace);
    if (std::ranges::contains(known_ways_, way)) return;
    const KnownBug* bug = find_known(options_.known, {plan, trace, finding}, minimizer_);
    if (bug != nullptr) known_ways_.push_back(way);
    cell.is = bug != nullptr ? Cell::Is::known : Cell::Is::fails;
    first_ = finding;
    cell.known = bug != nullptr ? bug->id : "";
    cell.explanation = to_terminal(finding, trace.driver);
  }

  Runner runner_;
  Minimizer minimizer_;
  FunctionHealth health_{};
  std::vector<Wanted> known_ways_;  ///< Of the program at hand.
  int hangs_ = 0;
  std::optional<Finding> first_;  ///< That made the last failing cell fail.
  const SurveyOptions& options_;
};

}  // namespace

uint32_t Cell::runs() const {
  uint32_t total = 0;
  for (const auto& [outcome, count] : outcomes) total += count;
  return total;
}

std::string Survey::too_little() const {
  if (!broken.empty()) return broken;
  const auto count = [&](Cell::Is is) { return std::ranges::count(cells | std::views::values, is, &Cell::is); };
  using enum Cell::Is;
  const auto judged = count(conforms) + count(known) + count(fails);
  if (count(inconclusive) == 0) return judged + count(noted) == 0 ? "no program could be run" : "";
  return count(inconclusive) < judged
             ? ""
             : fmt::format("{} of {} programs were inconclusive", count(inconclusive), judged + count(inconclusive));
}

Survey survey(const Target& target, const std::vector<Litmus>& suite, const SurveyOptions& options) {
  Survey result{target.driver.title(), target.driver.device};
  Surveyor surveyor(target, options);
  for (const Litmus& litmus : suite) {
    if (!litmus.program.illegal) result.cells[litmus.name] = surveyor.run(litmus.program);
  }
  result.broken = surveyor.complaint();
  return result;
}

std::string to_json(const std::vector<Survey>& surveys) {
  using Json = nlohmann::ordered_json;
  Json drivers = Json::array();
  for (const Survey& one : surveys) {
    Json programs = Json::object();
    for (const auto& [name, cell] : one.cells) {
      programs[name] = {{"result", cell_words.at(static_cast<size_t>(cell.is))}, {"outcomes", cell.outcomes}};
      if (cell.accusing != 0) programs[name]["accusing"] = cell.accusing;
      if (!cell.known.empty()) programs[name]["known"] = cell.known;
    }
    drivers.push_back({{"driver", one.driver}, {"device", one.device}, {"programs", programs}});
    if (!one.broken.empty()) drivers.back()["broken"] = one.broken;
  }
  return json_file({{"cllife_survey", survey_format}, {"drivers", drivers}}, 1);
}

std::vector<Survey> surveys_from_json(std::string_view text) try {
  const auto json = nlohmann::json::parse(text);
  check_format("survey", json.at("cllife_survey"), survey_format);
  std::vector<Survey> surveys;
  for (const auto& driver : json.at("drivers")) {
    Survey& one =
        surveys.emplace_back(Survey{driver.at("driver"), driver.at("device"), {}, driver.value("broken", "")});
    for (const auto& [name, cell] : driver.at("programs").items()) {
      const auto* word = std::ranges::find(cell_words, cell.at("result").get<std::string>());
      if (word == cell_words.end()) throw InputError(fmt::format("the result of {:?} is unknown", name));
      one.cells[name] = {static_cast<Cell::Is>(word - cell_words.begin()), cell.at("outcomes"),
                         cell.value("accusing", 0U), cell.value("known", "")};
    }
  }
  return surveys;
} catch (const nlohmann::json::exception& error) {
  throw InputError(fmt::format("this is not what litmus or compare saves ({})", error.what()));
}

}  // namespace cllife

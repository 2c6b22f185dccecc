#include "report/summary.hpp"

#include <fmt/format.h>

#include <set>

#include "model/functions.hpp"

namespace cllife {

bool Totals::add(const Run& run) {
  auto same = std::ranges::find(runs, run.id, &Run::id);
  if (same != runs.end() && std::tie(same->seconds, same->calls) >= std::tie(run.seconds, run.calls)) return false;
  if (same == runs.end()) same = runs.emplace(same);
  each([&](const char* /*name*/, auto member) { this->*member += run.*member - (*same).*member; });
  for (size_t rule = 0; rule < rule_count; ++rule) tested[rule] += run.tested[rule] - same->tested[rule];
  for (const auto& [name, count] : run.functions) functions[name] += count - same->functions[name];
  *same = run;
  return true;
}

std::string Summary::drivers() const {
  std::set<std::string> names{driver.title()};
  for (const Run& run : totals.runs) names.insert(run.driver);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<Group> Summary::groups() const {
  std::vector<Group> all{{"New since the last run", true},
                         {"From earlier runs, and not accepted", true},
                         {"Perhaps fixed", false},
                         {"Known", false},
                         {"Notes, and what could not be confirmed", false}};
  for (const Bucket& bucket : buckets) {
    const size_t group = is_new_since_last_run(bucket) ? 0
                         : bucket.is_new()             ? 1
                         : bucket.perhaps_fixed        ? 2
                         : !bucket.known.empty()       ? 3
                                                       : 4;
    all[group].buckets.push_back(&bucket);
  }
  std::erase_if(all, [](const Group& group) { return group.buckets.empty(); });
  for (Group& group : all) {
    std::ranges::stable_sort(group.buckets, {}, [](const Bucket* bucket) {
      return std::tie(bucket->item.finding.verdict, bucket->signature);
    });
  }
  return all;
}

std::string Summary::headline() const {
  const auto open = std::ranges::count_if(buckets, &Bucket::is_new);
  const auto fresh =
      std::ranges::count_if(buckets, [&](const Bucket& bucket) { return is_new_since_last_run(bucket); });
  std::string text =
      fresh == 0 ? "Nothing is new since the last run."
                 : fmt::format("{} {} new since the last run.", fresh, fresh == 1 ? "finding is" : "findings are");
  if (open > fresh)
    text += fmt::format(" {} from earlier runs still {} the job.", open - fresh, open - fresh == 1 ? "fails" : "fail");
  return too_little.empty() ? text : fmt::format("Too little was judged: {}. {}", too_little, text);
}

std::vector<std::pair<std::string, std::string>> skipped_calls(Support support) {
  std::vector<std::pair<std::string, std::string>> skipped;
  const auto consider = [&](std::string name, Support needs) {
    if (support.covers(needs) || name.empty() ||
        std::ranges::count(skipped, name, &decltype(skipped)::value_type::first) != 0)
      return;
    skipped.emplace_back(std::move(name), describe_lack(support, needs));
  };
  for (const CallInfo& row : call_table) {
    consider(std::string(row.function.empty() || row.refusal.code != 0 || row.is(Effect::sets_argument) ? row.verb
                                                                                                        : row.function),
             row.needs);
    for (Option option : row.options) consider("option " + std::string(info(option).word), info(option).needs);
  }
  return skipped;
}

std::vector<std::pair<std::string, std::string>> never_called(const Summary& summary) {
  const Support support = summary.driver.support;
  std::vector<std::pair<std::string, std::string>> missing;
  for (const auto& [name, needs] : all_functions()) {
    const auto counted = summary.totals.functions.find(std::string(name));
    if (counted != summary.totals.functions.end() && counted->second != 0) continue;
    missing.emplace_back(name, !support.covers(needs)             ? "needs " + describe_lack(support, needs)
                               : summary.totals.functions.empty() ? "this campaign did not count its calls"
                                                                  : "no program of this campaign came to it");
  }
  for (const auto& [name, why] : functions_left_out()) missing.emplace_back(name, why);
  return missing;
}

std::vector<std::string> calls_of(const Reproducer& item) {
  const Program& program = item.plan.program();
  std::vector<std::string> calls;
  for (Id id : program.ids()) {
    if (program[id].clean_up) continue;
    if (program[id].call == Call::poll) calls.emplace_back("clGetEventInfo");
    if (!program[id].is(Effect::host)) calls.push_back(program.function(id));
  }
  return calls;
}

}  // namespace cllife

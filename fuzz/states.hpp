#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "fuzz/build_budget.hpp"
#include "fuzz/edge_table.hpp"
#include "fuzz/function_health.hpp"
#include "fuzz/leak_budget.hpp"
#include "fuzz/schedule_policy.hpp"
#include "oracle/finding.hpp"

namespace cllife {

/// The feedback that needs no help from a driver.
inline constexpr size_t state_count = size_t{1} << 15;
using State = uint16_t;

/// The state in which each written call is made. No driver is needed for these.
void add_model_states(const Machine& plan, std::vector<State>& states);
/// Which callbacks ran inside which calls and on which threads, and which statuses were seen.
void add_observed_states(const Trace& trace, std::vector<State>& states);

/// What the libFuzzer workers of one campaign share with each other and with their supervisor.
struct SharedStatistics {
  std::array<std::atomic<bool>, state_count> seen;
  std::atomic<uint32_t> states;
  std::atomic<float> saturation;  ///< The share of recently generated programs that had no new state.
  std::array<std::atomic<uint64_t>, rule_count> tested;
  std::atomic<uint64_t> judged;  ///< Programs that ran to their end with nothing inconclusive.
  FunctionHealth health;
  std::atomic<uint64_t> notes;
  std::atomic<uint64_t> inconclusive;
  std::atomic<uint64_t> cross_checked;  ///< Traces that Z3 solved as well as the graph check.
  BuildBudget build_budget;
  LeakBudget leak_budget;
  DriverSignal driver_signal;
  EdgeTable edge_table;
  SchedulePolicy::Claims claims;
  std::atomic<int64_t> budget;  ///< Programs that may still be run.

  /// Takes over a program of an earlier run, under the name that `learn` gave it.
  void restore(std::string_view name, std::string_view text, const Machine* plan);
  /// Counts a run. If it has reached something new, this gives a name for its program that only that can have.
  std::optional<std::string> learn(const std::vector<State>& reached, std::span<const Signal> signal,
                                   std::string_view text);

  /// Job-seconds spent on the programs of the search, with their builds and leak checks.
  double searching() const { return build_budget.searching() + build_budget.building() + leak_budget.spent(); }
  /// Counts what a run has put to the test.
  void tally(const Trace& trace, const Judgement& judgement);

  /// How many different ones nobody has seen.
  size_t count_new(const std::vector<State>& reached) const;
  /// The first of them that nobody had seen, if any.
  std::optional<State> mark(const std::vector<State>& reached);
};

}  // namespace cllife

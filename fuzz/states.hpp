#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

#include "fuzz/build_budget.hpp"
#include "fuzz/function_health.hpp"
#include "fuzz/schedule_policy.hpp"
#include "oracle/finding.hpp"

namespace cllife {

/// Packaged drivers have no coverage instrumentation, so the fuzzer's feedback is the model's states.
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
  std::array<std::atomic<uint64_t>, rule_count> tested;
  std::atomic<uint64_t> judged;  ///< Programs that ran to their end with nothing inconclusive.
  FunctionHealth health;
  std::atomic<uint64_t> notes;
  std::atomic<uint64_t> inconclusive;
  std::atomic<uint64_t> cross_checked;  ///< Traces that Z3 solved as well as the graph check.
  BuildBudget build_budget;
  SchedulePolicy::Claims claims;
  std::atomic<int64_t> budget;  ///< Programs that may still be run.

  /// How many different ones nobody has seen.
  size_t count_new(const std::vector<State>& reached) const;
  /// The first of them that nobody had seen, if any.
  std::optional<State> mark(const std::vector<State>& reached);
};

}  // namespace cllife

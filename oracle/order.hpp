#pragma once

// What the ordering rules say about one history. The graph check and Z3 both solve this.

#include <bitset>
#include <span>
#include <string_view>
#include <vector>

#include "model/rules.hpp"
#include "oracle/history.hpp"
#include "oracle/moment.hpp"

namespace cllife {

/// One sentence of one rule. Where a chain has several, the first in this list that is not a mere link takes the blame.
enum class Clause : uint8_t {
  command_keeps_memory,
  recorded_command_keeps_memory,
  slice_deleted_first,
  slice_destructors_first,
  child_keeps_context,
  other_child_keeps_context,
  kernel_keeps_program,
  memory_lifo,
  context_lifo,
  program_lifo,
  memory_lifo_across_threads,
  context_lifo_across_threads,
  program_lifo_across_threads,
  notify_stops,
  wait_list,
  queue_order,
  function_after_start,
  function_before_finish,
  callback_after_completion,
  callback_after_start,
  finish_waits,
  wait_waits,
  blocking_waits,
  released_first,
  still_owned,
  set_is_prompt,
  // Links.
  set_first,
  never_set,
  destructor_after_expiry,
  destructor_before_deletion,
  expiry_before_deletion,
  start_after_enqueue,
  finish_after_start,
  completion_after_finish,
  placed_after_entry,
  placed_before_return,
  placed_first,
  disturbed,
  seen_complete,
  seen_running,
  seen_incomplete,
  // What a program does by itself. A trace needs none of these, since it shows the order.
  program_order,
};
inline constexpr size_t clause_count = static_cast<size_t>(Clause::program_order) + 1;
constexpr bool is_link(Clause clause) { return clause >= Clause::set_first; }
/// These add nothing to what a program is allowed: they repeat a stronger clause, or apply only to a trace.
constexpr bool is_implied(Clause clause) {
  return clause == Clause::slice_deleted_first || clause == Clause::still_owned ||
         (clause >= Clause::memory_lifo_across_threads && clause <= Clause::program_lifo_across_threads);
}

struct ClauseInfo {
  Clause clause;
  Rule rule;
  bool inferred;
  /// `{0}` and `{1}` are the names of the two operations; `{2}` and `{3}` their calls; `{4}` and `{5}` the two moments.
  std::string_view text;
};
const ClauseInfo& info(Clause clause);

struct Constraint {
  Moment first;
  Moment second;
  Clause clause;
  bool operator==(const Constraint&) const = default;
};

/// At least one of the two holds. `likely` is what holds if calls take effect in the order of their entry.
struct Choice {
  Constraint likely;
  Constraint otherwise;
};

struct Order {
  std::pmr::vector<Constraint> constraints;
  std::pmr::vector<Choice> choices;

  void add(Clause clause, Moment first, Moment second) { constraints.push_back({first, second, clause}); }
};

/// Applies every ordering rule.
Order order_of(const History& history);

/// The clauses that a solver takes into account.
using Clauses = std::bitset<clause_count>;
Clauses stated_clauses();
inline Clauses all_clauses() { return Clauses().set(); }
inline bool counts(Clauses clauses, const Constraint& constraint) {
  return clauses[static_cast<size_t>(constraint.clause)];
}
inline bool counts(Clauses clauses, const Choice& choice) {
  return counts(clauses, choice.likely) && counts(clauses, choice.otherwise);
}

struct Solution {
  enum class Outcome : uint8_t { conforms, broken, unsettled };
  Outcome outcome;
  Order core = {};  ///< If broken, a part that cannot hold.
};

/// Linear in the size of the order, if it has no choices. It may leave an order with choices unsettled.
Solution solve_by_graph(const History& history, const Order& order, Clauses clauses);
/// Unsettled only when Z3 runs out of time. The core is minimal.
Solution solve_by_z3(const History& history, const Order& order, Clauses clauses);

}  // namespace cllife

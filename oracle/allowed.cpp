#include "oracle/allowed.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "oracle/precedence.hpp"

namespace cllife {
namespace {

using Outcome = Solution::Outcome;

bool runs_a_block(const Op& op) {
  return op.intent() != Intent::none || op.call == Call::thread || op.call == Call::at_exit;
}

/// The order that a program imposes by itself: statements follow each other in their block, threads start and are
/// joined, a callback follows its registration, and `await` follows the callback.
void add_program_order(const Program& program, Order& order) {
  const auto then = [&](Moment first, Moment second) { order.add(Clause::program_order, first, second); };
  ById<std::optional<Moment>> last(program.ops.size());
  std::optional<Moment> last_in_main;
  std::vector<Id> running;
  for (Id id : program.ids()) {
    const Op& op = program[id];
    std::optional<Moment>& previous = op.block == Id::none ? last_in_main : last[op.block];
    if (previous) then(*previous, entered(id));
    then(entered(id), returned(id));
    if (runs_a_block(op)) {
      last[id] = began(id);
      then(op.call == Call::at_exit ? end_of_trace : entered(id), began(id));
    }
    if (op.call == Call::thread) {
      running.push_back(id);
      continue;
    }
    if (op.block == Id::none) {
      for (Id thread : std::exchange(running, {})) then(ended(thread), entered(id));
    }
    if (op.call == Call::await) then(ended(op.args[0]), returned(id));
    previous = returned(id);
  }
  for (Id id : program.ids()) {
    if (last[id]) then(*last[id], ended(id));
  }
  for (Id thread : running) then(ended(thread), end_of_trace);
  if (last_in_main) then(*last_in_main, end_of_trace);
}

Order full_order(const History& history, const Program& program) {
  Order order = order_of(history);
  add_program_order(program, order);
  return order;
}

/// A run of the program's own steps reads better as one.
Order folded(const Order& core) {
  absl::flat_hash_map<uint32_t, Moment> next;
  absl::flat_hash_set<uint32_t> reached;
  absl::flat_hash_set<uint32_t> forks;
  for (const auto& [first, second, clause] : core.constraints) {
    const bool own = clause == Clause::program_order;
    if (!own || !next.emplace(first.key(), second).second) forks.insert(first.key());
    if (!own || !reached.insert(second.key()).second) forks.insert(second.key());
  }
  const auto is_inner = [&](Moment moment) {
    return next.contains(moment.key()) && reached.contains(moment.key()) && !forks.contains(moment.key());
  };
  Order result{{}, core.choices};
  for (Constraint link : core.constraints) {
    if (is_inner(link.first)) continue;
    while (is_inner(link.second)) link.second = next.at(link.second.key());
    result.constraints.push_back(link);
  }
  return result;
}

}  // namespace

Moment moment_of(const Listing& listing, Point point) {
  const Op& op = listing[point.op];
  const bool begins = point.phase == Phase::begin;
  if (point.phase == Phase::call || point.phase == Phase::ret)
    return point.phase == Phase::call ? entered(point.op) : returned(point.op);
  if (runs_a_block(op)) return begins ? began(point.op) : ended(point.op);
  if (op.is(Effect::command)) return begins ? started(point.op) : completed(point.op);
  if (op.call == Call::user_event && !begins) return completed(point.op);
  return begins ? entered(point.op) : returned(point.op);
}

Outcomes::Outcomes(const Machine& plan, Version version, Clauses clauses)
    : plan_(plan),
      history_(plan, version),
      order_(full_order(history_, plan.program())),
      clauses_(clauses),
      say_(plan.program()) {}

Solution Outcomes::solve(Clauses clauses, std::span<const Constraint> asked, bool explain,
                         std::vector<Moment>& witness) {
  Solution solution = solve_by_precedence(order_, clauses, asked, witness);
  if (solution.outcome != Outcome::unsettled) return solution;
  if (!solver_) solver_.emplace(history_, order_);
  solution = solver_->solve(clauses, asked, explain);
  if (explain && solution.outcome == Outcome::conforms) witness = solver_->schedule(std::move(witness));
  return solution;
}

std::optional<bool> Outcomes::consistent() { return admits({}); }

std::optional<bool> Outcomes::admits(std::span<const Moment> sequence) {
  std::vector<Constraint> asked;
  for (size_t i = 1; i < sequence.size(); ++i) asked.push_back({sequence[i - 1], sequence[i], Clause::program_order});
  std::vector<Moment> none;
  const Outcome outcome = solve(clauses_, asked, false, none).outcome;
  return outcome == Outcome::unsettled ? std::nullopt : std::optional(outcome == Outcome::conforms);
}

Possibility Outcomes::may_precede(Moment first, Moment second, bool explain) {
  const std::array asked{Constraint{first, second, Clause::program_order}};
  std::vector<Moment> shown;
  if (explain) shown = landmarks();
  for (Moment moment : {first, second}) {
    if (explain && !std::ranges::contains(shown, moment)) shown.push_back(moment);
  }
  const Solution all = solve(clauses_, asked, explain, shown);
  if (all.outcome == Outcome::unsettled) return {Possibility::Is::inconclusive};
  if (all.outcome == Outcome::conforms) return {.is = Possibility::Is::allowed, .witness = std::move(shown)};
  const Solution stated = solve(clauses_ & stated_clauses(), asked, explain, shown);
  const bool inferred = stated.outcome != Outcome::broken;
  return {Possibility::Is::forbidden, inferred,
          explain ? say_.chain(folded(inferred ? all.core : stated.core)) : std::vector<Reason>()};
}

Safety Outcomes::may_free(Id statement) {
  const Program& program = plan_.program();
  const Id storage = program[statement].args[0];
  const Moment freeing = entered(statement);
  bool unsure = false;
  const auto ask = [&](Moment later) {
    Possibility answer = may_precede(freeing, later);
    unsure |= answer.is == Possibility::Is::inconclusive;
    return answer;
  };

  // The same obligation that the generator and the layer apply, given the worst state that Z3 can find.
  obligation::Borrower worst;
  Safety safety{Safety::Is::safe};
  for (Id callback : plan_[storage].callbacks) {
    if (program[callback].intent() != Intent::memory_destructor) continue;
    Possibility early = ask(began(callback));
    if (early.is != Possibility::Is::forbidden || worst.destructor_entered) continue;
    worst.destructor_entered = true;
    safety.reasons = std::move(early.reasons);
    safety.reasons.push_back(Explainer::rule(Rule::host_ptr_free_at_destructor,
                                             "once a destructor has begun, the host memory may be freed"));
  }
  for (Id id : worst.destructor_entered ? IdRange{0, 0} : program.ids()) {
    const Op& op = program[id];
    const bool releases = op.call == Call::release && kinds::memory.has(program.kind(op.args[0])) &&
                          program.storage(op.args[0]) == storage;
    if (!releases && !(op.is(Effect::command) && plan_[id].needs.has(storage))) continue;
    const Moment needed_until = releases ? entered(id) : finished(id);
    Possibility early = ask(needed_until);
    if (early.is != Possibility::Is::allowed) continue;
    (releases ? worst.owned : worst.in_use) = true;
    safety.witness = std::move(early.witness);
    safety.reasons = {Explainer::rule(
        Rule::keep_host_ptr,
        fmt::format("the memory is needed until {}, which may come later", say_.moment(needed_until)), true)};
    if (!releases) break;
  }
  const obligation::Broken broken = obligation::free_host_memory(worst);
  if (broken == Rule::keep_host_ptr) safety.is = Safety::Is::unsafe;
  if (broken == Rule::early_host_ptr_free) {
    safety.is = unsure ? Safety::Is::inconclusive : Safety::Is::open;
    safety.reasons = {Explainer::rule(
        *broken, "the object is dropped and its commands have finished, but only a destructor is a stated all-clear")};
  }
  return safety;
}

std::vector<Moment> Outcomes::landmarks() const {
  const Program& program = plan_.program();
  std::vector<Moment> moments;
  for (Id id : program.ids()) {
    const Op& op = program[id];
    if (op.intent() != Intent::none) moments.push_back(began(id));
    if (op.is(Effect::command)) moments.push_back(completed(id));
    if (!op.clean_up && (op.call == Call::release || op.call == Call::set || op.call == Call::fail))
      moments.push_back(entered(id));
  }
  return moments;
}

}  // namespace cllife

#include "oracle/solver.hpp"

#include <absl/container/flat_hash_map.h>
#include <z3++.h>

#include <algorithm>

namespace cllife {
namespace {

constexpr unsigned time_limit_ms = 10'000;
/// For all the questions about one order.
constexpr std::chrono::minutes overall_limit(1);

/// A context costs more than a small problem does.
z3::context& shared_context() {
  thread_local z3::context context;
  return context;
}

}  // namespace

struct Solver::State {
  const History& history;
  const Order& order;
  z3::context& context = shared_context();
  z3::solver solver{context, z3::solver::simple()};
  /// Stamps lie this far apart, which leaves room for every unseen moment between any two.
  int64_t spacing = static_cast<int64_t>(2 * order.constraints.size() + 4 * order.choices.size() + 16);
  absl::flat_hash_map<uint32_t, z3::expr> variables = {};
  std::vector<z3::expr> labels = {};  ///< Of the constraints, then of the choices.
  std::optional<z3::model> model = {};

  z3::expr time(Moment moment) {
    const bool shown = history.trace() != nullptr && moment.observable();
    if (shown && history.stamp(moment) != Stamp::never) return context.int_val(spacing * index(history.stamp(moment)));
    const auto found = variables.find(moment.key());
    if (found != variables.end()) return found->second;
    const z3::expr variable =
        context.constant(context.int_symbol(static_cast<int>(variables.size())), context.int_sort());
    if (shown) solver.add(variable > time(end_of_trace));
    return variables.emplace(moment.key(), variable).first->second;
  }

  z3::expr holds(const Constraint& constraint) { return time(constraint.first) < time(constraint.second); }

  void label(const z3::expr& formula) {
    labels.push_back(context.constant(context.int_symbol(static_cast<int>(labels.size())), context.bool_sort()));
    solver.add(z3::implies(labels.back(), formula));
  }

  z3::check_result check(const std::vector<size_t>& chosen) {
    z3::expr_vector assumptions(context);
    for (size_t position : chosen) assumptions.push_back(labels[position]);
    return solver.check(assumptions);
  }

  /// After an unsatisfiable check: Z3's own core, less each member that it can do without, while there is time.
  Order minimal_core(std::chrono::steady_clock::time_point deadline) {
    std::vector<size_t> core;
    for (const z3::expr& member : solver.unsat_core())
      core.push_back(static_cast<size_t>(member.decl().name().to_int()));
    std::ranges::sort(core);
    for (size_t i = core.size(); i-- > 0 && std::chrono::steady_clock::now() < deadline;) {
      // A chain of these is shown as one step, and may be as long as the program.
      if (core[i] < order.constraints.size() && order.constraints[core[i]].clause == Clause::program_order) continue;
      std::vector<size_t> smaller = core;
      smaller.erase(smaller.begin() + static_cast<ptrdiff_t>(i));
      if (check(smaller) == z3::unsat) core = std::move(smaller);
    }
    Order part;
    for (size_t position : core) {
      if (position < order.constraints.size()) {
        part.constraints.push_back(order.constraints[position]);
      } else {
        part.choices.push_back(order.choices[position - order.constraints.size()]);
      }
    }
    return part;
  }
};

Solver::Solver(const History& history, const Order& order)
    : state_(new State{history, order}), deadline_(std::chrono::steady_clock::now() + overall_limit) {
  State& state = *state_;
  state.solver.set("timeout", time_limit_ms);
  // Z3's handler would swallow the signal, and crashes if several threads are solving.
  state.solver.set("ctrl_c", false);
  for (const Constraint& constraint : order.constraints) state.label(state.holds(constraint));
  for (const Choice& choice : order.choices) state.label(state.holds(choice.likely) || state.holds(choice.otherwise));
}

Solver::~Solver() = default;

Solution Solver::solve(Clauses clauses, std::span<const Constraint> extra, bool explain) {
  State& state = *state_;
  if (std::chrono::steady_clock::now() > deadline_) return {Solution::Outcome::unsettled};
  const Order& order = state.order;
  std::vector<size_t> chosen;
  for (size_t i = 0; i < state.labels.size(); ++i) {
    const size_t plain = order.constraints.size();
    if (i < plain ? counts(clauses, order.constraints[i]) : counts(clauses, order.choices[i - plain]))
      chosen.push_back(i);
  }
  z3::expr_vector asked(state.context);
  for (const Constraint& constraint : extra) asked.push_back(state.holds(constraint));

  state.solver.push();
  state.solver.add(z3::mk_and(asked));
  Solution solution{Solution::Outcome::unsettled};
  const z3::check_result result = state.check(chosen);
  if (result == z3::sat) {
    solution.outcome = Solution::Outcome::conforms;
    if (explain) state.model = state.solver.get_model();
  } else if (result == z3::unsat) {
    solution.outcome = Solution::Outcome::broken;
    if (explain) solution.core = state.minimal_core(deadline_);
  }
  state.solver.pop();
  return solution;
}

std::vector<Moment> Solver::schedule(std::vector<Moment> moments) {
  absl::flat_hash_map<uint32_t, int64_t> times;
  for (Moment moment : moments)
    times[moment.key()] = state_->model->eval(state_->time(moment), true).get_numeral_int64();
  std::ranges::sort(moments, {}, [&](Moment moment) { return std::pair(times[moment.key()], moment.key()); });
  return moments;
}

Solution solve_by_z3(const History& history, const Order& order, Clauses clauses) {
  return Solver(history, order).solve(clauses);
}

}  // namespace cllife

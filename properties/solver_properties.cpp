// The graph check, Z3 and brute force on the same small problems.

#include <algorithm>

#include "model/text.hpp"
#include "oracle/order.hpp"
#include "properties/programs.hpp"

namespace cllife {
namespace {

using Outcome = Solution::Outcome;

/// Tries every way to put the unseen moments among the seen ones.
class BruteForce {
 public:
  BruteForce(const History& history, const Order& order) : order_(order) {
    const auto note = [&](const Constraint& link) {
      for (Moment moment : {link.first, link.second}) {
        const bool seen = moment.observable() && history.stamp(moment) != Stamp::never;
        std::vector<Moment>& list = seen ? line_ : unseen_;
        if (std::ranges::count(list, moment) == 0) list.push_back(moment);
      }
    };
    note({end_of_trace, end_of_trace, Clause::program_order});
    std::ranges::for_each(order.constraints, note);
    for (const Choice& choice : order.choices) std::ranges::for_each(std::array{choice.likely, choice.otherwise}, note);
    std::ranges::sort(line_, {}, [&](Moment moment) { return history.stamp(moment); });
  }

  bool conforms(size_t placed = 0) {
    const auto holds = [&](const Constraint& link) {
      const auto first = std::ranges::find(line_, link.first);
      const auto second = std::ranges::find(line_, link.second);
      return first == line_.end() || second == line_.end() || first < second;
    };
    if (!std::ranges::all_of(order_.constraints, holds)) return false;
    if (!std::ranges::all_of(order_.choices,
                             [&](const Choice& choice) { return holds(choice.likely) || holds(choice.otherwise); }))
      return false;
    if (placed == unseen_.size()) return true;
    const Moment moment = unseen_[placed];
    for (auto at = moment.observable() ? std::ranges::find(line_, end_of_trace) - line_.begin() + 1 : 0;
         at <= std::ssize(line_); ++at) {
      line_.insert(line_.begin() + at, moment);
      if (conforms(placed + 1)) return true;
      line_.erase(line_.begin() + at);
    }
    return false;
  }

 private:
  const Order& order_;
  std::vector<Moment> line_;
  std::vector<Moment> unseen_;
};

/// A trace in which threads interleave at random, callbacks come at any time or never, and statuses are any.
Trace scrambled_trace(const Program& program, Random& random) {
  Trace trace;
  static_cast<Listing&>(trace) = program;
  trace.origin = Origin::probe;
  std::vector<Record>& records = trace.records;
  std::vector<Record> late;
  for (Id id : program.ids()) {
    const Op& op = program[id];
    records.push_back({.tag = Tag::call, .op = id});
    const Record result{.tag = Tag::ret, .op = id, .value = op.call == Call::status ? random.below(4) : index(id) + 1};
    (op.block != Id::none ? late : records).push_back(result);
    if (op.intent() != Intent::none && !random.one_in(8))
      late.push_back({.tag = Tag::callback, .intent = op.intent(), .op = id});
    while (!late.empty() && (random.one_in(3) || id_at(index(id) + 1) == program.ops.next_id())) {
      std::swap(late[random.below(late.size())], late.back());
      records.push_back(late.back());
      late.pop_back();
      if (records.back().tag == Tag::callback)
        late.push_back({.tag = Tag::callback_end, .intent = records.back().intent, .op = records.back().op});
    }
  }
  return trace;
}

constexpr std::array small_programs{
    "ctx = context; p = buffer ctx; s = sub_buffer p; a = on_destroy p; b = on_destroy s; release p; release s",
    "ctx = context; b = buffer ctx; thread { x = on_destroy b }; thread { y = on_destroy b }; release b",
    "ctx = context; q = queue ctx; thread { a = native q }; thread { b = native q }",
    "ctx = context; q = queue ctx; b = buffer ctx; d = on_destroy b; n = native q b; release b; status n",
    "ctx = context; q = queue ctx; u = user_event ctx; m = marker q after u; c = on_complete m; status m; set u; "
    "status m",
    "ctx = context; q = queue ctx out_of_order; thread { a = native q }; thread { b = barrier q }; status b",
};

TEST(Solvers, AgreeWithBruteForceOnSmallTraces) {
  std::array<int, 2> outcomes{};
  expect_property([&] {
    Random random(*seeds());
    const Trace trace = scrambled_trace(parse_program(random.pick(small_programs)), random);
    const History history(trace);
    const Order order = order_of(history);
    const bool conforms = BruteForce(history, order).conforms();
    ++outcomes.at(static_cast<size_t>(conforms));
    const Outcome expected = conforms ? Outcome::conforms : Outcome::broken;
    const Solution by_z3 = solve_by_z3(history, order, all_clauses());
    const Solution by_graph = solve_by_graph(history, order, all_clauses());
    RC_ASSERT(by_z3.outcome == expected);
    RC_ASSERT(by_graph.outcome == expected || (by_graph.outcome == Outcome::unsettled && !order.choices.empty()));
    if (conforms) return;
    RC_ASSERT(!BruteForce(history, by_z3.core).conforms());
    for (size_t i = 0; i < by_z3.core.constraints.size(); ++i) {
      Order smaller = by_z3.core;
      smaller.constraints.erase(smaller.constraints.begin() + static_cast<ptrdiff_t>(i));
      RC_ASSERT(BruteForce(history, smaller).conforms());
    }
  });
  EXPECT_GT(outcomes[0], 0);
  EXPECT_GT(outcomes[1], 0);
}

TEST(Solvers, AgreeWithEachOtherOnLongerOnes) {
  expect_property([] {
    Random random(*seeds());
    const Trace trace = scrambled_trace(admit(*programs()).program(), random);
    const History history(trace);
    const Order order = order_of(history);
    Clauses clauses = all_clauses();
    for (size_t clause = 0; clause < static_cast<size_t>(Clause::set_first); ++clause)
      clauses[clause] = random.one_in(2);
    const Outcome by_graph = solve_by_graph(history, order, clauses).outcome;
    RC_ASSERT(by_graph == Outcome::unsettled || by_graph == solve_by_z3(history, order, clauses).outcome);
  });
}

}  // namespace
}  // namespace cllife

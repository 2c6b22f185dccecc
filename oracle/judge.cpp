#include "oracle/judge.hpp"

#include <CL/cl.h>
#include <fmt/format.h>

#include <algorithm>

#include "oracle/check_context.hpp"

namespace cllife {
namespace {

using Outcome = Solution::Outcome;

/// The moments of a core that a program can see, in the order in which they were seen.
std::vector<Moment> witnesses(const History& history, const Order& core) {
  std::vector<Moment> seen;
  const auto take = [&](const Constraint& link) {
    for (Moment moment : {link.first, link.second}) {
      if (moment.observable() && std::ranges::count(seen, moment) == 0) seen.push_back(moment);
    }
  };
  std::ranges::for_each(core.constraints, take);
  for (const Choice& choice : core.choices) std::ranges::for_each(std::array{choice.likely, choice.otherwise}, take);
  std::ranges::sort(seen, {}, [&](Moment moment) { return history.stamp(moment); });
  return seen;
}

void report_order(CheckContext& context, const Order& core) {
  const History& history = context.history;
  const std::vector<Moment> seen = witnesses(history, core);
  const Clause clause = blame(core);
  Finding finding{.rule = info(clause).rule,
                  .verdict = verdict_for(rests_on_inference(core)),
                  .symptom = fmt::format("an order breaks {}", info(info(clause).rule).id),
                  .expected = "the rules leave some order possible",
                  .observed = "they contradict each other",
                  .reasons = context.say.chain(core)};
  if (seen.size() < 2) {
    finding.verdict = Verdict::inconclusive;
    return context.report(std::move(finding));
  }
  std::vector<std::string> story;
  for (size_t i = 0; i < seen.size(); ++i) {
    const Id op = seen[i].op();
    story.push_back(context.say.moment(seen[i]));
    if (history.stamp(seen[i]) < history.stamp(end_of_trace)) {
      finding.culprit = op;
      if (finding.stamp == Stamp::never) finding.stamp = history.stamp(seen[i]);
    }
    if (i > 0) finding.evidence.push_back({Term::at(seen[i - 1]), Evidence::Is::less, Term::at(seen[i])});
  }
  finding.expected =
      seen.size() == 2 ? fmt::format("{} before {}", story[1], story[0]) : "the moments of the chain keep its order";
  for (const Constraint& link : core.constraints) {
    const Id query = (link.first.observable() ? link.first : link.second).op();
    const Term answer{Term::Of::answer, query};
    if (link.clause == Clause::seen_complete)
      finding.evidence.push_back({answer, Evidence::Is::less, Term::constant(CL_RUNNING)});
    if (link.clause == Clause::seen_running) finding.evidence.push_back(equals(answer, CL_RUNNING));
    if (link.clause == Clause::seen_incomplete)
      finding.evidence.push_back({answer, Evidence::Is::greater, Term::constant(CL_COMPLETE)});
    if (link.clause >= Clause::seen_complete) {
      finding.stamp = std::max(finding.stamp, history[query].returned);
      const bool too_late = link.clause == Clause::seen_incomplete;
      const auto status = status_name(static_cast<int32_t>(history.result(query).value));
      const auto place = std::ranges::find(seen, too_late ? link.first : link.second) - seen.begin();
      story.at(static_cast<size_t>(place)) = fmt::format("{} gives {}", context.say.call(query), status);
      const std::string& event = context.say.name(history.op(query).args[0]);
      if (seen.size() == 2) {
        finding.expected = too_late ? fmt::format("{} is complete once {}", event, story[0])
                                    : fmt::format("{} is not {} before {}", event, status, story[1]);
      }
    }
    if (clause == Clause::wait_list && link.clause == clause && history.dropped_by(link.first.op(), finding.stamp)) {
      finding.rule = Rule::event_outlives_use;
    }
  }
  finding.observed = fmt::format("{}{}", fmt::join(story, " before "),
                                 history.stamp(seen.back()) == Stamp::never ? ", which was never seen" : "");
  const auto waits_in_doubt = [&](const Constraint& link) {
    const Id context = history[link.first.op()].context;
    return info(link.clause).rule == Rule::completion_synchronizes && history[context].tainted &&
           history.setter(context) == Id::none && history.in_doubt(link.first.op());
  };
  if (std::ranges::any_of(core.constraints, waits_in_doubt)) {
    finding.rule = Rule::failure_propagation;
    finding.verdict = Verdict::note;
  }
  finding.reasons.push_back({"but in the trace " + finding.observed, "observed"});
  context.report(std::move(finding));
}

void report_unsettled(CheckContext& context, std::string observed) {
  context.judgement.findings.push_back({.rule = Rule::event_status_order,
                                        .verdict = Verdict::inconclusive,
                                        .symptom = "the order of the trace was not settled",
                                        .expected = "the solvers agree on an answer",
                                        .observed = std::move(observed)});
}

Solution solve(CheckContext& context, const Order& order, Clauses clauses, Rigour rigour) {
  const History& history = context.history;
  Solution solution = solve_by_graph(history, order, clauses);
  if (solution.outcome == Outcome::unsettled) {
    // Beyond this Z3 has no answer within any time that a user would wait.
    constexpr size_t most_for_z3 = 50'000;
    if (order.constraints.size() <= most_for_z3) solution = solve_by_z3(history, order, clauses);
    if (solution.outcome == Outcome::unsettled)
      report_unsettled(context, "too many enqueues race for the solver's time");
    return solution;
  }
  const bool confirm = solution.outcome == Outcome::broken && rigour != Rigour::quick;
  if (!confirm && rigour != Rigour::cross_check) return solution;
  Solution second = solve_by_z3(history, confirm ? solution.core : order, clauses);
  if (second.outcome == solution.outcome) return second;
  report_unsettled(context, second.outcome == Outcome::unsettled
                                ? "Z3 ran out of time"
                                : "the graph check and Z3 disagree, which is a bug in cllife");
  return {Outcome::unsettled};
}

void judge_order(CheckContext& context, Rigour rigour) {
  const Order order = order_of(context.history);
  for (const Constraint& constraint : order.constraints) {
    if (!is_link(constraint.clause)) context.count(info(constraint.clause).rule);
  }
  // After a finding its clause is set aside, so that one fault does not hide another.
  Clauses clauses = all_clauses();
  while (true) {
    Solution solution = solve(context, order, clauses, rigour);
    if (solution.outcome != Outcome::broken) return;
    if (rests_on_inference(solution.core)) {
      Solution stated = solve(context, order, clauses & stated_clauses(), rigour);
      if (stated.outcome == Outcome::broken) solution = std::move(stated);
    }
    report_order(context, solution.core);
    clauses.reset(static_cast<size_t>(blame(solution.core)));
  }
}

}  // namespace

void CheckContext::report(Finding finding, std::vector<Reason> premises) {
  if (finding.reasons.empty()) {
    finding.reasons = std::move(premises);
    finding.reasons.push_back(Explainer::rule(finding.rule, finding.expected));
    finding.reasons.push_back(
        {"but " + finding.observed, finding.culprit == Id::none ? "" : say.place(finding.culprit)});
  }
  const Id context = finding.culprit == Id::none ? Id::none : history[finding.culprit].context;
  const auto weaken = [&](std::string premise, std::string basis) {
    if (!accuses(finding.verdict)) return;
    finding.verdict = Verdict::suspect;
    finding.reasons.insert(finding.reasons.end() - 1, {std::move(premise), std::move(basis)});
  };
  if (context != Id::none && history[context].tainted && finding.rule != Rule::terminate_context)
    weaken(fmt::format("a command of {} was terminated, which leaves the driver some freedom", say.name(context)),
           "Execution Model");
  if (context != Id::none && history[context].holding && !trace[finding.culprit].refused())
    weaken("a command-buffer should hold the objects that it names", "Command-Buffers, advisory");
  if (context != Id::none && history[context].refusing && !trace[finding.culprit].refused() &&
      finding.rule != Rule::crash)
    weaken("a call that is refused leaves everything as it was", "inferred");
  if (context != Id::none && history[context].exhausted && finding.rule != Rule::crash)
    finding.verdict = Verdict::inconclusive;
  if (trace.origin == Origin::probe) {
    finding.rule = *trace.question;
    finding.verdict = std::max(finding.verdict, Verdict::note);
    finding.reasons = {{finding.observed, finding.culprit == Id::none ? "" : say.place(finding.culprit)}};
  }
  judgement.findings.push_back(std::move(finding));
}

Judgement judge(const Trace& trace, Rigour rigour) {
  const History history(trace);
  CheckContext context{trace, history};
  judge_results(context);
  judge_handles(context);
  judge_callbacks(context);
  judge_data(context);
  judge_order(context, rigour);
  judge_ending(context);
  judge_application(context);
  std::ranges::sort(context.judgement.findings, {}, [](const Finding& finding) {
    return std::tuple(!accuses(finding.verdict), finding.stamp, finding.verdict, finding.rule);
  });
  return std::move(context.judgement);
}

}  // namespace cllife

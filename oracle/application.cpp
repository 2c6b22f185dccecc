// How an application's trace ends. Nothing is known of such a program but its calls, so all of this is at most a
// suspect.

#include <fmt/format.h>

#include "oracle/check_context.hpp"

namespace cllife {
namespace {

/// What a context has left to hold its objects back.
struct Remains {
  bool owned = false;    ///< Some object of it.
  bool pending = false;  ///< A command that the program has not waited for.
  int mappings = 0;
  Stamp last_drop = Stamp{0};
};

std::map<Id, Remains> remains_of_contexts(const History& history) {
  std::map<Id, Remains> remains;
  for (Id call : history.calls()) {
    const Op& op = history.op(call);
    const History::Life& life = history[call];
    Remains& of_context = remains[life.context];
    of_context.pending |= op.is(Effect::command) && life.settled == Stamp::never;
    of_context.mappings += static_cast<int>(op.is(Effect::maps)) - static_cast<int>(op.is(Effect::unmaps));
    if (op.kind() == Kind::none) continue;
    of_context.owned |= life.owned > 0;
    if (life.dropped != Stamp::never) of_context.last_drop = std::max(of_context.last_drop, life.dropped);
  }
  return remains;
}

/// `exit` is when the layer had waited for late callbacks in vain, with the driver still at work.
void report_lost_destructor(CheckContext& context, Id callback, const Remains& remains, Stamp exit) {
  const bool of_context = context.trace[callback].intent() == Intent::context_destructor;
  Finding finding{.rule = of_context ? Rule::context_eventually_deleted : Rule::mem_eventually_deleted,
                  .verdict = Verdict::suspect,
                  .symptom = "a destructor is never called",
                  .expected = fmt::format("{} is called", context.say.callback(callback)),
                  .observed = fmt::format("{} was never called", context.say.callback(callback)),
                  .culprit = callback};
  std::vector<Reason> premises{{"the program released every object of that context", "the trace"}};
  if (remains.pending || remains.mappings > 0 || context.history.unreliable(context.history[callback].context)) {
    finding.rule = remains.mappings > 0 ? Rule::release_while_mapped : Rule::context_drop_in_flight;
    finding.verdict = Verdict::note;
    premises.push_back({"it left a mapping, or a command that it had not waited for", "the trace"});
  } else if (exit == Stamp::never) {
    finding.verdict = Verdict::inconclusive;
    premises.push_back({"the trace does not say that the process waited for it", "the trace"});
  } else if (remains.last_drop > exit) {
    finding.rule = Rule::exit_and_unload;
    finding.verdict = Verdict::note;
    premises.push_back({"the last release came while the process was exiting", "the trace"});
  } else {
    premises.push_back({"it then waited before it exited", "deadline"});
  }
  context.report(std::move(finding), std::move(premises));
}

void judge_destructors(CheckContext& context) {
  const History& history = context.history;
  const auto& calls = history.calls();
  const auto exit = std::ranges::find(calls, Call::exit, [&](Id call) { return history.op(call).call; });
  const auto remains = remains_of_contexts(history);
  for (Id call : calls) {
    const Intent intent = history.op(call).intent();
    if (intent != Intent::memory_destructor && intent != Intent::context_destructor) continue;
    const Remains& of_context = remains.at(history[call].context);
    if (!history.succeeded(call) || of_context.owned || !context.has_room()) continue;
    context.count(intent == Intent::memory_destructor ? Rule::mem_eventually_deleted
                                                      : Rule::context_eventually_deleted);
    if (history[call].began == Stamp::never)
      report_lost_destructor(context, call, of_context, exit != calls.end() ? history[*exit].entered : Stamp::never);
  }
}

}  // namespace

void judge_application(CheckContext& context) {
  if (context.trace.origin != Origin::application) return;
  if (context.trace.ending == Ending::complete) judge_destructors(context);
  for (Finding& finding : context.judgement.findings) {
    if (finding.rule != Rule::crash || finding.reasons.empty()) continue;
    finding.verdict = std::max(finding.verdict, Verdict::suspect);
    finding.reasons.front() = {
        "the calls keep every application rule, but a trace cannot show that the program's "
        "pointers and kernels are sound",
        "inferred"};
  }
}

}  // namespace cllife

// Crashes, hangs, and what was waited for and never came. No rule has a deadline, so a hang is at most a suspect.

#include <fmt/format.h>

#include "oracle/check_context.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

/// The rule that promises an end to a wait of the host's own; `hang` where none does.
Rule promise(const History& history, Id wait) {
  const Op& op = history.op(wait);
  if (op.call == Call::poll) {
    const Op& command = history.op(op.args[0]);
    const bool released = command.is(Effect::command) && history.dropped_by(command.args[0], history[wait].entered);
    return released ? Rule::queue_release_flushes : Rule::hang;
  }
  if (op.call != Call::await) return Rule::hang;
  const Op& registration = history.op(op.args[0]);
  if (destructor_intents.has(registration.intent()) && history[history[op.args[0]].context].refusing &&
      history[op.args[0]].began == Stamp::never)
    return Rule::refused_call_is_inert;
  if (registration.intent() == Intent::context_destructor) return Rule::context_eventually_deleted;
  if (registration.intent() != Intent::memory_destructor) return rule_of(registration.intent());
  return history[wait].argument ? Rule::kernel_arg_not_retained : Rule::mem_eventually_deleted;
}

/// The calls that were entered and did not return: OpenCL calls before the host's own waits, the latest first.
std::vector<Id> open_calls(const History& history) {
  std::vector<Id> open;
  for (Id call : history.calls()) {
    if (history[call].returned == Stamp::never && history.op(call).call != Call::thread) open.push_back(call);
  }
  std::ranges::sort(open, std::greater{},
                    [&](Id call) { return std::pair(!history.op(call).is(Effect::host), history[call].entered); });
  return open;
}

std::vector<Reason> whereabouts(const CheckContext& context, const std::vector<Id>& open) {
  std::vector<Reason> reasons{
      Explainer::rule(Rule::crash, "the program keeps every application rule, under every schedule")};
  for (Id call : open | std::views::reverse) {
    const Id block = context.trace[call].block;
    reasons.push_back(
        {fmt::format(
             "{} was entered{}", context.say.call(call),
             context.trace.in_callback(context.trace[call]) ? " inside callback " + context.say.name(block) : ""),
         context.say.place(call)});
  }
  return reasons;
}

/// A handle is owned when a call is entered. That it may be dropped before the call returns is inferred.
Id dropped_meanwhile(const History& history, const std::vector<Id>& open) {
  Id found = Id::none;
  for (Id call : open) {
    history.op(call).each_named([&](Id object) {
      if (history[object].dropped != Stamp::never && history[object].dropped > history[call].entered &&
          history.op(call).call != Call::release)
        found = object;
    });
  }
  return found;
}

/// A command was terminated, a command-buffer is relied on to hold objects, or only a context keeps a dropped
/// sub-device, where clReleaseDevice names only queues.
bool is_on_weak_ground(const History& history) {
  return std::ranges::any_of(history.calls(), [&](Id call) {
    const Op& op = history.op(call);
    if (op.kind() != Kind::context) return false;
    const auto only_it_keeps = [&](Id device) {
      const auto is_its_queue = [&](Id other) {
        return kinds::queues.has(history.ops().kind(other)) && history[other].context == call &&
               history.ops().device(other) == device && !history.dropped_by(other, history[device].dropped);
      };
      return history.dropped_by(device, history[call].dropped) && std::ranges::none_of(history.calls(), is_its_queue);
    };
    return history[call].tainted || history[call].exhausted || history[call].holding ||
           std::ranges::any_of(op.operands(), only_it_keeps);
  });
}

bool has_exited(const History& history) {
  return std::ranges::any_of(history.calls(), [&](Id call) { return history.op(call).call == Call::exit; });
}

/// Whether an event keeps its context is an open question.
bool leans_on_an_event(const History& history, const std::vector<Id>& open) {
  return std::ranges::any_of(open, [&](Id call) {
    const Op& op = history.op(call);
    const bool on_event = op.call == Call::wait || kinds::events.has(history.ops().kind(op.args[0]));
    return on_event && history.dropped_by(history[call].context, Stamp::never);
  });
}

/// A race detector reports what might go wrong under another schedule, and does not see every way to synchronize.
bool is_only_a_warning(std::string_view cause) {
  return cause.starts_with("LeakSanitizer") || cause.contains(" leaked in ") ||
         (cause.starts_with("ThreadSanitizer") && !cause.contains("use-after-free") && !cause.contains("SEGV"));
}

void judge_crash(CheckContext& context, const std::vector<Id>& open) {
  const Trace& trace = context.trace;
  const Id dropped = dropped_meanwhile(context.history, open);
  const bool exited = has_exited(context.history);
  std::string where =
      open.empty() || trace[open.front()].is(Effect::host) ? "" : " during " + context.say.call(open.front());
  if (exited) where = " while it exited";
  const std::string observed = fmt::format("the process died of {}{}", trace.cause, where);
  std::vector<Reason> reasons = whereabouts(context, open);
  if (dropped != Id::none) {
    reasons.push_back(
        {fmt::format("{} was owned on entry, so it may be dropped before the call returns", context.say.name(dropped)),
         "inferred"});
  }
  const bool leaves_objects = exited && std::ranges::any_of(context.history.calls(), [&](Id call) {
                                return context.history[call].owned > 0 && trace.kind(call) != Kind::none;
                              });
  if (leaves_objects) reasons.push_back({"a process may exit with objects alive, if nothing is at work", "inferred"});
  const bool warning = is_only_a_warning(trace.cause);
  if (warning) reasons.push_back({"what a sanitizer warns of is a fault, though it may do no harm", "inferred"});
  reasons.push_back({"but " + observed, trace.frames.empty() ? "" : "in " + trace.frames.front()});
  context.report(
      {.rule = Rule::crash,
       .verdict = verdict_for(warning || dropped != Id::none || leaves_objects || is_on_weak_ground(context.history) ||
                              leans_on_an_event(context.history, open)),
       .symptom = "the process crashes",
       .expected = "a legal program runs to its end",
       .observed = observed,
       .reasons = std::move(reasons),
       .culprit = open.empty() ? Id::none : open.front()});
}

std::vector<Reason> lost_callback(const CheckContext& context, Id callback, const Finding& finding) {
  const History& history = context.history;
  const Op& op = history.op(callback);
  std::vector<Reason> reasons{{fmt::format("{} registers {}", context.say.call(callback), context.say.name(callback)),
                               context.say.place(callback)}};
  if (destructor_intents.has(op.intent())) {
    std::ranges::copy(blame_premises(context, {finding.rule, op.args[0]}), std::back_inserter(reasons));
    reasons.push_back({"no command needs it, and all that could hold it has been dropped", "the program"});
  } else if (const Id setter = op.intent() == Intent::event_status && context.trace.kind(op.args[0]) == Kind::user_event
                                   ? history.setter(op.args[0])
                                   : Id::none;
             setter != Id::none) {
    reasons.push_back({context.say.call(setter) + " ends the event", context.say.place(setter)});
  }
  reasons.push_back(Explainer::rule(finding.rule, "so " + finding.expected));
  reasons.push_back({"but it was not, though the driver had fallen idle", "deadline"});
  return reasons;
}

/// A user event is to be set by the callback of a command that need not end, since another was terminated.
bool a_set_is_in_doubt(const History& history) {
  return std::ranges::any_of(history.ops().ops, [&](const Op& op) {
    if (op.call != Call::set && op.call != Call::fail) return false;
    for (Id block = op.block; block != Id::none; block = history.op(block).block) {
      const Id context = history[block].context;
      if (history.op(block).intent() == Intent::event_status && history.succeeded(block) &&
          history[block].began == Stamp::never && history[context].tainted && history.setter(context) == Id::none &&
          history.in_doubt(history.op(block).args[0]))
        return true;
    }
    return false;
  });
}

/// A command whose queue has since been released, but neither for the last time nor flushed in another way.
bool is_flushed_only_by_an_early_release(const History& history, Id command) {
  if (!history.op(command).is(Effect::command) || history[command].settled != Stamp::never) return false;
  const Id queue = history.op(command).args[0];
  bool released = false;
  for (Id call : history.calls()) {
    const Op& op = history.op(call);
    if (!history.precedes(command, call)) continue;
    const auto is_on_queue = [&](Id event) { return history.op(event).args[0] == queue; };
    if (op.args[0] == queue ? op.is(Effect::flushes) || op.blocks()
                            : op.call == Call::wait && std::ranges::any_of(op.waits, is_on_queue))
      return false;
    released |= op.call == Call::release && op.args[0] == queue;
  }
  return released && history[queue].dropped == Stamp::never;
}

/// False only if the call certainly waits for no event or command that is `stuck`. A command is taken to wait for all
/// of its queue, and a semaphore, a thread or a destructor for anything.
bool may_wait_for(const History& history, Id wait, const auto& stuck) {
  IdList work{wait};
  ById<char> seen(history.ops().ops.size());
  while (!work.empty()) {
    const Id id = work.back();
    work.pop_back();
    if (std::exchange(seen[id], 1) != 0) continue;
    const Op& op = history.op(id);
    if (stuck(id) || op.is(Effect::may_block)) return true;
    if (op.call == Call::await) {
      const Op& callback = history.op(op.args[0]);
      if (callback.intent() != Intent::event_status || !history.succeeded(op.args[0])) return true;
      work.push_back(callback.args[0]);
    } else if (kinds::queues.has(op.kind())) {
      std::ranges::copy_if(history.calls(), std::back_inserter(work), [&](Id call) {
        return history.op(call).is(Effect::command) && history.op(call).args[0] == id;
      });
    } else if (op.is(Effect::command) || op.call == Call::finish || op.call == Call::poll) {
      work.push_back(op.args[0]);
    }
    work.insert(work.end(), op.waits.begin(), op.waits.end());
  }
  return false;
}

/// The open question on which the end of a wait depends, if there is one. What a failed user event does to its own
/// waiters is stated, but not what becomes of other commands, nor of those whose context is deleted.
std::optional<Rule> open_fate(const History& history, Id wait) {
  const Op& op = history.op(wait);
  const Id context = history[wait].context;
  if (!op.may_block()) return std::nullopt;
  const auto is_unset = [&](Id id) {
    return history.op(id).call == Call::user_event && history.setter(id) == Id::none;
  };
  if (a_set_is_in_doubt(history) && may_wait_for(history, wait, is_unset)) return Rule::failure_propagation;
  const auto is_unflushed = [&](Id id) { return is_flushed_only_by_an_early_release(history, id); };
  if (std::ranges::any_of(history.calls(), is_unflushed) && may_wait_for(history, wait, is_unflushed))
    return Rule::early_release_flushes;
  if (!history.unreliable(context) || history.setter(context) != Id::none) return std::nullopt;
  const bool early = op.call == Call::await && history.op(op.args[0]).intent() == Intent::event_status &&
                     history.op(op.args[0]).call != Call::on_complete;
  if (early) return Rule::early_callback_on_error;
  const auto in_doubt = [&](Id id) { return history.in_doubt(id); };
  const Id subject = op.call == Call::await ? history.op(op.args[0]).args[0] : op.args[0];
  bool open = std::ranges::any_of(op.waits, in_doubt) || in_doubt(wait);
  if (kinds::events.has(history.ops().kind(subject))) {
    open = in_doubt(subject);
  } else if (op.call == Call::finish || op.call == Call::await) {
    open = history[context].tainted &&
           std::ranges::any_of(history.calls(), [&](Id id) { return history[id].context == context && in_doubt(id); });
  }
  return open ? std::optional(history[context].tainted ? Rule::failure_propagation : Rule::context_drop_in_flight)
              : std::nullopt;
}

void judge_hang(CheckContext& context, const std::vector<Id>& open) {
  const History& history = context.history;
  const Id stuck = open.empty() ? Id::none : open.front();
  const Rule rule = stuck == Id::none ? Rule::hang : promise(history, stuck);
  Finding finding{
      .rule = rule,
      .verdict = Verdict::suspect,
      .symptom = "a call never returns",
      .expected = "a legal program runs to its end",
      .observed = stuck == Id::none ? "the process stood still" : context.say.call(stuck) + " did not return",
      .culprit = stuck};
  if (const auto question = stuck == Id::none ? std::nullopt : open_fate(history, stuck)) {
    finding.rule = *question;
    finding.verdict = Verdict::note;
    finding.symptom = "a wait for a command whose fate is open never returns";
    finding.expected = question == Rule::early_release_flushes ? "the command may have been flushed, or not"
                                                               : "the command may complete, be terminated, or neither";
  } else if (stuck != Id::none && history.op(stuck).call == Call::poll) {
    finding.symptom = "a flushed command never completes";
    finding.expected = fmt::format("{} has been flushed, and completes", context.say.name(history.op(stuck).args[0]));
    finding.observed = fmt::format("polling never saw {} complete", context.say.name(history.op(stuck).args[0]));
  } else if (rule != Rule::hang) {
    const Id callback = history.op(stuck).args[0];
    const Intent intent = history.op(callback).intent();
    finding.symptom = fmt::format("a callback ({}) is never called", intent_names.at(static_cast<size_t>(intent)));
    finding.expected = fmt::format("{} is called", context.say.callback(callback));
    finding.observed = fmt::format("{} was never called", context.say.callback(callback));
    finding.reasons = lost_callback(context, callback, finding);
    finding.culprit = callback;
  } else {
    finding.reasons = whereabouts(context, open);
    finding.reasons.push_back({"but " + finding.observed, "deadline"});
  }
  context.report(std::move(finding));
}

void judge_leak(CheckContext& context) {
  const Trace& trace = context.trace;
  const std::string observed =
      fmt::format("the heap grew by {} bytes each time the program was repeated", trace.leaked);
  context.report({.rule = Rule::driver_frees_memory,
                  .verdict = Verdict::suspect,
                  .symptom = std::string(leak_symptom),
                  .expected = "the heap stops growing",
                  .observed = observed,
                  .reasons = {{"the program and its clean-up release all that they make", "the program"},
                              Explainer::rule(Rule::driver_frees_memory, "so the heap stops growing"),
                              {"but " + observed, trace.frames.empty() ? "" : "in " + trace.frames.front()}}});
}

}  // namespace

void judge_ending(CheckContext& context) {
  const History& history = context.history;
  for (Rule always : {Rule::crash, Rule::hang}) context.count(always);
  for (Id call : history.calls()) {
    const Op& op = history.op(call);
    if (op.call == Call::await || op.call == Call::poll) context.count(promise(history, call));
    // A driver that never calls the error callback has still had its chance to call it late.
    if (op.call == Call::on_destroy_context && history[call].began != Stamp::never &&
        history.op(op.args[0]).has(Option::notify)) {
      context.count(Rule::context_notify_stops);
    }
  }
  if (context.trace.ending == Ending::crash) judge_crash(context, open_calls(history));
  if (context.trace.ending == Ending::hang) judge_hang(context, open_calls(history));
  if (context.trace.leaked != 0) judge_leak(context);
}

}  // namespace cllife

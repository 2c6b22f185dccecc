// What a callback is handed, and how often it is called. When it is called is a matter for ordering.cpp.

#include <CL/cl.h>
#include <fmt/format.h>

#include "oracle/check_context.hpp"

namespace cllife {
namespace {

using Of = Term::Of;

void judge_status(CheckContext& context, const Record& record, Stamp now) {
  const History& history = context.history;
  const Id callback = record.op;
  const Op& op = history.op(callback);
  const Id event = op.args[0];
  const int32_t registered = registered_status(op.call);
  const bool user = context.trace.kind(event) == Kind::user_event;
  const bool fails = history[event].doomed && op.call == Call::on_complete;
  const bool may_fail = history[event].doomed || history.unreliable(history[event].context) ||
                        context.trace.origin == Origin::application;
  context.count(Rule::event_callback_status);
  if (fails ? record.code < 0 : record.code == registered || (may_fail && record.code < 0)) return;

  const bool open = op.call != Call::on_complete && (may_fail || (user && op.call == Call::on_running)) &&
                    (context.trace.origin != Origin::application || user || history.unreliable(history[event].context));
  // That a callback is handed the registered status, and not the current one, is explicit only from 2.2 on. A negative
  // one is promised for a terminated command, whose context is then implementation-defined, and not for a user event.
  const bool inferred = record.code < 0 || fails || history.version() < Version{2, 2};
  const Term status{Of::callback_status, callback};
  std::vector<Reason> premises;
  if (fails && user)
    premises.push_back({fmt::format("{} sets a negative status", context.say.call(history.setter(event))),
                        context.say.place(history.setter(event))});
  if (fails && !user)
    premises.push_back(
        {fmt::format("{} waits for a user event that fails", context.say.name(event)), context.say.place(event)});
  std::string symptom = "a callback is handed a status that it was not registered for";
  if (fails) symptom = "a failed event's callback is not told of the failure";
  if (record.code < 0) symptom = "a callback is told of a failure that has no reason";
  context.report(
      {.rule = open ? Rule::early_callback_on_error : Rule::event_callback_status,
       .verdict = open ? Verdict::note : verdict_for(inferred),
       .symptom = std::move(symptom),
       .expected = fmt::format("{} is handed {}", context.say.callback(callback),
                               fails ? "a negative status" : status_name(registered)),
       .observed = fmt::format("{} was handed {}", context.say.callback(callback), status_name(record.code)),
       .evidence = {{{Of::callback_count, callback}, Evidence::Is::greater, Term::constant(0)},
                    fails ? Evidence{status, Evidence::Is::greater, Term::constant(-1)} : differs(status, registered)},
       .culprit = callback,
       .stamp = now},
      std::move(premises));
}

void judge_call(CheckContext& context, const Record& record, Stamp now) {
  const History& history = context.history;
  const Id callback = record.op;
  const Op& op = history.op(callback);
  const Rule rule = rule_of(record.intent);
  context.count(rule);
  const auto report = [&](Rule broken, Verdict verdict, std::string symptom, std::string_view expected,
                          std::string_view observed, Evidence evidence) {
    context.report({.rule = broken,
                    .verdict = record.intent == Intent::apple_destructor ? Verdict::note : verdict,
                    .symptom = std::move(symptom),
                    .expected = fmt::format("{} {}", context.say.callback(callback), expected),
                    .observed = fmt::format("{} {}", context.say.callback(callback), observed),
                    .evidence = {evidence},
                    .culprit = callback,
                    .stamp = now});
  };
  const Term calls{Of::callback_count, callback};
  if (op.spoil != Spoil::none) {
    if (!history[callback].failed) return;  // That it was accepted is the finding.
    return report(Rule::refused_call_is_inert, Verdict::suspect, "a refused call has its callback called",
                  "is never called, since its call was refused", "was called",
                  {calls, Evidence::Is::greater, Term::constant(0)});
  }
  if (history[callback].began != now) {
    return report(rule, Verdict::suspect, "a callback is called twice", "is called once", "was called again",
                  {calls, Evidence::Is::greater, Term::constant(1)});
  }
  if (host_function_intents.has(record.intent) && history[callback].doomed) {
    return report(Rule::user_event_once, Verdict::violation, "a terminated command runs",
                  "waits for a user event that fails, and is never called", "was called",
                  {calls, Evidence::Is::greater, Term::constant(0)});
  }
  if (record.intent == Intent::event_status) judge_status(context, record, now);

  // A native kernel gets no handle, and an SVM free function gets the pointer.
  Id subject = op.is(Effect::command) ? op.args[1] : op.args[0];
  if (op.kind() == Kind::program) subject = callback;
  if (op.call == Call::native || !history.succeeded(subject) || record.value == history.result(subject).value) return;
  // What a dropped event looks like inside its own callback is an open question.
  if (record.intent == Intent::event_status && history.dropped_by(subject, now)) return;
  const bool identity = record.intent == Intent::event_status;
  report(identity ? Rule::handle_unique : rule, verdict_for(identity && history.version() < Version{3, 0}),
         "a callback is handed another handle", fmt::format("is handed the handle of {}", context.say.name(subject)),
         "was handed another", {{Of::callback_handle, callback}, Evidence::Is::unequal, {Of::handle, subject}});
}

}  // namespace

Rule rule_of(Intent intent) {
  switch (intent) {
    case Intent::context_destructor: return Rule::context_destructor_lifo;
    case Intent::memory_destructor: return Rule::mem_destructor_lifo;
    case Intent::apple_destructor: return Rule::apple_destructor;
    case Intent::program_release: return Rule::program_release_lifo;
    case Intent::event_status: return Rule::event_callback_delivered;
    case Intent::context_error: return Rule::terminate_context;
    case Intent::build:
    case Intent::compile:
    case Intent::link: return Rule::build_callback;
    default: return Rule::host_function_is_command;
  }
}

void judge_callbacks(CheckContext& context) {
  const std::vector<Record>& records = context.trace.records;
  for (uint32_t position = 0; position < records.size() && context.has_room(); ++position) {
    const Record& record = records[position];
    // These two may be called any number of times.
    const bool free = record.intent == Intent::context_error || record.intent == Intent::arm_printf;
    if (record.tag == Tag::callback && !free) judge_call(context, record, Stamp{position});
  }
}

}  // namespace cllife

// What commands left in memory, against what the model predicted.

#include <fmt/format.h>

#include "model/payload.hpp"
#include "oracle/check_context.hpp"

namespace cllife {
namespace {

/// The first promise that the commands leading up to a read lean on. In a minimized program there is only one.
Blame blame_for_contents(const History& history, Id read, Stamp now) {
  for (Id call : history.calls()) {
    if (history[call].entered > now) break;
    if (!history.op(call).is(Effect::command) || history[call].context != history[read].context) continue;
    const Blame blame = blame_for_command(history, call);
    const bool in_time = blame.dropped == Id::none || history.dropped_by(blame.dropped, now);
    if (blame.rule != Rule::owned_stays_valid && blame.rule != Rule::api_thread_safe && in_time) return blame;
  }
  for (Id call : history.calls()) {
    if (history.op(call).call == Call::clone) return {Rule::clone_independent};
  }
  return {Rule::completion_synchronizes};
}

bool maps_host_memory(const Listing& ops, Id command) {
  return ops[command].is(Effect::maps) && ops[ops.storage(ops[command].args[1])].has(Option::use_host_ptr);
}

void judge_check(CheckContext& context, const Record& record, Stamp now) {
  const History& history = context.history;
  const Id id = record.op;
  const auto expected = static_cast<uint32_t>(record.code);
  const auto seen = static_cast<uint32_t>(record.value);
  Rule tested = Rule::inputs_copied;
  if (maps_host_memory(context.trace, id)) tested = Rule::host_ptr_map;
  if (record.check == Check::untouched) tested = Rule::user_event_once;
  if (record.check == Check::freed) tested = Rule::host_ptr_free_at_destructor;
  if (record.check == Check::contents && history.unreliable(history[id].context)) return;
  context.count(tested);
  if (seen == expected) return;

  const std::string& name = context.say.name(id);
  Finding finding{.rule = tested,
                  .verdict = Verdict::violation,
                  .symptom = "",
                  .expected = "",
                  .observed = "",
                  .evidence = {differs(Term::data(id, record.check, record.value >> 32), expected)},
                  .culprit = id,
                  .stamp = now};
  std::vector<Reason> premises;
  switch (record.check) {
    case Check::untouched:
      finding.symptom = "a terminated command runs";
      finding.expected = fmt::format("{} waits for a user event that fails, and leaves its destination alone", name);
      finding.observed = name + " wrote to its destination";
      break;
    case Check::freed:
      finding.verdict = Verdict::suspect;
      finding.symptom = "freed host memory is written";
      finding.expected = fmt::format("the host memory of {} is left alone once a destructor has begun", name);
      finding.observed = fmt::format("the host memory of {} was written after the program had taken it back", name);
      break;
    case Check::map_pointer:
      finding.verdict = verdict_for(seen < payload::max_size);
      finding.symptom = "a mapped pointer is not the host pointer";
      finding.expected = fmt::format("{} gives the host pointer plus {}", context.say.call(id), expected);
      finding.observed = context.say.call(id) + " gave another pointer";
      break;
    case Check::contents: {
      const bool scribbled = seen >> 24 == payload::scribble >> 24;
      const Blame blame = scribbled || tested == Rule::host_ptr_map ? Blame{scribbled ? Rule::inputs_copied : tested}
                                                                    : blame_for_contents(history, id, now);
      premises = blame_premises(context, blame);
      finding.rule = blame.rule;
      // That a CL_COMPLETE callback sees its command's effects is written from 2.0 on.
      // That an input may be reused is written of a pattern, but not of the colour that an image is filled with.
      const auto fills_an_image = [&](const Op& op) {
        return op.is(Effect::copies_input) && op.row().passes(Pass::region);
      };
      finding.verdict = verdict_for((history.version() < Version{2, 0} && history[id].settled > now) ||
                                    (scribbled && std::ranges::any_of(context.trace.ops, fills_an_image)));
      finding.symptom = scribbled ? "an input is read after its call has returned" : "data is wrong";
      finding.expected = fmt::format("{} is complete and shows {}", context.say.call(id), expected);
      const size_t offset = (record.value >> 32) * payload::cell;
      finding.observed = fmt::format("{} showed {}{}{}", context.say.call(id), seen,
                                     offset == 0 ? "" : fmt::format(" at byte {}", offset),
                                     seen == payload::poison ? ", which was in its destination before" : "");
    }
  }
  context.report(std::move(finding), std::move(premises));
}

}  // namespace

void judge_data(CheckContext& context) {
  const std::vector<Record>& records = context.trace.records;
  for (uint32_t position = 0; position < records.size() && context.has_room(); ++position) {
    if (records[position].tag == Tag::data) judge_check(context, records[position], Stamp{position});
  }
  for (Id call : context.history.calls()) {
    if (!context.trace[call].is(Effect::command)) continue;
    const Rule rule = blame_for_command(context.history, call).rule;
    if (rule != blame_for_call(context.history, call).rule) context.count(rule);
  }
}

}  // namespace cllife

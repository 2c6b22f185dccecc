#include <CL/cl.h>
#include <fmt/format.h>

#include "litmus/survey.hpp"
#include "oracle/allowed.hpp"

namespace cllife {
namespace {

class Witness {
 public:
  Witness(const Program& program, const Trace& trace) : trace_(trace), history_(trace), names_(names_of(program)) {}

  /// Empty for an order that a trace does not show.
  std::string order(const Claim& claim) const {
    const Moment first = moment_of(trace_, claim.first);
    const Moment second = moment_of(trace_, claim.second);
    if (!first.observable() || !second.observable()) return "";
    const Stamp a = history_.stamp(first);
    const Stamp b = history_.stamp(second);
    if (a == Stamp::never || b == Stamp::never)
      return fmt::format("no {}", names_[(a == Stamp::never ? first : second).op()]);
    return a < b ? fmt::format("{} before {}", label(first), label(second))
                 : fmt::format("{} before {}", label(second), label(first));
  }

  std::string result(Id id) const { return fmt::format("{}: {}", names_[id], value(id)); }

 private:
  std::string label(Moment moment) const {
    const bool late = moment.stage() == Stage::ended || moment.stage() == Stage::returned;
    return names_[moment.op()] + (late ? " returns" : "");
  }

  std::string value(Id id) const {
    const Op& op = trace_[id];
    if (history_[id].returned == Stamp::never)
      return history_[id].entered == Stamp::never ? "not reached" : "no return";
    const Record& result = history_.result(id);
    std::string text = result.code != CL_SUCCESS ? error_name(result.code) : "";
    if (op.is(Effect::build) && op.kind() != Kind::none) text += result.value != 0 ? " a program" : " no program";
    if (op.intent() != Intent::none) return text + (text.empty() ? "" : ", ") + callback(id);
    if (!text.empty()) return text;
    if (op.kind() != Kind::none) return holder(result.value, id, "a new handle");
    if (!op.is(Effect::query)) return "CL_SUCCESS";
    if (answer_of(op.call) == Answer::handle) return holder(result.value, id, "an unknown handle");
    return op.call == Call::status ? status_name(static_cast<int32_t>(result.value))
                                   : std::to_string(static_cast<int32_t>(result.value));
  }

  std::string callback(Id id) const {
    if (history_[id].began == Stamp::never) return "not called";
    const Record& record = history_.record(history_[id].began);
    if (record.intent == Intent::event_status) return status_name(record.code);
    if (!destructor_intents.has(record.intent)) return "called";
    return record.thread == 0 ? "called on the main thread" : "called on another thread";
  }

  std::string holder(uint64_t handle, Id before, std::string_view otherwise) const {
    for (Id id : IdRange{0, index(before)}) {
      if (trace_.kind(id) != Kind::none && history_.succeeded(id) && history_.result(id).value == handle)
        return "the handle of " + names_[id];
    }
    return std::string(handle == 0 ? "NULL" : otherwise);
  }

  const Trace& trace_;
  History history_;
  ById<std::string> names_;
};

}  // namespace

std::string outcome_of(const Program& program, const Trace& trace, const Judgement& judgement) {
  if (const Finding* finding = judgement.accusation()) return finding->symptom;
  if (trace.ending == Ending::crash) return "crash";
  if (trace.ending == Ending::cut || trace.records.empty()) return why_unjudged(trace, judgement);
  const Witness witness(program, trace);
  std::vector<std::string> parts;
  for (const Claim& claim : program.claims) {
    std::string order = claim.sort == Claim::Sort::allow ? witness.order(claim) : "";
    if (!order.empty() && std::ranges::count(parts, order) == 0) parts.push_back(std::move(order));
  }
  for (Id id : program.shown) parts.push_back(witness.result(id));
  if (trace.ending == Ending::hang) parts.emplace_back("hang");
  if (trace.ending == Ending::abandoned && program.shown.empty()) parts.push_back(trace.cause);
  return parts.empty() ? "as required" : fmt::format("{}", fmt::join(parts, "; "));
}

}  // namespace cllife

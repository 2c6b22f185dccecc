#include "report/c_evidence.hpp"

#include <CL/cl.h>
#include <fmt/format.h>

#include "model/payload.hpp"
#include "model/text.hpp"
#include "oracle/allowed.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

using Of = Term::Of;

std::string print(std::string_view label, std::string_view format, std::string_view value) {
  return fmt::format("  printf(\"%s: {}\\n\", {}, {});\n", format, escape::c_string(label), value);
}

}  // namespace

CEvidence::CEvidence(const Reproducer& item, const CCalls& c, CVariables& variables)
    : item_(item), plan_(item.plan), program_(plan_.program()), c_(c), variables_(variables) {
  for (const Evidence& fact : item.finding.evidence) terms_.insert(terms_.end(), {fact.left, fact.right});
  std::erase_if(terms_, [](const Term& term) { return term.of == Of::constant || term.of == Of::root_handle; });
  place_test();
  if (reports()) watch_claims();
}

/// Evidence about one call or callback is tested right there. Any other is tested once all of it must be in.
void CEvidence::place_test() {
  if (terms_.empty()) return;
  const auto local = [&](const Term& term) {
    return term.of != Of::moment && (term.op == terms_.front().op || term.of == Of::handle);
  };
  inline_ = std::ranges::all_of(terms_, local) && terms_.front().of != Of::handle;
  const bool cut_short = std::ranges::count(terms_, Term::at(end_of_trace)) != 0;
  for (const Record& record : cut_short ? item_.trace.records : std::vector<Record>()) {
    if (record.tag == Tag::call && program_[record.op].block == Id::none) last_ = record.op;
  }
}

void CEvidence::watch_claims() {
  for (const Claim& claim : program_.claims) {
    for (Point point : {claim.first, claim.second}) {
      if (moment_of(program_, point).observable()) terms_.push_back(Term::at(moment_of(program_, point)));
    }
  }
  for (Id id : program_.shown) {
    if (program_[id].intent() != Intent::none) continue;
    terms_.push_back({program_[id].kind() != Kind::none ? Of::handle : Of::code, id});
  }
}

bool CEvidence::mentions(Of of, Id id) const {
  return std::ranges::any_of(terms_, [&](const Term& term) { return term.of == of && term.op == id; });
}

bool CEvidence::is_about_data() const { return std::ranges::count(terms_, Of::data, &Term::of) != 0; }

int32_t CEvidence::error_of_race(Id call) const {
  const auto races = [&](Id id) {
    return program_[id].block != Id::none && program_[program_[id].block].call == Call::thread;
  };
  if (terms_.empty() || terms_.front().of != Of::code || reports()) return CL_SUCCESS;
  if (!races(terms_.front().op) || !races(call) || plan_.may_fail(call)) return CL_SUCCESS;
  for (const Record& record : item_.trace.records) {
    if (record.tag == Tag::ret && record.op == terms_.front().op) return record.code;
  }
  return CL_SUCCESS;
}

std::string CEvidence::value(const Term& term, const Term& other) {
  constexpr std::array stages{"entered", "returned", "began", "ended"};
  switch (term.of) {
    case Of::constant:
      if (other.of == Of::code) return error_name(static_cast<int32_t>(term.value));
      if (other.of == Of::callback_status || (other.of == Of::answer && program_[other.op].call == Call::status))
        return status_name(static_cast<int32_t>(term.value));
      return other.of == Of::handle || (other.of == Of::answer && answer_of(program_[other.op].call) == Answer::handle)
                 ? "NULL"
                 : std::to_string(term.value);
    case Of::moment:
      return term.stage == Stage::end
                 ? "now + 1"
                 : variables_.state("atomic_int", term.op, stages.at(static_cast<size_t>(term.stage)));
    case Of::code: return variables_.code(term.op);
    case Of::answer: return variables_.answer(term.op);
    case Of::handle:
      return (program_[term.op].form().is(Effect::records) ? "(void*)(size_t)" : "(void*)") + c_.name(term.op);
    case Of::root_handle: return "(void*)device";
    case Of::callback_status: return "status";
    case Of::callback_handle: return program_[term.op].is(Effect::command) ? "pointers[0]" : "(void*)handle";
    default: return variables_.state("atomic_int", term.op, "calls");
  }
}

std::string CEvidence::fault_if(std::string_view condition) const {
  const std::string quit =
      fmt::format("quit(FAULT, {});\n", escape::c_string(escape::line("FAULT: " + item_.finding.observed)));
  return condition.empty() ? "  " + quit : fmt::format("  if ({})\n    {}", condition, quit);
}

std::string CEvidence::test() {
  std::vector<std::string> parts;
  const History history(item_.trace);
  for (const auto& [left, is, right] : item_.finding.evidence) {
    constexpr std::array signs{"==", "!=", "<", ">"};
    if (left.of == Of::callback_count && right.value == 0) continue;  // The test is inside the callback.
    const std::string a = value(left, right);
    const std::string b = value(right, left);
    // What was seen too late must come at all. What was never seen need not.
    if (left.of == Of::moment && right.stage != Stage::end && history.stamp({right.op, right.stage}) != Stamp::never)
      parts.push_back(b);
    parts.push_back(left.of == Of::moment ? fmt::format("before({}, {})", a, b)
                                          : fmt::format("{} {} {}", a, signs.at(static_cast<size_t>(is)), b));
  }
  return fault_if(fmt::format("{}", fmt::join(parts, " && ")));
}

std::string CEvidence::test_data(Check check, Id id, const std::string& memory) const {
  if (!mentions(Of::data, id) || terms_.front().value != static_cast<int64_t>(check)) return "";
  const int64_t expected = item_.finding.evidence.front().right.value;
  if (check == Check::map_pointer)
    return fault_if(fmt::format("(char*){}_mapped != (char*){} + {}", c_.name(id), memory, expected));
  if (expected == payload::poison) return fault_if(fmt::format("!holds({0}, sizeof {0}, POISON)", memory));
  const size_t first = terms_.front().cell * payload::words;
  return fault_if(fmt::format("!holds({}{}, {}, {})", memory, first == 0 ? "" : fmt::format(" + {}", first),
                              payload::cell, expected));
}

std::string CEvidence::test_reads(Id after) const {
  std::string text;
  for (Id read : plan_[after].checks) text += test_data(Check::contents, read, c_.host_name(read));
  return text;
}

std::string CEvidence::stamp(Moment moment) {
  const Term term = Term::at(moment);
  return std::ranges::count(terms_, term) == 0 ? "" : fmt::format("  {} = ++now;\n", value(term, term));
}

std::string CEvidence::on_entry_of(Id callback) {
  const Op& op = program_[callback];
  std::string body = stamp(began(callback));
  if (const std::string data = c_.user_data(callback); !data.empty())
    body += fmt::format("  if (data != {}) quit(FAULT, \"FAULT: the user data is not what was registered\");\n", data);
  if (reports() && std::ranges::count(program_.shown, callback) != 0) {
    const bool status = op.intent() == Intent::event_status;
    body += print(names_of(program_)[callback], status ? "called with %d" : "%s", status ? "status" : "\"called\"");
  }
  const bool counted = std::ranges::any_of(item_.finding.evidence, [&](const Evidence& fact) {
    return fact.left == Term{Of::callback_count, callback} && fact.right.value != 0;
  });
  if (counted) body += fmt::format("  ++{};\n", variables_.state("atomic_int", callback, "calls"));
  if (inline_ && (mentions(Of::callback_count, callback) || mentions(Of::callback_handle, callback))) body += test();
  if (op.call == Call::on_complete) body += test_reads(callback);
  return body;
}

std::string CEvidence::after(Id statement) {
  const Op& op = program_[statement];
  std::string text = stamp(returned(statement));
  if (item_.finding.rule == Rule::inputs_copied && op.input_is_copied())
    text += fmt::format("  fill({0}, sizeof {0}, SCRIBBLE);\n", c_.host_name(statement));
  if (op.blocks()) text += test_reads(statement);
  if (op.is(Effect::maps)) text += test_data(Check::map_pointer, statement, c_.host_name(program_.storage(op.args[1])));
  if (inline_ && (mentions(Of::code, statement) || mentions(Of::answer, statement))) text += test();
  const bool failure_is_fault = inline_ && item_.finding.evidence.size() == 1 &&
                                item_.finding.evidence.front().is == Evidence::Is::unequal &&
                                item_.finding.evidence.front().right == Term::constant(CL_SUCCESS);
  if (mentions(Of::code, statement) && !plan_.may_fail(statement) && !reports() && !failure_is_fault)
    text += fmt::format("  if ({}_code != CL_SUCCESS) quit(NO_FAULT, \"no fault\");\n", c_.name(statement));
  return text;
}

std::string CEvidence::print_results() {
  const ById<std::string> names = names_of(program_);
  std::string text;
  for (const Claim& claim : program_.claims) {
    const Moment first = moment_of(program_, claim.first);
    const Moment second = moment_of(program_, claim.second);
    if (!first.observable() || !second.observable()) continue;
    text += print(
        order_text(claim, names), "%s",
        fmt::format("before({}, {}) ? \"yes\" : \"no\"", value(Term::at(first), {}), value(Term::at(second), {})));
  }
  for (Id id : program_.shown) {
    const Op& op = program_[id];
    if (op.intent() != Intent::none) continue;
    text += op.kind() != Kind::none ? print(names[id], "%p", value({Of::handle, id}, {}))
                                    : print(names[id] + " returned", "%d", value({Of::code, id}, {}));
    if (op.is(Effect::query) && answer_of(op.call) != Answer::other)
      text += print(names[id], answer_of(op.call) == Answer::handle ? "%p" : "%d", variables_.answer(id));
  }
  return text;
}

std::string CEvidence::at_the_end() {
  const bool late = std::ranges::any_of(terms_, [&](const Term& term) {
    const bool host_function = term.of == Of::moment && (term.stage == Stage::began || term.stage == Stage::ended) &&
                               program_[term.op].is(Effect::command);
    return host_function || term.of == Of::callback_count || (term.of == Of::data && term.value != 0);
  });
  std::string text = late || plan_.leaves_work_behind() ? "  usleep(2000);  // For what is still under way.\n" : "";
  for (Id id : program_.ids()) {
    text += test_data(Check::untouched, id, c_.host_name(id)) + test_data(Check::freed, id, c_.host_name(id));
  }
  if (reports()) return text + "\n" + print_results();
  return terms_.empty() || inline_ ? text : text + "\n" + test();
}

}  // namespace cllife

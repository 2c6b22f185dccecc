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

bool has_term(const std::vector<Term>& terms, Of of, Id id) {
  return std::ranges::any_of(terms, [&](const Term& term) { return term.of == of && term.op == id; });
}

}  // namespace

CEvidence::CEvidence(const TestCase& test, const CCalls& c, CVariables& variables)
    : item_(test.item),
      plan_(item_.plan),
      program_(plan_.program()),
      c_(c),
      variables_(variables),
      is_litmus_(test.is_litmus()),
      prints_(is_litmus_ && !item_.race) {
  for (const Finding& finding : test.faults) add_fault(finding);
  if (prints_) watch_claims();
}

bool CEvidence::Fault::mentions(Of of, Id id) const { return has_term(terms, of, id); }

/// Evidence that is not local is tested once all of it must be in.
void CEvidence::add_fault(const Finding& finding) {
  Fault fault{finding};
  std::vector<Term>& terms = fault.terms;
  for (const Evidence& fact : finding.evidence) terms.insert(terms.end(), {fact.left, fact.right});
  std::erase_if(terms, [](const Term& term) { return term.of == Of::constant || term.of == Of::root_handle; });
  if (terms.empty()) return;
  const auto local = [&](const Term& term) {
    return term.of != Of::moment && (term.op == terms.front().op || term.of == Of::handle);
  };
  fault.is_local = std::ranges::all_of(terms, local) && terms.front().of != Of::handle;
  terms_.append_range(terms);
  faults_.push_back(fault);
  const bool cut_short = std::ranges::count(terms, Term::at(end_of_trace)) != 0;
  for (const Record& record : cut_short ? item_.trace.records : std::vector<Record>()) {
    if (record.tag == Tag::call && program_[record.op].block == Id::none) last_ = record.op;
  }
}

void CEvidence::watch_claims() {
  for (const Claim& claim : program_.claims) {
    const Moment first = moment_of(program_, claim.first);
    const Moment second = moment_of(program_, claim.second);
    if (claim.sort == Claim::Sort::allow && first.observable() && second.observable())
      terms_.insert(terms_.end(), {Term::at(first), Term::at(second)});
  }
  for (Id id : program_.shown) {
    if (program_[id].intent() != Intent::none) continue;
    terms_.push_back({program_[id].kind() != Kind::none ? Of::handle : Of::code, id});
  }
}

bool CEvidence::mentions(Of of, Id id) const { return has_term(terms_, of, id); }

bool CEvidence::is_about_data() const { return std::ranges::count(terms_, Of::data, &Term::of) != 0; }

int32_t CEvidence::error_of_race(Id call) const {
  const auto races = [&](Id id) {
    return program_[id].block != Id::none && program_[program_[id].block].call == Call::thread;
  };
  if (terms_.empty() || terms_.front().of != Of::code || is_litmus_) return CL_SUCCESS;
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

std::string CEvidence::fault_if(const Fault& fault, std::string_view condition) {
  const std::string quit =
      fmt::format("quit(FAULT, {});\n", escape::c_string(escape::line("FAULT: " + fault.finding.observed)));
  return condition.empty() ? "  " + quit : fmt::format("  if ({})\n    {}", condition, quit);
}

std::string CEvidence::test(const Fault& fault) {
  std::vector<std::string> parts;
  const auto came = [&](const Term& term) {
    return is_litmus_ || History(item_.trace).stamp({term.op, term.stage}) != Stamp::never;
  };
  for (const auto& [left, is, right] : fault.finding.evidence) {
    constexpr std::array signs{"==", "!=", "<", ">"};
    if (left.of == Of::callback_count && right.value == 0) continue;  // The test is inside the callback.
    const std::string a = value(left, right);
    const std::string b = value(right, left);
    // What was seen too late must come at all. What was never seen need not.
    if (left.of == Of::moment && right.stage != Stage::end && came(right)) parts.push_back(b);
    parts.push_back(left.of == Of::moment ? fmt::format("before({}, {})", a, b)
                                          : fmt::format("{} {} {}", a, signs.at(static_cast<size_t>(is)), b));
  }
  return fault_if(fault, fmt::format("{}", fmt::join(parts, " && ")));
}

std::string CEvidence::local_tests(Id id, Of one, Of other) {
  std::string text;
  for (const Fault& fault : faults_) {
    if (fault.is_local && (fault.mentions(one, id) || fault.mentions(other, id))) text += test(fault);
  }
  return text;
}

std::string CEvidence::test_data(Check check, Id id, const std::string& memory) const {
  std::string text;
  for (const Fault& fault : faults_) {
    if (!fault.mentions(Of::data, id) || fault.terms.front().value != static_cast<int64_t>(check)) continue;
    const int64_t expected = fault.finding.evidence.front().right.value;
    const size_t first = fault.terms.front().cell * payload::words;
    if (check == Check::map_pointer) {
      text += fault_if(fault, fmt::format("(char*){}_mapped != (char*){} + {}", c_.name(id), memory, expected));
    } else if (check != Check::contents) {
      text += fault_if(fault, fmt::format("!holds({0}, sizeof {0}, POISON)", memory));
    } else {
      text += fault_if(fault, fmt::format("!holds({}{}, {}, {})", memory, first == 0 ? "" : fmt::format(" + {}", first),
                                          payload::cell, expected));
    }
  }
  return text;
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
  // A callback that comes too soon may make a later call fail, which must not be taken for a failure to set up.
  for (const Fault& fault : faults_) {
    const std::vector<Term> too_soon{Term::at(began(callback)), Term::at(end_of_trace)};
    if (fault.terms == too_soon) body += fault_if(fault, "");
  }
  if (prints_ && std::ranges::count(program_.shown, callback) != 0) {
    const bool status = op.intent() == Intent::event_status;
    body += print(names_of(program_)[callback], status ? "called with %d" : "%s", status ? "status" : "\"called\"");
  }
  const bool counted = std::ranges::any_of(faults_, [&](const Fault& fault) {
    return std::ranges::any_of(fault.finding.evidence, [&](const Evidence& fact) {
      return fact.left == Term{Of::callback_count, callback} && fact.right.value != 0;
    });
  });
  if (counted) body += fmt::format("  ++{};\n", variables_.state("atomic_int", callback, "calls"));
  body += local_tests(callback, Of::callback_count, Of::callback_handle);
  if (op.call == Call::on_complete) body += test_reads(callback);
  return body;
}

std::string CEvidence::after(Id statement) {
  const Op& op = program_[statement];
  std::string text = stamp(returned(statement));
  if ((is_litmus_ ? is_about_data() : item_.finding.rule == Rule::inputs_copied) && op.input_is_copied())
    text += fmt::format("  fill({0}, sizeof {0}, SCRIBBLE);\n", c_.host_name(statement));
  if (op.blocks()) text += test_reads(statement);
  if (op.is(Effect::maps)) text += test_data(Check::map_pointer, statement, c_.host_name(program_.storage(op.args[1])));
  text += local_tests(statement, Of::code, Of::answer);
  const bool failure_is_fault = item_.finding.evidence.size() == 1 &&
                                item_.finding.evidence.front().is == Evidence::Is::unequal &&
                                item_.finding.evidence.front().right == Term::constant(CL_SUCCESS);
  if (mentions(Of::code, statement) && !plan_.may_fail(statement) && !is_litmus_ && !failure_is_fault)
    text += fmt::format("  if ({}_code != CL_SUCCESS) quit(NO_FAULT, \"no fault\");\n", c_.name(statement));
  return text;
}

std::string CEvidence::print_results() {
  const ById<std::string> names = names_of(program_);
  std::string text;
  for (const Claim& claim : program_.claims) {
    const Moment first = moment_of(program_, claim.first);
    const Moment second = moment_of(program_, claim.second);
    if (claim.sort != Claim::Sort::allow || !first.observable() || !second.observable()) continue;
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

bool CEvidence::needs_a_pause() const {
  return plan_.leaves_work_behind() || std::ranges::any_of(terms_, [&](const Term& term) {
           const bool host_function = term.of == Of::moment &&
                                      (term.stage == Stage::began || term.stage == Stage::ended) &&
                                      program_[term.op].is(Effect::command);
           return host_function || term.of == Of::callback_count || (term.of == Of::data && term.value != 0);
         });
}

std::string CEvidence::at_the_end() {
  std::string text;
  for (Id id : program_.ids()) {
    text += test_data(Check::untouched, id, c_.host_name(id)) + test_data(Check::freed, id, c_.host_name(id));
  }
  if (prints_) text += print_results();
  for (const Fault& fault : faults_) {
    if (!fault.is_local) text += test(fault);
  }
  return text.empty() ? text : "\n" + text;
}

}  // namespace cllife

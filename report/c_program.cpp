// A program as C: its statements, its callbacks and threads, and a test of the evidence for one finding.

#include <CL/cl.h>
#include <fmt/format.h>

#include <map>

#include "model/payload.hpp"
#include "model/text.hpp"
#include "oracle/allowed.hpp"
#include "report/c_calls.hpp"
#include "report/c_scaffolding.hpp"
#include "report/documents.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

using Of = Term::Of;

std::string_view parameters(Intent intent) {
  switch (intent) {
    case Intent::context_error: return "const char* message, const void* details, size_t size, void* data";
    case Intent::context_destructor: return "cl_context handle, void* data";
    case Intent::memory_destructor:
    case Intent::apple_destructor: return "cl_mem handle, void* data";
    case Intent::event_status: return "cl_event handle, cl_int status, void* data";
    case Intent::svm_free:
    case Intent::svm_free_arm: return "cl_command_queue queue, cl_uint count, void* pointers[], void* data";
    case Intent::native_kernel: return "void* block";
    default: return "cl_program handle, void* data";
  }
}

class Writer {
 public:
  explicit Writer(const Case& item)
      : item_(item), plan_(item.plan), program_(plan_.program()), c_(program_), shared_(program_.ops.size()) {
    for (const Evidence& fact : item.finding.evidence) terms_.insert(terms_.end(), {fact.left, fact.right});
    std::erase_if(terms_, [](const Term& term) { return term.of == Of::constant || term.of == Of::root_handle; });
    place_test();
    if (reports()) watch_claims();
    find_shared_objects();
  }

  std::string write() {
    const std::string body = block(Id::none) + ending();
    std::string text;
    for (const auto& [name, declaration] : globals_) text += declaration + "\n";
    const std::string attempt = fmt::format("static void attempt(void) {{\n{}}}\n", with_err(resets_ + body));
    return with_scaffolding(item_, text + (text.empty() ? "" : "\n") + functions_ + attempt);
  }

 private:
  /// A program about an open question has no fault to show, and prints what it sees.
  bool reports() const { return item_.finding.observed.empty(); }

  void watch_claims() {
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

  std::string print(std::string_view label, std::string_view format, std::string_view value) const {
    return fmt::format("  printf(\"%s: {}\\n\", {}, {});\n", format, escape::c_string(label), value);
  }

  std::string print_results() {
    const ById<std::string> names = names_of(program_);
    std::string text;
    for (const Claim& claim : program_.claims) {
      const Moment first = moment_of(program_, claim.first);
      const Moment second = moment_of(program_, claim.second);
      if (!first.observable() || !second.observable()) continue;
      const std::string label = claim_text(claim, names);
      text += print(
          label.substr(label.find(' ') + 1), "%s",
          fmt::format("before({}, {}) ? \"yes\" : \"no\"", value(Term::at(first), {}), value(Term::at(second), {})));
    }
    for (Id id : program_.shown) {
      const Op& op = program_[id];
      if (op.intent() != Intent::none) continue;
      text += op.kind() != Kind::none ? print(names[id], "%p", value({Of::handle, id}, {}))
                                      : print(names[id] + " returned", "%d", value({Of::code, id}, {}));
      if (op.is(Trait::query)) text += print(names[id], answer_of(op.call) == Answer::handle ? "%p" : "%d", answer(id));
    }
    return text;
  }

  /// Objects that another function than their maker's names must be global.
  void find_shared_objects() {
    for (Id id : program_.ids()) {
      const Op& op = program_[id];
      const auto name_in = [&](Id block, Id object) {
        if (object != Id::none && program_[object].owner != block) shared_[object] = 1;
      };
      op.each_named([&](Id object) { name_in(op.owner, object); });
      if (op.is(Trait::names_device)) name_in(op.owner, program_.device(id));
      if (op.call == Call::unmap) name_in(op.owner, program_[op.args[1]].args[1]);
      if (op.is(Trait::command) && op.arg(Role::release) != Id::none) name_in(id, plan_[id].context);
    }
    for (const Term& term : terms_) {
      if (term.of == Of::handle) shared_[term.op] = 1;
    }
  }

  /// Evidence about one call or callback is tested right there. Any other is tested once all of it must be in.
  void place_test() {
    if (terms_.empty()) return;
    const auto local = [&](const Term& term) {
      return term.of != Of::moment && (term.op == terms_.front().op || term.of == Of::handle);
    };
    inline_ = std::ranges::all_of(terms_, local) && terms_.front().of != Of::handle;
    const bool cut_short = std::ranges::count(terms_, Term::at(end_of_trace)) != 0;
    for (const Record& record : cut_short ? item_.trace.records : std::vector<Record>()) {
      if (record.tag == Tag::call && program_[record.op].owner == Id::none) last_ = record.op;
    }
  }

  bool awaited(Id id) const { return program_[id].intent() != Intent::none && !plan_.unawaited().has(id); }

  bool in_race(Id id) const {
    return program_[id].owner != Id::none && program_[program_[id].owner].call == Call::thread;
  }

  /// If the finding is that a racing call fails, its error. Any of the racing calls may be the one that loses.
  int32_t error_of_race() const {
    if (terms_.empty() || terms_.front().of != Of::code || !in_race(terms_.front().op) || reports()) return CL_SUCCESS;
    for (const Record& record : item_.trace.records) {
      if (record.tag == Tag::ret && record.op == terms_.front().op) return record.code;
    }
    return CL_SUCCESS;
  }

  bool mentions(Of of, Id id) const {
    return std::ranges::any_of(terms_, [&](const Term& term) { return term.of == of && term.op == id; });
  }

  /// Declares a variable that starts each attempt as 0.
  std::string state(std::string_view type, Id id, std::string_view what) {
    std::string name = fmt::format("{}_{}", c_.name(id), what);
    if (globals_.emplace(name, fmt::format("static {} {};", type, name)).second)
      resets_ += fmt::format("  {} = 0;\n", name);
    return name;
  }

  std::string value(const Term& term, const Term& other) {
    constexpr std::array stages{"entered", "returned", "began", "ended"};
    switch (term.of) {
      case Of::constant:
        if (other.of == Of::code) return error_name(static_cast<int32_t>(term.value));
        if (other.of == Of::callback_status || (other.of == Of::answer && program_[other.op].call == Call::status))
          return status_name(static_cast<int32_t>(term.value));
        return other.of == Of::answer && answer_of(program_[other.op].call) == Answer::handle
                   ? "NULL"
                   : std::to_string(term.value);
      case Of::moment:
        return term.stage == Stage::end ? "now + 1"
                                        : state("atomic_int", term.op, stages.at(static_cast<size_t>(term.stage)));
      case Of::code: return state("cl_int", term.op, "code");
      case Of::answer: return answer(term.op);
      case Of::handle: return "(void*)" + c_.name(term.op);
      case Of::root_handle: return "(void*)device";
      case Of::callback_status: return "status";
      case Of::callback_handle: return program_[term.op].is(Trait::command) ? "pointers[0]" : "(void*)handle";
      default: return state("atomic_int", term.op, "calls");
    }
  }

  std::string answer(Id query) {
    constexpr std::array types{"cl_uint", "cl_int", "void*"};
    const bool handle = program_[query].call == Call::default_queue_again;
    return state(handle ? "void*" : types.at(static_cast<size_t>(answer_of(program_[query].call))), query, "answer");
  }

  std::string fault_if(std::string_view condition) const {
    const std::string quit =
        fmt::format("quit(FAULT, {});\n", escape::c_string(escape::line("FAULT: " + item_.finding.observed)));
    return condition.empty() ? "  " + quit : fmt::format("  if ({})\n    {}", condition, quit);
  }

  std::string test() {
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

  std::string test_data(Check check, Id id, const std::string& memory, std::string_view size = "SIZE") const {
    if (!mentions(Of::data, id) || terms_.front().value != static_cast<int64_t>(check)) return "";
    const int64_t expected = item_.finding.evidence.front().right.value;
    if (check == Check::map_pointer)
      return fault_if(fmt::format("(char*){}_mapped != (char*){} + {}", c_.name(id), memory, expected));
    return fault_if(fmt::format("!holds({}, {}, {})", memory, size,
                                expected == payload::poison ? "POISON" : std::to_string(expected)));
  }

  std::string test_reads(Id after) const {
    std::string text;
    for (Id read : plan_[after].checks) text += test_data(Check::contents, read, c_.host_name(read));
    return text;
  }

  std::string stamp(Moment moment) {
    const Term term = Term::at(moment);
    return std::ranges::count(terms_, term) == 0 ? "" : fmt::format("  {} = ++now;\n", value(term, term));
  }

  static std::string with_err(const std::string& body) {
    return body.find("&err)") == std::string::npos ? body : "  cl_int err;\n" + body;
  }

  std::string block(Id owner) {
    std::string text;
    std::vector<Id> threads;
    bool cleaning = false;
    for (Id id : program_.ops.ids(owner == Id::none ? Id{0} : owner)) {
      const Op& op = program_[id];
      if (op.owner != owner || id == owner || (owner == Id::none && last_ != Id::none && id > last_)) continue;
      if (op.call == Call::thread) {
        threads.push_back(id);
        continue;
      }
      text += race(std::exchange(threads, {}));
      if (op.clean_up && !std::exchange(cleaning, true)) text += "\n  // Clean up.\n";
      text += statement(id);
    }
    return text + race(threads);
  }

  std::string race(const std::vector<Id>& threads) {
    if (threads.empty()) return "";
    std::string starts = "  arrived = 0;\n";
    std::string joins;
    for (Id id : threads) {
      const std::string body = with_err(fmt::format("  start_together({});\n{}", threads.size(), block(id)));
      functions_ +=
          fmt::format("static void* {}(void* unused) {{\n{}  return NULL;\n}}\n\n", c_.callback_name(id), body);
      starts += fmt::format("  pthread_t {0};\n  pthread_create(&{0}, NULL, {1}, NULL);\n", c_.name(id),
                            c_.callback_name(id));
      joins += fmt::format("  pthread_join({}, NULL);\n", c_.name(id));
    }
    return starts + joins;
  }

  void define_callback(Id id) {
    const Op& op = program_[id];
    std::string body = stamp(began(id));
    if (reports() && std::ranges::count(program_.shown, id) != 0) {
      const bool status = op.intent() == Intent::event_status;
      body += print(names_of(program_)[id], status ? "called with %d" : "%s", status ? "status" : "\"called\"");
    }
    const bool counted = std::ranges::any_of(item_.finding.evidence, [&](const Evidence& fact) {
      return fact.left == Term{Of::callback_count, id} && fact.right.value != 0;
    });
    if (counted) body += fmt::format("  ++{};\n", state("atomic_int", id, "calls"));
    if (inline_ && (mentions(Of::callback_count, id) || mentions(Of::callback_handle, id))) body += test();
    if (op.call == Call::on_complete) body += test_reads(id);
    if (op.call == Call::native && op.has(Option::slow))
      body += fmt::format("  usleep({});\n", payload::slow_microseconds);
    if (op.call == Call::native && op.args[1] != Id::none)
      body += "  for (int i = 0; i < WORDS; ++i) (*(cl_uint**)block)[i] += 1;\n";
    if (op.is(Trait::command) && op.arg(Role::release) != Id::none) {
      body += fmt::format("  {}({}, pointers[0]);\n",
                          op.intent() == Intent::svm_free ? "clSVMFree" : "EXTENSION(clSVMFreeARM)",
                          c_.name(plan_[id].context));
    }
    body += block(id);
    body += stamp(ended(id));
    if (awaited(id)) body += fmt::format("  {} = 1;\n", state("atomic_int", id, "done"));
    const std::string signature =
        op.call == Call::at_exit
            ? fmt::format("__attribute__((destructor)) static void {}(void)", c_.callback_name(id))
            : fmt::format("static void CL_CALLBACK {}({})", c_.callback_name(id), parameters(op.intent()));
    if (op.call == Call::at_exit) body = fmt::format("  if (!{}) return;\n{}", state("int", id, "armed"), body);
    functions_ += fmt::format("{} {{{}{}}}\n\n", signature, body.empty() ? "" : "\n", with_err(body));
  }

  /// What must exist before the call.
  std::string preparation(Id id) {
    const Op& op = program_[id];
    const std::string& name = c_.name(id);
    std::string text;
    if (op.intent() != Intent::none || op.call == Call::at_exit) define_callback(id);
    if (const std::string host = c_.host_name(id); !host.empty()) {
      globals_[host] = op.is(Trait::command) || op.kind() == Kind::none
                           ? fmt::format("static cl_uint {}[WORDS];", host)
                           : fmt::format("static _Alignas(512) cl_uint {}[BUFFER_SIZE / 4];", host);
      const bool matters = std::ranges::count(terms_, Of::data, &Term::of) != 0;
      if (matters)
        text += fmt::format("  fill({0}, sizeof {0}, {1});\n", host,
                            op.is(Trait::to_host) ? "POISON" : std::to_string(payload::value_of(id)));
    }
    if (const std::string_view source = payload::failing_source(op.options); !source.empty()) {
      globals_[name + "_source"] = fmt::format("static const char* {}_source = {};", name, escape::c_string(source));
    }
    if (op.is(Trait::query)) answer(id);
    if (op.call == Call::native)
      text += fmt::format("  void* {}_block = {};\n", name, op.args[1] == Id::none ? "NULL" : c_.name(op.args[1]));
    if (op.call == Call::sub_device && program_.kind(op.args[0]) == Kind::sub_device) {
      text += fmt::format(
          "  if (!device_number({}, CL_DEVICE_PARTITION_MAX_SUB_DEVICES)) quit(MISSING, \"needs sub-devices of "
          "sub-devices\");\n",
          c_.name(op.args[0]));
    }
    if (op.call == Call::unmap) {
      const std::string mapped = c_.name(op.args[1]) + "_mapped";
      text += test_data(Check::contents, op.args[1], mapped);
      if (program_[op.args[1]].has(Option::for_writing))
        text += fmt::format("  fill({}, SIZE, {});\n", mapped, payload::value_of(id));
    }
    return text;
  }

  std::string host_statement(Id id) {
    const Op& op = program_[id];
    const Id subject = op.args[0];
    switch (op.call) {
      case Call::device: globals_[c_.name(id)] = fmt::format("#define {} device", c_.name(id)); return "";
      case Call::await: {
        const std::string wait = fmt::format("await(&{});\n", state("atomic_int", subject, "done"));
        return plan_.may_fail(subject)
                   ? fmt::format("  if ({} == CL_SUCCESS) {}", state("cl_int", subject, "code"), wait)
                   : "  " + wait;
      }
      case Call::poll:
        return fmt::format(
            "  do CHECK(clGetEventInfo({0}, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof {1}, &{1}, NULL));\n  while ({1} "
            "> CL_COMPLETE);\n",
            c_.name(subject), answer(id));
      case Call::free_host:
        return fmt::format("  fill({0}, sizeof {0}, POISON);  // In place of free().\n", c_.host_name(subject));
      case Call::at_exit: return fmt::format("  {} = 1;\n", state("int", id, "armed"));
      case Call::exit: return "  exit(ON_PURPOSE + NO_FAULT);\n";
      default: return "";
    }
  }

  std::string call_statement(Id id) {
    const Op& op = program_[id];
    const std::string& name = c_.name(id);
    const std::string call = c_.expression(id);
    const std::string type(info(op.kind()).c_type);
    if (op.kind() != Kind::none && shared_[id] != 0) globals_[name] = fmt::format("static {} {};", type, name);
    const std::string target = shared_[id] != 0 ? name : fmt::format("{} {}", type, name);
    const bool returns_handle = op.row().c.find("$err") != std::string_view::npos || op.row().creates == Kind::svm;
    if (op.call == Call::svm_free || op.call == Call::svm_free_arm) return fmt::format("  {};\n", call);

    std::string text;
    std::string code = call;
    if (op.kind() != Kind::none && shared_[id] == 0 && (!returns_handle || op.call == Call::map))
      text = fmt::format("  {};\n", target);
    if (returns_handle) {
      std::string left = op.kind() == Kind::none ? "" : target + " = ";
      if (op.call == Call::map) left = state("cl_uint*", id, "mapped") + " = ";
      if (op.call == Call::default_queue_again) left = answer(id) + " = ";
      text += fmt::format("  {}{};\n", left, call);
      code = c_.sets_err(id) ? "err" : name + " ? CL_SUCCESS : CL_OUT_OF_RESOURCES";
    }
    const bool wanted = mentions(Of::code, id) || (plan_.may_fail(id) && awaited(id));
    if (wanted) return text + fmt::format("  {} = {};\n", state("cl_int", id, "code"), code);
    if (const int32_t error = in_race(id) && !plan_.may_fail(id) ? error_of_race() : CL_SUCCESS; error != CL_SUCCESS) {
      const std::string kept = state("cl_int", id, "code");
      text += fmt::format(
          "  {0} = {1};\n  if ({0} == {2}) quit(FAULT, \"FAULT: another call of the race returned {2}\");\n", kept,
          code, error_name(error));
      code = kept;
    }
    if (!plan_.may_fail(id)) return text + fmt::format("  CHECK({});\n", code);
    return returns_handle ? text : text + fmt::format("  {};  // It may return an error.\n", code);
  }

  std::string statement(Id id) {
    const Op& op = program_[id];
    std::string text = preparation(id);
    text += stamp(entered(id));
    text += op.is(Trait::host) ? host_statement(id) : call_statement(id);
    text += stamp(returned(id));
    if (item_.finding.rule == Rule::inputs_copied && op.input_is_copied())
      text += fmt::format("  fill({0}, sizeof {0}, SCRIBBLE);\n", c_.host_name(id));
    if (op.blocks()) text += test_reads(id);
    if (op.call == Call::map) text += test_data(Check::map_pointer, id, c_.host_name(program_.storage(op.args[1])));
    if (inline_ && (mentions(Of::code, id) || mentions(Of::answer, id))) text += test();
    const bool failure_is_fault = inline_ && item_.finding.evidence.size() == 1 &&
                                  item_.finding.evidence.front().is == Evidence::Is::unequal &&
                                  item_.finding.evidence.front().right == Term::constant(CL_SUCCESS);
    if (mentions(Of::code, id) && !plan_.may_fail(id) && !reports() && !failure_is_fault)
      text += fmt::format("  if ({}_code != CL_SUCCESS) quit(NO_FAULT, \"no fault\");\n", c_.name(id));
    return text;
  }

  std::string ending() {
    const bool late = std::ranges::any_of(terms_, [&](const Term& term) {
      return term.of == Of::callback_count || (term.of == Of::data && term.value != 0);
    });
    std::string text = late || plan_.leaves_work_behind() ? "  usleep(2000);  // For what is still under way.\n" : "";
    for (Id id : program_.ids()) {
      text += test_data(Check::untouched, id, c_.host_name(id)) +
              test_data(Check::freed, id, c_.host_name(id), "BUFFER_SIZE");
    }
    if (reports()) return text + "\n" + print_results();
    return terms_.empty() || inline_ ? text : text + "\n" + test();
  }

  const Case& item_;
  const Machine& plan_;
  const Program& program_;
  CCalls c_;
  std::vector<Term> terms_;
  ById<char> shared_;
  bool inline_ = false;
  Id last_ = Id::none;  ///< Where to stop, if the evidence is that something came before the end of a cut trace.
  std::map<std::string, std::string> globals_;
  std::string resets_;
  std::string functions_;
};

}  // namespace

std::string to_c(const Case& item) { return Writer(item).write(); }

}  // namespace cllife

// A program as C: its statements, callbacks and threads.

#include "report/c_program.hpp"

#include <CL/cl.h>
#include <fmt/format.h>

#include "model/payload.hpp"
#include "report/c_evidence.hpp"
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

/// The runner tells callbacks apart by their user data, so the wrong data looks like a lost, second or early call.
bool may_be_user_data(Rule rule) {
  constexpr std::array rules{Rule::context_destructor_lifo, Rule::mem_destructor_lifo,
                             Rule::program_release_lifo,    Rule::context_eventually_deleted,
                             Rule::mem_eventually_deleted,  Rule::event_callback_delivered};
  return std::ranges::count(rules, rule) != 0;
}

constexpr const char* must_succeed = R"(#define MUST_SUCCEED(...) must_succeed(__VA_ARGS__, __LINE__)
static void must_succeed(cl_int code, int line) {
  if (code == CL_SUCCESS) return;
  printf("line %d: error %d\n", line, code);
  if (code == CL_OUT_OF_RESOURCES || code == CL_OUT_OF_HOST_MEMORY || code == CL_MEM_OBJECT_ALLOCATION_FAILURE)
    quit(SET_UP_FAILED, "out of resources");
  quit(FAULT, "FAULT: a valid call failed");
}

)";

class Writer {
 public:
  Writer(const TestCase& test, Dialect dialect)
      : plan_(test.item.plan),
        program_(plan_.program()),
        in_cpp_(dialect == Dialect::cpp),
        errors_are_faults_(test.errors_are_faults && !in_cpp_),
        c_(program_, may_be_user_data(test.item.finding.rule), dialect),
        variables_(program_, c_),
        evidence_(test, c_, variables_),
        shared_(program_.ops.size()) {
    find_shared_objects();
  }

  std::string write() {
    std::string body = statements_of(Id::none);
    if (evidence_.needs_a_pause()) body += fmt::format("  {};  // For what is still under way.\n", pause(2000));
    body += evidence_.at_the_end();
    const std::string attempt =
        fmt::format("static void attempt(void) {{\n{}}}\n", with_err(variables_.resets() + body));
    const std::string code = variables_.declarations() + functions_ + attempt;
    return code.contains("MUST_SUCCEED(") ? must_succeed + code : code;
  }

 private:
  /// Objects that another function than their maker's names must be global.
  void find_shared_objects() {
    for (Id id : program_.ids()) {
      const Op& op = program_[id];
      const auto name_in = [&](Id block, Id object) {
        if (object != Id::none && program_[object].block != block) shared_[object] = 1;
      };
      op.each_named([&](Id object) { name_in(op.block, object); });
      if (op.form().is(Effect::names_device)) name_in(op.block, program_.device(id));
      for (Id device : op.form().is(Effect::names_devices) ? program_.devices(op.args[0]) : IdList())
        name_in(op.block, device);
      if (op.form().is(Effect::unmaps)) name_in(op.block, program_.object(op, 1));
      if (op.is(Effect::command) && op.arg(Role::release) != Id::none) name_in(id, plan_[id].context);
      // A variable of a function that is only ever set would draw a warning.
      if (evidence_.mentions(Of::handle, id) || op.spoil != Spoil::none || program_.has(Call::exit)) shared_[id] = 1;
    }
  }

  std::string pause(unsigned microseconds) const {
    return in_cpp_ ? fmt::format("std::this_thread::sleep_for(std::chrono::microseconds({}))", microseconds)
                   : fmt::format("usleep({})", microseconds);
  }

  /// The specification does not say whether a build for one device leaves an earlier one for another.
  bool is_built_in_turns(Id program) const {
    const auto is_for_one = [&](Id build) { return kinds::devices.has(program_.kind(program_[build].args[1])); };
    return std::ranges::any_of(plan_[program].builds | std::views::drop(1), is_for_one);
  }

  /// A device need not have every partition, and a query for a parent that was dropped may fail.
  std::string_view checker(const Op& op) const {
    const bool open = op.call == Call::sub_device || op.call == Call::on_destroy_apple ||
                      (op.is(Effect::query) && answer_of(op.call) == Answer::handle);
    return errors_are_faults_ && !open ? "MUST_SUCCEED" : "CHECK";
  }

  bool awaited(Id id) const { return program_[id].intent() != Intent::none && !plan_.unawaited().has(id); }

  static std::string with_err(const std::string& body) {
    return body.contains("&err)") ? "  cl_int err;\n" + body : body;
  }

  std::string statements_of(Id block) {
    std::string text;
    std::vector<Id> threads;
    bool cleaning = false;
    for (Id id : program_.ops.ids(block == Id::none ? Id{0} : block)) {
      const Op& op = program_[id];
      if (op.block != block || id == block ||
          (block == Id::none && evidence_.last() != Id::none && id > evidence_.last()))
        continue;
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
      const std::string body = with_err(fmt::format("  start_together({});\n{}", threads.size(), statements_of(id)));
      if (in_cpp_) {
        functions_ += fmt::format("static void {}() {{\n{}}}\n\n", c_.callback_name(id), body);
        starts += fmt::format("  std::thread {}({});\n", c_.name(id), c_.callback_name(id));
        joins += fmt::format("  {}.join();\n", c_.name(id));
        continue;
      }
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
    std::string body = evidence_.on_entry_of(id);
    if (op.call == Call::native && op.has(Option::slow))
      body += fmt::format("  {};\n", pause(payload::slow_microseconds));
    if (op.call == Call::native && op.args[1] != Id::none)
      body += fmt::format("  for (int i = 0; i < {}; ++i) (*(cl_uint**)block)[i] += 1;\n", payload::words);
    if (op.is(Effect::command) && op.arg(Role::release) != Id::none) {
      body += fmt::format("  for (cl_uint i = 0; i < count; ++i) {}({}, pointers[i]);\n",
                          op.intent() == Intent::svm_free ? "clSVMFree" : "EXTENSION(clSVMFreeARM)",
                          c_.name(plan_[id].context));
    }
    body += statements_of(id);
    body += evidence_.stamp(ended(id));
    if (awaited(id)) body += fmt::format("  {} = 1;\n", variables_.state("atomic_int", id, "done"));
    const std::string signature =
        op.call == Call::at_exit
            ? fmt::format("__attribute__((destructor)) static void {}(void)", c_.callback_name(id))
            : fmt::format("static void CL_CALLBACK {}({})", c_.callback_name(id), parameters(op.passed_intent()));
    if (op.call == Call::at_exit)
      body = fmt::format("  if (!{}) return;\n{}", variables_.state("int", id, "armed"), body);
    functions_ += fmt::format("{} {{{}{}}}\n\n", signature, body.empty() ? "" : "\n", with_err(body));
  }

  /// What must exist before the call.
  std::string preparation(Id id) {
    const Op& op = program_[id];
    const std::string& name = c_.name(id);
    std::string text;
    const CallInfo& row = op.form();
    if ((op.passed_intent() != Intent::none && op.spoil != Spoil::null_callback) || op.call == Call::at_exit)
      define_callback(id);
    if (const std::string host = c_.host_name(id);
        !host.empty() && (op.spoil == Spoil::none || c_.expression(id).contains(host))) {
      const std::string_view aligned = in_cpp_ ? "alignas(512) " : "_Alignas(512) ";
      variables_.declare(host, fmt::format("{}static cl_uint {}[{}];", row.creates == Kind::none ? "" : aligned, host,
                                           op.host_size() / sizeof(uint32_t)));
      if (evidence_.is_about_data())
        text += fmt::format("  fill({0}, sizeof {0}, {1});\n", host,
                            op.is(Effect::to_host) ? "POISON" : std::to_string(payload::value_of(id)));
    }
    if (const std::string_view source = payload::other_source(op.options);
        !source.empty() && op.spoil != Spoil::null_pointer) {
      variables_.declare(name + "_source",
                         fmt::format("static const char* {}_source = {};", name, escape::c_string(source)));
    }
    if (row.is(Effect::query) && answer_of(row.call) != Answer::other) variables_.answer(id);
    if (row.passes(Pass::transients))
      text += fmt::format("  {} {}_made[{}] = {{NULL}};\n", info(row.transient).c_type, name, payload::max_transients);
    if (row.call == Call::native)
      text += fmt::format("  void* {}_block = {};\n", name, op.args[1] == Id::none ? "NULL" : c_.name(op.args[1]));
    if ((row.creates == Kind::sub_device || row.transient == Kind::sub_device) &&
        program_.kind(op.args[0]) == Kind::sub_device) {
      text += fmt::format(
          "  if (!device_number({}, CL_DEVICE_PARTITION_MAX_SUB_DEVICES)) quit(MISSING, \"needs sub-devices of "
          "sub-devices\");\n",
          c_.name(op.args[0]));
    }
    if (op.is(Effect::unmaps)) {
      const std::string mapped = c_.name(op.args[1]) + "_mapped";
      text += evidence_.test_data(Check::contents, op.args[1], mapped);
      if (program_[op.args[1]].maps_for_writing())
        text += fmt::format("  fill({}, {}, {});\n", mapped, program_[op.args[1]][Number::size], payload::value_of(id));
    }
    return op.is(Effect::host) ? text : text + c_.arguments(id);
  }

  std::string host_statement(Id id) {
    const Op& op = program_[id];
    const Id subject = op.args[0];
    switch (op.call) {
      case Call::device:
        variables_.declare(
            c_.name(id),
            fmt::format("#define {} {}", c_.name(id),
                        op[Number::index] == 0 ? "device" : fmt::format("devices[{}]", op[Number::index])));
        return "";
      case Call::await: {
        const std::string wait = fmt::format("await(&{});\n", variables_.state("atomic_int", subject, "done"));
        return plan_.may_fail(subject) ? fmt::format("  if ({} == CL_SUCCESS) {}", variables_.code(subject), wait)
                                       : "  " + wait;
      }
      case Call::poll:
        return fmt::format(
            "  do CHECK(clGetEventInfo({0}, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof {1}, &{1}, NULL));\n"
            "  while ({1} > CL_COMPLETE{2});\n{3}",
            c_.name(subject), variables_.answer(id), in_cpp_ ? " && keep_waiting()" : "",
            in_cpp_ ? "  if (result != RUNNING) return;\n" : "");
      case Call::free_host:
        return fmt::format("  fill({0}, sizeof {0}, POISON);  // In place of free().\n", c_.host_name(subject));
      case Call::at_exit: return fmt::format("  {} = 1;\n", variables_.state("int", id, "armed"));
      case Call::exit: return "  exit(ON_PURPOSE + NO_FAULT);\n";
      default:
        if (op.kind() != Kind::svm) return "";
        variables_.declare(c_.name(id), fmt::format("#define {} ((void*){})", c_.name(id), c_.host_name(id)));
        return fmt::format("  (void){};  // Host memory serves as SVM.\n", c_.name(id));
    }
  }

  std::string call_statement(Id id) {
    const Op& op = program_[id];
    const std::string& name = c_.name(id);
    const std::string call = c_.expression(id);
    const CallInfo& row = op.form();
    if (row.is(Effect::returns_nothing)) return fmt::format("  {};\n", call);
    const Kind kind = op.with(Spoil::none).kind();
    const std::string type(info(kind).c_type);
    if (kind != Kind::none && shared_[id] != 0) variables_.declare(name, fmt::format("static {} {};", type, name));
    const std::string target = shared_[id] != 0 ? name : fmt::format("{} {}", type, name);
    const bool returns_handle = row.passes(Pass::error) || kinds::allocations.has(row.creates);

    std::string text;
    std::string code = call;
    if (kind != Kind::none && shared_[id] == 0 && (!returns_handle || row.is(Effect::maps)))
      text = fmt::format("  {};\n", target);
    if (returns_handle) {
      std::string left = kind == Kind::none ? "" : target + " = ";
      if (row.is(Effect::maps)) left = variables_.state("cl_uint*", id, "mapped") + " = (cl_uint*)";
      if (row.call == Call::default_queue_again) left = variables_.answer(id) + " = ";
      if (op.row().transient != Kind::none)
        left = fmt::format("{} {}_made[2] = {{NULL}};\n  {}_made[0] = ", info(row.transient).c_type, name, name);
      text += fmt::format("  {}{};\n", left, call);
      code = c_.sets_err(id) ? "err" : name + " ? CL_SUCCESS : CL_OUT_OF_RESOURCES";
    } else if (op.is(Effect::maps)) {
      text += fmt::format("  {} = (cl_uint*){} + {};\n", variables_.state("cl_uint*", id, "mapped"),
                          c_.name(op.args[1]), op[Number::offset] / sizeof(uint32_t));
    }
    const bool wanted = evidence_.mentions(Of::code, id) || (plan_.may_fail(id) && awaited(id));
    if (wanted) return text + fmt::format("  {} = {};\n", variables_.code(id), code);
    if (const int32_t error = evidence_.error_of_race(id); error != CL_SUCCESS) {
      const std::string kept = variables_.code(id);
      text += fmt::format(
          "  {0} = {1};\n  if ({0} == {2}) quit(FAULT, \"FAULT: another call of the race returned {2}\");\n", kept,
          code, error_name(error));
      code = kept;
    }
    if (op.is(Effect::runs_kernel) && is_built_in_turns(program_.parent(program_.original(op.args[1])))) {
      const std::string kept = variables_.code(id);
      text += fmt::format(
          "  {0} = {1};\n  if ({0} == CL_INVALID_PROGRAM_EXECUTABLE) quit(MISSING, \"needs a driver that keeps earlier "
          "builds\");\n",
          kept, code);
      code = kept;
    }
    if (!plan_.may_fail(id)) return text + fmt::format("  {}({});\n", checker(op), code);
    return returns_handle ? text : text + fmt::format("  {};  // It may return an error.\n", code);
  }

  std::string release_transients(Id id) const {
    const Kind kind = program_[id].row().transient;
    if (kind == Kind::none) return "";
    return fmt::format("  for (int i = 0; {0}_made[i]; ++i) {1}({0}_made[i]);\n", c_.name(id), info(kind).release);
  }

  std::string statement(Id id) {
    const Op& op = program_[id];
    std::string text = preparation(id);
    text += evidence_.stamp(entered(id));
    text += op.is(Effect::host) ? host_statement(id) : call_statement(id) + release_transients(id);
    return text + evidence_.after(id);
  }

  const Machine& plan_;
  const Program& program_;
  bool in_cpp_;
  bool errors_are_faults_;
  CCalls c_;
  CVariables variables_;
  CEvidence evidence_;
  ById<char> shared_;
  std::string functions_;
};

}  // namespace

std::string c_body(const TestCase& test, Dialect dialect) { return Writer(test, dialect).write(); }

}  // namespace cllife

// The calls that matter, as C to read.

#include <fmt/format.h>

#include "report/c_calls.hpp"
#include "report/story.hpp"

namespace cllife {
namespace {

class Excerpt {
 public:
  explicit Excerpt(const Reproducer& item)
      : finding_(item.finding), program_(item.plan.program()), c_(program_, false, Dialect::excerpt) {
    // Of the clean-up it shows as much as the finding speaks of.
    const auto include = [&](Id id) {
      if (index(id) < program_.ops.size() && program_[id].clean_up) end_ = std::max(end_, index(id) + 1);
    };
    include(finding_.culprit);
    for (const Evidence& fact : finding_.evidence) {
      include(fact.left.op);
      include(fact.right.op);
    }
  }

  std::string write() {
    add_block(Id::none, 0);
    const bool more = !program_.ops.empty() && program_.ops.back().clean_up && end_ < program_.ops.size();
    if (more) add_line(0, 0, "// Then it waits for its commands and callbacks, and releases the rest.");
    return text_;
  }

 private:
  void add_line(uint32_t number, size_t depth, std::string_view line) {
    text_ += fmt::format("{:9}{:{}}{}\n", number == 0 ? "" : fmt::format("/* {:2} */", number), "", 2 * depth, line);
  }

  void add_block(Id block, size_t depth) {
    for (Id id : program_.ids()) {
      const Op& op = program_[id];
      if (op.block != block || op.call == Call::ask_free || (op.clean_up && index(id) >= end_)) continue;
      std::string line = op.is(Effect::host) ? host_action(id) : call(id);
      if (op.refused()) line += "  // Must return " + errors_due(program_, op) + ".";
      if (id == finding_.culprit) line += op.refused() ? " <--" : "  // <-- " + finding_.symptom;
      add_line(op.clean_up ? 0 : op.line, depth, line);
      if (!std::ranges::contains(program_.ops, id, &Op::block)) continue;
      if (!op.is(Effect::host)) add_line(0, depth + 1, fmt::format("// Inside {}:", c_.callback_name(id)));
      add_block(id, depth + 1);
    }
  }

  std::string host_action(Id id) const {
    const Op& op = program_[id];
    switch (op.call) {
      case Call::device: return fmt::format("cl_device_id {} = devices[{}];", c_.name(id), op[Number::index]);
      case Call::await: return fmt::format("// Wait until {} has been called.", c_.callback_name(op.args[0]));
      case Call::poll: return fmt::format("// Call clGetEventInfo until {} has ended.", c_.name(op.args[0]));
      case Call::free_host: return fmt::format("free({});", c_.host_name(op.args[0]));
      case Call::thread: return "// In a thread of its own:";
      case Call::at_exit: return "// When the process exits:";
      case Call::exit: return "exit(0);";
      default: return fmt::format("void* {} = malloc({});", c_.name(id), op.host_size());
    }
  }

  std::string call(Id id) const {
    const Op& op = program_[id];
    std::string expression = c_.expression(id) + ";";
    if (!op.form().passes(Pass::error) && !kinds::allocations.has(op.kind())) return expression;
    if (op.is(Effect::maps)) return fmt::format("void* {}_mapped = {}", c_.name(id), expression);
    return op.kind() == Kind::none ? expression
                                   : fmt::format("{} {} = {}", info(op.kind()).c_type, c_.name(id), expression);
  }

  const Finding& finding_;
  const Program& program_;
  CCalls c_;
  uint32_t end_ = 0;
  std::string text_;
};

}  // namespace

std::string to_excerpt(const Reproducer& item) { return Excerpt(item).write(); }

}  // namespace cllife

#include "report/c_calls.hpp"

#include <fmt/format.h>

#include "model/arguments.hpp"
#include "model/functions.hpp"
#include "model/payload.hpp"
#include "support/escape.hpp"

namespace cllife {

class CCalls::Printer final : public ArgumentSink {
 public:
  Printer(const CCalls& c, Id id) : c_(c), id_(id), op_(c.program_[id]) {}

  std::string call() && {
    const Function& function = all_functions()[function_index(op_.form().call, c_.program_.kind(op_.args[0]))];
    pass_arguments(c_.program_, id_, *this);
    if (c_.dialect_ == Dialect::excerpt) return fmt::format("{}({})", function.name, fmt::join(arguments_, ", "));
    if (by_revision_) return fmt::format("RECORD({}, {})", function.name, fmt::join(arguments_, ", "));
    return fmt::format(
        "{}({})", function.is_extension() ? fmt::format("EXTENSION({})", function.name) : std::string(function.name),
        fmt::join(arguments_, ", "));
  }

  std::string declarations() && {
    pass_arguments(c_.program_, id_, *this);
    return declarations_;
  }

  void constants(std::span<const Constant> flags) override {
    std::vector<std::string> words;
    for (const Constant& flag : flags)
      words.push_back(flag.name.empty() ? std::to_string(flag.value) : std::string(flag.name));
    // RECORD has no prototype to widen a number.
    const bool widen = by_revision_ && type_.empty() && flags.size() == 1 && flags.front().name.empty();
    put(words.empty() ? "0" : fmt::format("{}{}", widen ? "(size_t)" : "", fmt::join(words, " | ")));
  }
  void text(std::string_view literal) override { put(escape::c_string(literal)); }
  void object(Id id, size_t offset) override {
    put(offset == 0 ? c_.name(id) : fmt::format("(char*){} + {}", c_.name(id), offset));
    named_ = true;
  }
  void runtime(Runtime value, Id of) override {
    if (value == Runtime::recording && c_.dialect_ == Dialect::excerpt) {
      put("NULL, NULL");
    } else if (value == Runtime::recording) {
      by_revision_ = true;
    } else {
      put((type_.contains("propert") ? fmt::format("({})", type_) : "") + spelling(value, of));
    }
  }
  void open(std::string_view type, size_t width) override {
    type_ = type;
    is_structure_ = width == 0;
    named_ = false;
  }
  void member(std::string_view name, size_t /*offset*/) override { designator_ = fmt::format(".{} = ", name); }
  void close() override {
    const std::string_view type = std::exchange(type_, "");
    const std::vector<std::string> members = std::exchange(members_, {});
    if (!is_structure_ && named_ && members.size() == 1 && type.starts_with("cl_")) return put("&" + members.front());
    if (c_.dialect_ == Dialect::cpp) return put(declare(type, members));
    put(fmt::format("{}({}{}){{{}}}", is_structure_ ? "&" : "", type, is_structure_ ? "" : "[]",
                    fmt::join(members, ", ")));
  }

 private:
  void put(const std::string& word) {
    (type_.empty() ? arguments_ : members_).push_back(std::exchange(designator_, "") + word);
  }

  std::string declare(std::string_view type, const std::vector<std::string>& members) {
    std::string name = fmt::format("{}_arg{}", c_.name(id_), arguments_.size() + 1);
    if (!is_structure_) {
      declarations_ += fmt::format("  {} {}[] = {{{}}};\n", type, name, fmt::join(members, ", "));
      return name;
    }
    declarations_ += fmt::format("  {} {} = {{}};\n", type, name);
    for (const std::string& assignment : members) declarations_ += fmt::format("  {}{};\n", name, assignment);
    return "&" + name;
  }

  std::string spelling(Runtime value, Id of) const {
    const std::string& self = c_.name(id_);
    switch (value) {
      case Runtime::platform: return "platform";
      case Runtime::device_type: return "device_number(device, CL_DEVICE_TYPE) & ~CL_DEVICE_TYPE_DEFAULT";
      case Runtime::compute_units: return fmt::format("device_number({}, CL_DEVICE_MAX_COMPUTE_UNITS)", c_.name(of));
      case Runtime::binary: return fmt::format("binaries[{}]", c_.program_.root_index(of));
      case Runtime::binary_size: return fmt::format("binary_sizes[{}]", c_.program_.root_index(of));
      case Runtime::il: return "bump_in_spirv";
      case Runtime::built_in_name: return "built_in_kernel()";
      case Runtime::source: return op_.options.meets(source_options) ? "&" + self + "_source" : "&source";
      case Runtime::host_memory: return c_.host_name(id_);
      case Runtime::mapped: return c_.name(of) + "_mapped";
      case Runtime::callback: return c_.callback_name(id_);
      case Runtime::printf_callback: return "on_printf";
      case Runtime::user_data: return c_.user_data(id_).empty() ? "NULL" : c_.user_data(id_);
      case Runtime::native_block:
      case Runtime::native_place: return fmt::format("&{}_block", self);
      case Runtime::native_block_size: return fmt::format("sizeof {}_block", self);
      case Runtime::recording: return "NULL";
      case Runtime::error: return "&err";
      case Runtime::made: return "&" + self;
      case Runtime::transients: return self + "_made";
      case Runtime::answer: return fmt::format("&{}_answer", self);
      case Runtime::answer_size: return fmt::format("sizeof {}_answer", self);
      case Runtime::scratch: return c_.dialect_ == Dialect::cpp ? "AnyPointer{(void*)unread}" : "(void*)unread";
    }
    std::unreachable();
  }

  const CCalls& c_;
  Id id_;
  const Op& op_;
  std::vector<std::string> arguments_;
  std::vector<std::string> members_;
  std::string_view type_;  ///< Of the array or structure that is open.
  std::string designator_;
  std::string declarations_;
  bool is_structure_ = false;
  bool named_ = false;
  bool by_revision_ = false;
};

CCalls::CCalls(const Program& program, bool marks_data, Dialect dialect)
    : program_(program), names_(names_of(Listing{program.ops, {}})), marks_data_(marks_data), dialect_(dialect) {}

const std::string& CCalls::name(Id id) const {
  static const std::string first_root = "device";
  return id == Id::none ? first_root : names_[id];
}

std::string CCalls::callback_name(Id id) const {
  const Op& op = program_[id];
  if (op.call == Call::thread || op.call == Call::at_exit) return fmt::format("{}_{}", op.row().verb, names_[id]);
  return op.kind() == Kind::none && !op.form().is(Effect::command) ? names_[id] : names_[id] + "_callback";
}

std::string CCalls::host_name(Id id) const {
  const Op& op = program_[id];
  return op.host_size() == 0 ? "" : names_[id] + (op.form().passes(Pass::data) ? "_data" : "_host");
}

std::string CCalls::user_data(Id id) const {
  const Intent intent = program_[id].intent();
  const bool marked = marks_data_ && (destructor_intents.has(intent) || intent == Intent::event_status);
  return marked ? "(void*)" + callback_name(id) : "";
}

bool CCalls::sets_err(Id id) const {
  return program_[id].form().passes(Pass::error) && !program_[id].has(Option::no_errcode);
}

std::string CCalls::arguments(Id id) const { return Printer(*this, id).declarations(); }

std::string CCalls::expression(Id id) const { return Printer(*this, id).call(); }

}  // namespace cllife

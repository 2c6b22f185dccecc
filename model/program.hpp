#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/calls.hpp"
#include "model/id.hpp"
#include "model/schedule.hpp"

namespace cllife {

using Operands = std::array<Id, max_operands>;
inline constexpr Operands no_operands{Id::none, Id::none, Id::none, Id::none};

/// One statement of a program, or one call of a trace. It runs at most once, and names only earlier operations.
struct Op {
  Op() = default;
  explicit Op(Call what, Id first = Id::none, Id second = Id::none, Id third = Id::none)
      : call(what),
        slot(row().slot),
        numbers{row().size},
        options(row().always),
        args{first, second, third, Id::none} {}

  Call call = Call::context;
  /// Where `call` is Call::spoiled: the call that is made, and what is wrong with it.
  Call spoiled_call = Call::spoiled;
  Spoil spoil = Spoil::none;
  uint8_t slot = 0;       ///< The kernel argument that it sets.
  bool clean_up = false;  ///< Added by the model after the last written statement.
  std::array<uint16_t, number_words.size()> numbers{};
  Options options;
  Id block = Id::none;  ///< The callback or thread whose block it is in.
  uint32_t line = 0;
  Operands args = no_operands;
  IdList waits;

  /// What it does. A spoiled call does nothing.
  const CallInfo& row() const { return info(call); }
  /// How it is written and made.
  const CallInfo& form() const { return info(spoil == Spoil::none ? call : spoiled_call); }
  bool is(Effect trait) const { return row().is(trait); }
  bool has(Option option) const { return options.has(option); }
  uint16_t operator[](Number number) const { return numbers[static_cast<size_t>(number)]; }
  void set(Number number, size_t value) { numbers[static_cast<size_t>(number)] = static_cast<uint16_t>(value); }
  /// What a number is where the statement does not give it.
  uint16_t usual(Number number) const { return number == Number::size ? form().size : 0; }

  /// The same call with one argument spoiled, or with Spoil::none, with none.
  Op with(Spoil how) const {
    Op other = *this;
    other.spoil = how;
    other.call = how == Spoil::none ? form().call : Call::spoiled;
    other.spoiled_call = how == Spoil::none ? Call::spoiled : form().call;
    return other;
  }
  /// The driver has to refuse it.
  bool refused() const { return spoil != Spoil::none || row().refusal.code != 0; }

  bool blocks() const { return is(Effect::blocks) || has(Option::blocking); }
  bool may_block() const { return blocks() || is(Effect::may_block); }
  bool maps_for_writing() const { return options.meets({Option::for_writing, Option::invalidate}); }
  /// The kind of object that it makes.
  Kind kind() const {
    if (!has(Option::event) || spoil != Spoil::none) return row().creates;
    return is(Effect::records) ? Kind::sync_point : Kind::event;
  }
  /// The callback that it passes, and the one that it registers.
  Intent passed_intent() const {
    return form().options.has(Option::notify) && !has(Option::notify) ? Intent::none : form().callback;
  }
  Intent intent() const { return spoil == Spoil::none ? passed_intent() : Intent::none; }
  /// Its host memory may be reused as soon as it returns.
  bool input_is_copied() const {
    return spoil == Spoil::none &&
           (has(Option::copy_host_ptr) || is(Effect::copies_input) || (has(Option::blocking) && is(Effect::from_host)));
  }
  /// How many bytes of host memory it needs.
  size_t host_size() const;
  bool takes_block() const { return is(Effect::body) && (is(Effect::host) || intent() != Intent::none); }
  /// What it is chiefly about, which gives it its context.
  Id subject() const { return args[0] == Id::none && !waits.empty() ? waits.front() : args[0]; }
  std::span<const Id> operands() const { return {args.begin(), std::ranges::find(args, Id::none)}; }
  Role role(size_t operand) const {
    const Role described = form().parameters[operand].role;
    const bool kept = described == Role::change || described == Role::mention || described == Role::mapping;
    return spoil == Spoil::none || kept ? described : Role::use;
  }
  /// Its first operand in that role, if it has one.
  Id arg(Role wanted) const {
    for (size_t i = 0; i < args.size() && args[i] != Id::none; ++i) {
      if (row().parameters[i].role == wanted) return args[i];
    }
    return Id::none;
  }
  /// Where its range starts in an operand.
  uint16_t offset_in(size_t operand) const {
    const bool source = form().parameters[operand].role == Role::read && form().numbers.has(Number::from);
    return (*this)[source ? Number::from : Number::offset];
  }
  /// From the start of its range to the end.
  size_t span() const;

  /// Calls `visit` on every operation that it names.
  template <typename Visit>
  void each_named(const Visit& visit) const {
    for (Id id : operands()) visit(id);
    for (Id id : waits) visit(id);
  }

  /// Lines are not part of the meaning.
  bool operator==(const Op& other) const {
    return call == other.call && spoiled_call == other.spoiled_call && spoil == other.spoil && slot == other.slot &&
           numbers == other.numbers && options == other.options && block == other.block && args == other.args &&
           waits == other.waits;
  }
};

/// The operations of a program or a trace, and what follows from them alone.
struct Listing {
  ById<Op> ops;
  ById<std::string> names;  ///< As the user wrote them. Shorter than `ops`, or empty, where there are none.
  Schedule schedule = {};   ///< That a program asks for, or that a trace was made under. It is no part of equality.

  const Op& operator[](Id id) const { return ops[id]; }
  IdRange ids() const { return ops.ids(); }
  bool has(Call call) const { return std::ranges::find(ops, call, &Op::call) != ops.end(); }
  Kind kind(Id id) const { return id == Id::none ? Kind::none : ops[id].kind(); }

  /// The object behind an operand, which for an unmap is what was mapped.
  Id object(const Op& op, size_t operand) const {
    const Id named = op.args[operand];
    return named != Id::none && op.role(operand) == Role::mapping ? ops[named].args[1] : named;
  }
  /// What an object was made from, short of its context: a sub-buffer's buffer, a kernel's program, a command's queue,
  /// a context's first device.
  Id parent(Id id) const;
  /// The context of an object, or of a call's subject. None for a device.
  Id context(Id id) const;

  /// The device that a call passes or an object lives on. None stands for the first root device, here and below.
  Id device(const Op& op) const;
  Id device(Id id) const { return device(ops[id]); }
  IdList devices(Id context) const;
  bool same_device(Id first, Id second) const;
  /// Which root device it is, or is part of.
  size_t root_index(Id device) const;

  /// The buffer, image or allocation whose storage a memory object uses, and where in that it starts.
  Id storage(Id id) const;
  size_t start(Id object) const { return kind(object) == Kind::sub_buffer ? ops[object][Number::offset] : 0; }
  size_t extent(Id object) const { return ops[object][Number::size]; }
  /// The options of a memory object, with those that it inherits.
  Options memory_options(Id object) const { return ops[object].options | ops[storage(object)].options; }
  /// The statement that made a kernel, or the one that it is a clone of.
  Id original(Id kernel) const;
  /// Whether a command comes after every earlier one of its queue.
  bool follows_all(const Op& command) const {
    return !ops[command.args[0]].has(Option::out_of_order) || (command.is(Effect::after_all) && command.waits.empty());
  }
  /// Whether a driver may have to compile.
  bool compiles() const {
    return std::ranges::any_of(ops, [](const Op& op) { return op.kind() == Kind::program || op.is(Effect::build); });
  }
  /// Whether a build of it may fail for what it holds.
  bool is_unsound(Id program) const {
    return ops[program].options.meets({Option::broken, Option::unresolved}) ||
           ops[program].row().passes(Pass::built_in_name);
  }
  /// False in the main program and its threads.
  bool in_callback(const Op& op) const { return op.block != Id::none && ops[op.block].intent() != Intent::none; }

  Support needs(const Op& op) const;
  /// The OpenCL function of an operation; empty for what the host does by itself.
  std::string function(Id id) const { return function_name(ops[id].form().call, kind(ops[id].args[0])); }
  /// What a query asks. Its name is empty if that is nothing that it can.
  QueryName question(const Op& query) const;
};

/// Throws InputError unless `op` can follow `listing`: it names earlier operations of the right kinds, and has only
/// options that its call takes. Everything that reads a Listing relies on this.
void check_form(const Listing& listing, const Op& op);
/// The same as a question: what is wrong, or null.
const char* form_error(const Listing& listing, const Op& op);

/// A point in the life of a statement that a claim speaks of.
enum class Phase : uint8_t { begin, end, call, ret };

struct Point {
  Id op = Id::none;
  Phase phase = Phase::begin;
  bool operator==(const Point&) const = default;
};

/// What a program's author says that the specification makes of an order.
struct Claim {
  enum class Sort : uint8_t { forbid, allow, require };
  Sort sort = Sort::forbid;
  Point first;
  Point second;
  uint32_t line = 0;
  bool operator==(const Claim& other) const {
    return sort == other.sort && first == other.first && second == other.second;
  }
};

struct Program : Listing {
  /// Set for a program that may be illegal. It runs in a process of its own and yields only notes.
  std::optional<Rule> probe = {};
  /// The rules and open questions that a litmus program is about.
  std::vector<Rule> about = {};
  /// For a litmus program that shows a mistake: the rule for which it must be refused.
  std::optional<Rule> illegal = {};
  std::vector<Claim> claims = {};
  /// The statements whose results `cllife compare` reports.
  std::vector<Id> shown = {};

  Support needs() const;
  using Listing::needs;
  bool operator==(const Program& other) const {
    return ops == other.ops && probe == other.probe && about == other.about && illegal == other.illegal &&
           claims == other.claims && shown == other.shown;
  }
};

inline constexpr size_t max_statements = 2000;
inline constexpr size_t max_listed_events = 20'000;  ///< In all wait lists together.
inline constexpr size_t max_nesting = 16;
inline constexpr size_t max_threads = 4;

/// A name for every operation: the user's, or one like `buf2` that no other has.
ById<std::string> names_of(const Listing& listing);

}  // namespace cllife

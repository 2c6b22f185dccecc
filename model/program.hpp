#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "model/calls.hpp"
#include "model/id.hpp"

namespace cllife {

/// One statement of a program, or one call of a trace. It runs at most once, and names only earlier operations.
struct Op {
  Op() = default;
  explicit Op(Call what, Id first = Id::none, Id second = Id::none, Id third = Id::none)
      : call(what), slot(info(what).slot), args{first, second, third} {}

  Call call = Call::context;
  uint8_t slot = 0;       ///< The kernel argument that it sets.
  bool clean_up = false;  ///< Added by the model after the last written statement.
  Options options;
  Id owner = Id::none;  ///< The callback or thread whose block it is in.
  uint32_t line = 0;
  std::array<Id, 3> args{Id::none, Id::none, Id::none};
  IdList waits;

  const CallInfo& row() const { return info(call); }
  bool is(Trait trait) const { return row().is(trait); }
  bool has(Option option) const { return options.has(option); }
  bool blocks() const { return is(Trait::blocks) || has(Option::blocking); }
  /// A driver may block in the enqueue of a signal or a wait, until the semaphore is fit for the next.
  bool may_block() const { return blocks() || call == Call::signal || call == Call::wait_semaphore; }
  /// The kind of object that it makes.
  Kind kind() const { return has(Option::event) ? Kind::event : row().creates; }
  /// The callback that it registers.
  Intent intent() const {
    return row().options.has(Option::notify) && !has(Option::notify) ? Intent::none : row().callback;
  }
  /// Its host memory may be reused as soon as it returns.
  bool input_is_copied() const {
    return has(Option::copy_host_ptr) || call == Call::set_value || call == Call::fill || call == Call::fill_svm ||
           (has(Option::blocking) && arg(Role::write) != Id::none);
  }
  bool takes_block() const { return is(Trait::body) && (is(Trait::host) || intent() != Intent::none); }
  /// What it is chiefly about, which gives it its context.
  Id subject() const { return call == Call::wait ? waits.front() : args[0]; }
  /// Its argument in that role, if it has one.
  Id arg(Role role) const {
    for (size_t i = 0; i < args.size(); ++i) {
      if (args[i] != Id::none && row().parameters[i].role == role) return args[i];
    }
    return Id::none;
  }

  /// Calls `visit` on every operation that it names.
  template <typename Visit>
  void each_named(const Visit& visit) const {
    for (Id id : args) {
      if (id != Id::none) visit(id);
    }
    for (Id id : waits) visit(id);
  }

  /// Lines are not part of the meaning.
  bool operator==(const Op& other) const {
    return call == other.call && slot == other.slot && options == other.options && owner == other.owner &&
           args == other.args && waits == other.waits;
  }
};

/// The operations of a program or a trace, and what follows from them alone.
struct Listing {
  ById<Op> ops;
  ById<std::string> names;  ///< As the user wrote them. Shorter than `ops`, or empty, where there are none.

  const Op& operator[](Id id) const { return ops[id]; }
  IdRange ids() const { return ops.ids(); }
  bool has(Call call) const { return std::ranges::find(ops, call, &Op::call) != ops.end(); }
  Kind kind(Id id) const { return id == Id::none ? Kind::none : ops[id].kind(); }

  /// What an object was made from, short of its context: a sub-buffer's buffer, a kernel's program, a command's queue,
  /// a context's sub-device.
  Id parent(Id id) const;
  /// The context of an object, or of a call's subject. None for a device.
  Id context(Id id) const;
  /// The device that a call passes or an object lives on; none for the root device when no statement names it.
  Id device(Id id) const;
  /// The buffer, image or SVM allocation whose storage a memory object uses.
  Id storage(Id id) const;
  /// The `kernel` statement that a kernel, cloned or not, goes back to.
  Id original(Id kernel) const;
  /// Whether a command comes after every earlier one of its queue.
  bool follows_all(const Op& command) const {
    return !ops[command.args[0]].has(Option::out_of_order) || (command.is(Trait::after_all) && command.waits.empty());
  }
  /// Whether a driver may have to compile.
  bool compiles() const {
    return std::ranges::any_of(ops, [](const Op& op) { return op.is(Trait::build); });
  }
  /// False in the main program and its threads.
  bool in_callback(const Op& op) const { return op.owner != Id::none && ops[op.owner].intent() != Intent::none; }

  Support needs(const Op& op) const;
  /// The OpenCL function of an operation; empty for what the host does by itself.
  std::string function(Id id) const { return function_name(ops[id].call, kind(ops[id].args[0])); }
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

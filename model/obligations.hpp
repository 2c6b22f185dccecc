#pragma once

// The application rules, as checks on the state of one object. The state machine hands them the worst state that any
// schedule could give, to refuse what could break a rule; the layer and the trace reader hand them the state that was
// seen, to report what did.

#include <cstdint>
#include <optional>

#include "model/kind.hpp"
#include "model/rules.hpp"

namespace cllife::obligation {

/// The rule that is broken, or the open question that is touched, if any.
using Broken = std::optional<Rule>;

constexpr Broken unless(bool kept, Rule rule) { return kept ? Broken{} : Broken{rule}; }

struct Ownership {
  Kind kind = Kind::none;
  int64_t owned = 0;
  bool in_own_destructor = false;
};

constexpr Broken use(Ownership object, Kinds expected) {
  if (!expected.has(object.kind)) return Rule::handle_kind;
  if (object.in_own_destructor) return Rule::destructor_handle_dead;
  return unless(object.owned > 0 || object.kind == Kind::root_device, Rule::no_use_after_drop);
}

constexpr Broken release(Ownership object, Kinds expected) {
  const Broken as_use = use(object, expected);
  if (as_use && as_use != Rule::no_use_after_drop) return as_use;
  return unless(object.owned > 0, Rule::release_only_owned);
}

/// `gated`: some enqueued command lists a user event that is not set.
constexpr Broken release_behind_gate(Kind kind, bool gated) {
  return unless(!gated || kinds::events.has(kind), Rule::no_release_while_gated);
}

constexpr Broken drop_user_event(bool set, bool has_waiters) {
  return unless(set || !has_waiters, Rule::resolve_user_events);
}

constexpr Broken launch_with(Ownership argument) { return unless(argument.owned > 0, Rule::keep_kernel_args); }

/// For a call that blocks, builds, or creates a context or a queue.
constexpr Broken heavy_call(bool in_callback) { return unless(!in_callback, Rule::no_blocking_in_callback); }

constexpr Broken call_needing(Support need, Support offered) {
  return unless(offered.covers(need), Rule::supported_call);
}

/// A CL_MEM_USE_HOST_PTR object, with everything that is built on it.
struct Borrower {
  bool destructor_entered = false;
  bool owned = false;
  bool in_use = false;  ///< By a command with which the application has not synchronized.
};

constexpr Broken free_host_memory(Borrower object) {
  if (object.destructor_entered) return std::nullopt;
  return object.owned || object.in_use ? Rule::keep_host_ptr : Rule::early_host_ptr_free;
}

constexpr Broken free_svm(bool in_use) { return unless(!in_use, Rule::svm_free_when_idle); }

/// For a call or a launch that is given a pointer into an SVM allocation.
constexpr Broken use_svm(Ownership allocation) { return unless(allocation.owned > 0, Rule::svm_free_when_idle); }

/// For a change or a free of a non-blocking transfer's host memory.
constexpr Broken reuse_transfer_memory(bool in_use) { return unless(!in_use, Rule::keep_transfer_ptr); }

/// For one command on two memory objects, neither of which is built on the other.
constexpr Broken use_together(bool host_memory_overlaps) {
  return unless(!host_memory_overlaps, Rule::no_host_ptr_alias);
}

constexpr Broken change_kernel(bool being_changed) { return unless(!being_changed, Rule::no_shared_mutation); }

constexpr Broken register_program_callback(bool for_builds, bool for_release) {
  return unless(!for_builds || !for_release, Rule::callback_intent);
}

constexpr Broken access_while_mapped(bool writes, bool mapped_for_writing) {
  return unless(!writes && !mapped_for_writing, Rule::map_discipline);
}

/// For two objects in one call.
constexpr Broken name_together(bool same_context) { return unless(same_context, Rule::valid_call); }

/// For a wait that only asks for a command's status.
constexpr Broken poll(bool flushed) { return unless(flushed, Rule::flush_for_progress); }

constexpr Broken at_exit(Ownership object) {
  return unless(object.owned <= 0 || object.kind == Kind::root_device, Rule::no_leak);
}

}  // namespace cllife::obligation

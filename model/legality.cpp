// Whether a statement keeps the application's obligations under every schedule.

#include "model/machine.hpp"
#include "model/refusal.hpp"

namespace cllife {

std::optional<Rejection> Machine::judge(const Step& step) const {
  if (exited_) return Rejection{Rule::exit_and_unload, "the process has exited"};
  if (step.op.spoil != Spoil::none) return judge_spoiled(step);
  using Judge = std::optional<Rejection> (Machine::*)(const Step&) const;
  for (Judge part : {&Machine::judge_place, &Machine::judge_references, &Machine::judge_state, &Machine::judge_command,
                     &Machine::judge_aliases, &Machine::judge_accesses, &Machine::judge_progress}) {
    if (auto rejection = (this->*part)(step)) return rejection;
  }
  if ((terminates_ || step.terminates) && (relies_ || step.relies)) {
    return Rejection{Rule::failure_propagation,
                     "the program terminates a command, and also relies on commands completing"};
  }
  return std::nullopt;
}

/// All else about the call must be valid, so that no other error applies.
std::optional<Rejection> Machine::judge_spoiled(const Step& step) const {
  if (const auto rule = obligation::call_needing(program_.needs(step.op), support_))
    return Rejection{*rule, "the call needs a later version of OpenCL, or a feature that is missing"};
  const Op op = step.op.with(Spoil::none);
  Step whole = prepare(op);
  whole.spoil = step.op.spoil;
  for (auto part :
       {&Machine::judge_place, &Machine::judge_references, &Machine::judge_state, &Machine::judge_aliases}) {
    if (auto rejection = (this->*part)(whole)) return rejection;
  }
  // A driver may wait for the first events of a list before it looks at the rest.
  for (Id event : op.blocks() ? op.waits : IdList()) {
    if (!step.view.done.has(event) && !is_set(event, step.view))
      return Rejection{Rule::no_wait_cycle, "{} may not be complete", event};
  }
  bool foreign = false;
  op.each_named(
      [&](Id named) { foreign |= nodes_[named].context != whole.context && nodes_[named].context != Id::none; });
  if (whole.spoil == Spoil::other_context && !foreign)
    return Rejection{Rule::valid_call, "nothing that it names belongs to another context"};
  return std::nullopt;
}

/// Objects may be left alive, but nothing may still be at work.
std::optional<Rejection> Machine::judge_exit(const Step& step) const {
  if (step.op.block != Id::none) return Rejection{Rule::exit_and_unload, "only the main program exits"};
  if (const Id pending = (commands_ - step.view.done).first(); pending != Id::none)
    return Rejection{Rule::exit_and_unload, "the process exits while {} may be pending", pending};
  for (Id callback : unawaited_ - commands_) {
    const Intent intent = program_[callback].intent();
    if (nodes_[callback].has_body || (!destructor_intents.has(intent) && intent != Intent::context_error))
      return Rejection{Rule::exit_and_unload, "the process exits while callback {} may be running", callback};
  }
  return std::nullopt;
}

std::optional<Rejection> Machine::judge_place(const Step& step) const {
  const Op& op = step.op;
  if (const auto rule = obligation::call_needing(program_.needs(op), support_)) {
    return Rejection{*rule, "the call needs a later version of OpenCL, or a feature that is missing"};
  }
  if (op.call == Call::exit) return judge_exit(step);
  if (op.call == Call::at_exit) return Rejection{Rule::exit_and_unload, "calls are made while the process exits"};
  if (op.call == Call::thread && op.block != Id::none)
    return Rejection{Rule::valid_call, "only the main program starts threads"};
  if (op.call == Call::thread && threads_ == max_threads)
    return Rejection{Rule::valid_call, "more than four threads at once"};
  if (op.blocks() || op.is(Effect::heavy)) {
    if (const auto rule = obligation::heavy_call(program_.in_callback(op))) {
      return Rejection{*rule, "this call is not allowed inside callback {}", op.block};
    }
  }
  if (op.block != Id::none && program_[op.block].is(Effect::build) && program_.is_unsound(program_[op.block].args[0]) &&
      !op.is(Effect::query)) {
    return Rejection{Rule::failed_link, "callback {} of a failing build may never run, so it can only make queries",
                     op.block};
  }
  return std::nullopt;
}

std::optional<Rejection> Machine::judge_references(const Step& step) const {
  const Op& op = step.op;
  for (size_t i = 0; i < op.args.size() && op.args[i] != Id::none; ++i) {
    if (auto rejection = judge_use(step, op.args[i], op.role(i))) return rejection;
  }
  for (Id event : op.waits) {
    if (auto rejection = judge_use(step, event, op.is(Effect::records) ? Role::mention : Role::use)) return rejection;
  }
  for (Id object : step.implied) {
    if (auto rejection = judge_use(step, object, Role::use)) return rejection;
  }
  if (step.kernel == Id::none) return std::nullopt;
  for (Id argument : nodes_[step.kernel].kernel_args) {
    if (program_.kind(argument) == Kind::none) continue;
    const obligation::Ownership worst{nodes_[argument].kind, reference_for(argument, step.view, false) + 1};
    if (const auto rule =
            kinds::allocations.has(worst.kind) ? obligation::use_svm(worst) : obligation::launch_with(worst)) {
      return Rejection{*rule, "the kernel's argument {} may have been dropped", argument};
    }
  }
  return std::nullopt;
}

std::optional<Rejection> Machine::judge_use(const Step& step, Id object, Role role) const {
  const Op& op = step.op;
  const Node& node = nodes_[object];
  if (!step.view.returned.has(object)) {
    return Rejection{Rule::no_use_after_drop, "{} is made by another thread or callback, and may not exist yet",
                     object};
  }
  if (role == Role::mention || role == Role::mapping) return std::nullopt;
  const bool may_be_foreign = step.spoil == Spoil::other_context && has_context_error(op, node.kind);
  if (node.context != step.context && !kinds::devices.has(node.kind) && !may_be_foreign) {
    return Rejection{Rule::valid_call, "{} belongs to another context", object};
  }
  if (!step.view.returned.covers(role == Role::change ? node.uses : node.changes)) {
    return Rejection{Rule::no_shared_mutation, "{} may be changed by one thread or callback while another uses it",
                     object};
  }

  obligation::Ownership worst{node.kind, reference_for(object, step.view, role == Role::release) + 1};
  for (Id block = op.block; block != Id::none; block = program_[block].block) {
    worst.in_own_destructor |= destructor_intents.has(program_[block].intent()) && program_[block].args[0] == object;
  }
  // The callback that drops a user event cannot run before this very call, so its reference is still there.
  if ((op.call == Call::set || op.call == Call::fail) && step.view.returned.has(node.dropping_callback)) ++worst.owned;

  if (role != Role::release) {
    const auto rule =
        kinds::allocations.has(node.kind) ? obligation::use_svm(worst) : obligation::use(worst, node.kind);
    return rule ? std::optional(Rejection{*rule, "{} may have been dropped by now", object}) : std::nullopt;
  }
  if (const auto rule = obligation::release(worst, node.kind)) {
    if (rule == Rule::release_only_owned && reference_for(object, step.view, false) >= 0) {
      return Rejection{Rule::no_use_after_drop, "another thread or callback may still use this reference to {}",
                       object};
    }
    return Rejection{*rule, "no reference to {} is owned here", object};
  }
  return judge_release(step, object);
}

std::optional<Rejection> Machine::judge_release(const Step& step, Id object) const {
  const Node& node = nodes_[object];
  const Id gate = unset(gating_, step.view).first();
  if (const auto rule = obligation::release_behind_gate(node.kind, gate != Id::none)) {
    return Rejection{*rule, "a command may still be waiting for user event {}", gate};
  }
  if (kinds::allocations.has(node.kind)) {
    // A free that blocks waits for the commands by itself.
    const Id user =
        step.op.blocks() ? Id::none : pending_user(object, step.op.is(Effect::command) ? step.before : step.view);
    if (const auto rule = obligation::free_svm(user != Id::none))
      return Rejection{*rule, "command {} may still use it", user};
  } else if (program_.in_callback(step.op) && !kinds::events.has(node.kind)) {
    if (const Id user = pending_user(object, step.view); user != Id::none) {
      return Rejection{Rule::release_blocks,
                       "the release might wait for command {}, which might wait for this callback", user};
    }
  }
  if (node.references.size() > 1) return std::nullopt;

  if (node.kind == Kind::user_event) {
    const bool set = node.set_by != Id::none || step.view.done.has(object);
    if (const auto rule = obligation::drop_user_event(set, !node.waiters.empty() || !node.callbacks.empty())) {
      return Rejection{*rule, "something waits for {}, and it has not been set", object};
    }
  }
  for (const Pin& pin : node.pins) {
    if (!lets_go(pin, step.view)) return Rejection{pin.rule, "this drops an object that {} may still need", pin.holder};
  }
  return std::nullopt;
}

std::optional<Rejection> Machine::judge_command(const Step& step) const {
  const Op& op = step.op;
  if ((step.is_gated || step.terminates) && !step.view.returned.covers(sensitive_)) {
    return Rejection{
        Rule::no_release_while_gated,
        "a release, a wait or an enqueue of another thread or callback may meet the user event of this call"};
  }
  if (const Id gate = op.row().transient != Kind::none ? unset(gating_, step.view).first() : Id::none;
      gate != Id::none) {
    return Rejection{Rule::no_release_while_gated,
                     "this releases what it makes, and a command may still be waiting for user event {}", gate};
  }
  if (!op.is(Effect::command)) return std::nullopt;
  for (Id event : op.waits) {
    const bool foreign = nodes_[event].kind == Kind::event && program_[event].args[0] != op.args[0];
    if (foreign && !step.view.flushed.has(event) && !step.view.done.has(event)) {
      return Rejection{Rule::flush_for_progress, "{} is on another queue, which has not been flushed", event};
    }
  }
  for (Id release : callback_releases_) {
    const Id object = program_[release].arg(Role::release);
    if (!step.view.returned.has(release) && step.needs.has(object)) {
      return Rejection{Rule::release_blocks, "a callback may be releasing {}, and might wait for this command", object};
    }
  }
  return std::nullopt;
}

}  // namespace cllife

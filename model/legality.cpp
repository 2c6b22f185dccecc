// Whether a statement keeps the application's obligations under every schedule.

#include "model/machine.hpp"

namespace cllife {

std::optional<Breach> Machine::judge(const Step& step) const {
  using Judge = std::optional<Breach> (Machine::*)(const Step&) const;
  for (Judge part : {&Machine::judge_place, &Machine::judge_references, &Machine::judge_state, &Machine::judge_command,
                     &Machine::judge_accesses, &Machine::judge_progress}) {
    if (auto breach = (this->*part)(step)) return breach;
  }
  if ((terminates_ || step.terminates) && (relies_ || step.relies)) {
    return Breach{Rule::failure_propagation,
                  "the program terminates a command, and also relies on commands completing"};
  }
  return std::nullopt;
}

std::optional<Breach> Machine::judge_place(const Step& step) const {
  const Op& op = step.op;
  if (const auto rule = obligation::call_needing(program_.needs(op), support_)) {
    return Breach{*rule, "the call needs a later version of OpenCL, or a feature that is missing"};
  }
  if (op.call == Call::exit || op.call == Call::at_exit) return Breach{Rule::exit_and_unload, "the process exits"};
  if (op.call == Call::thread && op.owner != Id::none)
    return Breach{Rule::valid_call, "only the main program starts threads"};
  if (op.call == Call::thread && threads_ == max_threads)
    return Breach{Rule::valid_call, "more than four threads at once"};
  if (op.blocks() || op.is(Trait::heavy)) {
    if (const auto rule = obligation::heavy_call(program_.in_callback(op))) {
      return Breach{*rule, "this call is not allowed inside callback {}", op.owner};
    }
  }
  if (op.owner != Id::none && program_[op.owner].is(Trait::build) &&
      program_[program_[op.owner].args[0]].has(Option::broken) && !op.is(Trait::query)) {
    return Breach{Rule::failed_link, "callback {} of a failing build may never run, so it can only make queries",
                  op.owner};
  }
  return std::nullopt;
}

std::optional<Breach> Machine::judge_references(const Step& step) const {
  const Op& op = step.op;
  for (size_t i = 0; i < op.args.size() && op.args[i] != Id::none; ++i) {
    if (auto breach = judge_use(step, op.args[i], op.row().parameters[i].role)) return breach;
  }
  for (const IdList* list : {&op.waits, &step.implied}) {
    for (Id object : *list) {
      if (auto breach = judge_use(step, object, Role::use)) return breach;
    }
  }
  if (step.kernel_user == Id::none) return std::nullopt;
  for (Id argument : nodes_[step.kernel_user].kernel_args) {
    if (program_.kind(argument) == Kind::none) continue;
    if (const auto rule =
            obligation::launch_with({nodes_[argument].kind, reference_for(argument, step.view, false) + 1})) {
      return Breach{*rule, "the kernel's argument {} may have been dropped", argument};
    }
  }
  return std::nullopt;
}

std::optional<Breach> Machine::judge_use(const Step& step, Id object, Role role) const {
  const Op& op = step.op;
  const Node& node = nodes_[object];
  if (!step.view.returned.has(object)) {
    return Breach{Rule::no_use_after_drop, "{} is made by another thread or callback, and may not exist yet", object};
  }
  if (role == Role::mention) return std::nullopt;
  if (node.context != step.context && !kinds::devices.has(node.kind)) {
    return Breach{Rule::valid_call, "{} belongs to another context", object};
  }
  if (!step.view.returned.covers(role == Role::change ? node.uses : node.changes)) {
    return Breach{Rule::no_shared_mutation, "{} may be changed by one thread or callback while another uses it",
                  object};
  }

  obligation::Ownership worst{node.kind, reference_for(object, step.view, role == Role::release) + 1};
  for (Id block = op.owner; block != Id::none; block = program_[block].owner) {
    worst.in_own_destructor |= destructor_intents.has(program_[block].intent()) && program_[block].args[0] == object;
  }
  // The callback that drops a user event cannot run before this very call, so its reference is still there.
  if ((op.call == Call::set || op.call == Call::fail) && step.view.returned.has(node.dropping_callback)) ++worst.owned;

  if (role != Role::release) {
    const auto rule = obligation::use(worst, node.kind);
    return rule ? std::optional(Breach{*rule, "{} may have been dropped by now", object}) : std::nullopt;
  }
  if (const auto rule = obligation::release(worst, node.kind)) {
    if (rule == Rule::release_only_owned && reference_for(object, step.view, false) >= 0) {
      return Breach{Rule::no_use_after_drop, "another thread or callback may still use this reference to {}", object};
    }
    return Breach{*rule, "no reference to {} is owned here", object};
  }
  return judge_release(step, object);
}

std::optional<Breach> Machine::judge_release(const Step& step, Id object) const {
  const Node& node = nodes_[object];
  const Id gate = unset(gating_, step.view).first();
  if (const auto rule = obligation::release_behind_gate(node.kind, gate != Id::none)) {
    return Breach{*rule, "a command may still be waiting for user event {}", gate};
  }
  if (node.kind == Kind::svm) {
    const Id user = pending_user(object, step.op.is(Trait::command) ? step.before : step.view);
    if (const auto rule = obligation::free_svm(user != Id::none))
      return Breach{*rule, "command {} may still use it", user};
  } else if (program_.in_callback(step.op) && !kinds::events.has(node.kind)) {
    if (const Id user = pending_user(object, step.view); user != Id::none) {
      return Breach{Rule::release_blocks, "the release might wait for command {}, which might wait for this callback",
                    user};
    }
  }
  if (node.references.size() > 1) return std::nullopt;

  if (node.kind == Kind::user_event) {
    const bool set = node.settled_by != Id::none || step.view.done.has(object);
    if (const auto rule = obligation::drop_user_event(set, !node.waiters.empty() || !node.callbacks.empty())) {
      return Breach{*rule, "something waits for {}, and it has not been set", object};
    }
  }
  for (const Pin& pin : node.pins) {
    if (!lets_go(pin, step.view)) return Breach{pin.rule, "this drops an object that {} may still need", pin.holder};
  }
  return std::nullopt;
}

std::optional<Breach> Machine::judge_command(const Step& step) const {
  const Op& op = step.op;
  if ((step.is_gated || step.terminates) && !step.view.returned.covers(sensitive_)) {
    return Breach{Rule::no_release_while_gated,
                  "a release, a wait or an enqueue of another thread or callback may meet the user event of this call"};
  }
  if (!op.is(Trait::command)) return std::nullopt;
  for (Id event : op.waits) {
    const bool foreign = nodes_[event].kind == Kind::event && program_[event].args[0] != op.args[0];
    if (foreign && !step.view.flushed.has(event) && !step.view.done.has(event)) {
      return Breach{Rule::flush_for_progress, "{} is on another queue, which has not been flushed", event};
    }
  }
  for (Id release : callback_releases_) {
    const Id object = program_[release].arg(Role::release);
    if (!step.view.returned.has(release) && step.needs.has(object)) {
      return Breach{Rule::release_blocks, "a callback may be releasing {}, and might wait for this command", object};
    }
  }
  return std::nullopt;
}

}  // namespace cllife

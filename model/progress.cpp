// What is sure to have happened, and what is sure to happen without help from whoever waits for it.

#include "model/machine.hpp"

namespace cllife {

bool Machine::is_set(Id user_event, const HappensBefore& view) const {
  return view.returned.has(nodes_[user_event].set_by) || view.done.has(user_event);
}

bool Machine::is_cut_short(const Op& op) const {
  return op.call == Call::wait && std::ranges::any_of(op.waits, [&](Id event) {
           const Id setter = nodes_[event].set_by;
           return setter != Id::none && program_[setter].call == Call::fail;
         });
}

IdSet Machine::unset(IdSet user_events, const HappensBefore& view) const {
  for (Id gate : user_events) {
    if (is_set(gate, view)) user_events.remove(gate);
  }
  return user_events;
}

bool Machine::dropped(Id object, const HappensBefore& view) const {
  return nodes_[object].references.empty() && view.returned.covers(nodes_[object].releases);
}

Id Machine::pending_user(Id object, const HappensBefore& view) const { return (users(object) - view.done).first(); }

bool Machine::may_lose_its_context(Id command) const {
  const auto outlasts_it = [&](Id object) {
    for (Id release : nodes_[object].releases) {
      if (nodes_[release].knows.done.has(command)) return true;
    }
    return owned_.has(object);
  };
  return !outlasts_it(nodes_[command].context) && !outlasts_it(program_[command].args[0]);
}

bool Machine::follows_kernels(Id program, Id build) const {
  for (Id use : nodes_[program].uses) {
    const Op& op = program_[use];
    if (use < build && (op.kind() == Kind::kernel || op.row().transient == Kind::kernel)) return true;
  }
  return false;
}

bool Machine::may_fail(Id call) const {
  const Op& op = program_[call];
  if (program_.probe || op.refused() || op.is(Effect::may_fail) || op.call == Call::on_destroy_program) return true;
  if (op.row().may_return != 0 && !op.is(Effect::command)) return true;
  if (op.row().transient == Kind::kernel) return program_.is_unsound(op.args[0]);
  if (op.is(Effect::build) && op.kind() == Kind::none)
    return program_.is_unsound(op.args[0]) || follows_kernels(op.args[0], call);
  if (op.call == Call::wait && op.waits.size() == 1 && nodes_[op.waits.front()].kind == Kind::user_event) return true;
  if (is_cut_short(op)) return true;
  return terminates_ && (op.call == Call::wait || op.call == Call::finish || op.is(Effect::query));
}

bool Machine::leaves_work_behind() const {
  for (Id id : nodes_.ids()) {
    const bool work = program_[id].is(Effect::command) || destructor_intents.has(program_[id].intent());
    if (work && !joined_.done.has(id)) return true;
  }
  return false;
}

bool Machine::lets_go(const Pin& pin, const HappensBefore& view) const {
  const Op& holder = program_[pin.holder];
  if (holder.is(Effect::maps)) return view.returned.has(nodes_[pin.holder].unmapped_by);
  if (holder.is(Effect::build)) return view.done.has(pin.holder);
  for (Id id : nodes_[pin.holder].needed_by) {
    if (nodes_[id].kind != Kind::event && !dropped(id, view)) return false;
  }
  return pending_user(pin.holder, view) == Id::none;
}

// A driver may count references of its own (Glossary: Reference Count), so this assumes that a queue holds on to its
// commands, an event to its queue and its wait list, and a user event to its waiters, long after they have ended.
Id Machine::possible_holder(Id object, const HappensBefore& view) const {
  if (!dropped(object, view)) return object;
  IdSet reaching;  // Whatever could hold `object`.
  absl::InlinedVector<Id, 64> work;
  const auto reach = [&](Id id) {
    if (!reaching.has(id)) work.push_back(id);
    reaching.add(id);
  };
  reach(object);
  while (!work.empty()) {
    const Id held = work.back();
    work.pop_back();
    const Op& op = program_[held];
    const bool never_deleted = op.call == Call::user_event && !is_set(held, view);
    if (never_deleted || !dropped(held, view)) return held;
    if (op.is(Effect::command)) {
      reach(op.args[0]);
      for (Id event : op.waits) {
        if (nodes_[event].kind == Kind::user_event) reach(event);
      }
    }
    for (Id id : (nodes_[held].needed_by | nodes_[held].waiters) - reaching) reach(id);
  }
  return Id::none;
}

/// Answers, for one waiter, whether something is bound to happen. Each answer is the reason why it is not.
class Machine::ProgressCheck {
 public:
  ProgressCheck(const Machine& machine, const HappensBefore& view) : machine_(machine), view_(view) {}

  std::optional<Rejection> gets_set(Id gate) {
    if (machine_.is_set(gate, view_)) return std::nullopt;
    const Id setter = machine_[gate].set_by;
    if (setter == Id::none || runs(setter))
      return Rejection{Rule::no_wait_cycle, "user event {} may never be set", gate};
    return std::nullopt;
  }

  std::optional<Rejection> gets_set(const IdSet& gates) {
    for (Id gate : gates) {
      if (auto rejection = gets_set(gate)) return rejection;
    }
    return std::nullopt;
  }

  /// `flushes`: the waiter flushes the event's queue itself.
  std::optional<Rejection> completes(Id event, bool flushes) {
    if (view_.done.has(event)) return std::nullopt;
    if (machine_[event].kind == Kind::user_event) return gets_set(event);
    if (!flushes && !view_.flushed.has(event))
      return Rejection{Rule::flush_for_progress, "{} has not been flushed", event};
    return gets_set(machine_[event].gates);
  }

  std::optional<Rejection> fires(Id callback) {
    if (bound_.has(callback)) return std::nullopt;
    if (asked_.has(callback)) return Rejection{Rule::no_wait_cycle, "callback {} may never run", callback};
    asked_.add(callback);
    auto rejection = runs(callback);
    if (!rejection) rejection = triggered(callback);
    if (!rejection) bound_.add(callback);
    return rejection;
  }

 private:
  /// A thread waits only for statements earlier in the source, so it cannot be waiting for the one that asks.
  std::optional<Rejection> runs(Id statement) {
    const Op& op = machine_.program_[statement];
    if (view_.returned.has(statement) || !machine_.program_.in_callback(op)) return std::nullopt;
    return fires(op.block);
  }

  std::optional<Rejection> triggered(Id callback) {
    const Op& op = machine_.program_[callback];
    const Id subject = op.args[0];
    if (op.is(Effect::build)) return std::nullopt;
    switch (op.intent()) {
      case Intent::event_status: return reaches_status(op, callback);
      case Intent::apple_destructor: return Rejection{Rule::apple_destructor, "{} may never run", callback};
      case Intent::context_error:
        if (view_.returned.has(machine_[callback].terminated_by)) return std::nullopt;
        return Rejection{Rule::no_wait_cycle, "the error callback of {} may never run", callback};
      default: break;
    }
    if (op.is(Effect::command)) return Rejection{Rule::valid_call, "{} is a command: wait for its event", callback};
    if (const Id holder = machine_.possible_holder(subject, view_); holder != Id::none) {
      return Rejection{Rule::no_wait_cycle, "the destructor need not run while {} is owned or unset", holder};
    }
    for (Id command : machine_.users(subject)) {
      if (auto rejection = completes(command, false)) return rejection;
    }
    return std::nullopt;
  }

  std::optional<Rejection> reaches_status(const Op& op, Id callback) {
    const Id event = op.args[0];
    if (op.call == Call::on_complete) return completes(event, false);
    const Rejection open{Rule::early_callback_on_error, "{} need not run", callback};
    if (machine_[event].kind == Kind::event)
      return machine_.terminates_ || machine_.may_lose_its_context(event) ? open : completes(event, false);
    const Id setter = machine_[event].set_by;
    const bool fails = setter != Id::none && machine_.program_[setter].call == Call::fail;
    return op.call == Call::on_running || fails || machine_.terminates_ ? std::optional(open) : gets_set(event);
  }

  const Machine& machine_;
  const HappensBefore& view_;
  IdSet asked_;
  IdSet bound_;
};

std::optional<Rejection> Machine::judge_progress(const Step& step) const {
  const Op& op = step.op;
  if (op.call == Call::fail && !step.view.returned.covers(sensitive_)) {
    return Rejection{Rule::failure_propagation,
                     "another thread may be waiting for something that this failure prevents"};
  }
  if (!op.may_block()) return std::nullopt;
  ProgressCheck progress(*this, step.view);
  if (op.is(Effect::command)) return progress.gets_set(step.gates);
  if (op.call == Call::await) return progress.fires(op.args[0]);
  if (op.call == Call::poll) return progress.completes(op.args[0], false);
  if (op.arg(Role::release) != Id::none) {
    // A free that blocks may wait for any command of its context, and flushes none.
    for (Id command : commands_) {
      if (nodes_[command].context != step.context) continue;
      if (auto rejection = progress.completes(command, false)) return rejection;
    }
    return std::nullopt;
  }
  IdSet awaited = op.call == Call::wait ? IdSet() : nodes_[op.args[0]].commands;
  for (Id event : op.waits) awaited.add(event);
  for (Id event : awaited) {
    if (auto rejection = progress.completes(event, true)) return rejection;
  }
  return std::nullopt;
}

}  // namespace cllife

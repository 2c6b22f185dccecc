// How a statement changes the state.

#include "model/machine.hpp"

#include <fmt/format.h>

#include "model/error.hpp"

namespace cllife {

Machine::Machine(Support support, Flushing flushing) : support_(support), flushing_(flushing) {
  constexpr size_t typical = 96;
  program_.ops.reserve(typical);
  nodes_.reserve(typical);
}

std::optional<Rejection> Machine::step(const Op& op) {
  Step next = prepare(op);
  if (auto rejection = judge(next)) return rejection;
  apply(next);
  return std::nullopt;
}

void Machine::force(const Op& op) {
  Step next = prepare(op);
  apply(next);
}

Machine::Step Machine::prepare(const Op& op) const {
  Step step{.op = op, .id = nodes_.next_id(), .view = op.call == Call::thread ? main_ : view_in(op.block)};
  const Id subject = op.subject();
  const CallInfo& form = op.form();
  if (op.kind() == Kind::context) {
    step.context = step.id;
  } else if (subject != Id::none) {
    step.context = nodes_[subject].context;
  }
  const auto imply = [&](Id object) {
    if (object != Id::none) step.implied.push_back(object);
  };
  if (form.is(Effect::names_device)) imply(program_.device(op));
  if (form.is(Effect::names_devices)) std::ranges::for_each(program_.devices(step.context), imply);
  if (form.is(Effect::unmaps)) imply(program_.object(op, 1));
  if (op.is(Effect::command) && op.arg(Role::release) != Id::none) imply(step.context);
  if (form.is(Effect::runs_kernel)) step.kernel = op.args[1];
  if (op.call == Call::clone) step.kernel = op.args[0];

  if (op.call == Call::clone) {
    step.needs = nodes_[program_.parent(op.args[0])].needs;
  } else if (op.kind() != Kind::none || op.is(Effect::command) || op.is(Effect::records)) {
    const auto need = [&](Id id) {
      if (id != Id::none && nodes_[id].kind != Kind::none) step.needs |= nodes_[id].needs;
    };
    for (size_t i = 0; i < op.operands().size(); ++i) need(program_.object(op, i));
    std::ranges::for_each(step.implied, need);
    if (step.kernel != Id::none) std::ranges::for_each(nodes_[step.kernel].kernel_args, need);
  }
  if (op.is(Effect::command)) prepare_command(step);
  if (op.is(Effect::records)) prepare_record(step);
  if (op.is(Effect::submits)) {
    for (Id recorded : nodes_[op.args[1]].recorded)
      list_accesses(program_[recorded], nodes_[recorded].kernel_args, step.id, step.accesses);
  } else if (op.is(Effect::command) || op.is(Effect::records)) {
    list_accesses(op, nodes_[step.kernel != Id::none ? step.kernel : subject].kernel_args, step.id, step.accesses);
  }

  step.terminates |= op.call == Call::terminate || (op.call == Call::fail && !nodes_[subject].waiters.empty());
  const Id released = op.arg(Role::release);
  if (released != Id::none && !kinds::events.has(nodes_[released].kind)) {
    const bool waits_for_users = kinds::allocations.has(nodes_[released].kind) || program_.in_callback(op);
    step.relies |= waits_for_users && (op.is(Effect::command) || !users(released).empty());
  }
  // After a termination a user event's callback might run at once, and drop the event before it is set.
  step.relies |=
      program_.kind(released) == Kind::user_event && op.block != Id::none && program_[op.block].args[0] == released;
  if (step.terminates && !terminates_) {
    for (Id callback : trusting(step.view)) step.relies |= nodes_[callback].has_body;
  }
  step.relies |= op.is(Effect::needs_order);
  return step;
}

/// Only sync-points and barriers order recorded commands, since early revisions say nothing of the queue's order.
void Machine::prepare_record(Step& step) const {
  const Op& op = step.op;
  const bool after_all = op.is(Effect::after_all) && op.waits.empty();
  for (Id earlier : nodes_[op.args[0]].recorded) {
    if (!after_all && !program_[earlier].is(Effect::fence) && std::ranges::count(op.waits, earlier) == 0) continue;
    step.before.done |= nodes_[earlier].before.done;
    step.before.done.add(earlier);
  }
}

void Machine::prepare_command(Step& step) const {
  const Op& op = step.op;
  step.before = step.view;
  for (Id event : op.waits) {
    if (nodes_[event].kind == Kind::user_event) {
      step.gates.add(event);
      const Id setter = nodes_[event].set_by;
      step.terminates |= setter != Id::none && program_[setter].call == Call::fail;
    } else {
      step.gates |= nodes_[event].gates;
      learn_completion(event, step.before);
    }
  }
  step.is_gated = !unset(step.gates, step.view).empty();

  const bool after_all = program_.follows_all(op);
  for (Id earlier : nodes_[op.args[0]].commands.descending()) {
    // A driver may run an out-of-order queue in order, so any earlier command can hold this one up.
    step.gates |= nodes_[earlier].gates;
    const bool ordered = (after_all || program_[earlier].is(Effect::fence)) && step.view.returned.has(earlier);
    if (ordered && !step.before.done.has(earlier)) learn_completion(earlier, step.before);
  }
  step.gates = unset(step.gates, step.view);
}

void Machine::learn_completion(Id event, HappensBefore& view) const {
  // A command that is terminated need not have waited for anything.
  view |= terminates_ ? nodes_[event].knows : nodes_[event].before;
  view.done.add(event);
}

HappensBefore Machine::view_if_terminated(Id callback) const {
  const Id event = program_[callback].args[0];
  HappensBefore view = nodes_[callback].knows;
  view |= nodes_[event].knows;
  view.returned.add(callback);
  for (Id id : {event, callback}) view.done.add(id);
  return view;
}

IdSet Machine::trusting(const HappensBefore& view) const {
  IdSet found;
  for (Id id : unawaited_) {
    if (program_[id].call == Call::on_complete && !view.done.has(program_[id].args[0]) &&
        !view_if_terminated(id).done.covers(nodes_[id].view.done & commands_))
      found.add(id);
  }
  return found;
}

void Machine::flush(Id queue, HappensBefore& view) const { view.flushed |= nodes_[queue].commands & view.returned; }

int Machine::reference_for(Id object, const HappensBefore& view, bool to_release) const {
  const auto& references = nodes_[object].references;
  int position = static_cast<int>(references.size());
  while (--position >= 0) {
    const Reference& reference = references[static_cast<size_t>(position)];
    if (view.returned.has(reference.taken) && (!to_release || view.returned.covers(reference.uses))) break;
  }
  return position;
}

void Machine::apply(Step& step) {
  const uint32_t digest = step.op.clean_up ? 0 : state_hash(step);
  const Op& op = step.op;
  program_.ops.push_back(op);
  Node& node = nodes_.emplace_back();
  node.kind = op.kind();
  node.context = step.context;
  node.state_hash = digest;
  node.knows = step.view;
  step.needs.add(step.id);
  add_needs(step.id, step.needs);
  of_kind_[static_cast<size_t>(node.kind)].add(step.id);
  if (op.intent() != Intent::none) unawaited_.add(step.id);
  if (kinds::owned.has(node.kind)) {
    node.references.push_back({step.id, {}});
    owned_.add(step.id);
  }
  if (step.terminates && !terminates_) {
    for (Id callback : trusting(step.view)) nodes_[callback].view = view_if_terminated(callback);
  }
  terminates_ |= step.terminates;
  relies_ |= step.relies;

  apply_references(step);
  apply_state(step);
  if (op.is(Effect::command)) apply_command(step);
  if (op.is(Effect::records)) node.before = std::move(step.before);
  apply_accesses(step);
  step.view.returned.add(step.id);
  synchronize(step);

  if (op.block != Id::none) {
    nodes_[op.block].has_body = true;
    nodes_[op.block].view = step.view;
    if (program_[op.block].call == Call::thread) joined_ |= step.view;
  } else if (op.call == Call::thread) {
    ++threads_;
    joined_ |= step.view;
  } else {
    threads_ = 0;
    main_ = joined_ = step.view;
  }
}

void Machine::add_needs(Id id, const IdSet& needs) {
  nodes_[id].needs |= needs;
  for (Id needed : needs) nodes_[needed].needed_by.add(id);
}

IdSet Machine::objects(Kinds kinds) const {
  IdSet found;
  for (Kind kind : kinds& Kinds::from_bits((1U << of_kind_.size()) - 1)) found |= of_kind_[static_cast<size_t>(kind)];
  return found;
}

void Machine::apply_references(const Step& step) {
  const Op& op = step.op;
  const auto use = [&](Id object) {
    if (object == Id::none) return;
    Node& node = nodes_[object];
    node.uses.add(step.id);
    const int position = reference_for(object, step.view, false);
    if (position >= 0) node.references[static_cast<size_t>(position)].uses.add(step.id);
  };
  for (size_t i = 0; i < op.args.size() && op.args[i] != Id::none; ++i) {
    const Id object = op.args[i];
    Node& node = nodes_[object];
    const Role role = op.role(i);
    if (role == Role::release) {
      const int position = std::max(reference_for(object, step.view, true), 0);
      if (!node.references.empty()) node.references.erase(node.references.begin() + position);
      if (node.references.empty()) owned_.remove(object);
      node.uses.add(step.id);
      node.releases.add(step.id);
      if (op.block != Id::none && program_[op.block].call == Call::on_complete &&
          program_[op.block].args[0] == object) {
        node.dropping_callback = op.block;
      }
      if (kinds::events.has(node.kind)) continue;
      sensitive_.add(step.id);
      if (program_.in_callback(op)) callback_releases_.push_back(step.id);
    } else if (role != Role::mention && role != Role::mapping) {
      use(object);
    }
    if (role == Role::retain) {
      node.references.push_back({step.id, {}});
      owned_.add(object);
    }
    if (role == Role::change) node.changes.add(step.id);
  }
  std::ranges::for_each(op.waits, use);
  std::ranges::for_each(step.implied, use);
  if (step.kernel != Id::none) std::ranges::for_each(nodes_[step.kernel].kernel_args, use);
}

void Machine::apply_state(const Step& step) {
  const Op& op = step.op;
  const Id id = step.id;
  const Id first = op.args[0];
  const Id second = op.args[1];
  const auto pin = [&](Id object, Id holder, Rule rule) {
    if (kinds::owned.has(program_.kind(object))) nodes_[object].pins.push_back({holder, rule});
  };
  for (size_t i = 0; i < op.args.size(); ++i) {
    if (const auto rule = op.row().parameters[i].kept) pin(op.args[i], id, *rule);
  }
  if (op.intent() != Intent::none && !op.is(Effect::command) && op.kind() == Kind::none)
    nodes_[first].callbacks.push_back(id);
  if (op.is(Effect::build)) {
    nodes_[op.kind() == Kind::program ? id : first].builds.push_back(id);
    for (Id program : {id, first, second, op.args[2]}) {
      if (op.has(Option::notify) && program_.kind(program) == Kind::program)
        pin(program, id, Rule::program_drop_or_rebuild);
    }
  }
  if (op.is(Effect::sets_argument)) nodes_[first].kernel_args[op.slot] = second != Id::none ? second : id;
  if (step.kernel != Id::none && op.spoil == Spoil::none) nodes_[id].kernel_args = nodes_[step.kernel].kernel_args;
  if (op.is(Effect::unmaps)) nodes_[second].unmapped_by = id;
  if (op.is(Effect::command) && program_.kind(second) == Kind::semaphore) nodes_[second].last_turn = id;
  if (op.kind() == Kind::command_buffer && !op.has(Option::holding)) pin(first, id, Rule::command_buffer_lifetime);
  const auto record = [&](Id command, Id into) {
    nodes_[into].recorded.push_back(command);
    for (Id object : program_[command].operands().subspan(1)) {
      if (!program_[into].has(Option::holding) || kinds::allocations.has(nodes_[object].kind))
        pin(object, into, Rule::command_buffer_lifetime);
    }
    for (Id argument : nodes_[command].kernel_args) pin(argument, into, Rule::keep_kernel_args);
  };
  if (op.is(Effect::records)) {
    record(id, first);
    add_needs(first, step.needs);
  }
  if (op.is(Effect::remaps)) {
    for (Id command : nodes_[second].recorded) record(command, id);
    nodes_[id].finalized_by = nodes_[second].finalized_by;
  }
  switch (op.call) {
    case Call::fail:
      for (Id waiter : nodes_[first].waiters) nodes_[waiter].doomed = true;
      [[fallthrough]];
    case Call::set: nodes_[first].set_by = id; break;
    case Call::finalize: nodes_[first].finalized_by = id; break;
    case Call::terminate: nodes_[first].terminated_by = id; break;
    case Call::free_host: nodes_[first].host_freed_by = id; break;
    case Call::await: unawaited_.remove(first); break;
    case Call::exit: exited_ = true; break;
    default: break;
  }
}

void Machine::apply_command(Step& step) {
  Node& node = nodes_[step.id];
  node.before = std::move(step.before);
  node.gates = step.gates;
  node.doomed = step.terminates;
  nodes_[step.op.args[0]].commands.add(step.id);
  commands_.add(step.id);
  if (step.op.is(Effect::to_host)) reads_.add(step.id);
  sensitive_.add(step.id);
  for (Id event : step.op.waits) {
    nodes_[event].waiters.add(step.id);
    if (nodes_[event].kind == Kind::user_event && !is_set(event, step.view)) gating_.add(event);
  }
}

/// What the caller, or the callback that it registers, knows afterwards.
void Machine::synchronize(Step& step) {
  const Op& op = step.op;
  const Id subject = op.args[0];
  Node& node = nodes_[step.id];
  HappensBefore& view = step.view;
  if (op.blocks() || op.row().transient != Kind::none) sensitive_.add(step.id);
  const auto learn = [&](Id event, HappensBefore& into) {
    const IdSet unknown = reads_ - into.done;
    learn_completion(event, into);
    for (Id read : unknown& into.done) node.checks.push_back(read);
  };

  if (op.is(Effect::body)) {
    node.view = view;
    node.view.done.add(step.id);
    if (op.call == Call::on_complete) learn(subject, node.view);
    // Every callback could check every earlier read, and a long program's log would not hold all that.
    constexpr ptrdiff_t most_checks = 16;
    if (std::ssize(node.checks) > most_checks) node.checks.erase(node.checks.begin(), node.checks.end() - most_checks);
  } else if (op.has(Option::blocking)) {
    flush(subject, view);
    // Before OpenCL 2.2 a blocking write promises only that its source can be reused.
    if (op.arg(Role::read) != Id::none) learn(step.id, view);
  }
  if (op.is(Effect::flushes)) flush(subject, view);
  switch (op.call) {
    case Call::release:
      if (nodes_[subject].kind == Kind::queue && (flushing_ == Flushing::every_release || dropped(subject, view)))
        flush(subject, view);
      break;
    case Call::finish:
      for (Id command : (nodes_[subject].commands & view.returned) - view.done) learn(command, view);
      break;
    case Call::wait:
      if (op.waits.size() > 1 && is_cut_short(op)) break;
      for (Id event : op.waits) {
        if (nodes_[event].kind == Kind::event) flush(program_[event].args[0], view);
      }
      // A terminated command may end a wait too, so only a lone user event is sure to be set.
      for (Id event : op.waits) {
        if (nodes_[event].kind == Kind::event || op.waits.size() == 1) learn(event, view);
      }
      break;
    case Call::await:
      view |= nodes_[subject].view;
      view.done.add(subject);
      break;
    case Call::terminate:
      for (Id command : commands_) {
        if (nodes_[command].context == subject) view.flushed.add(command);
      }
      break;
    default: break;
  }
}

bool Machine::precedes(Id first, Id second) const {
  // A callback knows of its registration, and may still run inside it.
  for (Id block = program_[second].block; block != Id::none; block = program_[block].block) {
    if (block == first) return false;
  }
  return nodes_[second].knows.returned.has(first);
}

Program Machine::written() const {
  Program program = program_;
  std::erase_if(program.ops, [](const Op& op) { return op.clean_up; });
  return program;
}

void Machine::adopt_heading(const Program& source) {
  program_.names = source.names;
  program_.schedule = source.schedule;
  program_.probe = source.probe;
  program_.about = source.about;
  program_.illegal = source.illegal;
  program_.claims = source.claims;
  program_.shown = source.shown;
}

namespace {

std::optional<std::pair<Rejection, Id>> take_all(const Program& program, Machine& machine) {
  machine.adopt_heading(program);
  for (Id id : program.ids()) {
    if (program.probe && program[id].call != Call::thread) {
      machine.force(program[id]);
    } else if (const auto rejection = machine.step(program[id])) {
      return std::pair(*rejection, id);
    }
  }
  const auto rejection = machine.clean_up();
  if (!rejection || program.probe) return std::nullopt;
  return std::pair(*rejection, rejection->object);
}

}  // namespace

std::optional<std::pair<Rejection, Id>> first_rejection(const Program& program, Machine& machine) {
  const auto found = take_all(program, machine);
  if (!found || (found->first.rule != Rule::flush_for_progress && found->first.rule != Rule::no_wait_cycle))
    return found;
  // A program that takes the text at its word is legal. If it then waits in vain, the oracle makes that a note.
  Machine trusting(machine.support(), Machine::Flushing::every_release);
  if (take_all(program, trusting)) return found;
  machine = std::move(trusting);
  return std::nullopt;
}

Machine admit(const Program& program, Support support) {
  Machine machine(support);
  const auto found = first_rejection(program, machine);
  if (!found) return machine;
  const auto& [rejection, statement] = *found;
  const RuleInfo& rule = info(rejection.rule);
  const std::string cause = fmt::format(
      fmt::runtime(rejection.cause), rejection.object == Id::none ? "" : names_of(machine.program())[rejection.object]);
  const std::string hint =
      rule.group == RuleGroup::question
          ? fmt::format("; the specification leaves this open, so only 'probe {}' may try it", rule.id)
          : "";
  throw InputError(fmt::format("illegal program ({}): {}{}", rule.id, cause, hint), program[statement].line);
}

}  // namespace cllife

// The clean-up that follows every program. It is made of ordinary statements, each of which must be legal.

#include "model/clean_up.hpp"

#include "model/machine.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

class CleanUp {
 public:
  explicit CleanUp(Machine& machine) : machine_(machine) {}

  /// Does the earliest kind of work that can be done, so that nothing is released while callbacks or commands that
  /// could be waited for are still out. False when nothing is left.
  bool work() {
    return sweep(machine_.objects(Kind::user_event), &CleanUp::set) ||
           sweep(machine_.unawaited(), &CleanUp::await_event) ||
           sweep(machine_.commands() - knows().done, &CleanUp::drain) || sweep(machine_.commands(), &CleanUp::unmap) ||
           sweep(machine_.owned().descending(), &CleanUp::release) ||
           sweep(machine_.unawaited(), &CleanUp::await_destructor);
  }

 private:
  /// It takes a copy, since the jobs change the machine's sets.
  template <typename Ids>
  bool sweep(Ids ids, bool (CleanUp::*job)(Id)) {  // NOLINT(performance-unnecessary-value-param)
    bool progress = false;
    for (Id id : ids) progress |= (this->*job)(id);
    return progress;
  }

  bool attempt(Op op) {
    op.clean_up = true;
    return !machine_.step(op);
  }

  const Op& op(Id id) const { return machine_.program()[id]; }
  const HappensBefore& knows() const { return machine_.view_in(Id::none); }
  bool owned(Id id) const { return machine_.owned().has(id); }

  bool set(Id id) {
    const Machine::Node& node = machine_[id];
    return node.set_by == Id::none && (owned(id) || node.dropping_callback != Id::none) && attempt(Op(Call::set, id));
  }

  bool await_event(Id id) {
    const Intent intent = op(id).intent();
    if (intent == Intent::context_error) return machine_[id].terminated_by != Id::none && attempt(Op(Call::await, id));
    if (intent != Intent::event_status) return op(id).is(Effect::build) && attempt(Op(Call::await, id));
    const Id event = op(id).args[0];
    const bool unflushed = machine_[event].kind == Kind::event && knows().returned.has(event) &&
                           !knows().flushed.has(event) && !knows().done.has(event);
    const bool flushed = unflushed && attempt(Op(Call::flush, op(event).args[0]));
    return attempt(Op(Call::await, id)) || flushed;
  }

  bool drain(Id id) {
    if (knows().done.has(id) || !knows().returned.has(id)) return false;
    Op wait(Call::wait);
    wait.waits = {id};
    return (owned(op(id).args[0]) && attempt(Op(Call::finish, op(id).args[0]))) || (owned(id) && attempt(wait));
  }

  bool unmap(Id id) {
    if (!op(id).is(Effect::maps) || machine_[id].unmapped_by != Id::none) return false;
    const Call unmap = *find_call("unmap", machine_.program(), {op(id).args[0], id, Id::none, Id::none});
    for (Id queue : machine_.objects(Kind::queue)) {
      if (machine_[queue].context == machine_[id].context && attempt(Op(unmap, queue, id))) return true;
    }
    return false;
  }

  bool release(Id id) {
    const Op release = release_of(machine_.program(), id);
    bool progress = false;
    while (owned(id) && attempt(release)) progress = true;
    return progress;
  }

  bool await_destructor(Id id) { return destructor_intents.has(op(id).intent()) && attempt(Op(Call::await, id)); }

  Machine& machine_;
};

}  // namespace

Op release_of(const Listing& program, Id object) {
  if (!kinds::allocations.has(program.kind(object))) return Op(Call::release, object);
  const auto frees = std::ranges::find_if(call_table, [&](const CallInfo& row) {
    return row.allocator == program[object].row().allocator && row.parameters[1].role == Role::release &&
           !row.is(Effect::command);
  });
  return Op(frees->call, program[object].args[0], object);
}

std::optional<Rejection> Machine::clean_up() {
  if (exited_) return std::nullopt;
  for (CleanUp janitor(*this); janitor.work();) {
  }
  for (Id id : unawaited_) {
    if (nodes_[id].has_body) {
      return Rejection{Rule::no_wait_cycle, "callback {} has statements, and no clean-up can be sure that it runs", id};
    }
  }
  for (Id id : owned_) {
    const auto rule = obligation::at_exit({nodes_[id].kind, static_cast<int64_t>(nodes_[id].references.size())});
    if (rule) return Rejection{*rule, "no clean-up can legally release {}", id};
  }
  return std::nullopt;
}

}  // namespace cllife

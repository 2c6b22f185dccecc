// The clean-up that follows every program. It is made of ordinary statements, each of which must be legal.

#include "model/machine.hpp"

namespace cllife {
namespace {

class Janitor {
 public:
  explicit Janitor(Machine& machine) : machine_(machine) {}

  /// Does the earliest kind of work that can be done, so that nothing is released while callbacks or commands that
  /// could be waited for are still out. False when nothing is left.
  bool work() {
    return sweep(&Janitor::set) || sweep(&Janitor::await_event) || sweep(&Janitor::drain) || sweep(&Janitor::unmap) ||
           sweep(&Janitor::release, true) || sweep(&Janitor::await_destructor);
  }

 private:
  bool sweep(bool (Janitor::*job)(Id), bool newest_first = false) {
    bool progress = false;
    const size_t count = machine_.program().ops.size();
    for (size_t i = 0; i < count; ++i) progress |= (this->*job)(id_at(newest_first ? count - 1 - i : i));
    return progress;
  }

  bool attempt(Op op) {
    op.clean_up = true;
    return !machine_.step(op);
  }

  const Op& op(Id id) const { return machine_.program()[id]; }
  bool knows(Fact fact, Id id) const { return machine_.view_in(Id::none).has(fact, id); }
  bool owned(Id id) const { return !machine_[id].references.empty(); }

  bool set(Id id) {
    const Machine::Node& node = machine_[id];
    return node.kind == Kind::user_event && node.settled_by == Id::none &&
           (owned(id) || node.dropping_callback != Id::none) && attempt(Op(Call::set, id));
  }

  bool await_event(Id id) {
    const Intent intent = op(id).intent();
    if (machine_[id].awaited || intent == Intent::none) return false;
    if (intent == Intent::context_error) return machine_[id].settled_by != Id::none && attempt(Op(Call::await, id));
    if (intent != Intent::event_status) return op(id).is(Trait::build) && attempt(Op(Call::await, id));
    const Id event = op(id).args[0];
    const bool unflushed = machine_[event].kind == Kind::event && knows(Fact::returned, event) &&
                           !knows(Fact::flushed, event) && !knows(Fact::done, event);
    const bool flushed = unflushed && attempt(Op(Call::flush, op(event).args[0]));
    return attempt(Op(Call::await, id)) || flushed;
  }

  bool drain(Id id) {
    if (!op(id).is(Trait::command) || knows(Fact::done, id) || !knows(Fact::returned, id)) return false;
    Op wait(Call::wait);
    wait.waits = {id};
    return (owned(op(id).args[0]) && attempt(Op(Call::finish, op(id).args[0]))) || (owned(id) && attempt(wait));
  }

  bool unmap(Id id) {
    if (op(id).call != Call::map || machine_[id].settled_by != Id::none) return false;
    for (Id queue : machine_.program().ids()) {
      if (machine_[queue].kind == Kind::queue && machine_[queue].context == machine_[id].context &&
          attempt(Op(Call::unmap, queue, id))) {
        return true;
      }
    }
    return false;
  }

  bool release(Id id) {
    if (!owned(id)) return false;
    Op release(Call::release, id);
    if (machine_[id].kind == Kind::svm) {
      release = Op(op(id).call == Call::svm ? Call::svm_free : Call::svm_free_arm, op(id).args[0], id);
    }
    bool progress = false;
    while (owned(id) && attempt(release)) progress = true;
    return progress;
  }

  bool await_destructor(Id id) {
    return destructor_intents.has(op(id).intent()) && !machine_[id].awaited && attempt(Op(Call::await, id));
  }

  Machine& machine_;
};

}  // namespace

std::optional<Breach> Machine::wind_up() {
  if (std::ranges::any_of(program_.ops, [](const Op& op) { return op.call == Call::exit; })) return std::nullopt;
  for (Janitor janitor(*this); janitor.work();) {
  }
  for (Id id : nodes_.ids()) {
    if (nodes_[id].has_body && program_[id].intent() != Intent::none && !nodes_[id].awaited) {
      return Breach{Rule::no_wait_cycle, "callback {} has statements, and no clean-up can be sure that it runs", id};
    }
  }
  for (Id id : nodes_.ids()) {
    const auto rule = obligation::at_exit({nodes_[id].kind, static_cast<int64_t>(nodes_[id].references.size())});
    if (rule) return Breach{*rule, "no clean-up can legally release {}", id};
  }
  return std::nullopt;
}

}  // namespace cllife

// The digest of the state in which a call is made, which a search takes for coverage.

#include "model/machine.hpp"

namespace cllife {

uint32_t Machine::state_hash(const Step& step) const {
  const Op& op = step.op;
  uint32_t digest = static_cast<uint32_t>(op.form().call);
  const auto mix = [&](size_t value, size_t classes) {
    digest = digest * static_cast<uint32_t>(classes) + static_cast<uint32_t>(std::min(value, classes - 1));
  };
  // How a call is refused, and what it is given, count by themselves: with all else there would be too many states.
  const uint32_t form = ((digest * 31 + static_cast<uint32_t>(op.spoil)) * 0x10001 + op[Number::name]) * 0x9E3779B1;
  if (op.spoil != Spoil::none || op[Number::name] != 0) return form + static_cast<uint32_t>(program_.kind(op.args[0]));
  if (const Options options = op.options - Options{Option::event, Option::no_errcode};
      op.kind() != Kind::none && !op.is(Effect::command) && !options.empty())
    return form + static_cast<uint32_t>(options.bits() * 0x9E3779B97F4A7C15 >> 32);

  const Id subject = op.is(Effect::command) && op.args[1] != Id::none ? op.args[1] : op.args[0];
  mix(op.block == Id::none ? 0 : 1 + static_cast<size_t>(program_[op.block].intent()), intent_names.size() + 1);
  mix(step.terminates ? 2 : step.gates.empty() ? 0 : 1, step.terminates ? 3 : 2);
  if (subject == Id::none) return digest;

  const Node& node = nodes_[subject];
  mix(static_cast<size_t>(node.kind), kind_table.size());
  // The newest of the dropped objects that the call leans on, be it only as what a clone was made from.
  IdSet leaned_on = step.needs | node.needs;
  if (program_[subject].call == Call::clone) leaned_on.add(program_[subject].args[0]);
  leaned_on -= owned_;
  leaned_on -= objects(Kinds::all() - kinds::owned);
  Kind dropped = Kind::none;
  for (Id id : leaned_on) dropped = nodes_[id].kind;
  mix(static_cast<size_t>(dropped), kind_table.size());
  if (op.arg(Role::release) != Id::none || op.call == Call::set || op.call == Call::fail) {
    const bool held = (node.needed_by & owned_).first(id_at(index(subject) + 1)) != Id::none;
    mix(node.references.size() > 1, 2);
    mix(held, 2);
    const Id user = pending_user(subject, step.view);
    mix(user == Id::none ? 0 : program_[user].is(Effect::to_host) ? 1 : 2, 3);
    mix(!(node.waiters - step.view.done).empty(), 2);
    mix(node.callbacks.size(), 3);
  } else {
    const bool moved_on = node.set_by != Id::none || node.finalized_by != Id::none || !node.builds.empty();
    mix(node.set_by != Id::none && program_[node.set_by].call == Call::fail ? 2 : moved_on ? 1 : 0, 3);
    mix(step.context != Id::none && step.context != step.id && program_[step.context].args[1] != Id::none, 2);
    mix(step.view.done.has(subject), 2);
  }
  return digest;
}

}  // namespace cllife

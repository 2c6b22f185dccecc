// Many rules promise that something keeps working after a drop. These say which one a call or a command puts to the
// test, and so which one to blame if it fails.

#include <fmt/format.h>

#include "oracle/court.hpp"

namespace cllife {

Stake stake_of_call(const History& history, Id call) {
  const Listing& ops = history.ops();
  const Op& op = ops[call];
  const auto gone = [&](Id object) { return history.dropped_by(object, history[call].entered); };
  Stake weaker;
  for (Id object : op.args) {
    if (object == Id::none || ops.kind(object) == Kind::none) continue;
    const Id parent = ops.parent(object);
    switch (ops.kind(object)) {
      case Kind::root_device:
        if (op.call == Call::retain || op.call == Call::release || op.call == Call::count) return {Rule::root_device_fixed};
        break;
      case Kind::device_queue:
        if (ops[object].has(Option::as_default)) weaker = {Rule::default_queue_shared};
        break;
      case Kind::sub_buffer:
        if (gone(parent)) return {Rule::subbuffer_keeps_parent, parent};
        break;
      case Kind::kernel:
        if (gone(parent)) return {Rule::kernel_keeps_program, parent};
        if (ops[object].call == Call::clone)
          weaker = {Rule::clone_independent, gone(ops[object].args[0]) ? ops[object].args[0] : Id::none};
        break;
      case Kind::event:
        if (gone(parent)) weaker = {Rule::queue_outlives_commands, parent};
        break;
      default: break;
    }
  }
  const Id context = history[call].context;
  for (Id device : context == Id::none ? std::span<const Id>() : ops[context].operands()) {
    if (gone(device)) return {Rule::subdevice_outlives_users, device};
  }
  if (gone(context)) return {Rule::context_outlives_children, context};
  if (op.owner != Id::none && ops[op.owner].call == Call::thread) return {Rule::api_thread_safe};
  return weaker;
}

Stake stake_of_command(const History& history, Id command) {
  const Op& op = history.op(command);
  const auto early = [&](Id object) { return history.dropped_by(object, history[command].settled); };
  for (Id object : history.used_by(command)) {
    const Kind kind = history.ops().kind(object);
    if (kinds::allocations.has(kind) || !early(object)) continue;
    return {op.is(Trait::submits) ? Rule::command_buffer_lifetime : Rule::inflight_keeps_alive, object};
  }
  if (early(op.args[0])) return {Rule::queue_outlives_commands, op.args[0]};
  for (Id event : op.waits) {
    if (early(event)) return {Rule::event_outlives_use, event};
  }
  return stake_of_call(history, command);
}

std::vector<Reason> stake_premises(const Court& court, Stake stake) {
  if (!court.history.dropped_by(stake.dropped, Stamp::never)) return {};
  const Id release = court.history.record(court.history[stake.dropped].dropped).op;
  return {
      {fmt::format("{} drops {}", court.say.call(release), court.say.name(stake.dropped)), court.say.place(release)}};
}

}  // namespace cllife

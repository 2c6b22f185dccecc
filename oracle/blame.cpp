// Many rules promise that something keeps working after a drop. These say which one a call or a command puts to the
// test, and so which one to blame if it fails.

#include <fmt/format.h>

#include "oracle/check_context.hpp"

namespace cllife {

Blame blame_for_call(const History& history, Id call) {
  const Listing& ops = history.ops();
  const Op& op = ops[call];
  const auto gone = [&](Id object) { return history.dropped_by(object, history[call].entered); };
  Blame weaker;
  for (Id object : op.args) {
    if (object == Id::none || ops.kind(object) == Kind::none) continue;
    const Id parent = ops.parent(object);
    switch (ops.kind(object)) {
      case Kind::root_device:
        if (op.call == Call::retain || op.call == Call::release || op.call == Call::count)
          return {Rule::root_device_fixed};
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
      case Kind::command_buffer:
        if (const Id source = ops[object].args[1]; ops[object].is(Effect::remaps))
          weaker = {Rule::command_buffer_lifetime, gone(source) ? source : Id::none};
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
  if (op.block != Id::none && ops[op.block].call == Call::thread) return {Rule::api_thread_safe};
  return weaker;
}

Blame blame_for_command(const History& history, Id command) {
  const Op& op = history.op(command);
  const auto early = [&](Id object) { return history.dropped_by(object, history[command].settled); };
  for (Id object : history.used_by(command)) {
    const Kind kind = history.ops().kind(object);
    if (kinds::allocations.has(kind) || !early(object)) continue;
    return {op.is(Effect::submits) ? Rule::command_buffer_lifetime : Rule::inflight_keeps_alive, object};
  }
  if (early(op.args[0])) return {Rule::queue_outlives_commands, op.args[0]};
  for (Id event : op.waits) {
    if (early(event)) return {Rule::event_outlives_use, event};
  }
  return blame_for_call(history, command);
}

std::vector<Reason> blame_premises(const CheckContext& context, Blame blame) {
  if (!context.history.dropped_by(blame.dropped, Stamp::never)) return {};
  const Id release = context.history.record(context.history[blame.dropped].dropped).op;
  return {{fmt::format("{} drops {}", context.say.call(release), context.say.name(blame.dropped)),
           context.say.place(release)}};
}

}  // namespace cllife

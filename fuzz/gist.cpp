#include "fuzz/gist.hpp"

namespace cllife {

Gist gist(const Listing& program, Id id, const Op& op) {
  // A bit for each call, for each sort of callback with a call in it or a release in it, for each registration in a
  // thread, and for each kind.
  Gist traits;
  const auto bit = [](Call call) { return static_cast<size_t>(call); };
  const auto dooms = [](const Op& fail, const Op& command) {
    return fail.call == Call::fail && command.is(Trait::command) &&
           std::ranges::count(command.waits, fail.args[0]) != 0;
  };
  for (const Op& earlier : std::span(program.ops).first(op.call == Call::fail || !op.waits.empty() ? index(id) : 0)) {
    if (dooms(op, earlier)) traits.set(bit(Call::fail));
    if (dooms(earlier, op)) traits.set(call_count + bit(Call::fail));
  }
  if (program.in_callback(op) && !op.is(Trait::host) && op.call != Call::flush) {
    traits.set((op.call == Call::release ? 2 : 1) * call_count + bit(program[op.owner].call));
  }
  if (op.owner != Id::none && !program.in_callback(op) && op.intent() != Intent::none)
    traits.set(3 * call_count + bit(op.call));
  constexpr Kinds ordinary{Kind::none,  Kind::context,    Kind::queue,       Kind::buffer,
                           Kind::event, Kind::user_event, Kind::root_device, Kind::program};
  if (!ordinary.has(op.kind())) traits.set(4 * call_count + static_cast<size_t>(op.kind()));
  const bool particular = op.is(Trait::command) && op.call != Call::marker && !op.is(Trait::to_host) &&
                          op.call != Call::write && op.call != Call::write_image;
  if (particular || op.row().refused() || op.call == Call::thread) traits.set(bit(op.call));
  return traits;
}

Gist gist(const Program& program) {
  Gist traits;
  for (Id id : program.ids()) traits |= gist(program, id, program[id]);
  return traits;
}

}  // namespace cllife

#include "fuzz/gist.hpp"

namespace cllife {
namespace {

constexpr size_t outline_size = 4 * max_calls + kind_table.size() + spoil_words.size();
constexpr Kinds ordinary{Kind::none,  Kind::context,    Kind::queue,       Kind::buffer,
                         Kind::event, Kind::user_event, Kind::root_device, Kind::program};

/// These keep a damper from thinning out a whole feature for the sake of one use of it.
void add_uses(Gist& traits, const Listing& program, Id id, const Op& op) {
  const auto use = [&](size_t way, Id object) {
    if (!ordinary.has(program.kind(object)))
      traits.set(outline_size + way * kind_table.size() + static_cast<size_t>(program.kind(object)));
  };
  if (destructor_intents.has(op.intent())) use(0, op.args[0]);
  if (op.is(Trait::command)) {
    use(1, op.args[1]);
    use(1, op.args[2]);
  }
  if (op.kind() == Kind::queue && program.kind(program.device(op.args[0])) == Kind::sub_device)
    traits.set(traits.size() - 2);
  const auto fences_it = [&](const Op& other) { return other.is(Trait::fence) && other.args[0] == op.args[0]; };
  if (op.is(Trait::fence) && program[op.args[0]].has(Option::out_of_order) &&
      std::ranges::any_of(std::span(program.ops).first(index(id)), fences_it))
    traits.set(traits.size() - 1);
}

}  // namespace

Gist trait_of(Call call) { return Gist().set(static_cast<size_t>(call)); }
Gist trait_of(Kind kind) { return Gist().set(4 * max_calls + static_cast<size_t>(kind)); }

Gist without_blocks(const Gist& outline) {
  const Gist in_blocks = Gist().set() >> (outline.size() - 3 * max_calls) << max_calls;
  return outline & ~in_blocks & ~trait_of(Call::thread);
}

Gist outline(const Gist& gist) { return gist & Gist().set() >> (gist.size() - outline_size); }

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
    if (dooms(earlier, op)) traits.set(max_calls + bit(Call::fail));
  }
  if (program.in_callback(op) && !op.is(Trait::host) && op.call != Call::flush) {
    traits.set((op.call == Call::release ? 2 : 1) * max_calls + bit(program[op.owner].call));
  }
  if (op.owner != Id::none && !program.in_callback(op) && op.intent() != Intent::none)
    traits.set(3 * max_calls + bit(op.call));
  if (!ordinary.has(op.kind())) traits |= trait_of(op.kind());
  const bool particular = op.is(Trait::command) && op.call != Call::marker && !op.is(Trait::to_host) &&
                          op.call != Call::write && op.call != Call::write_image;
  if (particular || op.refused() || op.call == Call::thread || op.call == Call::exit || op.call >= Call::unnamed)
    traits |= trait_of(op.call == Call::old_barrier ? Call::barrier : op.form().call);
  if (op.spoil != Spoil::none) traits.set(4 * max_calls + kind_table.size() + static_cast<size_t>(op.spoil));
  add_uses(traits, program, id, op);
  return traits;
}

Gist gist(const Program& program) {
  Gist traits;
  for (Id id : program.ids()) traits |= gist(program, id, program[id]);
  return traits;
}

}  // namespace cllife

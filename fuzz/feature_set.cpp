#include "fuzz/feature_set.hpp"

namespace cllife {
namespace {

constexpr size_t outline_size = 4 * max_calls + kind_table.size() + spoil_words.size();
constexpr Kinds ordinary{Kind::none,  Kind::context,    Kind::queue,       Kind::buffer,
                         Kind::event, Kind::user_event, Kind::root_device, Kind::program};

/// These keep a throttle from thinning out a whole feature for the sake of one use of it.
void add_uses(FeatureSet& found, const Listing& program, Id id, const Op& op) {
  const auto use = [&](size_t way, Id object) {
    if (!ordinary.has(program.kind(object)))
      found.set(outline_size + way * kind_table.size() + static_cast<size_t>(program.kind(object)));
  };
  if (destructor_intents.has(op.intent())) use(0, op.args[0]);
  if (op.is(Effect::command)) {
    use(1, op.args[1]);
    use(1, op.args[2]);
  }
  if (op.kind() == Kind::queue && program.kind(program.device(op.args[0])) == Kind::sub_device)
    found.set(found.size() - 2);
  const auto fences_it = [&](const Op& other) { return other.is(Effect::fence) && other.args[0] == op.args[0]; };
  if (op.is(Effect::fence) && program[op.args[0]].has(Option::out_of_order) &&
      std::ranges::any_of(std::span(program.ops).first(index(id)), fences_it))
    found.set(found.size() - 1);
}

}  // namespace

FeatureSet feature_of(Call call) { return FeatureSet().set(static_cast<size_t>(call)); }
FeatureSet feature_of(Kind kind) { return FeatureSet().set(4 * max_calls + static_cast<size_t>(kind)); }

FeatureSet without_blocks(const FeatureSet& outline) {
  const FeatureSet in_blocks = FeatureSet().set() >> (outline.size() - 3 * max_calls) << max_calls;
  return outline & ~in_blocks & ~feature_of(Call::thread);
}

FeatureSet outline(const FeatureSet& features) {
  return features & FeatureSet().set() >> (features.size() - outline_size);
}

FeatureSet features(const Listing& program, Id id, const Op& op) {
  // A bit for each call, for each sort of callback with a call in it or a release in it, for each registration in a
  // thread, and for each kind.
  FeatureSet found;
  const auto bit = [](Call call) { return static_cast<size_t>(call); };
  const auto dooms = [](const Op& fail, const Op& command) {
    return fail.call == Call::fail && command.is(Effect::command) &&
           std::ranges::count(command.waits, fail.args[0]) != 0;
  };
  for (const Op& earlier : std::span(program.ops).first(op.call == Call::fail || !op.waits.empty() ? index(id) : 0)) {
    if (dooms(op, earlier)) found.set(bit(Call::fail));
    if (dooms(earlier, op)) found.set(max_calls + bit(Call::fail));
  }
  if (program.in_callback(op) && !op.is(Effect::host) && op.call != Call::flush) {
    found.set((op.call == Call::release ? 2 : 1) * max_calls + bit(program[op.block].call));
  }
  if (op.block != Id::none && !program.in_callback(op) && op.intent() != Intent::none)
    found.set(3 * max_calls + bit(op.call));
  if (!ordinary.has(op.kind())) found |= feature_of(op.kind());
  const bool particular = op.is(Effect::command) && op.call != Call::marker && !op.is(Effect::to_host) &&
                          op.call != Call::write && op.call != Call::write_image;
  if (particular || op.refused() || op.call == Call::thread || op.call == Call::exit || op.call >= Call::unnamed)
    found |= feature_of(op.call == Call::old_barrier ? Call::barrier : op.form().call);
  if (op.spoil != Spoil::none) found.set(4 * max_calls + kind_table.size() + static_cast<size_t>(op.spoil));
  add_uses(found, program, id, op);
  return found;
}

FeatureSet features(const Program& program) {
  FeatureSet found;
  for (Id id : program.ids()) found |= features(program, id, program[id]);
  return found;
}

}  // namespace cllife

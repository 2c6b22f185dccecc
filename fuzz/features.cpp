#include "fuzz/features.hpp"

#include <ranges>
#include <utility>

namespace cllife {
namespace {

enum class Detail : uint8_t {
  plain,
  in_thread,
  has_call_inside,
  has_release_inside,
  has_range,
  waits_for_event,
  waits_for_user_event,
  on_unordered_queue,
  on_other_device,
  on_several_devices,
  with_dependent,  ///< Of a failure: a command waits for the event, whichever of the two comes first.
  after_failure,
  // Each of these is the first of a run.
  spoil = 16,
  option = 48,
  first_kind = 112,
  other_kind = 144,
  name = 176,
};
static_assert(spoil_words.size() <= 32 && kind_table.size() <= 32);

bool dooms(const Op& fail, const Op& command) {
  return fail.call == Call::fail && command.is(Effect::command) && std::ranges::contains(command.waits, fail.args[0]);
}

}  // namespace

absl::InlinedVector<Feature, 12> features(const Listing& program, Id id, const Op& op) {
  absl::InlinedVector<Feature, 12> found;
  const auto add_to = [&](Call call, Detail detail, auto offset) {
    found.push_back(static_cast<Feature>(std::to_underlying(call) << 8 |
                                         (std::to_underlying(detail) + static_cast<size_t>(offset))));
  };
  const auto add = [&](Detail detail, auto offset) { add_to(op.form().call, detail, offset); };
  // What is refused shares nothing with the call that works.
  if (op.spoil != Spoil::none) {
    add(Detail::spoil, op.spoil);
    add_to(Call::spoiled, Detail::spoil, op.spoil);
    return found;
  }
  add(Detail::plain, 0);
  for (Option option : op.options) add(Detail::option, option);
  for (const auto& [position, operand] : op.operands() | std::views::enumerate)
    add(position == 0 ? Detail::first_kind : Detail::other_kind, program.kind(operand));
  if (op.row().numbers.has(Number::name)) add(Detail::name, op[Number::name] % 79);
  if (op[Number::offset] != 0 || op[Number::size] != op.usual(Number::size)) add(Detail::has_range, 0);
  if (program.in_callback(op) && !op.is(Effect::host) && op.call != Call::flush)
    add_to(program[op.block].call, op.call == Call::release ? Detail::has_release_inside : Detail::has_call_inside, 0);
  if (op.block != Id::none && !program.in_callback(op)) add(Detail::in_thread, 0);

  const auto is_user_event = [&](Id event) { return program.kind(event) == Kind::user_event; };
  const bool gated = std::ranges::any_of(op.waits, is_user_event);
  if (!op.waits.empty()) add(gated ? Detail::waits_for_user_event : Detail::waits_for_event, 0);
  if (op.is(Effect::command) && program[op.args[0]].has(Option::out_of_order)) add(Detail::on_unordered_queue, 0);
  if (op.kind() == Kind::context || kinds::attached.has(op.kind()) || op.is(Effect::command)) {
    const Id context = op.kind() == Kind::context ? Id::none : program.context(op.args[0]);
    const Op& made = context == Id::none ? op : program[context];
    if (made.args[0] != Id::none)
      add(made.args[1] == Id::none ? Detail::on_other_device : Detail::on_several_devices, 0);
  }
  for (const Op& earlier : std::span(program.ops).first(op.call == Call::fail || gated ? index(id) : 0)) {
    if (dooms(op, earlier) || dooms(earlier, op)) add_to(Call::fail, Detail::with_dependent, 0);
    if (dooms(earlier, op)) add(Detail::after_failure, 0);
  }
  return found;
}

std::vector<Feature> features(const Listing& program) {
  std::vector<Feature> all;
  for (Id id : program.ids()) {
    if (!program[id].clean_up) all.append_range(features(program, id, program[id]));
  }
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  return all;
}

}  // namespace cllife

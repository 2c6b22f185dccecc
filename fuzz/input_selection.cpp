#include "fuzz/input_selection.hpp"

#include "model/error.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

ById<char> stretch(const Program& program, size_t first, size_t length) {
  ById<char> marked(program.ops.size());
  std::fill_n(marked.data() + first, length, 1);
  return marked;
}

/// The statements that the last one does not name, directly or through others.
ById<char> apart_from_last(const Program& program) {
  ById<char> marked = stretch(program, 0, program.ops.size() - 1);
  for (size_t position = program.ops.size(); position-- > 0;) {
    if (marked[id_at(position)] == 0) program[id_at(position)].each_named([&](Id named) { marked[named] = 0; });
  }
  return marked;
}

/// A parent and then one more call, which is another for each `turn`. What that call needs is made as early as it can
/// be, so that the driver is still in the state that the parent brought about. None if that call cannot be made.
std::optional<Machine> continued(const Program& parent, uint32_t turn, Random& random, Support support,
                                 Filter& filter) {
  Builder draft(support, &filter);
  Builder::Renaming renaming(parent.ops.size(), Id::none);
  for (Id id : parent.ids()) renaming[id] = draft.copy(parent[id], renaming);
  const size_t old_size = draft.size();
  Generator generator(draft, random, Topics::all() - Topics{Topic::builds, Topic::never, Topic::refusals});
  // Steps of the golden ratio cover a range the most evenly.
  constexpr uint32_t step = 0x9E3779B9;
  for (int tries = 0; tries < 2 && draft.size() == old_size; ++tries) generator.extend(Id::none, turn * step);
  if (draft.size() == old_size) return std::nullopt;

  const Program program = draft.program();
  Builder builder(support, &filter);
  renaming.assign(program.ops.size(), Id::none);
  const auto is_ready = [&](Id id) {
    bool ready = renaming[id] == Id::none && kinds::counted.has(program[id].row().creates);
    program[id].each_named([&](Id named) { ready &= renaming[named] != Id::none; });
    return ready;
  };
  for (Id id : program.ids()) {
    for (size_t needed = old_size; program[id].block == Id::none && needed + 1 < program.ops.size(); ++needed) {
      if (is_ready(id_at(needed))) renaming[id_at(needed)] = builder.copy(program[id_at(needed)], renaming);
    }
    if (renaming[id] == Id::none) renaming[id] = builder.copy(program[id], renaming);
  }
  return std::move(builder).finish();
}

}  // namespace

/// A member of the corpus is a parent again and again. Empty if it is no program.
const Program& InputSelection::parsed(std::string_view text) {
  const auto [place, fresh] = parsed_.try_emplace(std::string(text));
  try {
    if (fresh) static_cast<Listing&>(place->second) = parse_program(text);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): libFuzzer may offer any file.
  }
  place->second.names.clear();
  return place->second;
}

Machine InputSelection::affordable(Machine plan) {
  if (statistics_.build_budget.affords(plan)) return plan;
  return statistics_.build_budget.trim(plan, filter_);
}

Machine InputSelection::child(const Parents& texts, Random& random) {
  constexpr size_t most_parsed = 8192;
  if (parsed_.size() > most_parsed) parsed_.clear();
  absl::InlinedVector<const Program*, 2> parents;
  for (std::string_view text : texts) {
    if (const Program& program = parsed(text); !program.ops.empty()) parents.push_back(&program);
  }
  filter_.draw(random);
  Machine plan = parents.empty()       ? generate(random, support_, &filter_)
                 : parents.size() == 1 ? mutate(*parents[0], random, support_, &filter_)
                                       : cross_over(*parents[0], *parents[1], random, support_, &filter_);
  plan = affordable(std::move(plan));
  if (!parents.empty()) plan.set_schedule(parents[0]->schedule);
  return plan;
}

/// None if that turn has nothing to try. A round of turns begins by cutting the parent down, and what still reaches the
/// signal takes its place. First comes a binary search for its end, since only a call that follows at once is sure to
/// find the driver in the same state.
std::optional<Machine> InputSelection::child_in_turn(RareParents::Parent picked, Random& random) {
  constexpr uint32_t round = 128;
  constexpr uint32_t halvings = 7;
  const auto [text, turn] = picked;
  const Program& parent = parsed(text);
  const size_t size = parent.ops.size();
  if (size == 0 || turn % 16 == 15) return child({text, random.one_in(8) ? rare_.pick(random).program : ""}, random);
  filter_.draw(random);
  const auto without = [&](const ById<char>& left_out) { return rebuild(parent, support_, left_out, &filter_); };
  const ById<char> apart = apart_from_last(parent);
  const uint32_t step = turn % round;
  std::optional<Machine> plan;
  if (step < halvings) {
    if (const size_t length = size_t{1} << (halvings - 1 - step); length < size)
      plan = without(stretch(parent, size - length, length));
  } else if (!std::ranges::contains(apart, 1)) {
    // A signal that one call reaches by itself tells little of a driver's state.
    if (random.one_in(16)) plan = continued(parent, turn, random, support_, filter_);
  } else if (step == halvings) {
    plan = without(apart);
  } else if (step < 2 * halvings) {
    const size_t length = random.between(1, size_t{1} << random.below(std::bit_width(size)));
    plan = without(stretch(parent, random.below(size - length + 1), length));
  } else {
    plan = continued(parent, turn, random, support_, filter_);
  }
  if (!plan) return plan;
  plan = affordable(std::move(*plan));
  plan->set_schedule(parent.schedule);
  return plan;
}

Machine InputSelection::fresh(Random& random) { return child({}, random); }

size_t InputSelection::novelty(const Machine& plan) {
  states_.clear();
  add_model_states(plan, states_);
  return statistics_.count_new(states_);
}

Machine InputSelection::next(Random& random, const Parents& offered) {
  if (avoidance().focus.races && !random.one_in(3)) {
    filter_.draw(random);
    return affordable(generate_racing(random, support_, &filter_));
  }
  const bool has_edges = statistics_.driver_signal.edges() != 0;
  if (random.below(8) < (has_edges ? 6 : 1)) {
    if (!has_edges)
      return child({rare_.pick(random).program, random.one_in(8) ? rare_.pick(random).program : ""}, random);
    for (int tries = 0; tries < 16; ++tries) {
      if (auto plan = child_in_turn(rare_.pick(random), random)) return std::move(*plan);
    }
  }
  constexpr float least_yield = 0.125;
  constexpr int candidates = 4;
  std::atomic<float>& saturation = statistics_.saturation;
  const bool easy = 1 - saturation >= least_yield;
  if (!easy && random.one_in(2)) return child(offered, random);
  std::optional<Machine> best;
  size_t most = 0;
  for (int left = easy ? candidates : 1; left > 0; --left) {
    Machine plan = fresh(random);
    const size_t found = novelty(plan);
    saturation.store(saturation + (static_cast<float>(found == 0) - saturation) / 256, std::memory_order_relaxed);
    if (best && found <= most) continue;
    best = std::move(plan);
    most = found;
  }
  return std::move(*best);
}

}  // namespace cllife

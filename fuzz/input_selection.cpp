#include "fuzz/input_selection.hpp"

#include "model/error.hpp"
#include "model/text.hpp"

namespace cllife {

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
  if (!statistics_.build_budget.affords(plan)) plan = statistics_.build_budget.trim(plan, filter_);
  if (!parents.empty()) plan.set_schedule(parents[0]->schedule);
  return plan;
}

Machine InputSelection::fresh(Random& random) { return child({}, random); }

size_t InputSelection::novelty(const Machine& plan) {
  states_.clear();
  add_model_states(plan, states_);
  return statistics_.count_new(states_);
}

Machine InputSelection::next(Random& random, const Parents& offered) {
  if (random.one_in(statistics_.driver_signal.edges() != 0 ? 2 : 8))
    return child({rare_.pick(random), random.one_in(8) ? rare_.pick(random) : ""}, random);
  constexpr double least_yield = 0.05;
  constexpr int candidates = 4;
  const bool easy = yield_ >= least_yield;
  if (!easy && random.one_in(2)) return child(offered, random);
  std::optional<Machine> best;
  size_t most = 0;
  for (int left = easy ? candidates : 1; left > 0; --left) {
    Machine plan = fresh(random);
    const size_t found = novelty(plan);
    yield_ += (static_cast<double>(found != 0) - yield_) / 256;
    if (best && found <= most) continue;
    best = std::move(plan);
    most = found;
  }
  return std::move(*best);
}

}  // namespace cllife

#include "fuzz/input_selection.hpp"

namespace cllife {

Machine InputSelection::child(const Parents& parents, Random& random) {
  filter_.draw(random);
  Machine plan = parents.empty()       ? generate(random, support_, &filter_)
                 : parents.size() == 1 ? mutate(*parents[0], random, support_, &filter_)
                                       : cross_over(*parents[0], *parents[1], random, support_, &filter_);
  return statistics_.build_budget.affords(plan) ? std::move(plan) : statistics_.build_budget.trim(plan, filter_);
}

Machine InputSelection::fresh(Random& random) { return child({}, random); }

size_t InputSelection::novelty(const Machine& plan) {
  states_.clear();
  add_model_states(plan, states_);
  return statistics_.count_new(states_);
}

Machine InputSelection::next(Random& random, const std::function<Parents()>& parents) {
  constexpr double least_yield = 0.05;
  constexpr int candidates = 4;
  const bool easy = yield_ >= least_yield;
  if (!easy && random.one_in(2)) return child(parents(), random);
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

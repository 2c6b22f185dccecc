#include "fuzz/build_budget.hpp"

#include "runner/cached_objects.hpp"

namespace cllife {
namespace {

/// The programs that the driver really has to compile or load.
IdList costly(const Machine& plan) {
  IdList made;
  for (Id id : plan.objects(Kind::program)) {
    const Op& maker = plan.program()[id];
    if (!maker.is(Effect::build) && (maker.call == Call::program_binary || !plan[id].builds.empty()))
      made.push_back(id);
  }
  if (!made.empty()) made.erase(std::ranges::remove(made, cached_objects(plan).program).begin(), made.end());
  return made;
}

size_t account(Call maker) { return maker == Call::program_binary ? 1 : 0; }

}  // namespace

bool BuildBudget::affords(Call maker) const { return spent_.at(account(maker)) <= searching_ / 16; }

bool BuildBudget::affords(const Machine& plan) const {
  return std::ranges::all_of(costly(plan), [&](Id id) { return affords(plan.program()[id].call); });
}

Machine BuildBudget::trim(const Machine& plan, Filter& filter) const {
  const Program written = plan.written();
  ById<char> left_out(written.ops.size());
  for (Id id : costly(plan)) left_out[id] = static_cast<char>(!affords(written[id].call));
  return rebuild(written, plan.support(), left_out, &filter);
}

double BuildBudget::charge(const Machine& plan, double seconds, bool warms_up) {
  const IdList made = costly(plan);
  const double typical = typical_;
  const bool plain = made.empty() && !warms_up;
  const double excess = plain ? 0 : std::max(seconds - typical, 0.0);
  searching_ += seconds - excess;
  if (plain) typical_.store(typical + (seconds - typical) / 32, std::memory_order_relaxed);
  const bool from_source =
      std::ranges::any_of(made, [&](Id id) { return plan.program()[id].call != Call::program_binary; });
  if (made.empty()) return seconds - excess;
  spent_.at(account(from_source ? Call::program : Call::program_binary)) += excess;
  return seconds;
}

}  // namespace cllife

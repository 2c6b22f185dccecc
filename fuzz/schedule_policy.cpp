#include "fuzz/schedule_policy.hpp"

namespace cllife {

Schedule::Sort SchedulePolicy::at(Time now) const {
  if (only_ != Schedule::any) return only_;
  const auto into_period = now.time_since_epoch() % period;
  if (now - start_ < parallel_part || into_period < parallel_part) return Schedule::parallel;
  return into_period < period - seeded_part ? Schedule::host_first : Schedule::seeded;
}

Machine SchedulePolicy::next(Schedule::Sort sort, Random& random, const std::function<Machine()>& breed) {
  Machine plan = next_program(sort, breed);
  const bool inherits = sort == Schedule::seeded && plan.schedule().sort == sort && random.one_in(4);
  if (!inherits) plan.set_schedule(sort == Schedule::seeded ? seeded_schedule(random.next() >> 8) : sort);
  return plan;
}

Machine SchedulePolicy::next_program(Schedule::Sort sort, const std::function<Machine()>& breed) {
  constexpr size_t most_waiting = 96;
  // Every other one is bred anew, so that programs without threads get each schedule too.
  if (sort != Schedule::host_first && !waiting_.empty() && ++turns_ % 2 != 0) {
    Machine plan = std::move(waiting_.front());
    waiting_.pop_front();
    return plan;
  }
  while (true) {
    Machine plan = breed();
    if (sort != Schedule::host_first || waiting_.size() == most_waiting || !plan.program().has(Call::thread))
      return plan;
    waiting_.push_back(std::move(plan));
  }
}

int SchedulePolicy::claim(Claims& claims, Time now, int current, const std::function<bool(int)>& allowed) {
  const int64_t number = now.time_since_epoch() / period;
  for (size_t step = 0; step < claims.size(); ++step) {
    const size_t processor = (static_cast<size_t>(current) + step) % claims.size();
    if (allowed(static_cast<int>(processor)) && claims[processor].exchange(number) != number)
      return static_cast<int>(processor);
  }
  return current;
}

}  // namespace cllife

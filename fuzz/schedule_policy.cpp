#include "fuzz/schedule_policy.hpp"

namespace cllife {

Schedule SchedulePolicy::at(Time now) const {
  const bool parallel = now - start_ < parallel_part || now.time_since_epoch() % period < parallel_part;
  return parallel ? Schedule::parallel : Schedule::host_first;
}

Machine SchedulePolicy::next(Schedule schedule, const std::function<Machine()>& breed) {
  constexpr size_t most_waiting = 96;
  // Every fourth is bred anew, so that programs without threads run in parallel too.
  if (schedule == Schedule::parallel && !waiting_.empty() && ++turns_ % 4 != 0) {
    Machine plan = std::move(waiting_.front());
    waiting_.pop_front();
    return plan;
  }
  while (true) {
    Machine plan = breed();
    if (schedule == Schedule::parallel || waiting_.size() == most_waiting || !plan.program().has(Call::thread))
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

#include "runner/thread_pool.hpp"

#include "runner/race_detector.hpp"

namespace cllife {

// The last two to arrive spin, so that they really run at once. Any before them would only take their processors.
void ThreadPool::start_together() {
  const size_t place = ++arrived_;
  if (place + 1 == count_ && place > 1) arrived_.notify_all();
  for (size_t seen = place; seen + 1 < count_; seen = arrived_) arrived_.wait(seen);
  for (unsigned spins = 1; arrived_ < count_; ++spins) {
    if (spins % 4096 == 0) std::this_thread::yield();
  }
}

void ThreadPool::hire(size_t position) {
  Member& member = members_.at(position);
  sem_init(&member.called, 0, 0);
  std::thread([this, &member, position] {
    while (true) {
      if (sem_wait(&member.called) != 0) continue;
      start_together();
      (*work_)(position);
      race_detector::release(&member);
      member.busy = false;
      member.busy.notify_all();
    }
  }).detach();
}

void ThreadPool::race(size_t count, Schedule schedule, const std::function<void(size_t)>& work) {
  work_ = &work;
  count_ = schedule == Schedule::parallel ? count : 0;
  arrived_ = 0;
  for (size_t position = 1; position < count; ++position) {
    Member& member = members_.at(position);
    if (!std::exchange(member.hired, true)) hire(position);
    member.busy = true;
    sem_post(&member.called);
  }
  start_together();
  work(0);
  for (size_t position = 1; position < count; ++position) {
    members_.at(position).busy.wait(true);
    race_detector::acquire(&members_.at(position));
  }
}

}  // namespace cllife

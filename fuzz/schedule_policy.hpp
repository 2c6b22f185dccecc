#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <functional>

#include "model/machine.hpp"
#include "runner/schedule.hpp"

namespace cllife {

/// Shares a search's time between the schedules. It goes by a clock that all workers read, so that they run in
/// parallel at the same time: beside a worker that keeps its processor busy, threads would seldom collide.
class SchedulePolicy {
 public:
  using Time = std::chrono::steady_clock::time_point;
  /// For each processor, the last period in which a worker took it. Workers share this.
  using Claims = std::array<std::atomic<int64_t>, 1024>;

  static constexpr std::chrono::milliseconds period{48};
  static constexpr std::chrono::milliseconds parallel_part{16};

  /// A worker starts in parallel, so that a driver sees the whole machine.
  explicit SchedulePolicy(Time start) : start_(start) {}

  Schedule at(Time now) const;
  /// The next program to run. Those of `breed` that have threads are kept for the parallel part, as many as it can run.
  Machine next(Schedule schedule, const std::function<Machine()>& breed);
  /// A processor of `allowed` that no other worker has taken in this period; by preference, and failing that,
  /// `current`.
  static int claim(Claims& claims, Time now, int current, const std::function<bool(int)>& allowed);

 private:
  Time start_;
  std::deque<Machine> waiting_;
  unsigned turns_ = 0;
};

}  // namespace cllife

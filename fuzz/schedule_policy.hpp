#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <deque>
#include <functional>

#include "fuzz/random.hpp"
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
  static constexpr std::chrono::milliseconds parallel_part{12};
  static constexpr std::chrono::milliseconds seeded_part{12};

  /// A worker starts in parallel, so that a driver sees the whole machine.
  /// With a sort other than `any` in `only`, it keeps to that.
  explicit SchedulePolicy(Time start, Schedule::Sort only = Schedule::any) : start_(start), only_(only) {}

  Schedule::Sort at(Time now) const;
  /// The next program to run, with a schedule of that sort. It may keep the seed that `breed` gave it. With the host
  /// first, threads would only run one after the other, so programs that have them are kept for later.
  Machine next(Schedule::Sort sort, Random& random, const std::function<Machine()>& breed);
  /// A processor of `allowed` that no other worker has taken in this period; by preference, and failing that,
  /// `current`.
  static int claim(Claims& claims, Time now, int current, const std::function<bool(int)>& allowed);

 private:
  Machine next_program(Schedule::Sort sort, const std::function<Machine()>& breed);

  Time start_;
  Schedule::Sort only_;
  std::deque<Machine> waiting_;
  unsigned turns_ = 0;
};

}  // namespace cllife

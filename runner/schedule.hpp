#pragma once

#include <cstddef>
#include <cstdint>

namespace cllife {

/// How the threads of a worker, the driver's among them, share processors. A legal program is legal under both.
enum class Schedule : uint8_t {
  parallel,  ///< As the system sees fit. Only so can threads collide.
  /// On one processor, where a thread that is woken waits until the running one blocks. So commands are still pending
  /// when their objects are dropped, and no time goes to waking another processor.
  host_first,
};

/// For repeats of one program, counted from 0. Races need many runs, and what needs the host to be first hardly any.
constexpr Schedule schedule_of_repeat(size_t repeat) {
  return repeat % 16 == 1 ? Schedule::host_first : Schedule::parallel;
}

}  // namespace cllife

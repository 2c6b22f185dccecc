#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cllife {

/// How the threads of a worker, the driver's among them, take turns. A schedule only ever makes a thread late, so a
/// legal program is legal under all of them.
struct Schedule {
  enum Sort : uint8_t {
    any,       ///< Whoever runs the program chooses.
    parallel,  ///< As the system sees fit. Only so can threads collide between two locks.
    /// On one processor, where a thread that is woken waits until the running one blocks. So commands are still pending
    /// when their objects are dropped, and no time goes to waking another processor.
    host_first,
    /// On one processor, by priorities that change at some of the driver's locks, unlocks and signals.
    seeded,
  };

  constexpr Schedule(Sort which = any) : sort(which) {}
  constexpr Schedule(uint32_t number, uint16_t odds) : sort(seeded), one_in(odds), seed(number) {}
  bool operator==(const Schedule&) const = default;

  Sort sort;
  /// One in so many places is a change point; with 0, none is. Twice as much keeps half of the same places.
  uint16_t one_in = 0;
  uint32_t seed = 0;
};

/// What follows the word `schedule` in a program, as in "seed=7 one_in=16".
std::string to_text(Schedule schedule);
/// Throws InputError, with that line.
Schedule parse_schedule(std::string_view text, uint32_t line);

}  // namespace cllife

#pragma once

#include <array>
#include <cstddef>

#include "model/schedule.hpp"

namespace cllife {

/// A seeded schedule for any number. Few change points suit a long program, and many a short one.
constexpr Schedule seeded_schedule(uint32_t number) {
  constexpr std::array<uint16_t, 4> odds{16, 32, 64, 16};
  return {number, odds[number % odds.size()]};
}

/// For repeats of a program that asks for `wanted`, counted from 0. Another build of a driver, or a smaller program,
/// may need another seed. Changing to one processor and back takes time, so those that may be any come in rows.
constexpr Schedule schedule_of_repeat(Schedule wanted, size_t repeat) {
  const auto number = static_cast<uint32_t>(repeat);
  if (wanted.sort == Schedule::seeded)
    return repeat < 2 || repeat % 16 == 0 ? wanted : seeded_schedule(wanted.seed + number);
  if (wanted != Schedule::any) return wanted;
  if (repeat % 32 == 1) return Schedule::host_first;
  return repeat % 32 == 0 || repeat % 32 >= 24 ? Schedule::parallel : seeded_schedule(number);
}

}  // namespace cllife

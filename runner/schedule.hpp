#pragma once

#include <cstddef>

#include "model/schedule.hpp"

namespace cllife {

/// For repeats of one program, counted from 0. Races need many runs, and what needs the host to be first hardly any.
constexpr Schedule schedule_of_repeat(size_t repeat) {
  return repeat % 16 == 1 ? Schedule::host_first : Schedule::parallel;
}

}  // namespace cllife

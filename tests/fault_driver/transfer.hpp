#pragma once

#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {

// An effect that repeats the pattern, as it is now, over `size` bytes.
Task fill_effect(void* target, std::size_t size, const void* pattern, std::size_t pattern_size);

}  // namespace cllife::fault_driver

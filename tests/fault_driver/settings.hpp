// What the environment asked for: faults, version, absent features and seed.
#pragma once

#include <sched.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <string>

#include "tests/fault_driver/faults.hpp"

namespace cllife::fault_driver {

// The names that CLLIFE_FAULT_WITHOUT takes. "extensions" stands for all that follow it.
inline constexpr auto feature_names = std::to_array<std::string_view>({
    "images",
    "svm",
    "system-svm",
    "il",
    "built-in-kernels",
    "pipes",
    "device-queues",
    "sub-devices",
    "native-kernels",
    "out-of-order",
    "program-destructors",
    "extensions",
    "cl_khr_command_buffer",
    "cl_khr_command_buffer_multi_device",
    "cl_khr_extended_versioning",
    "cl_khr_semaphore",
    "cl_khr_terminate_context",
    "cl_APPLE_SetMemObjectDestructor",
    "cl_arm_shared_virtual_memory",
    "cl_arm_printf",
    "cl_intel_unified_shared_memory",
});

// One of `names` as a bit, or none of them. A misspelt name does not compile.
template <const auto& names>
struct Switch {
  constexpr Switch() = default;
  consteval Switch(const char* name) {
    const auto found = std::ranges::find(names, std::string_view(name));
    if (found == names.end()) std::abort();
    bit = std::uint64_t{1} << (found - names.begin());
  }
  std::uint64_t bit = 0;
};
using Fault = Switch<fault_names>;
using Feature = Switch<feature_names>;

// Ten times the OpenCL version: 12 is 1.2.
using Version = int;

// A revision of cl_khr_command_buffer: 7 is 0.9.7.
using Revision = int;

struct Settings {
  std::uint64_t faults = 0;
  std::uint64_t absent = 0;
  std::uint64_t seed = 1;
  Version platform = 31;
  Version device = 31;
  Revision command_buffer = 7;
  unsigned root_devices = 2;
  std::size_t cache = 64;
  bool only_in_batch = false;
};

const Settings& settings();

inline bool fault(Fault which) {
  return (settings().faults & which.bit) != 0 && (!settings().only_in_batch || sched_getscheduler(0) == SCHED_BATCH);
}
inline bool has(Feature which) { return (settings().absent & which.bit) == 0; }
inline Version version() { return std::min(settings().platform, settings().device); }
inline Revision revision() { return settings().command_buffer; }

[[noreturn]] void die(const std::string& message);
// Dereferences null, as a faulty driver would.
void crash();

}  // namespace cllife::fault_driver

#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/flags.hpp"

namespace cllife {

/// A version of OpenCL.
struct Version {
  uint8_t major = 1;
  uint8_t minor = 0;
  constexpr auto operator<=>(const Version&) const = default;
};
inline constexpr Version latest_version{3, 1};

std::string to_string(Version version);
/// Reads "1.2", or a platform's or device's "OpenCL 1.2 whatever".
std::optional<Version> parse_version(std::string_view text);

/// What a driver may lack, whatever its version.
enum class Capability : uint8_t {
  compiler,
  linker,
  images,
  out_of_order,
  native_kernels,
  sub_devices,
  svm,
  pipes,
  device_queues,
  command_buffers,
  semaphores,
  terminate,
  apple_destructor,
  arm_svm,
  arm_printf,
};
inline constexpr auto capability_names = std::to_array<std::string_view>(
    {"compiler", "linker", "images", "out-of-order", "native-kernels", "sub-devices", "svm", "pipes", "device-queues",
     "cl_khr_command_buffer", "cl_khr_semaphore", "cl_khr_terminate_context", "cl_APPLE_SetMemObjectDestructor",
     "cl_arm_shared_virtual_memory", "cl_arm_printf"});

/// What a driver offers, or what a call needs.
struct Support {
  Version version;
  Flags<Capability> capabilities;

  static constexpr Support everything() {
    return {latest_version, Flags<Capability>::from_bits((1U << capability_names.size()) - 1)};
  }
  constexpr bool covers(Support need) const {
    return version >= need.version && capabilities.covers(need.capabilities);
  }
  constexpr Support operator|(Support other) const {
    return {version < other.version ? other.version : version, capabilities | other.capabilities};
  }
  bool operator==(const Support&) const = default;
};

/// What `need` asks beyond `offered`, as in "OpenCL 2.0, svm".
std::string describe_lack(Support offered, Support need);

/// A driver, in its own words. `support.version` is the lower of the platform's and the device's.
struct Driver {
  std::string platform;
  std::string platform_version;
  std::string device;
  std::string version;
  Support support;

  std::string title() const { return platform + " " + version; }
  /// Whether the platform's name contains `part`, in any case. "pocl" names PoCL, which spells itself out.
  bool is_named(std::string_view part) const;
  bool operator==(const Driver&) const = default;
};

}  // namespace cllife

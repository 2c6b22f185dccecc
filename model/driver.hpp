#pragma once

#include <algorithm>
#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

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
  usm,
  fine_svm,
  system_svm,
  il,
  built_in_kernels,
  replaceable_default_queue,
  simultaneous_use,  ///< Of command-buffers.
  sole_of_type,      ///< The platform has no other device of the first one's type.
  remap,             ///< Of a command-buffer, to another queue.
};
inline constexpr auto capability_names = std::to_array<std::string_view>({"compiler",
                                                                          "linker",
                                                                          "images",
                                                                          "out-of-order",
                                                                          "native-kernels",
                                                                          "sub-devices",
                                                                          "svm",
                                                                          "pipes",
                                                                          "device-queues",
                                                                          "cl_khr_command_buffer",
                                                                          "cl_khr_semaphore",
                                                                          "cl_khr_terminate_context",
                                                                          "cl_APPLE_SetMemObjectDestructor",
                                                                          "cl_arm_shared_virtual_memory",
                                                                          "cl_arm_printf",
                                                                          "cl_intel_unified_shared_memory",
                                                                          "fine-grained-svm",
                                                                          "system-svm",
                                                                          "spir-v",
                                                                          "built-in-kernels",
                                                                          "replaceable-default-queue",
                                                                          "simultaneous-use",
                                                                          "sole-device-of-its-type",
                                                                          "cl_khr_command_buffer_multi_device"});
inline constexpr Flags<Capability> extensions{
    Capability::command_buffers, Capability::semaphores, Capability::terminate, Capability::apple_destructor,
    Capability::arm_svm,         Capability::arm_printf, Capability::usm,       Capability::remap};

/// The root devices that one program can use.
inline constexpr uint8_t max_devices = 4;

/// Revisions 0.9.N of cl_khr_command_buffer that changed what a program may do.
namespace revision {
inline constexpr uint8_t refuses_second_finalize = 1;
inline constexpr uint8_t holds_objects = 3;
inline constexpr uint8_t records_svm = 4;
inline constexpr uint8_t takes_properties = 5;
inline constexpr uint8_t no_pending_state = 8;
inline constexpr uint8_t latest = 8;
}  // namespace revision

/// What a driver offers, or what a call needs.
struct Support {
  Version version;
  Flags<Capability> capabilities;
  uint8_t revision = 0;  ///< Of cl_khr_command_buffer.
  uint8_t devices = 1;

  static constexpr Support everything(Version version = latest_version) {
    return {version, Flags<Capability>::from_bits((1U << capability_names.size()) - 1), revision::latest, max_devices};
  }
  constexpr bool covers(Support need) const {
    return version >= need.version && capabilities.covers(need.capabilities) && revision >= need.revision &&
           devices >= need.devices;
  }
  constexpr Support operator|(Support other) const {
    return {std::max(version, other.version), capabilities | other.capabilities, std::max(revision, other.revision),
            std::max(devices, other.devices)};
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
  /// Of the devices in use, among the platform's. Empty if they are the first ones, in order.
  std::vector<size_t> positions = {};

  std::string title() const { return platform + " " + version; }
  /// Whether the platform's name contains `part`, in any case. "pocl" names PoCL, which spells itself out.
  bool is_named(std::string_view part) const;
  bool operator==(const Driver&) const = default;
};

}  // namespace cllife

#pragma once

#include <CL/cl_ext.h>

#include <array>
#include <csignal>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/driver.hpp"

namespace cllife {

/// One platform and the devices of it that programs use, loaded into this process.
struct Platform {
  cl_platform_id platform = nullptr;
  std::vector<cl_device_id> devices;
  std::vector<std::string> device_names;  ///< Of all that it has.
  cl_device_type device_type = 0;         ///< Of the first.
  std::string built_in_kernel;
  Driver driver;
  std::vector<void*> functions;  ///< In the order of `all_functions`. Null where the driver lacks one.

  /// None if there is no such platform, or it has no device. Asks nothing that is newer than the driver. With none
  /// `chosen`, it takes the first device and those that can do all that the first can. Throws std::runtime_error for
  /// the number of a device that the platform does not have.
  static std::optional<Platform> open(size_t position, uint32_t& platforms, std::span<const size_t> chosen = {});
};

/// The compute units that a sub-device of `device` can have; 0 if it cannot be partitioned by counts.
cl_uint partitionable_units(cl_device_id device);

/// Builds the kernels from source in a context of one device, and gives the binary; empty if the driver gives none.
std::string compile_kernels(cl_context context);
const std::string& kernels_source();

/// Puts back, when it ends, the handlers of signals: a driver's compiler installs its own, which lose a crash.
class KeepSignalHandlers {
 public:
  KeepSignalHandlers();
  KeepSignalHandlers(const KeepSignalHandlers&) = delete;
  KeepSignalHandlers& operator=(const KeepSignalHandlers&) = delete;
  ~KeepSignalHandlers();

 private:
  std::array<struct sigaction, NSIG> saved_{};
};

}  // namespace cllife

#pragma once

#include <CL/cl_ext.h>

#include <array>
#include <csignal>
#include <optional>
#include <string>

#include "model/driver.hpp"

namespace cllife {

/// Entry points that only the platform can give. Null where the extension is missing.
struct Extensions {
  // NOLINTBEGIN(bugprone-macro-parentheses)
#define CLLIFE_EXTENSION_FUNCTIONS(X)                \
  X(command_buffers, clCreateCommandBufferKHR)       \
  X(command_buffers, clRetainCommandBufferKHR)       \
  X(command_buffers, clReleaseCommandBufferKHR)      \
  X(command_buffers, clCommandNDRangeKernelKHR)      \
  X(command_buffers, clFinalizeCommandBufferKHR)     \
  X(command_buffers, clEnqueueCommandBufferKHR)      \
  X(command_buffers, clGetCommandBufferInfoKHR)      \
  X(semaphores, clCreateSemaphoreWithPropertiesKHR)  \
  X(semaphores, clRetainSemaphoreKHR)                \
  X(semaphores, clReleaseSemaphoreKHR)               \
  X(semaphores, clGetSemaphoreInfoKHR)               \
  X(semaphores, clEnqueueSignalSemaphoresKHR)        \
  X(semaphores, clEnqueueWaitSemaphoresKHR)          \
  X(terminate, clTerminateContextKHR)                \
  X(apple_destructor, clSetMemObjectDestructorAPPLE) \
  X(arm_svm, clSVMAllocARM)                          \
  X(arm_svm, clSVMFreeARM)                           \
  X(arm_svm, clEnqueueSVMFreeARM)
#define CLLIFE_MEMBER(capability, name) decltype(&::name) name = nullptr;
  CLLIFE_EXTENSION_FUNCTIONS(CLLIFE_MEMBER)
#undef CLLIFE_MEMBER
  // NOLINTEND(bugprone-macro-parentheses)
};

/// The first device of one platform, loaded into this process.
struct Platform {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  Driver driver;
  Extensions extensions;

  /// None if there is no such platform, or it has no device. Asks nothing that is newer than the driver.
  static std::optional<Platform> open(size_t position, uint32_t& platforms);
};

/// The compute units that a sub-device of `device` can have; 0 if it cannot be partitioned by counts.
cl_uint partitionable_units(cl_device_id device);

/// Builds the kernels from source, and gives the program's binary; empty if the driver gives none.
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

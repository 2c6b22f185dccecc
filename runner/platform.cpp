#include "runner/platform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "model/payload.hpp"
#include "support/queries.hpp"

namespace cllife {
namespace {

/// Zero if the query fails.
template <typename T>
T number(cl_device_id device, cl_device_info name) {
  return ask<T>(clGetDeviceInfo, name, device);
}

Flags<Capability> core_capabilities(cl_device_id device, Version version) {
  using enum Capability;
  Flags<Capability> found;
  const auto offer = [&](Capability capability, bool present) {
    if (present) found |= capability;
  };
  const auto bits = [&](cl_device_info name) { return number<cl_bitfield>(device, name); };
  const auto count = [&](cl_device_info name) { return number<cl_uint>(device, name); };
  offer(compiler, count(CL_DEVICE_COMPILER_AVAILABLE) != 0);
  offer(images, count(CL_DEVICE_IMAGE_SUPPORT) != 0);
  offer(out_of_order, (bits(CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0);
  offer(native_kernels, (bits(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL) != 0);
  if (version < Version{1, 2}) return found;
  offer(linker, found.has(compiler) && count(CL_DEVICE_LINKER_AVAILABLE) != 0);
  offer(sub_devices, partitionable_units(device) != 0);
  if (version < Version{2, 0}) return found;
  offer(svm, bits(CL_DEVICE_SVM_CAPABILITIES) != 0);
  offer(pipes, version < Version{3, 0} || count(CL_DEVICE_PIPE_SUPPORT) != 0);
  offer(device_queues,
        version < Version{3, 0} || (bits(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES) & CL_DEVICE_QUEUE_SUPPORTED) != 0);
  return found;
}

Flags<Capability> load_extensions(Platform& platform) {
  using enum Capability;
  const std::string listed = " " + ask_text(clGetDeviceInfo, CL_DEVICE_EXTENSIONS, platform.device) + " ";
  Flags<Capability> found;
  for (Capability extension : {command_buffers, semaphores, terminate, apple_destructor, arm_svm, arm_printf}) {
    if (listed.find(fmt::format(" {} ", capability_names.at(static_cast<size_t>(extension)))) != std::string::npos)
      found |= extension;
  }
  if (found.has(command_buffers) &&
      number<cl_bitfield>(platform.device, CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR) != 0) {
    found = found - command_buffers;
  }
  if (found.has(terminate) && number<cl_bitfield>(platform.device, CL_DEVICE_TERMINATE_CAPABILITY_KHR) == 0)
    found = found - terminate;
  const auto load = [&]<typename Function>(Capability extension, const char* name, Function& function) {
    if (!found.has(extension)) return;
    function = reinterpret_cast<Function>(clGetExtensionFunctionAddressForPlatform(platform.platform, name));
    if (function == nullptr) found = found - extension;
  };
#define CLLIFE_LOAD(capability, name) load(capability, #name, platform.extensions.name);
  CLLIFE_EXTENSION_FUNCTIONS(CLLIFE_LOAD)
#undef CLLIFE_LOAD
  return found;
}

}  // namespace

std::optional<Platform> Platform::open(size_t position, uint32_t& platforms) {
  const KeepSignalHandlers handlers;
  if (clGetPlatformIDs(0, nullptr, &platforms) != CL_SUCCESS || position >= platforms) return std::nullopt;
  std::vector<cl_platform_id> all(platforms);
  clGetPlatformIDs(platforms, all.data(), nullptr);
  Platform opened;
  opened.platform = all[position];
  if (clGetDeviceIDs(opened.platform, CL_DEVICE_TYPE_ALL, 1, &opened.device, nullptr) != CL_SUCCESS)
    return std::nullopt;

  Driver& driver = opened.driver;
  driver = ask_driver(clGetPlatformInfo, opened.platform, clGetDeviceInfo, opened.device);
  const Version version = driver.support.version;
  driver.support.capabilities = core_capabilities(opened.device, version);
  if (version >= Version{1, 2}) driver.support.capabilities |= load_extensions(opened);
  return opened;
}

cl_uint partitionable_units(cl_device_id device) {
  std::array<cl_device_partition_property, 16> ways{};
  if (number<cl_uint>(device, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) == 0 ||
      clGetDeviceInfo(device, CL_DEVICE_PARTITION_PROPERTIES, sizeof ways, ways.data(), nullptr) != CL_SUCCESS) {
    return 0;
  }
  return std::ranges::count(ways, CL_DEVICE_PARTITION_BY_COUNTS) == 0
             ? 0
             : number<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
}

const std::string& kernels_source() {
  static const std::string source = [] {
    std::string all(payload::kernel({}).text);
    for (Option option : kernel_options) all += payload::kernel(option).text;
    return all;
  }();
  return source;
}

std::string compile_kernels(cl_context context) {
  const KeepSignalHandlers handlers;
  const char* source = kernels_source().c_str();
  cl_int code = CL_SUCCESS;
  cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &code);
  if (code == CL_SUCCESS) code = clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr);
  size_t size = 0;
  if (code == CL_SUCCESS) code = clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr);
  std::string binary(size, '\0');
  char* bytes = binary.data();
  if (code == CL_SUCCESS) code = clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, nullptr);
  if (program != nullptr) clReleaseProgram(program);
  return code == CL_SUCCESS ? binary : "";
}

KeepSignalHandlers::KeepSignalHandlers() {
  for (int signal = 1; signal < SIGRTMIN; ++signal) sigaction(signal, nullptr, &saved_[signal]);
}

KeepSignalHandlers::~KeepSignalHandlers() {
  for (int signal = 1; signal < SIGRTMIN; ++signal) sigaction(signal, &saved_[signal], nullptr);
}

}  // namespace cllife

#include "runner/platform.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <vector>

#include "model/functions.hpp"
#include "model/payload.hpp"
#include "support/queries.hpp"
#include "support/remap.hpp"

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
  offer(built_in_kernels, !ask_text(clGetDeviceInfo, CL_DEVICE_BUILT_IN_KERNELS, device).empty());
  if (version < Version{2, 0}) return found;
  const cl_bitfield sharing = bits(CL_DEVICE_SVM_CAPABILITIES);
  offer(svm, sharing != 0);
  offer(fine_svm, (sharing & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0);
  offer(system_svm, (sharing & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0);
  offer(pipes, version < Version{3, 0} || count(CL_DEVICE_PIPE_SUPPORT) != 0);
  const cl_bitfield queues = version < Version{3, 0} ? ~cl_bitfield{0} : bits(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES);
  offer(device_queues, (queues & CL_DEVICE_QUEUE_SUPPORTED) != 0);
  if (version < Version{2, 1}) return found;
  offer(replaceable_default_queue, (queues & CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT) != 0);
  offer(il, count(CL_DEVICE_ADDRESS_BITS) == 64 &&
                ask_text(clGetDeviceInfo, CL_DEVICE_IL_VERSION, device).contains("SPIR-V_1."));
  return found;
}

void add_extensions(cl_device_id device, Support& support) {
  using enum Capability;
  const std::string listed = " " + ask_text(clGetDeviceInfo, CL_DEVICE_EXTENSIONS, device) + " ";
  Flags<Capability>& found = support.capabilities;
  for (Capability extension : extensions) {
    if (listed.contains(fmt::format(" {} ", capability_names.at(static_cast<size_t>(extension))))) found |= extension;
  }
  const auto bits = [&](cl_device_info name) { return number<cl_bitfield>(device, name); };
  if (found.has(command_buffers)) {
    const auto known = ask_command_buffer_revision(clGetDeviceInfo, device);
    if (!known || bits(CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR) != 0) found = found - command_buffers;
    support.revision = known.value_or(0);
    constexpr cl_bitfield simultaneous = 1 << 2;  // Not every revision of the headers has a name for it.
    if (support.revision < revision::no_pending_state &&
        (bits(CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR) & simultaneous) != 0)
      found |= simultaneous_use;
  }
  if (found.has(terminate) && bits(CL_DEVICE_TERMINATE_CAPABILITY_KHR) == 0) found = found - terminate;
  if (found.has(usm) &&
      (bits(CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL) & bits(CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL) &
       bits(CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL) & CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL) == 0)
    found = found - usm;
}

Support support_of(cl_platform_id platform, cl_device_id device) {
  Support support = ask_driver(clGetPlatformInfo, platform, clGetDeviceInfo, device).support;
  support.capabilities = core_capabilities(device, support.version);
  if (support.version >= Version{1, 2}) add_extensions(device, support);
  if (support.capabilities.has(Capability::remap) &&
      (ask<cl_bitfield>(clGetPlatformInfo, platform_command_buffer_query, platform) & remap_capability) == 0)
    support.capabilities = support.capabilities - Capability::remap;
  return support;
}

cl_device_type type_of(cl_device_id device) {
  return number<cl_device_type>(device, CL_DEVICE_TYPE) & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT};
}

void choose_devices(Platform& platform, const std::vector<cl_device_id>& all, std::span<const size_t> chosen) {
  std::vector<size_t> positions(chosen.begin(), chosen.end());
  if (std::ranges::any_of(positions, [&](size_t position) { return position >= all.size(); }))
    throw std::runtime_error(fmt::format("the platform's devices are numbered from 0 to {}", all.size() - 1));
  cl_device_id first = all[positions.empty() ? 0 : positions.front()];
  platform.driver = ask_driver(clGetPlatformInfo, platform.platform, clGetDeviceInfo, first);
  Support& common = platform.driver.support = support_of(platform.platform, first);
  for (size_t position = 0; chosen.empty() && position < all.size() && positions.size() < max_devices; ++position) {
    const Support support = support_of(platform.platform, all[position]);
    if (support.covers(common) && support.revision == common.revision) positions.push_back(position);
  }
  for (size_t position : positions) {
    const Support support = support_of(platform.platform, platform.devices.emplace_back(all[position]));
    common.version = std::min(common.version, support.version);
    common.capabilities = common.capabilities & support.capabilities;
    if (support.revision != common.revision) common.capabilities = common.capabilities - Capability::command_buffers;
  }
  common.devices = static_cast<uint8_t>(positions.size());
  if (!std::ranges::equal(positions, std::views::iota(size_t{0}, positions.size())))
    platform.driver.positions = positions;
  platform.device_type = type_of(first);
  if (std::ranges::count_if(all, [&](cl_device_id other) { return (type_of(other) & platform.device_type) != 0; }) == 1)
    common.capabilities |= Capability::sole_of_type;
}

/// An extension that lacks one of its functions is taken to be missing.
void find_functions(Platform& platform) {
  Support& support = platform.driver.support;
  for (const Function& function : all_functions()) {
    void*& address = platform.functions.emplace_back();
    if (!support.covers(function.needs)) continue;
    const std::string name(function.name);
    address = function.is_extension() ? clGetExtensionFunctionAddressForPlatform(platform.platform, name.c_str())
                                      : dlsym(RTLD_DEFAULT, name.c_str());
    if (address != nullptr) continue;
    if (!function.is_extension()) throw std::runtime_error("the ICD loader lacks " + name);
    const Flags<Capability> needed = function.needs.capabilities;
    support.capabilities =
        support.capabilities - (needed.has(Capability::remap) ? Capability::remap : needed & extensions);
  }
}

}  // namespace

std::optional<Platform> Platform::open(size_t position, uint32_t& platforms, std::span<const size_t> chosen) {
  const KeepSignalHandlers handlers;
  if (clGetPlatformIDs(0, nullptr, &platforms) != CL_SUCCESS || position >= platforms) return std::nullopt;
  std::vector<cl_platform_id> all(platforms);
  clGetPlatformIDs(platforms, all.data(), nullptr);
  Platform opened;
  opened.platform = all[position];
  cl_uint count = 0;
  if (clGetDeviceIDs(opened.platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS || count == 0)
    return std::nullopt;
  std::vector<cl_device_id> devices(count);
  if (clGetDeviceIDs(opened.platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr) != CL_SUCCESS)
    return std::nullopt;
  for (cl_device_id device : devices) opened.device_names.push_back(ask_text(clGetDeviceInfo, CL_DEVICE_NAME, device));

  choose_devices(opened, devices, chosen);
  find_functions(opened);
  if (opened.driver.support.capabilities.has(Capability::built_in_kernels)) {
    const std::string names = ask_text(clGetDeviceInfo, CL_DEVICE_BUILT_IN_KERNELS, opened.devices.front());
    opened.built_in_kernel = names.substr(0, names.find(';'));
  }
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
    std::string all = std::string(payload::include_header).append(payload::kernel({}).text);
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

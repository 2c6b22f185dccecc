// The platform, the root device and sub-devices.
#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

constexpr const char* driver_name = "cllife fault driver";

std::string version_text(Version level) {
  return std::to_string(level / 10) + "." + std::to_string(level % 10) + " cllife";
}

std::vector<cl_name_version> extensions() {
  std::vector<cl_name_version> offered{{CL_MAKE_VERSION(1, 0, 0), "cl_khr_icd"}};
  for (std::size_t i = 0; i < feature_names.size(); ++i) {
    const std::string_view name = feature_names[i];
    if (!name.starts_with("cl_") || (settings().absent >> i & 1) != 0) continue;
    cl_name_version& extension = offered.emplace_back();
    extension.version = name == "cl_khr_command_buffer" ? CL_MAKE_VERSION(0, 9, 8) : CL_MAKE_VERSION(1, 0, 0);
    name.copy(extension.name, sizeof extension.name - 1);
  }
  return offered;
}

std::string extension_names() {
  std::string names;
  for (const cl_name_version& extension : extensions()) names.append(names.empty() ? "" : " ").append(extension.name);
  return names;
}

void platform_info(cl_platform_id /*platform*/, cl_platform_info name, size_t size, void* out, size_t* size_out) {
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_PLATFORM_PROFILE: return reply.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return reply.text("OpenCL " + version_text(settings().platform));
    case CL_PLATFORM_NAME: return reply.text(driver_name);
    case CL_PLATFORM_VENDOR: return reply.text("cllife");
    case CL_PLATFORM_EXTENSIONS: return reply.text(extension_names());
    case CL_PLATFORM_ICD_SUFFIX_KHR: return reply.text("CLLIFE");
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR:
      return reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR, 12, "cl_khr_semaphore");
    default: throw Error{CL_INVALID_VALUE};
  }
}

void get_devices(cl_platform_id /*platform*/, cl_device_type type, cl_uint capacity, cl_device_id* out,
                 cl_uint* count) {
  static const cl_device_id root = publish(make<Device>());
  const bool matches = (type & (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_DEFAULT)) != 0;
  if (count != nullptr) *count = matches ? 1 : 0;
  check(matches, CL_DEVICE_NOT_FOUND);
  check(out == nullptr || capacity != 0, CL_INVALID_VALUE);
  if (out != nullptr) *out = root;
}

cl_bitfield bits_if(Feature feature, cl_bitfield bits) { return has(feature) ? bits : 0; }

void capability_info(cl_device_info name, const Reply& reply) {
  constexpr cl_bitfield svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  constexpr cl_bitfield out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  switch (name) {
    case CL_DEVICE_AVAILABLE:
    case CL_DEVICE_COMPILER_AVAILABLE: return reply.value<cl_bool>(CL_TRUE);
    case CL_DEVICE_LINKER_AVAILABLE: return reply.value<cl_bool>(CL_TRUE, 12);
    case CL_DEVICE_IMAGE_SUPPORT: return reply.value<cl_bool>(has("images"));
    case CL_DEVICE_MEM_BASE_ADDR_ALIGN: return reply.value<cl_uint>(base_alignment * 8);
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.value(CL_EXEC_KERNEL | bits_if("native-kernels", CL_EXEC_NATIVE_KERNEL));
    case CL_DEVICE_QUEUE_PROPERTIES:
      return reply.value(CL_QUEUE_PROFILING_ENABLE | bits_if("out-of-order", out_of_order));
    case CL_DEVICE_SVM_CAPABILITIES: return reply.value(bits_if("svm", svm), 20);
    case CL_DEVICE_SVM_CAPABILITIES_ARM: return reply.value(svm, 12, "cl_arm_shared_virtual_memory");
    case CL_DEVICE_PIPE_SUPPORT: return reply.value<cl_bool>(has("pipes"), 30);
    case CL_DEVICE_MAX_PIPE_ARGS: return reply.value<cl_uint>(has("pipes") ? 16 : 0, 20);
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
      return reply.value(bits_if("device-queues", CL_DEVICE_QUEUE_SUPPORTED), 30);
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES: return reply.value<cl_uint>(has("device-queues") ? 4 : 0, 20);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
      return reply.value<size_t>(version() < 30 || has("program-destructors") ? 65536 : 0, 20);
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return reply.value<cl_bitfield>(CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR, 12, "cl_khr_command_buffer");
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return reply.value<cl_bitfield>(0, 12, "cl_khr_command_buffer");
    case CL_DEVICE_SEMAPHORE_TYPES_KHR:
      return reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR, 12, "cl_khr_semaphore");
    case CL_DEVICE_TERMINATE_CAPABILITY_KHR: return reply.value<cl_bitfield>(1, 12, "cl_khr_terminate_context");
    default: throw Error{CL_INVALID_VALUE};
  }
}

bool partitionable(const Device& device) { return has("sub-devices") && device.units > 1; }

void device_info(cl_device_id handle, cl_device_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Device> device = get<Device>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_DEVICE_NAME: return reply.text(driver_name);
    case CL_DEVICE_VENDOR: return reply.text("cllife");
    case CL_DEVICE_PROFILE: return reply.text("FULL_PROFILE");
    case CL_DEVICE_VERSION: return reply.text("OpenCL " + version_text(settings().device));
    case CL_DRIVER_VERSION: return reply.text("1.0");
    case CL_DEVICE_OPENCL_C_VERSION:
      return reply.text("OpenCL C " + version_text(std::min(version(), version() < 30 ? 20 : 12)), 11);
    case CL_DEVICE_EXTENSIONS: return reply.text(extension_names());
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: {
      require(30);
      const std::vector<cl_name_version> offered = extensions();
      return reply.bytes(offered.data(), offered.size() * sizeof(cl_name_version));
    }
    case CL_DEVICE_TYPE: return reply.value<cl_device_type>(CL_DEVICE_TYPE_CPU);
    case CL_DEVICE_PLATFORM: return reply.value(the_platform());
    case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.value(device->units);
    case CL_DEVICE_PARENT_DEVICE: return reply.value(queried_handle(device->parent), 12);
    case CL_DEVICE_REFERENCE_COUNT:
      if (device->parent) return reply.value(reported_count(*device));
      return reply.value<cl_uint>(fault("root-device-fixed") ? 2 : 1, 12);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply.value<cl_uint>(partitionable(*device) ? device->units : 0, 12);
    case CL_DEVICE_PARTITION_PROPERTIES:
      return reply.value<cl_device_partition_property>(partitionable(*device) ? CL_DEVICE_PARTITION_BY_COUNTS : 0, 12);
    default: return capability_info(name, reply);
  }
}

void create_sub_devices(cl_device_id handle, const cl_device_partition_property* properties, cl_uint capacity,
                        cl_device_id* out, cl_uint* count_out) {
  const Ref<Device> parent = get<Device>(handle);
  if (!partitionable(*parent)) illegal("the device cannot be partitioned");
  check(properties != nullptr && *properties == CL_DEVICE_PARTITION_BY_COUNTS, CL_INVALID_VALUE);
  const cl_device_partition_property* units = properties + 1;
  cl_uint count = 0;
  for (cl_device_partition_property left = parent->units; units[count] != 0; left -= units[count++]) {
    check(units[count] > 0 && units[count] <= left, CL_INVALID_DEVICE_PARTITION_COUNT);
  }
  check(out == nullptr || capacity >= count, CL_INVALID_VALUE);
  if (count_out != nullptr) *count_out = count;
  for (cl_uint i = 0; out != nullptr && i < count; ++i) {
    const Ref<Device> device = make<Device>();
    device->parent = parent;
    device->units = units[i];
    out[i] = publish(device);
  }
}

template <void (*change)(Object&, cl_int)>
void change_count(cl_device_id handle) {
  const Ref<Device> device = get_even_zombie<Device>(handle);
  if (device->parent) return change(*device, Device::invalid);
  check(!fault("root-device-fixed"), CL_INVALID_OPERATION);
}

}  // namespace

void add_device_calls(Api& api) {
  CLLIFE_CORE(clGetPlatformInfo, platform_info);
  CLLIFE_CORE(clGetDeviceIDs, get_devices);
  CLLIFE_CORE(clGetDeviceInfo, device_info);
  CLLIFE_CORE(clCreateSubDevices, create_sub_devices, 12, "sub-devices");
  CLLIFE_CORE(clRetainDevice, change_count<retain_object>, 12);
  CLLIFE_CORE(clReleaseDevice, change_count<release_object>, 12);
}

}  // namespace cllife::fault_driver

// What the platform and its devices say about themselves.
#include "tests/fault_driver/command_buffer.hpp"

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
    extension.version = name == "cl_khr_command_buffer" ? CL_MAKE_VERSION(0, 9, revision()) : CL_MAKE_VERSION(1, 0, 0);
    name.copy(extension.name, sizeof extension.name - 1);
  }
  return offered;
}

std::string extension_names() {
  std::string names;
  for (const cl_name_version& extension : extensions()) names.append(names.empty() ? "" : " ").append(extension.name);
  return names;
}

void require_versioning() {
  if (!has("cl_khr_extended_versioning")) require(30);
}

void reply_numeric(const Reply& reply, Version level) {
  require_versioning();
  reply.value<cl_version>(CL_MAKE_VERSION(level / 10, level % 10, 0));
}

void reply_versioned(const Reply& reply, const std::vector<cl_name_version>& items) {
  require_versioning();
  reply.list(items);
}

std::vector<cl_name_version> built_in_kernels() {
  std::vector<cl_name_version> offered;
  for (const Signature& signature : signatures) {
    if (!signature.built_in || !has("built-in-kernels")) continue;
    cl_name_version& kernel = offered.emplace_back(CL_MAKE_VERSION(1, 0, 0));
    signature.name.copy(kernel.name, sizeof kernel.name - 1);
  }
  return offered;
}

void platform_info(cl_platform_id /*platform*/, cl_platform_info name, size_t size, void* out, size_t* size_out) {
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_PLATFORM_PROFILE: return reply.text("FULL_PROFILE");
    case CL_PLATFORM_VERSION: return reply.text("OpenCL " + version_text(settings().platform));
    case CL_PLATFORM_NAME: return reply.text(driver_name);
    case CL_PLATFORM_VENDOR: return reply.text("cllife");
    case CL_PLATFORM_EXTENSIONS: return reply.text(extension_names());
    case CL_PLATFORM_EXTENSIONS_WITH_VERSION: return reply_versioned(reply, extensions());
    case CL_PLATFORM_NUMERIC_VERSION: return reply_numeric(reply, settings().platform);
    case CL_PLATFORM_HOST_TIMER_RESOLUTION: return reply.value<cl_ulong>(1, 21);
    case CL_PLATFORM_ICD_SUFFIX_KHR: return reply.text("CLLIFE");
    case platform_command_buffer_query: return reply.value(remap_capability, 12, "cl_khr_command_buffer_multi_device");
    case CL_PLATFORM_SEMAPHORE_TYPES_KHR:
      return reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR, 12, "cl_khr_semaphore");
    default: throw Error{CL_INVALID_VALUE};
  }
}

cl_bitfield bits_if(Feature feature, cl_bitfield bits) { return has(feature) ? bits : 0; }

// The answers that depend on nothing.
struct Constant {
  template <class T>
  constexpr Constant(cl_device_info name, T value, Version least = 10)
      : name(name), value(value), size(sizeof value), least(least) {}

  cl_device_info name;
  cl_ulong value;
  size_t size;
  Version least;
};

constexpr auto constants = std::to_array<Constant>({
    {CL_DEVICE_VENDOR_ID, cl_uint{0}},
    {CL_DEVICE_AVAILABLE, cl_bool{CL_TRUE}},
    {CL_DEVICE_COMPILER_AVAILABLE, cl_bool{CL_TRUE}},
    {CL_DEVICE_LINKER_AVAILABLE, cl_bool{CL_TRUE}, 12},
    {CL_DEVICE_ENDIAN_LITTLE, cl_bool{std::endian::native == std::endian::little}},
    {CL_DEVICE_ERROR_CORRECTION_SUPPORT, cl_bool{CL_FALSE}},
    {CL_DEVICE_HOST_UNIFIED_MEMORY, cl_bool{CL_TRUE}, 11},
    {CL_DEVICE_ADDRESS_BITS, cl_uint{sizeof(void*) * 8}},
    {CL_DEVICE_MAX_CLOCK_FREQUENCY, cl_uint{1000}},
    {CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, cl_uint{3}},
    {CL_DEVICE_MAX_WORK_GROUP_SIZE, max_group_size},
    {CL_DEVICE_MAX_PARAMETER_SIZE, size_t{1024}},
    {CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{max_allocation}},
    {CL_DEVICE_GLOBAL_MEM_SIZE, cl_ulong{4 * max_allocation}},
    {CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, cl_uint{CL_NONE}},
    {CL_DEVICE_LOCAL_MEM_TYPE, cl_uint{CL_GLOBAL}},
    {CL_DEVICE_LOCAL_MEM_SIZE, cl_ulong{local_memory_size}},
    {CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, cl_ulong{65536}},
    {CL_DEVICE_MAX_CONSTANT_ARGS, cl_uint{8}},
    {CL_DEVICE_MEM_BASE_ADDR_ALIGN, cl_uint{base_alignment * 8}},
    {CL_DEVICE_MAX_SAMPLERS, cl_uint{16}},
    {CL_DEVICE_MAX_READ_IMAGE_ARGS, cl_uint{128}},
    {CL_DEVICE_MAX_WRITE_IMAGE_ARGS, cl_uint{64}},
    {CL_DEVICE_IMAGE2D_MAX_WIDTH, max_image_side},
    {CL_DEVICE_IMAGE2D_MAX_HEIGHT, max_image_side},
    {CL_DEVICE_IMAGE3D_MAX_WIDTH, max_image_side},
    {CL_DEVICE_IMAGE3D_MAX_HEIGHT, max_image_side},
    {CL_DEVICE_IMAGE3D_MAX_DEPTH, max_image_side},
    {CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, max_image_side, 12},
    {CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, max_image_side, 12},
    {CL_DEVICE_PROFILING_TIMER_RESOLUTION, size_t{1}},
    {CL_DEVICE_PRINTF_BUFFER_SIZE, size_t{1} << 20, 12},
    {CL_DEVICE_PARTITION_AFFINITY_DOMAIN, cl_bitfield{0}, 12},
    {CL_DEVICE_PIPE_MAX_PACKET_SIZE, max_packet_size, 20},
    {CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, device_queue_size, 20},
    {CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, device_queue_size, 20},
    {CL_DEVICE_MAX_NUM_SUB_GROUPS, cl_uint{0}, 21},
    {CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, cl_bool{CL_FALSE}, 30},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, cl_uint{1}},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, cl_uint{1}},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, cl_uint{1}},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, cl_uint{1}},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, cl_uint{1}},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, cl_uint{0}},
    {CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, cl_uint{0}, 11},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, cl_uint{1}, 11},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, cl_uint{1}, 11},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, cl_uint{1}, 11},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, cl_uint{1}, 11},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, cl_uint{1}, 11},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, cl_uint{0}, 11},
    {CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, cl_uint{0}, 11},
    {CL_DEVICE_SINGLE_FP_CONFIG, cl_bitfield{CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN}},
    {CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, cl_uint{0}},
    {CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, cl_ulong{0}},
    {CL_DEVICE_DOUBLE_FP_CONFIG, cl_bitfield{0}, 12},
    {CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, cl_bool{CL_TRUE}, 12},
    {CL_DEVICE_IMAGE_PITCH_ALIGNMENT, cl_uint{0}, 20},
    {CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, cl_uint{0}, 20},
    {CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, cl_uint{0}, 20},
    {CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, cl_uint{0}, 20},
    {CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, cl_uint{0}, 20},
    {CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, cl_uint{0}, 20},
    {CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, size_t{0}, 20},
    {CL_DEVICE_MAX_ON_DEVICE_EVENTS, cl_uint{1024}, 20},
    {CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, cl_uint{1}, 20},
    {CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, cl_bool{CL_FALSE}, 21},
    {CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, cl_bitfield{CL_DEVICE_ATOMIC_ORDER_RELAXED}, 30},
    {CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, cl_bitfield{CL_DEVICE_ATOMIC_ORDER_RELAXED}, 30},
    {CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, cl_bool{CL_FALSE}, 30},
    {CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, cl_bool{CL_FALSE}, 30},
    {CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t{1}, 30},
});

void constant_info(cl_device_info name, const Reply& reply) {
  const auto found = std::ranges::find(constants, name, &Constant::name);
  check(found != constants.end(), CL_INVALID_VALUE);
  if (found->size == sizeof(cl_uint)) return reply.value<cl_uint>(found->value, found->least);
  reply.value(found->value, found->least);
}

cl_bitfield command_buffer_capabilities() {
  return CL_COMMAND_BUFFER_CAPABILITY_KERNEL_PRINTF_KHR | (revision() < 8 ? simultaneous_use_capability : 0) |
         (revision() < 6 ? bits_if("out-of-order", out_of_order_capability) : 0);
}

void capability_info(cl_device_info name, const Reply& reply) {
  constexpr cl_bitfield svm = CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | CL_DEVICE_SVM_FINE_GRAIN_BUFFER;
  constexpr cl_bitfield usm = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL | CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
  constexpr cl_bitfield out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  switch (name) {
    case CL_DEVICE_IMAGE_SUPPORT: return reply.value<cl_bool>(has("images"));
    case CL_DEVICE_EXECUTION_CAPABILITIES:
      return reply.value(CL_EXEC_KERNEL | bits_if("native-kernels", CL_EXEC_NATIVE_KERNEL));
    case supported_queue_properties_query: require_revision(6); [[fallthrough]];
    case CL_DEVICE_QUEUE_PROPERTIES:
      return reply.value(CL_QUEUE_PROFILING_ENABLE | bits_if("out-of-order", out_of_order));
    case CL_DEVICE_SVM_CAPABILITIES:
      return reply.value(bits_if("svm", svm) | bits_if("system-svm", CL_DEVICE_SVM_FINE_GRAIN_SYSTEM), 20);
    case CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
    case CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL:
      return reply.value(usm, 20, "cl_intel_unified_shared_memory");
    case CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL:
      return reply.value(bits_if("system-svm", usm), 20, "cl_intel_unified_shared_memory");
    case CL_DEVICE_IL_VERSION: return reply.text(has("il") ? "SPIR-V_1.0" : "", 21);
    case CL_DEVICE_ILS_WITH_VERSION:
      return reply_versioned(reply,
                             std::vector(has("il") ? 1 : 0, cl_name_version{CL_MAKE_VERSION(1, 0, 0), "SPIR-V"}));
    case CL_DEVICE_BUILT_IN_KERNELS:
      return reply.text(has("built-in-kernels") ? kernel_names(built_in_routines()) : "", 12);
    case CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION: return reply_versioned(reply, built_in_kernels());
    case CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES:
      return reply.value(bits_if("device-queues", CL_QUEUE_PROFILING_ENABLE | out_of_order), 20);
    case CL_DEVICE_SVM_CAPABILITIES_ARM: return reply.value(svm, 12, "cl_arm_shared_virtual_memory");
    case CL_DEVICE_PIPE_SUPPORT: return reply.value<cl_bool>(has("pipes"), 30);
    case CL_DEVICE_MAX_PIPE_ARGS: return reply.value<cl_uint>(has("pipes") ? 16 : 0, 20);
    case CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES:
      return reply.value(bits_if("device-queues", CL_DEVICE_QUEUE_SUPPORTED | CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT), 30);
    case CL_DEVICE_MAX_ON_DEVICE_QUEUES: return reply.value<cl_uint>(has("device-queues") ? 4 : 0, 20);
    case CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE:
      return reply.value<size_t>(version() < 30 || has("program-destructors") ? 65536 : 0, 20);
    case CL_DEVICE_COMMAND_BUFFER_CAPABILITIES_KHR:
      return reply.value(command_buffer_capabilities(), 12, "cl_khr_command_buffer");
    case CL_DEVICE_COMMAND_BUFFER_REQUIRED_QUEUE_PROPERTIES_KHR:
      return reply.value<cl_bitfield>(0, 12, "cl_khr_command_buffer");
    case CL_DEVICE_SEMAPHORE_TYPES_KHR:
      return reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR, 12, "cl_khr_semaphore");
    case CL_DEVICE_TERMINATE_CAPABILITY_KHR: return reply.value<cl_bitfield>(1, 12, "cl_khr_terminate_context");
    default: return constant_info(name, reply);
  }
}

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
    case CL_DEVICE_EXTENSIONS_WITH_VERSION: return reply_versioned(reply, extensions());
    case CL_DEVICE_OPENCL_C_ALL_VERSIONS:
      return reply.list<cl_name_version>({{CL_MAKE_VERSION(1, 2, 0), "OpenCL C"}}, 30);
    case CL_DEVICE_OPENCL_C_FEATURES: return reply.list<cl_name_version>({}, 30);
    case CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED: return reply.text("", 30);
    case CL_DEVICE_NUMERIC_VERSION: return reply_numeric(reply, settings().device);
    case CL_DEVICE_MAX_WORK_ITEM_SIZES: return reply.value(Triple{max_group_size, max_group_size, max_group_size});
    case CL_DEVICE_TYPE: return reply.value(device->type);
    case CL_DEVICE_PLATFORM: return reply.value(the_platform());
    case CL_DEVICE_MAX_COMPUTE_UNITS: return reply.value(device->units);
    case CL_DEVICE_PARENT_DEVICE: return reply.value(queried_handle(device->parent), 12);
    case CL_DEVICE_REFERENCE_COUNT:
      if (device->parent) return reply.value(reported_count(*device));
      return reply.value<cl_uint>(fault("root-device-fixed") ? 2 : 1, 12);
    case CL_DEVICE_PARTITION_MAX_SUB_DEVICES:
      return reply.value<cl_uint>(device->partitionable() ? device->units : 0, 12);
    case CL_DEVICE_PARTITION_PROPERTIES:
      if (!device->partitionable()) return reply.value<cl_device_partition_property>(0, 12);
      return reply.list<cl_device_partition_property>({CL_DEVICE_PARTITION_EQUALLY, CL_DEVICE_PARTITION_BY_COUNTS});
    case CL_DEVICE_PARTITION_TYPE: return reply.list(device->partition, 12);
    default: return capability_info(name, reply);
  }
}

}  // namespace

void add_device_info_calls(Api& api) {
  CLLIFE_CORE(clGetPlatformInfo, platform_info);
  CLLIFE_CORE(clGetDeviceInfo, device_info);
}

}  // namespace cllife::fault_driver

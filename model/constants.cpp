// The names of the API's constants.

#include <CL/cl_ext.h>

#include <algorithm>

#include "model/calls.hpp"

#define NAMED(constant) #constant, constant
// A query of that version, whose answer has several bytes on every driver, or is a text or a list that may be empty.
#define FIXED(constant, major, minor) {#constant, constant, {major, minor}, true}
#define VARYING(constant, major, minor) {#constant, constant, {major, minor}, false}

namespace cllife {
namespace {

struct QueryRow {
  Call call;
  Kinds kinds;
  QueryName name;
};

constexpr auto queries = std::to_array<QueryRow>({
    {Call::count, kinds::devices, FIXED(CL_DEVICE_REFERENCE_COUNT, 1, 2)},
    {Call::count, Kind::context, FIXED(CL_CONTEXT_REFERENCE_COUNT, 1, 0)},
    {Call::count, kinds::queues, FIXED(CL_QUEUE_REFERENCE_COUNT, 1, 0)},
    {Call::count, kinds::memory, FIXED(CL_MEM_REFERENCE_COUNT, 1, 0)},
    {Call::count, Kind::sampler, FIXED(CL_SAMPLER_REFERENCE_COUNT, 1, 0)},
    {Call::count, Kind::program, FIXED(CL_PROGRAM_REFERENCE_COUNT, 1, 0)},
    {Call::count, Kind::kernel, FIXED(CL_KERNEL_REFERENCE_COUNT, 1, 0)},
    {Call::count, kinds::events, FIXED(CL_EVENT_REFERENCE_COUNT, 1, 0)},
    {Call::count, Kind::command_buffer, FIXED(CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR, 1, 2)},
    {Call::count, Kind::semaphore, FIXED(CL_SEMAPHORE_REFERENCE_COUNT_KHR, 1, 2)},
    {Call::context_of, kinds::queues, FIXED(CL_QUEUE_CONTEXT, 1, 0)},
    {Call::context_of, kinds::memory, FIXED(CL_MEM_CONTEXT, 1, 0)},
    {Call::context_of, Kind::sampler, FIXED(CL_SAMPLER_CONTEXT, 1, 0)},
    {Call::context_of, Kind::program, FIXED(CL_PROGRAM_CONTEXT, 1, 0)},
    {Call::context_of, Kind::kernel, FIXED(CL_KERNEL_CONTEXT, 1, 0)},
    {Call::context_of, kinds::events, FIXED(CL_EVENT_CONTEXT, 1, 1)},
    {Call::context_of, Kind::semaphore, FIXED(CL_SEMAPHORE_CONTEXT_KHR, 1, 2)},
    {Call::device_of, Kind::context, FIXED(CL_CONTEXT_DEVICES, 1, 0)},
    {Call::device_of, kinds::queues, FIXED(CL_QUEUE_DEVICE, 1, 0)},
    {Call::device_of, Kind::program, FIXED(CL_PROGRAM_DEVICES, 1, 0)},
    {Call::queue_of, kinds::events, FIXED(CL_EVENT_COMMAND_QUEUE, 1, 0)},
    {Call::queue_of, Kind::command_buffer, FIXED(CL_COMMAND_BUFFER_QUEUES_KHR, 1, 2)},
    {Call::parent_of, kinds::memory, FIXED(CL_MEM_ASSOCIATED_MEMOBJECT, 1, 1)},
    {Call::parent_of, Kind::sub_device, FIXED(CL_DEVICE_PARENT_DEVICE, 1, 2)},
    {Call::program_of, Kind::kernel, FIXED(CL_KERNEL_PROGRAM, 1, 0)},
    {Call::default_queue_of, kinds::queues, FIXED(CL_QUEUE_DEVICE_DEFAULT, 2, 1)},
    {Call::status, kinds::events, FIXED(CL_EVENT_COMMAND_EXECUTION_STATUS, 1, 0)},
    {Call::map_count, kinds::memory, FIXED(CL_MEM_MAP_COUNT, 1, 0)},
    {Call::build_status, Kind::program, FIXED(CL_PROGRAM_BUILD_STATUS, 1, 0)},
});

// What the queries that only use their object can ask. No answer is a handle that may have been dropped, or is large.
// clang-format off
constexpr auto of_devices = std::to_array<QueryName>({
    FIXED(CL_DEVICE_TYPE, 1, 0), VARYING(CL_DEVICE_NAME, 1, 0), VARYING(CL_DEVICE_VENDOR, 1, 0),
    FIXED(CL_DEVICE_VENDOR_ID, 1, 0), VARYING(CL_DEVICE_VERSION, 1, 0), VARYING(CL_DRIVER_VERSION, 1, 0),
    VARYING(CL_DEVICE_PROFILE, 1, 0), VARYING(CL_DEVICE_EXTENSIONS, 1, 0), FIXED(CL_DEVICE_PLATFORM, 1, 0),
    FIXED(CL_DEVICE_AVAILABLE, 1, 0), FIXED(CL_DEVICE_MAX_COMPUTE_UNITS, 1, 0),
    FIXED(CL_DEVICE_MAX_WORK_GROUP_SIZE, 1, 0), FIXED(CL_DEVICE_MAX_WORK_ITEM_SIZES, 1, 0),
    FIXED(CL_DEVICE_GLOBAL_MEM_SIZE, 1, 0), FIXED(CL_DEVICE_LOCAL_MEM_SIZE, 1, 0),
    FIXED(CL_DEVICE_MAX_MEM_ALLOC_SIZE, 1, 0), FIXED(CL_DEVICE_MEM_BASE_ADDR_ALIGN, 1, 0),
    FIXED(CL_DEVICE_ADDRESS_BITS, 1, 0), FIXED(CL_DEVICE_IMAGE_SUPPORT, 1, 0),
    FIXED(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS, 1, 0), FIXED(CL_DEVICE_MAX_CLOCK_FREQUENCY, 1, 0),
    FIXED(CL_DEVICE_MAX_READ_IMAGE_ARGS, 1, 0), FIXED(CL_DEVICE_MAX_WRITE_IMAGE_ARGS, 1, 0),
    FIXED(CL_DEVICE_IMAGE2D_MAX_WIDTH, 1, 0), FIXED(CL_DEVICE_IMAGE2D_MAX_HEIGHT, 1, 0),
    FIXED(CL_DEVICE_IMAGE3D_MAX_WIDTH, 1, 0), FIXED(CL_DEVICE_IMAGE3D_MAX_HEIGHT, 1, 0),
    FIXED(CL_DEVICE_IMAGE3D_MAX_DEPTH, 1, 0), FIXED(CL_DEVICE_MAX_SAMPLERS, 1, 0),
    FIXED(CL_DEVICE_MAX_PARAMETER_SIZE, 1, 0), FIXED(CL_DEVICE_GLOBAL_MEM_CACHE_TYPE, 1, 0),
    FIXED(CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE, 1, 0), FIXED(CL_DEVICE_MAX_CONSTANT_ARGS, 1, 0),
    FIXED(CL_DEVICE_LOCAL_MEM_TYPE, 1, 0), FIXED(CL_DEVICE_ERROR_CORRECTION_SUPPORT, 1, 0),
    FIXED(CL_DEVICE_PROFILING_TIMER_RESOLUTION, 1, 0), FIXED(CL_DEVICE_ENDIAN_LITTLE, 1, 0),
    FIXED(CL_DEVICE_COMPILER_AVAILABLE, 1, 0), FIXED(CL_DEVICE_EXECUTION_CAPABILITIES, 1, 0),
    FIXED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR, 1, 0), FIXED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT, 1, 0),
    FIXED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT, 1, 0), FIXED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG, 1, 0),
    FIXED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, 1, 0), FIXED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE, 1, 0),
    FIXED(CL_DEVICE_SINGLE_FP_CONFIG, 1, 0), FIXED(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, 1, 0),
    FIXED(CL_DEVICE_GLOBAL_MEM_CACHE_SIZE, 1, 0), FIXED(CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF, 1, 1),
    FIXED(CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR, 1, 1), FIXED(CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT, 1, 1),
    FIXED(CL_DEVICE_NATIVE_VECTOR_WIDTH_INT, 1, 1), FIXED(CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG, 1, 1),
    FIXED(CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 1, 1), FIXED(CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE, 1, 1),
    FIXED(CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF, 1, 1), VARYING(CL_DEVICE_BUILT_IN_KERNELS, 1, 2),
    VARYING(CL_DEVICE_PARTITION_TYPE, 1, 2), VARYING(CL_DEVICE_PARTITION_PROPERTIES, 1, 2),
    FIXED(CL_DEVICE_PARTITION_MAX_SUB_DEVICES, 1, 2), FIXED(CL_DEVICE_PARTITION_AFFINITY_DOMAIN, 1, 2),
    FIXED(CL_DEVICE_LINKER_AVAILABLE, 1, 2), FIXED(CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, 1, 2),
    FIXED(CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, 1, 2), FIXED(CL_DEVICE_PRINTF_BUFFER_SIZE, 1, 2),
    FIXED(CL_DEVICE_DOUBLE_FP_CONFIG, 1, 2), FIXED(CL_DEVICE_PREFERRED_INTEROP_USER_SYNC, 1, 2),
    FIXED(CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, 2, 0), FIXED(CL_DEVICE_SVM_CAPABILITIES, 2, 0),
    FIXED(CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES, 2, 0), FIXED(CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE, 2, 0),
    FIXED(CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, 2, 0), FIXED(CL_DEVICE_MAX_ON_DEVICE_QUEUES, 2, 0),
    FIXED(CL_DEVICE_MAX_PIPE_ARGS, 2, 0), FIXED(CL_DEVICE_PIPE_MAX_PACKET_SIZE, 2, 0),
    FIXED(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 2, 0), FIXED(CL_DEVICE_IMAGE_PITCH_ALIGNMENT, 2, 0),
    FIXED(CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT, 2, 0), FIXED(CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 2, 0),
    FIXED(CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT, 2, 0),
    FIXED(CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT, 2, 0),
    FIXED(CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT, 2, 0),
    FIXED(CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE, 2, 0), FIXED(CL_DEVICE_MAX_ON_DEVICE_EVENTS, 2, 0),
    FIXED(CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS, 2, 0), VARYING(CL_DEVICE_IL_VERSION, 2, 1),
    FIXED(CL_DEVICE_MAX_NUM_SUB_GROUPS, 2, 1), FIXED(CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS, 2, 1),
    VARYING(CL_DEVICE_EXTENSIONS_WITH_VERSION, 3, 0), FIXED(CL_DEVICE_NUMERIC_VERSION, 3, 0),
    VARYING(CL_DEVICE_ILS_WITH_VERSION, 3, 0), VARYING(CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION, 3, 0),
    FIXED(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT, 3, 0), FIXED(CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 3, 0),
    FIXED(CL_DEVICE_PIPE_SUPPORT, 3, 0), FIXED(CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES, 3, 0),
    FIXED(CL_DEVICE_ATOMIC_FENCE_CAPABILITIES, 3, 0),
    FIXED(CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, 3, 0),
    FIXED(CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, 3, 0),
    FIXED(CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 3, 0), VARYING(CL_DEVICE_OPENCL_C_ALL_VERSIONS, 3, 0),
    VARYING(CL_DEVICE_OPENCL_C_FEATURES, 3, 0), VARYING(CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, 3, 0),
});
constexpr auto of_contexts = std::to_array<QueryName>({
    FIXED(CL_CONTEXT_DEVICES, 1, 0), VARYING(CL_CONTEXT_PROPERTIES, 1, 0),
    FIXED(CL_CONTEXT_NUM_DEVICES, 1, 1),
});
constexpr auto of_queues = std::to_array<QueryName>({
    FIXED(CL_QUEUE_PROPERTIES, 1, 0), VARYING(CL_QUEUE_PROPERTIES_ARRAY, 3, 0),
});
constexpr auto of_memory = std::to_array<QueryName>({
    FIXED(CL_MEM_TYPE, 1, 0), FIXED(CL_MEM_FLAGS, 1, 0), FIXED(CL_MEM_SIZE, 1, 0),
    FIXED(CL_MEM_HOST_PTR, 1, 0), FIXED(CL_MEM_OFFSET, 1, 1), FIXED(CL_MEM_USES_SVM_POINTER, 2, 0),
    VARYING(CL_MEM_PROPERTIES, 3, 0),
});
constexpr auto of_samplers = std::to_array<QueryName>({
    FIXED(CL_SAMPLER_NORMALIZED_COORDS, 1, 0), FIXED(CL_SAMPLER_ADDRESSING_MODE, 1, 0),
    FIXED(CL_SAMPLER_FILTER_MODE, 1, 0), VARYING(CL_SAMPLER_PROPERTIES, 3, 0),
});
constexpr auto of_kernels = std::to_array<QueryName>({
    VARYING(CL_KERNEL_FUNCTION_NAME, 1, 0), FIXED(CL_KERNEL_NUM_ARGS, 1, 0),
    VARYING(CL_KERNEL_ATTRIBUTES, 1, 2),
});
constexpr auto of_events = std::to_array<QueryName>({
    FIXED(CL_EVENT_COMMAND_TYPE, 1, 0),
});
constexpr auto of_command_buffers = std::to_array<QueryName>({
    FIXED(CL_COMMAND_BUFFER_NUM_QUEUES_KHR, 1, 2), FIXED(CL_COMMAND_BUFFER_STATE_KHR, 1, 2),
    VARYING(CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR, 1, 2),
});
constexpr auto of_programs = std::to_array<QueryName>({
    FIXED(CL_PROGRAM_NUM_DEVICES, 1, 0), FIXED(CL_PROGRAM_DEVICES, 1, 0), VARYING(CL_PROGRAM_SOURCE, 1, 0),
    FIXED(CL_PROGRAM_NUM_KERNELS, 1, 2), VARYING(CL_PROGRAM_KERNEL_NAMES, 1, 2), VARYING(CL_PROGRAM_IL, 2, 1),
    FIXED(CL_PROGRAM_BINARY_SIZES, 1, 0), FIXED(CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT, 2, 2),
    FIXED(CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, 2, 2),
});
constexpr auto of_builds = std::to_array<QueryName>({
    VARYING(CL_PROGRAM_BUILD_OPTIONS, 1, 0), VARYING(CL_PROGRAM_BUILD_LOG, 1, 0),
    FIXED(CL_PROGRAM_BINARY_TYPE, 1, 2), FIXED(CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, 2, 0),
});
constexpr auto of_images = std::to_array<QueryName>({
    FIXED(CL_IMAGE_FORMAT, 1, 0), FIXED(CL_IMAGE_ELEMENT_SIZE, 1, 0), FIXED(CL_IMAGE_ROW_PITCH, 1, 0),
    FIXED(CL_IMAGE_SLICE_PITCH, 1, 0), FIXED(CL_IMAGE_WIDTH, 1, 0), FIXED(CL_IMAGE_HEIGHT, 1, 0),
    FIXED(CL_IMAGE_DEPTH, 1, 0), FIXED(CL_IMAGE_ARRAY_SIZE, 1, 2), FIXED(CL_IMAGE_NUM_MIP_LEVELS, 1, 2),
    FIXED(CL_IMAGE_NUM_SAMPLES, 1, 2),
});
constexpr auto of_pipes = std::to_array<QueryName>({
    FIXED(CL_PIPE_PACKET_SIZE, 2, 0), FIXED(CL_PIPE_MAX_PACKETS, 2, 0),
});
constexpr auto of_arguments = std::to_array<QueryName>({
    FIXED(CL_KERNEL_ARG_ADDRESS_QUALIFIER, 1, 2), FIXED(CL_KERNEL_ARG_ACCESS_QUALIFIER, 1, 2),
    VARYING(CL_KERNEL_ARG_TYPE_NAME, 1, 2), FIXED(CL_KERNEL_ARG_TYPE_QUALIFIER, 1, 2),
    VARYING(CL_KERNEL_ARG_NAME, 1, 2),
});
constexpr auto of_work_groups = std::to_array<QueryName>({
    FIXED(CL_KERNEL_WORK_GROUP_SIZE, 1, 0), FIXED(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, 1, 0),
    FIXED(CL_KERNEL_LOCAL_MEM_SIZE, 1, 0), FIXED(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, 1, 1),
    FIXED(CL_KERNEL_PRIVATE_MEM_SIZE, 1, 1),
});
constexpr auto of_sub_groups = std::to_array<QueryName>({
    FIXED(CL_KERNEL_MAX_NUM_SUB_GROUPS, 2, 1), FIXED(CL_KERNEL_COMPILE_NUM_SUB_GROUPS, 2, 1),
});
constexpr auto of_profiling = std::to_array<QueryName>({
    FIXED(CL_PROFILING_COMMAND_QUEUED, 1, 0), FIXED(CL_PROFILING_COMMAND_SUBMIT, 1, 0),
    FIXED(CL_PROFILING_COMMAND_START, 1, 0), FIXED(CL_PROFILING_COMMAND_END, 1, 0),
    FIXED(CL_PROFILING_COMMAND_COMPLETE, 2, 0),
});
constexpr auto of_allocations = std::to_array<QueryName>({
    FIXED(CL_MEM_ALLOC_TYPE_INTEL, 1, 2), FIXED(CL_MEM_ALLOC_BASE_PTR_INTEL, 1, 2),
    FIXED(CL_MEM_ALLOC_SIZE_INTEL, 1, 2), FIXED(CL_MEM_ALLOC_FLAGS_INTEL, 1, 2),
});
constexpr auto names_by_function = std::to_array<std::pair<std::string_view, std::span<const QueryName>>>({
    {"clGetDeviceInfo", of_devices}, {"clGetContextInfo", of_contexts}, {"clGetCommandQueueInfo", of_queues},
    {"clGetMemObjectInfo", of_memory}, {"clGetSamplerInfo", of_samplers}, {"clGetKernelInfo", of_kernels},
    {"clGetEventInfo", of_events}, {"clGetCommandBufferInfoKHR", of_command_buffers}, {"clGetProgramInfo", of_programs},
    {"clGetProgramBuildInfo", of_builds}, {"clGetImageInfo", of_images}, {"clGetPipeInfo", of_pipes},
    {"clGetKernelArgInfo", of_arguments}, {"clGetKernelWorkGroupInfo", of_work_groups},
    {"clGetKernelSubGroupInfo", of_sub_groups}, {"clGetEventProfilingInfo", of_profiling},
    {"clGetMemAllocInfoINTEL", of_allocations},
});
// clang-format on

struct Named {
  std::string_view name;
  int32_t value;
};

// clang-format off
constexpr auto errors = std::to_array<Named>({
    {NAMED(CL_SUCCESS)}, {NAMED(CL_DEVICE_NOT_FOUND)}, {NAMED(CL_DEVICE_NOT_AVAILABLE)},
    {NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE)}, {NAMED(CL_OUT_OF_RESOURCES)}, {NAMED(CL_OUT_OF_HOST_MEMORY)},
    {NAMED(CL_MEM_COPY_OVERLAP)}, {NAMED(CL_IMAGE_FORMAT_NOT_SUPPORTED)}, {NAMED(CL_BUILD_PROGRAM_FAILURE)},
    {NAMED(CL_MAP_FAILURE)}, {NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET)}, {NAMED(CL_COMPILE_PROGRAM_FAILURE)},
    {NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)}, {NAMED(CL_LINK_PROGRAM_FAILURE)},
    {NAMED(CL_DEVICE_PARTITION_FAILED)}, {NAMED(CL_INVALID_VALUE)}, {NAMED(CL_INVALID_PLATFORM)},
    {NAMED(CL_INVALID_DEVICE)}, {NAMED(CL_INVALID_CONTEXT)}, {NAMED(CL_INVALID_QUEUE_PROPERTIES)},
    {NAMED(CL_INVALID_COMMAND_QUEUE)}, {NAMED(CL_INVALID_HOST_PTR)}, {NAMED(CL_INVALID_MEM_OBJECT)},
    {NAMED(CL_INVALID_IMAGE_SIZE)}, {NAMED(CL_INVALID_SAMPLER)}, {NAMED(CL_INVALID_BINARY)}, {NAMED(CL_INVALID_PROGRAM)},
    {NAMED(CL_INVALID_PROGRAM_EXECUTABLE)}, {NAMED(CL_INVALID_KERNEL_NAME)}, {NAMED(CL_INVALID_KERNEL)},
    {NAMED(CL_INVALID_ARG_VALUE)}, {NAMED(CL_INVALID_KERNEL_ARGS)}, {NAMED(CL_INVALID_EVENT_WAIT_LIST)},
    {NAMED(CL_INVALID_EVENT)}, {NAMED(CL_INVALID_OPERATION)}, {NAMED(CL_INVALID_PROPERTY)},
    {NAMED(CL_INVALID_IMAGE_DESCRIPTOR)}, {NAMED(CL_INVALID_DEVICE_PARTITION_COUNT)}, {NAMED(CL_CONTEXT_TERMINATED_KHR)},
    {NAMED(CL_INVALID_COMMAND_BUFFER_KHR)}, {NAMED(CL_INVALID_SEMAPHORE_KHR)}, {NAMED(CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)},
    {NAMED(CL_INCOMPATIBLE_COMMAND_QUEUE_KHR)}, {NAMED(CL_PROFILING_INFO_NOT_AVAILABLE)}, {NAMED(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)},
    {NAMED(CL_INVALID_BUFFER_SIZE)}, {NAMED(CL_INVALID_PIPE_SIZE)}, {NAMED(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)},
    {NAMED(CL_INVALID_ARG_INDEX)}, {NAMED(CL_INVALID_ARG_SIZE)}, {NAMED(CL_INVALID_WORK_DIMENSION)},
    {NAMED(CL_INVALID_WORK_GROUP_SIZE)}, {NAMED(CL_INVALID_GLOBAL_WORK_SIZE)}, {NAMED(CL_INVALID_GLOBAL_OFFSET)},
    {NAMED(CL_IMAGE_FORMAT_MISMATCH)}, {NAMED(CL_INVALID_BUILD_OPTIONS)}, {NAMED(CL_INVALID_SPEC_ID)},
    {NAMED(CL_INVALID_DEVICE_TYPE)}, {NAMED(CL_INVALID_KERNEL_DEFINITION)}, {NAMED(CL_INVALID_WORK_ITEM_SIZE)},
});
// clang-format on

constexpr auto statuses =
    std::to_array<Named>({{NAMED(CL_COMPLETE)}, {NAMED(CL_RUNNING)}, {NAMED(CL_SUBMITTED)}, {NAMED(CL_QUEUED)}});

std::string name_in(std::span<const Named> table, int32_t value) {
  const auto found = std::ranges::find(table, value, &Named::value);
  return found == table.end() ? std::to_string(value) : std::string(found->name);
}

}  // namespace

QueryName query_name(Call call, Kind subject) {
  const auto* found =
      std::ranges::find_if(queries, [&](const QueryRow& row) { return row.call == call && row.kinds.has(subject); });
  return found == queries.end() ? QueryName{} : found->name;
}

std::span<const QueryName> query_names(Call call, Kind subject) {
  const CallInfo& row = info(call);
  const std::string_view function =
      row.function_of_kind != nullptr ? info(subject).*row.function_of_kind : row.function;
  for (const auto& [asked, names] : names_by_function) {
    if (asked == function) return names;
  }
  return {};
}

std::string error_name(int32_t code) { return name_in(errors, code); }

std::string status_name(int32_t status) { return name_in(statuses, status); }

}  // namespace cllife

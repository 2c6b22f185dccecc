// The names of the API's constants.

#include <CL/cl_ext.h>

#include <algorithm>

#include "model/calls.hpp"

#define NAMED(constant) #constant, constant

namespace cllife {
namespace {

struct QueryRow {
  Call call;
  Kinds kinds;
  QueryName name;
};

constexpr auto queries = std::to_array<QueryRow>({
    {Call::count, kinds::devices, {NAMED(CL_DEVICE_REFERENCE_COUNT), {1, 2}}},
    {Call::count, Kind::context, {NAMED(CL_CONTEXT_REFERENCE_COUNT), {1, 0}}},
    {Call::count, kinds::queues, {NAMED(CL_QUEUE_REFERENCE_COUNT), {1, 0}}},
    {Call::count, kinds::memory, {NAMED(CL_MEM_REFERENCE_COUNT), {1, 0}}},
    {Call::count, Kind::sampler, {NAMED(CL_SAMPLER_REFERENCE_COUNT), {1, 0}}},
    {Call::count, Kind::program, {NAMED(CL_PROGRAM_REFERENCE_COUNT), {1, 0}}},
    {Call::count, Kind::kernel, {NAMED(CL_KERNEL_REFERENCE_COUNT), {1, 0}}},
    {Call::count, kinds::events, {NAMED(CL_EVENT_REFERENCE_COUNT), {1, 0}}},
    {Call::count, Kind::command_buffer, {NAMED(CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR), {1, 2}}},
    {Call::count, Kind::semaphore, {NAMED(CL_SEMAPHORE_REFERENCE_COUNT_KHR), {1, 2}}},
    {Call::context_of, kinds::queues, {NAMED(CL_QUEUE_CONTEXT), {1, 0}}},
    {Call::context_of, kinds::memory, {NAMED(CL_MEM_CONTEXT), {1, 0}}},
    {Call::context_of, Kind::sampler, {NAMED(CL_SAMPLER_CONTEXT), {1, 0}}},
    {Call::context_of, Kind::program, {NAMED(CL_PROGRAM_CONTEXT), {1, 0}}},
    {Call::context_of, Kind::kernel, {NAMED(CL_KERNEL_CONTEXT), {1, 0}}},
    {Call::context_of, kinds::events, {NAMED(CL_EVENT_CONTEXT), {1, 1}}},
    {Call::context_of, Kind::semaphore, {NAMED(CL_SEMAPHORE_CONTEXT_KHR), {1, 2}}},
    {Call::device_of, Kind::context, {NAMED(CL_CONTEXT_DEVICES), {1, 0}}},
    {Call::device_of, kinds::queues, {NAMED(CL_QUEUE_DEVICE), {1, 0}}},
    {Call::device_of, Kind::program, {NAMED(CL_PROGRAM_DEVICES), {1, 0}}},
    {Call::queue_of, kinds::events, {NAMED(CL_EVENT_COMMAND_QUEUE), {1, 0}}},
    {Call::queue_of, Kind::command_buffer, {NAMED(CL_COMMAND_BUFFER_QUEUES_KHR), {1, 2}}},
    {Call::parent_of, kinds::memory, {NAMED(CL_MEM_ASSOCIATED_MEMOBJECT), {1, 1}}},
    {Call::parent_of, Kind::sub_device, {NAMED(CL_DEVICE_PARENT_DEVICE), {1, 2}}},
    {Call::program_of, Kind::kernel, {NAMED(CL_KERNEL_PROGRAM), {1, 0}}},
    {Call::default_queue_of, kinds::queues, {NAMED(CL_QUEUE_DEVICE_DEFAULT), {2, 1}}},
    {Call::status, kinds::events, {NAMED(CL_EVENT_COMMAND_EXECUTION_STATUS), {1, 0}}},
    {Call::map_count, kinds::memory, {NAMED(CL_MEM_MAP_COUNT), {1, 0}}},
    {Call::build_status, Kind::program, {NAMED(CL_PROGRAM_BUILD_STATUS), {1, 0}}},
});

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
    {NAMED(CL_INVALID_COMMAND_BUFFER_KHR)}, {NAMED(CL_INVALID_SEMAPHORE_KHR)},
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

std::string error_name(int32_t code) { return name_in(errors, code); }

std::string status_name(int32_t status) { return name_in(statuses, status); }

}  // namespace cllife

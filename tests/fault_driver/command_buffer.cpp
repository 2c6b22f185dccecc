// cl_khr_command_buffer. Recorded commands run in order, which satisfies any sync-points.
#include "tests/fault_driver/kernel.hpp"

namespace cllife::fault_driver {
namespace {

// CL_COMMAND_BUFFER_CONTEXT_KHR, which older headers lack.
constexpr cl_command_buffer_info_khr context_query = 0x1299;

cl_command_buffer_khr create(cl_uint count, const cl_command_queue* queues, const cl_properties* /*properties*/) {
  check(count == 1 && queues != nullptr, CL_INVALID_VALUE);
  const Ref<Queue> queue = get<Queue>(*queues);
  const Ref<CommandBuffer> buffer = make<CommandBuffer>(queue->context);
  buffer->queue = queue;
  return publish(buffer);
}

void record_kernel(cl_command_buffer_khr handle, cl_command_queue queue, const cl_properties* /*properties*/,
                   cl_kernel kernel, cl_uint dimensions, const size_t* /*offset*/, const size_t* global_size,
                   const size_t* /*local_size*/, cl_uint /*wait_count*/, const cl_sync_point_khr* /*wait_list*/,
                   cl_sync_point_khr* sync_point, cl_mutable_command_khr* /*mutable_handle*/) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(handle);
  check(queue == nullptr, CL_INVALID_COMMAND_QUEUE);
  check(!buffer->finalized, CL_INVALID_OPERATION);
  buffer->launches.emplace_back(kernel, *buffer->context, dimensions, global_size);
  if (sync_point != nullptr) *sync_point = buffer->launches.size();
}

void finalize(cl_command_buffer_khr handle) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(handle);
  check(!buffer->finalized, CL_INVALID_OPERATION);
  buffer->finalized = true;
}

void enqueue_buffer(cl_uint count, cl_command_queue* queues, cl_command_buffer_khr handle, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* event) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(handle);
  check(count == (queues == nullptr ? 0 : 1), CL_INVALID_VALUE);
  check(buffer->finalized, CL_INVALID_OPERATION);
  const Ref<Queue> queue = queues == nullptr ? buffer->queue : get<Queue>(*queues);
  const Ref<Command> command = new_command(queue, CL_COMMAND_COMMAND_BUFFER_KHR, wait_count, wait_list);
  command->use(buffer);
  for (const Launch& launch : buffer->launches) launch.add_to(*command);
  enqueue(command, event);
}

void info(cl_command_buffer_khr handle, cl_command_buffer_info_khr name, size_t size, void* out, size_t* size_out) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return reply.value(reported_count(*buffer));
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return reply.value<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR: return reply.value(queried_handle(buffer->queue));
    case context_query: return reply.value(queried_handle(buffer->context));
    case CL_COMMAND_BUFFER_STATE_KHR:
      return reply.value<cl_command_buffer_state_khr>(buffer->finalized ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR
                                                                        : CL_COMMAND_BUFFER_STATE_RECORDING_KHR);
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

void add_command_buffer_calls(Api& api) {
  constexpr Feature extension = "cl_khr_command_buffer";
  CLLIFE_EXTENSION(clCreateCommandBufferKHR, create, extension);
  CLLIFE_EXTENSION(clRetainCommandBufferKHR, retain<CommandBuffer>, extension);
  CLLIFE_EXTENSION(clReleaseCommandBufferKHR, release<CommandBuffer>, extension);
  CLLIFE_EXTENSION(clCommandNDRangeKernelKHR, record_kernel, extension);
  CLLIFE_EXTENSION(clFinalizeCommandBufferKHR, finalize, extension);
  CLLIFE_EXTENSION(clEnqueueCommandBufferKHR, enqueue_buffer, extension);
  CLLIFE_EXTENSION(clGetCommandBufferInfoKHR, info, extension);
}

}  // namespace cllife::fault_driver

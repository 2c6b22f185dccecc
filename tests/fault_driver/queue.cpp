// Command-queues, markers and barriers.
#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {
namespace {

cl_command_queue create_queue(cl_context context_handle, cl_device_id device, cl_command_queue_properties properties) {
  const Ref<Context> context = get<Context>(context_handle);
  check(get<Device>(device) == context->device, CL_INVALID_DEVICE);
  check_not_terminated(*context);
  const bool out_of_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0;
  const bool on_device = (properties & CL_QUEUE_ON_DEVICE) != 0;
  const bool is_default = (properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0;
  check((out_of_order || !on_device) && (on_device || !is_default), CL_INVALID_VALUE);
  if (on_device) require(20, "device-queues");
  if (out_of_order && !on_device) require(10, "out-of-order");

  if (is_default && !fault("default-queue-shared")) {
    const Ref<Queue> existing = context->default_queue.lock();
    if (existing && !existing->dropped()) return publish(existing);
  }
  const Ref<Queue> queue = make<Queue>(context);
  queue->properties = properties;
  context->queues.push_back(queue.get());
  if (is_default) context->default_queue = queue;
  return publish(queue);
}

cl_command_queue create_queue_from_list(cl_context context, cl_device_id device, const cl_queue_properties* list) {
  cl_command_queue_properties properties = 0;
  for_each_property(list, [&](auto name, auto value) {
    check(name == CL_QUEUE_PROPERTIES || name == CL_QUEUE_SIZE, CL_INVALID_VALUE);
    if (name == CL_QUEUE_PROPERTIES) properties = value;
  });
  return create_queue(context, device, properties);
}

void queue_info(cl_command_queue handle, cl_command_queue_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Queue> queue = get<Queue>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_QUEUE_REFERENCE_COUNT: return reply.value(reported_count(*queue));
    case CL_QUEUE_CONTEXT: return reply.value(queried_handle(queue->context));
    case CL_QUEUE_DEVICE: return reply.value(queried_handle(queue->context->device));
    case CL_QUEUE_PROPERTIES: return reply.value(queue->properties);
    case CL_QUEUE_DEVICE_DEFAULT: return reply.value(queried_handle(queue->context->default_queue.lock()), 21);
    default: throw Error{CL_INVALID_VALUE};
  }
}

void flush_queue(cl_command_queue handle) {
  const Ref<Queue> queue = get_even_zombie<Queue>(handle);
  flush(*queue);
  check(!queue->zombie, Queue::invalid);
}

void finish_queue(cl_command_queue handle) {
  const Ref<Queue> queue = get_even_zombie<Queue>(handle);
  std::vector<Ref<Event>> events;
  events.reserve(queue->pending.size());
  for (const Ref<Command>& command : queue->pending) events.push_back(command->event);
  await(events);
  wait_until([&] { return !queue->stuck; });
  check(!queue->zombie, Queue::invalid);
}

template <cl_command_type type>
void enqueue_fence(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, type, wait_count, wait_list);
  command->after_all = wait_count == 0;
  if (type == CL_COMMAND_BARRIER) {
    command->before_all = true;
    if (fault("hang") && wait_count != 0) command->queue->stuck = true;
  }
  enqueue(command, event);
}

void enqueue_marker(cl_command_queue queue, cl_event* event) {
  check(event != nullptr, CL_INVALID_VALUE);
  enqueue_fence<CL_COMMAND_MARKER>(queue, 0, nullptr, event);
}

void enqueue_barrier(cl_command_queue queue) { enqueue_fence<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr); }

}  // namespace

void Queue::released() {
  if (!fault("queue-release-flushes")) flush(*this);
}

void add_queue_calls(Api& api) {
  CLLIFE_CORE(clCreateCommandQueue, create_queue);
  CLLIFE_CORE(clCreateCommandQueueWithProperties, create_queue_from_list, 20);
  CLLIFE_CORE(clRetainCommandQueue, retain<Queue>);
  CLLIFE_CORE(clReleaseCommandQueue, release<Queue>);
  CLLIFE_CORE(clGetCommandQueueInfo, queue_info);
  CLLIFE_CORE(clFlush, flush_queue);
  CLLIFE_CORE(clFinish, finish_queue);
  CLLIFE_CORE(clEnqueueMarker, enqueue_marker);
  CLLIFE_CORE(clEnqueueBarrier, enqueue_barrier);
  CLLIFE_CORE(clEnqueueMarkerWithWaitList, enqueue_fence<CL_COMMAND_MARKER>, 12);
  CLLIFE_CORE(clEnqueueBarrierWithWaitList, enqueue_fence<CL_COMMAND_BARRIER>, 12);
}

}  // namespace cllife::fault_driver

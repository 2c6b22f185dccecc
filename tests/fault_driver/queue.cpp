// Command-queues, markers and barriers.
#include <atomic>

#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {
namespace {

std::atomic<unsigned> owned_queues = 0;  // For the crash/exit fault, whose handler takes no lock.

void crash_at_exit() {
  [[maybe_unused]] static const int once = std::atexit([] {
    if (owned_queues != 0) crash();
  });
}

constexpr cl_command_queue_properties host_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

Ref<Queue> new_queue(cl_context context, cl_device_id device) {
  Ref<Queue> queue = make<Queue>(get<Context>(context));
  queue->device = get_device(device, queue->context->devices);
  return queue;
}

// Publishes the queue, or else the default on-device queue that it would duplicate.
cl_command_queue open_queue(const Ref<Queue>& queue) {
  const bool is_default = (queue->properties & CL_QUEUE_ON_DEVICE_DEFAULT) != 0;
  check(queue->on_device() ? !queue->in_order() : !is_default, CL_INVALID_VALUE);
  if (queue->on_device()) require(20, "device-queues");
  if (!queue->in_order() && !queue->on_device()) require(10, "out-of-order");
  if (is_default) {
    std::weak_ptr<Queue>& current = queue->context->default_queues[queue->device.get()];
    const Ref<Queue> existing = current.lock();
    if (existing && !existing->dropped() && !fault("default-queue-shared")) return publish(existing);
    current = queue;
  }
  queue->context->queues.push_back(queue.get());
  ++owned_queues;
  if (fault("crash/exit")) crash_at_exit();
  return publish(queue);
}

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties properties) {
  const Ref<Queue> queue = new_queue(context, device);
  check_flags(properties, host_properties);
  queue->properties = properties;
  return open_queue(queue);
}

cl_command_queue create_queue_from_list(cl_context context, cl_device_id device, const cl_queue_properties* list) {
  const Ref<Queue> queue = new_queue(context, device);
  bool sized = false;
  queue->property_list = read_properties(list, CL_INVALID_VALUE, [&](auto name, auto value) {
    if (name == CL_QUEUE_PROPERTIES) {
      queue->properties = value;
    } else {
      check(name == CL_QUEUE_SIZE && value <= device_queue_size, CL_INVALID_VALUE);
      queue->size = value;
      sized = true;
    }
  });
  check_flags(queue->properties, host_properties | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT);
  check(!sized || queue->on_device(), CL_INVALID_VALUE);
  return open_queue(queue);
}

void set_default_queue(cl_context context_handle, cl_device_id device_handle, cl_command_queue handle) {
  const Ref<Context> context = get<Context>(context_handle);
  const Ref<Device> device = get_device(device_handle, context->devices);
  const Ref<Queue> queue = get<Queue>(handle);
  check(queue->on_device() && queue->context == context && queue->device == device, CL_INVALID_COMMAND_QUEUE);
  context->default_queues[device.get()] = queue;
}

void queue_info(cl_command_queue handle, cl_command_queue_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Queue> queue = get<Queue>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_QUEUE_REFERENCE_COUNT: return reply.value(reported_count(*queue));
    case CL_QUEUE_CONTEXT: return reply.value(queried_handle(queue->context));
    case CL_QUEUE_DEVICE: return reply.value(queried_handle(queue->device));
    case CL_QUEUE_PROPERTIES: return reply.value(queue->properties);
    case CL_QUEUE_PROPERTIES_ARRAY: return reply.list(queue->property_list, 30);
    case CL_QUEUE_SIZE:
      require(20);
      check(queue->on_device(), CL_INVALID_COMMAND_QUEUE);
      return reply.value(queue->size);
    case CL_QUEUE_DEVICE_DEFAULT:
      return reply.value(queried_handle(queue->context->default_queues[queue->device.get()].lock()), 21);
    default: throw Error{CL_INVALID_VALUE};
  }
}

void flush_queue(cl_command_queue handle) {
  const Ref<Queue> queue = get_even_zombie<Queue>(handle);
  check(!queue->on_device(), CL_INVALID_COMMAND_QUEUE);
  flush(*queue);
  check(!queue->zombie, Queue::invalid);
}

void finish_queue(cl_command_queue handle) {
  const Ref<Queue> queue = get_even_zombie<Queue>(handle);
  check(!queue->on_device(), CL_INVALID_COMMAND_QUEUE);
  std::vector<Ref<Event>> events;
  events.reserve(queue->pending.size());
  for (const Ref<Command>& command : queue->pending) events.push_back(command->event);
  await(events);
  for (const volatile bool spins = queue->stuck && fault("hang/spins"); spins;) {
    void* volatile task = std::malloc(64);  // As a scheduler of tasks may, while it waits.
    std::free(task);
  }
  wait_until([&] { return !queue->stuck; });
  check(!queue->zombie, Queue::invalid);
}

template <cl_command_type type>
void enqueue_fence(cl_command_queue queue, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, type, wait_count, wait_list);
  command->after_all = wait_count == 0;
  if (type == CL_COMMAND_BARRIER) {
    command->before_all = true;
    if ((fault("hang") || fault("hang/spins")) && wait_count != 0) command->queue->stuck = true;
  }
  enqueue(command, event);
}

void enqueue_marker(cl_command_queue queue, cl_event* event) {
  check(event != nullptr, CL_INVALID_VALUE);
  enqueue_fence<CL_COMMAND_MARKER>(queue, 0, nullptr, event);
}

void enqueue_barrier(cl_command_queue queue) { enqueue_fence<CL_COMMAND_BARRIER>(queue, 0, nullptr, nullptr); }

void enqueue_wait(cl_command_queue queue, cl_uint count, const cl_event* events) {
  for (cl_event event : nonempty_list(count, events)) check(event != nullptr, CL_INVALID_EVENT);
  enqueue_fence<CL_COMMAND_BARRIER>(queue, count, events, nullptr);
}

}  // namespace

void Queue::released() {
  if (owned == 0) --owned_queues;
  if (!fault("queue-release-flushes")) flush(*this);
}

void add_queue_calls(Api& api) {
  CLLIFE_CORE(clCreateCommandQueue, create_queue);
  CLLIFE_CORE(clCreateCommandQueueWithProperties, create_queue_from_list, 20);
  CLLIFE_CORE(clRetainCommandQueue, retain<Queue>);
  CLLIFE_CORE(clReleaseCommandQueue, release<Queue>);
  CLLIFE_CORE(clGetCommandQueueInfo, queue_info);
  CLLIFE_CORE(clSetDefaultDeviceCommandQueue, set_default_queue, 21, "device-queues");
  CLLIFE_CORE(clEnqueueWaitForEvents, enqueue_wait);
  CLLIFE_CORE(clFlush, flush_queue);
  CLLIFE_CORE(clFinish, finish_queue);
  CLLIFE_CORE(clEnqueueMarker, enqueue_marker);
  CLLIFE_CORE(clEnqueueBarrier, enqueue_barrier);
  CLLIFE_CORE(clEnqueueMarkerWithWaitList, enqueue_fence<CL_COMMAND_MARKER>, 12);
  CLLIFE_CORE(clEnqueueBarrierWithWaitList, enqueue_fence<CL_COMMAND_BARRIER>, 12);
}

}  // namespace cllife::fault_driver

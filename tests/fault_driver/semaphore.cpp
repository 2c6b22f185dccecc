// cl_khr_semaphore. The nth wait enqueued on a semaphore waits for the event of its nth signal.
#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {
namespace {

struct Semaphore : Kind<cl_semaphore_khr, CL_INVALID_SEMAPHORE_KHR> {
  // Those that have no partner yet. One of the two is always empty.
  std::deque<Ref<Event>> signals;
  std::deque<std::weak_ptr<Command>> waits;
  std::vector<cl_semaphore_properties_khr> properties;
};

void pair_up(Semaphore& semaphore) {
  if (semaphore.signals.empty() || semaphore.waits.empty()) return;
  if (const Ref<Command> wait = semaphore.waits.front().lock()) {
    wait->waits.push_back(semaphore.signals.front());
    --wait->missing_signals;
  }
  semaphore.signals.pop_front();
  semaphore.waits.pop_front();
}

void join_semaphores(const Ref<Command>& command) {
  for (const Ref<Object>& used : command->uses) {
    auto& semaphore = static_cast<Semaphore&>(*used);
    if (command->event->type == CL_COMMAND_SEMAPHORE_SIGNAL_KHR) {
      semaphore.signals.push_back(command->event);
    } else {
      semaphore.waits.emplace_back(command);
      ++command->missing_signals;
    }
    pair_up(semaphore);
  }
}

cl_semaphore_khr create(cl_context context, const cl_semaphore_properties_khr* properties) {
  const Ref<Semaphore> semaphore = make<Semaphore>(get<Context>(context));
  check(properties != nullptr && *properties != 0, CL_INVALID_VALUE);
  semaphore->properties = read_properties(properties, CL_INVALID_PROPERTY, [](auto name, auto value) {
    check(name == CL_SEMAPHORE_TYPE_KHR && value == CL_SEMAPHORE_TYPE_BINARY_KHR, CL_INVALID_PROPERTY);
  });
  return publish(semaphore);
}

template <cl_command_type type>
void enqueue_operation(cl_command_queue queue, cl_uint count, const cl_semaphore_khr* handles,
                       const cl_semaphore_payload_khr* /*payloads*/, cl_uint wait_count, const cl_event* wait_list,
                       cl_event* event) {
  const Ref<Command> command = new_command(queue, type, wait_count, wait_list);
  for (cl_semaphore_khr handle : nonempty_list(count, handles)) command->use(get<Semaphore>(handle));
  command->accepted = [unqueued = std::weak_ptr(command)] { join_semaphores(unqueued.lock()); };
  enqueue(command, event);
}

void info(cl_semaphore_khr handle, cl_semaphore_info_khr name, size_t size, void* out, size_t* size_out) {
  const Ref<Semaphore> semaphore = get<Semaphore>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_SEMAPHORE_REFERENCE_COUNT_KHR: return reply.value(reported_count(*semaphore));
    case CL_SEMAPHORE_CONTEXT_KHR: return reply.value(queried_handle(semaphore->context));
    case CL_SEMAPHORE_TYPE_KHR: return reply.value<cl_semaphore_type_khr>(CL_SEMAPHORE_TYPE_BINARY_KHR);
    case CL_SEMAPHORE_PROPERTIES_KHR: return reply.list(semaphore->properties);
    case CL_SEMAPHORE_PAYLOAD_KHR:
      return reply.value<cl_semaphore_payload_khr>(std::ranges::any_of(semaphore->signals, &Event::ended));
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

void add_semaphore_calls(Api& api) {
  constexpr Feature extension = "cl_khr_semaphore";
  CLLIFE_EXTENSION(clCreateSemaphoreWithPropertiesKHR, create, extension);
  CLLIFE_EXTENSION(clRetainSemaphoreKHR, retain<Semaphore>, extension);
  CLLIFE_EXTENSION(clReleaseSemaphoreKHR, release<Semaphore>, extension);
  CLLIFE_EXTENSION(clGetSemaphoreInfoKHR, info, extension);
  CLLIFE_EXTENSION(clEnqueueSignalSemaphoresKHR, enqueue_operation<CL_COMMAND_SEMAPHORE_SIGNAL_KHR>, extension);
  CLLIFE_EXTENSION(clEnqueueWaitSemaphoresKHR, enqueue_operation<CL_COMMAND_SEMAPHORE_WAIT_KHR>, extension);
}

}  // namespace cllife::fault_driver

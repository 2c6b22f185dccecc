#include "tests/fault_driver/command_buffer.hpp"

namespace cllife::fault_driver {
namespace {

// Names that only some revisions of the headers have.
constexpr cl_command_buffer_info_khr context_query = 0x1299;
constexpr cl_bitfield simultaneous_use_flag = 1 << 0;
constexpr cl_command_buffer_state_khr pending_state = 2;

// Recorded commands name no other kind of object.
Memory& as_memory(const Ref<Object>& used) { return static_cast<Memory&>(*used); }

// 0.9.8 has no such state.
bool pending(const CommandBuffer& buffer) { return revision() < 8 && buffer.commands != 0; }

cl_command_buffer_khr create(cl_uint count, const cl_command_queue* queues, const cl_properties* properties) {
  check(count == 1 && queues != nullptr, CL_INVALID_VALUE);
  const Ref<Queue> queue = get<Queue>(*queues);
  check(!queue->on_device(), CL_INVALID_COMMAND_QUEUE);
  const Ref<CommandBuffer> buffer = make<CommandBuffer>(queue->context);
  buffer->queue = queue;
  buffer->properties = read_properties(properties, CL_INVALID_VALUE, [&](auto name, auto flags) {
    check(name == CL_COMMAND_BUFFER_FLAGS_KHR, CL_INVALID_VALUE);
    check_flags(flags, revision() < 8 ? simultaneous_use_flag : 0);
    buffer->simultaneous = flags != 0;
  });
  return publish(buffer);
}

cl_command_buffer_khr remap(cl_command_buffer_khr handle, cl_bool automatic, cl_uint count,
                            const cl_command_queue* queues, cl_uint handle_count, const cl_mutable_command_khr* handles,
                            cl_mutable_command_khr* copies) {
  const Ref<CommandBuffer> source = get<CommandBuffer>(handle);
  check(count == 1 && queues != nullptr && handle_count == 0 && handles == nullptr && copies == nullptr,
        CL_INVALID_VALUE);
  check(automatic == CL_FALSE, CL_INVALID_OPERATION);
  const Ref<CommandBuffer> copy = make<CommandBuffer>(source->context);
  copy->queue = get<Queue>(*queues);
  check(copy->queue->context == source->context, CL_INVALID_CONTEXT);
  if (!fault("command-buffer-lifetime/remap")) {
    copy->recorded = source->recorded;
    copy->last_barrier = source->last_barrier;
  }
  for (Recorded& recorded : copy->recorded) {
    recorded.queue = copy->queue;
    for (const Ref<Object>& used : recorded.uses) ++as_memory(used).recordings;
  }
  copy->finalized = source->finalized;
  return publish(copy);
}

void barrier(Recorded& recorded) { recorded.barrier = true; }

void finalize(cl_command_buffer_khr handle) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(handle);
  if (buffer->finalized) require_revision(1);  // 0.9.0 names no error for this.
  check(!buffer->finalized, CL_INVALID_OPERATION);
  buffer->finalized = true;
}

Ref<Queue> substitute(const Queue& original, cl_command_queue handle) {
  Ref<Queue> queue = get<Queue>(handle);
  check(queue->context == original.context, CL_INVALID_CONTEXT);
  check(queue->device == original.device, revision() < 7 ? CL_INCOMPATIBLE_COMMAND_QUEUE_KHR : CL_INVALID_DEVICE);
  check(revision() >= 7 || queue->properties == original.properties, CL_INCOMPATIBLE_COMMAND_QUEUE_KHR);
  return queue;
}

// Each command gets a random rank above those of the commands that it follows.
std::vector<std::pair<size_t, const Recorded*>> any_allowed_order(const CommandBuffer& buffer) {
  std::vector<std::pair<size_t, const Recorded*>> ranked;
  ranked.reserve(buffer.recorded.size());
  for (const Recorded& recorded : buffer.recorded) {
    size_t floor = 0;
    for (const size_t earlier : recorded.after) floor = std::max(floor, ranked[earlier].first);
    ranked.emplace_back(floor + 1 + random_below(1U << random_below(8)), &recorded);
  }
  std::ranges::sort(ranked);
  return ranked;
}

// The command holds the command-buffer, and so `recorded`.
void replay(const Recorded& recorded, Command& command) {
  if (recorded.launch) recorded.launch->add_to(command);
  for (const Ref<Allocation>& allocation : recorded.allocations) command.use_allocation(allocation);
  if (!recorded.effect) return;
  append(command.effect, [&recorded] {
    if (!fault("command-buffer-lifetime/holds") || std::ranges::none_of(recorded.uses, &Object::dropped))
      recorded.effect();
  });
}

// From 0.9.8, a submission that does not depend on the one before it is undefined. It shows when it runs first.
Task refuse_overtaking(const std::weak_ptr<Event>& earlier) {
  if (revision() < 8 || settings().faults != 0) return nullptr;
  return [earlier] {
    const Ref<Event> event = earlier.lock();
    if (event && !event->ended()) illegal("a command-buffer is in simultaneous use");
  };
}

void submit(cl_uint count, cl_command_queue* queues, cl_command_buffer_khr handle, cl_uint wait_count,
            const cl_event* wait_list, cl_event* event) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(handle);
  check(list_of(count, queues).size() <= 1, CL_INVALID_VALUE);
  const Ref<Queue> queue = count == 0 ? buffer->queue : substitute(*buffer->queue, *queues);
  const Ref<Command> command = new_command(queue, CL_COMMAND_COMMAND_BUFFER_KHR, wait_count, wait_list);
  check(buffer->finalized && (buffer->simultaneous || !pending(*buffer)), CL_INVALID_OPERATION);
  command->use(buffer);
  command->host_step = refuse_overtaking(buffer->last_submission);
  for (const auto& [rank, recorded] : any_allowed_order(*buffer)) replay(*recorded, *command);
  command->accepted = [buffer, submission = command->event] { buffer->last_submission = submission; };
  enqueue(command, event);
}

cl_command_buffer_state_khr state(const CommandBuffer& buffer) {
  if (pending(buffer)) return pending_state;
  return buffer.finalized ? CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR : CL_COMMAND_BUFFER_STATE_RECORDING_KHR;
}

void info(cl_command_buffer_khr handle, cl_command_buffer_info_khr name, size_t size, void* out, size_t* size_out) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR: return reply.value(reported_count(*buffer));
    case CL_COMMAND_BUFFER_NUM_QUEUES_KHR: return reply.value<cl_uint>(1);
    case CL_COMMAND_BUFFER_QUEUES_KHR: return reply.value(queried_handle(buffer->queue));
    case CL_COMMAND_BUFFER_STATE_KHR: return reply.value(state(*buffer));
    case CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR: return reply.list(buffer->properties);
    case context_query: require_revision(2); return reply.value(queried_handle(buffer->context));
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

void require_revision(Revision least) {
  require(12, "cl_khr_command_buffer");
  if (revision() < least) illegal("needs cl_khr_command_buffer 0.9." + std::to_string(least));
}

CommandBuffer::~CommandBuffer() {
  for (const Recorded& each : recorded) {
    for (const Ref<Object>& used : each.uses) --as_memory(used).recordings;
  }
}

// A sync-point is its command's position, counted from 1.
void record(const Recording& call, const std::function<void(Recorded&)>& plan) {
  const Ref<CommandBuffer> buffer = get<CommandBuffer>(call.buffer);
  check(call.queue == nullptr, CL_INVALID_COMMAND_QUEUE);
  check(!buffer->finalized, CL_INVALID_OPERATION);
  check((call.properties == nullptr || *call.properties == 0) && call.mutable_handle == nullptr, CL_INVALID_VALUE);
  const size_t index = buffer->recorded.size();
  Recorded recorded;
  recorded.queue = buffer->queue;
  for (const cl_sync_point_khr point : list_of(call.wait_count, call.wait_list, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR)) {
    check(point >= 1 && point <= index, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    recorded.after.push_back(point - 1);
  }
  plan(recorded);
  if (recorded.barrier && call.wait_count == 0) {
    for (size_t earlier = 0; earlier < index; ++earlier) recorded.after.push_back(earlier);
  }
  if (buffer->last_barrier) recorded.after.push_back(*buffer->last_barrier);
  if (recorded.barrier || buffer->queue->in_order()) buffer->last_barrier = index;
  for (const Ref<Object>& used : recorded.uses) ++as_memory(used).recordings;
  buffer->recorded.push_back(std::move(recorded));
  if (call.sync_point != nullptr) *call.sync_point = index + 1;
}

void add_command_buffer_calls(Api& api) {
  constexpr Feature extension = "cl_khr_command_buffer";
  CLLIFE_EXTENSION(clCreateCommandBufferKHR, create, extension);
  CLLIFE_EXTENSION(clRetainCommandBufferKHR, retain<CommandBuffer>, extension);
  CLLIFE_EXTENSION(clReleaseCommandBufferKHR, release<CommandBuffer>, extension);
  CLLIFE_EXTENSION(clFinalizeCommandBufferKHR, finalize, extension);
  CLLIFE_EXTENSION(clEnqueueCommandBufferKHR, submit, extension);
  CLLIFE_EXTENSION(clGetCommandBufferInfoKHR, info, extension);
  CLLIFE_EXTENSION(clRemapCommandBufferKHR, remap, "cl_khr_command_buffer_multi_device");
  add_recording<"clCommandBarrierWithWaitListKHR", barrier>(api);
}

}  // namespace cllife::fault_driver

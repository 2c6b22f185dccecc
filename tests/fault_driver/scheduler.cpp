#include "tests/fault_driver/scheduler.hpp"

#include <utility>

#include "tests/fault_driver/command_buffer.hpp"

namespace cllife::fault_driver {
namespace {

// These faults show only while a command is pending, so commands wait for a flush and then start slowly.
bool commands_linger() {
  return fault("queue-release-flushes") || fault("queue-outlives-commands") || fault("inflight-keeps-alive") ||
         fault("event-outlives-use") || fault("command-buffer-lifetime") || fault("inputs-copied");
}

bool loses_effect(const Command& command) {
  if (fault("queue-outlives-commands") && command.queue->dropped()) return true;
  return std::ranges::any_of(command.uses, [](const Ref<Object>& used) {
    if (!used->dropped()) return false;
    const bool command_buffer = dynamic_cast<const CommandBuffer*>(used.get()) != nullptr;
    return command_buffer ? fault("command-buffer-lifetime") : fault("inflight-keeps-alive");
  });
}

bool ignores(const Event& awaited) {
  return fault("event-status-order") || (fault("event-outlives-use") && awaited.dropped()) ||
         (fault("user-event-once") && awaited.status < 0 && !awaited.queue);
}

cl_int any_failure(cl_int cause) {
  const std::array codes{cause, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, CL_INVALID_EVENT, -9999};
  return codes[random_below(codes.size())];
}

void let_go(Command& command) {
  command.host_step = nullptr;
  command.effect = nullptr;
  command.waits.clear();
  command.allocations.clear();
  for (const Ref<Object>& used : std::exchange(command.uses, {})) --used->commands;
}

void end(const Ref<Command>& command) {
  if (command->event->ended()) return;
  let_go(*command);
  Queue& queue = *command->queue;
  const auto next = queue.pending.erase(std::ranges::find(queue.pending, command));
  if (command->outcome < 0 && queue.in_order() && next != queue.pending.end() && (*next)->outcome == CL_COMPLETE &&
      one_in(2)) {
    (*next)->outcome = any_failure(command->outcome);
  }
  command->event->reach(command->outcome);
  advance(*queue.context);
}

// Whenever the lock is given up, the command may be terminated. That clears its steps and sets its outcome.
void execute(Command& command) {
  command.event->reach(CL_RUNNING);
  if (one_in(4)) run_inline_tasks();
  if (command.host_step) {
    command.in_host_step = true;
    command.host_step();
    command.in_host_step = false;
  }
  if (command.effect && command.outcome == CL_COMPLETE && !loses_effect(command)) {
    // A fault that reorders commands can bring this about in a legal program.
    if (settings().faults == 0 && std::ranges::any_of(command.allocations, &Allocation::freed)) {
      illegal("a command runs on an allocation that has been freed");
    }
    command.effect();
  }
  if (one_in(4)) {  // Destructors may come before the change of status.
    let_go(command);
    run_inline_tasks();
  }
}

// The lock is given up for a few instructions, so a thread has to be held up just there.
void leave_a_gap(const Event& event) {
  const bool owned = event.owned != 0;
  unlocked([] {});
  if (owned && event.owned == 0) crash();
}

void run(const Ref<Command>& command) {
  if (fault("crash/gap")) leave_a_gap(*command->event);
  if (commands_linger()) pause_briefly();
  Context& context = *command->queue->context;
  ++context.attachments;
  if (command->outcome == CL_COMPLETE) execute(*command);
  end(command);
  context.detach();
}

// Given that its queue lets it go: whether the command can now run, or else has to fail.
bool settle(Command& command) {
  bool ready = command.missing_signals == 0;
  for (const Ref<Event>& awaited : command.waits) {
    if (ignores(*awaited)) continue;
    if (awaited->status < 0 && command.outcome == CL_COMPLETE) command.outcome = any_failure(awaited->status);
    ready = ready && awaited->ended();
  }
  return ready || command.outcome < 0;
}

void advance(Queue& queue) {
  for (const Ref<Command>& command : queue.pending) {
    if (command->event->status == CL_QUEUED) return;
    const bool its_turn = !command->after_all || command == queue.pending.front();
    if (!command->posted && its_turn && settle(*command)) {
      command->posted = true;
      (commands_linger() || fault("crash/gap") ? post_to_worker : post)([command] { run(command); });
    }
    if (command->before_all) return;
  }
}

void add_waits(Command& command, cl_uint count, const cl_event* handles) {
  for (cl_event handle : list_of(count, handles, CL_INVALID_EVENT_WAIT_LIST)) {
    const Event& awaited = *command.waits.emplace_back(get<Event>(handle, CL_INVALID_EVENT_WAIT_LIST));
    check(awaited.context == command.queue->context, CL_INVALID_CONTEXT);
  }
}

[[noreturn]] void leak_and_refuse(const Command& command) {
  static auto& leaked = *new std::vector<Ref<Object>>;
  leaked.insert(leaked.end(), command.uses.begin(), command.uses.end());
  throw Error{command.late_refusal};
}

}  // namespace

void Work::use(const Ref<Object>& object) {
  check(object->context == queue->context, CL_INVALID_CONTEXT);
  uses.push_back(object);
}

void append(Task& steps, Task next) {
  if (!next) return;
  if (steps) {
    next = [first = std::move(steps), second = std::move(next)] {
      first();
      second();
    };
  }
  steps = std::move(next);
}

Ref<Command> new_command(const Ref<Queue>& queue, cl_command_type type, cl_uint wait_count, const cl_event* wait_list) {
  const Ref<Context>& context = queue->context;
  check(!queue->on_device(), CL_INVALID_COMMAND_QUEUE);
  check(!fault("subdevice-outlives-users") || !queue->device->dropped(), CL_INVALID_COMMAND_QUEUE);
  check(!fault("context-outlives-children") || !context->dropped(), CL_INVALID_CONTEXT);

  auto command = std::make_shared<Command>();
  command->queue = queue;
  command->event = make<Event>(context);
  command->event->queue = queue;
  command->event->type = type;
  command->before_all = queue->in_order();
  try {
    add_waits(*command, wait_count, wait_list);
  } catch (const Error& error) {
    if (!fault("refused-call-is-inert")) throw;
    command->late_refusal = error.code;
  }
  return command;
}

void enqueue(const Ref<Command>& command, cl_event* event_out) {
  if (command->late_refusal != CL_SUCCESS) leak_and_refuse(*command);
  for (const Ref<Event>& awaited : command->waits) {
    check(awaited->status >= 0 || !one_in(4), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  }
  if (command->accepted) std::exchange(command->accepted, nullptr)();
  Queue& queue = *command->queue;
  for (const Ref<Object>& used : command->uses) ++used->commands;
  command->event->reach(CL_QUEUED);
  queue.pending.push_back(command);
  queue.context->sometimes_notify_error();
  // A command-buffer can enqueue on a dropped queue, which the application can no longer flush.
  if (command->flushes || queue.dropped() || (queue.eager && !commands_linger()) || fault("crash/gap")) flush(queue);
  if (command->blocking && !await({&command->event, 1})) {
    throw Error{queue.context->terminated ? CL_CONTEXT_TERMINATED_KHR : CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST};
  }
  if (event_out != nullptr) *event_out = publish(command->event);
}

void flush(Queue& queue) {
  for (auto it = queue.pending.rbegin(); it != queue.pending.rend() && (*it)->event->status == CL_QUEUED; ++it) {
    (*it)->event->reach(CL_SUBMITTED);
  }
  advance(queue);
}

bool await(std::span<const Ref<Event>> events) {
  for (const Ref<Event>& event : events) {
    if (event->queue) flush(*event->queue);
  }
  wait_until([&] { return std::ranges::all_of(events, &Event::ended); });
  return fault("completion-synchronizes") ||
         std::ranges::all_of(events, [](const Ref<Event>& event) { return event->status == CL_COMPLETE; });
}

void advance(Context& context) {
  for (Queue* queue : context.queues) advance(*queue);
}

std::vector<Ref<Event>> terminate_commands(Context& context, cl_int code) {
  std::vector<Ref<Command>> doomed;
  for (const Queue* queue : context.queues) doomed.insert(doomed.end(), queue->pending.begin(), queue->pending.end());
  for (const Ref<Command>& command : doomed) command->outcome = code;
  std::vector<Ref<Event>> unfinished;
  for (const Ref<Command>& command : doomed) {
    if (command->in_host_step) {
      unfinished.push_back(command->event);
    } else {
      end(command);
    }
  }
  return unfinished;
}

}  // namespace cllife::fault_driver

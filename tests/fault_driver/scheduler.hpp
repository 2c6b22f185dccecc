// Commands, from enqueue to their end.
#pragma once

#include <span>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {

// What a command does, whether it is enqueued or recorded.
struct Work {
  // Holds the object for as long as the work lasts.
  void use(const Ref<Object>& object);
  // The same for the allocation that the bytes lie in. Returns null for other host memory.
  Ref<Allocation> use_pointer(const void* pointer, std::size_t size);
  // The same, for a pointer that the device has to be able to reach.
  Ref<Allocation> use_shared_pointer(const void* pointer, std::size_t size);
  void use_allocation(const Ref<Allocation>& allocation);

  Ref<Queue> queue;
  std::vector<Ref<Object>> uses;
  std::vector<Ref<Allocation>> allocations;
  Task host_step;  // The part that takes time or calls user code. It may give up the lock.
  Task effect;     // The part that changes memory. It follows the host step, and keeps the lock.
};

void append(Task& steps, Task next);

struct Command : Work {
  Ref<Event> event;
  std::vector<Ref<Event>> waits;
  Task accepted;                     // What the call itself changes, once nothing can refuse it.
  cl_int late_refusal = CL_SUCCESS;  // For the refused-call-is-inert fault.
  cl_int outcome = CL_COMPLETE;
  unsigned missing_signals = 0;  // Semaphore signals that it waits for and that have not been enqueued.
  bool after_all = false;        // Waits for every earlier command, even in an out-of-order queue.
  bool before_all = false;       // Every later command waits for it.
  bool blocking = false;
  bool flushes = false;
  bool posted = false;
  bool in_host_step = false;
};

Ref<Command> new_command(const Ref<Queue>& queue, cl_command_type type, cl_uint wait_count, const cl_event* wait_list);
inline Ref<Command> new_command(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                                const cl_event* wait_list) {
  return new_command(get<Queue>(queue), type, wait_count, wait_list);
}

void enqueue(const Ref<Command>& command, cl_event* event_out);

// Makes a clEnqueue* function from a plan, which checks the arguments between the queue and the wait list, and fills
// in a Work or a Command.
template <cl_command_type type, auto plan>
struct Enqueuer;

template <cl_command_type type, class Target, class... Args, void (*plan)(Target&, Args...)>
struct Enqueuer<type, plan> {
  static void call(cl_command_queue queue, Args... args, cl_uint wait_count, const cl_event* wait_list,
                   cl_event* event) {
    const Ref<Command> command = new_command(queue, type, wait_count, wait_list);
    plan(*command, args...);
    enqueue(command, event);
  }
};

template <cl_command_type type, auto plan>
inline constexpr auto enqueued = &Enqueuer<type, plan>::call;

void flush(Queue& queue);
// Flushes the events' queues and waits for them to end. Returns whether all are CL_COMPLETE.
bool await(std::span<const Ref<Event>> events);

// Starts every command of the context that can start.
void advance(Context& context);
// Ends every command with `code`: at once, or when its host step returns. Returns the events of the latter.
std::vector<Ref<Event>> terminate_commands(Context& context, cl_int code);

}  // namespace cllife::fault_driver

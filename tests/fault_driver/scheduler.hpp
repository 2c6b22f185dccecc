// Commands, from enqueue to their end.
#pragma once

#include <span>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {

struct Command {
  // Holds the object until the command ends.
  void use(const Ref<Object>& object);

  Ref<Queue> queue;
  Ref<Event> event;
  std::vector<Ref<Event>> waits;
  std::vector<Ref<Object>> uses;
  Task host_step;  // The part that takes time or calls user code. It may give up the lock.
  Task effect;     // The part that changes memory. It follows the host step, and keeps the lock.
  cl_int outcome = CL_COMPLETE;
  unsigned missing_signals = 0;  // Semaphore signals that it waits for and that have not been enqueued.
  bool after_all = false;        // Waits for every earlier command, even in an out-of-order queue.
  bool before_all = false;       // Every later command waits for it.
  bool posted = false;
  bool in_host_step = false;
};

Ref<Command> new_command(const Ref<Queue>& queue, cl_command_type type, cl_uint wait_count, const cl_event* wait_list);
inline Ref<Command> new_command(cl_command_queue queue, cl_command_type type, cl_uint wait_count,
                                const cl_event* wait_list) {
  return new_command(get<Queue>(queue), type, wait_count, wait_list);
}

void enqueue(const Ref<Command>& command, cl_event* event_out, cl_bool blocking = CL_FALSE);
void flush(Queue& queue);
// Flushes the events' queues and waits for them to end. Returns whether all are CL_COMPLETE.
bool await(std::span<const Ref<Event>> events);

// Starts every command of the context that can start.
void advance(Context& context);
// Ends every command with `code`: at once, or when its host step returns. Returns the events of the latter.
std::vector<Ref<Event>> terminate_commands(Context& context, cl_int code);

}  // namespace cllife::fault_driver

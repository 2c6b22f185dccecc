// Runs the programs that a Runner puts on the trace buffer, one for each request.

#include <dlfcn.h>

#include <iostream>
#include <thread>

#include "model/text.hpp"
#include "runner/executor.hpp"
#include "runner/fork_server.hpp"
#include "runner/leaks.hpp"
#include "runner/shared.hpp"
#include "runner/supervised.hpp"

namespace {

using namespace cllife;

/// Made before any driver is loaded, and so destroyed after the driver's own static objects.
const struct AfterMain {
  ~AfterMain() { Executor::run_exit_blocks(); }
} after_main;

/// Says why the loader cannot use a driver's library, which it keeps to itself.
int explain_library(const char* name) {
  const void* library = dlopen(name, RTLD_NOW);
  if (library == nullptr) std::cerr << dlerror() << '\n';
  return static_cast<int>(library == nullptr);
}

[[noreturn]] void serve(WorkerContext& worker_context) {
  TraceBuffer& trace_buffer = worker_context.trace_buffer();
  std::string text;
  Machine plan;
  while (reply_and_wait()) {
    if (text != trace_buffer.request.get()) {
      text = trace_buffer.request.get();
      plan = admit(parse_program(text), worker_context.platform().driver.support);
    }
    worker_context.impose(trace_buffer.schedule);
    Executor(worker_context, plan, Purpose::test).run();
    check_for_leak(worker_context, plan, trace_buffer.leak_check);
    // A crash in what is still running belongs to this program, not to the next.
    if (plan.leaves_work_behind() && worker_context.schedule().sort != Schedule::seeded)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    trace_buffer.phase = TraceBuffer::Phase::idle;
  }
  _exit(0);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the supervisor learns more from an exception that is not caught.
int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "--load" && argc > 2) _exit(explain_library(argv[2]));
  std::optional<Shared<TraceBuffer>> trace_buffer;
  std::optional<WorkerContext> worker_context;
  try {
    serve_supervisor(*trace_buffer.emplace(Descriptor(trace_buffer_descriptor)));
    if (mode == "--fork-server") be_fork_server(**trace_buffer);
    worker_context.emplace(**trace_buffer);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    _exit(2);
  }
  serve(*worker_context);
}

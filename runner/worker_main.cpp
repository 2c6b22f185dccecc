// Runs the programs that a Runner puts on the trace buffer, one for each request.

#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <filesystem>
#include <iostream>
#include <thread>

#include "model/text.hpp"
#include "runner/executor.hpp"
#include "runner/shared.hpp"
#include "runner/supervised.hpp"

namespace {

using namespace cllife;

/// Made before any driver is loaded, and so destroyed after the driver's own static objects.
const struct AfterMain {
  ~AfterMain() { Executor::run_exit_blocks(); }
} after_main;

size_t count_of(const char* folder) {
  return static_cast<size_t>(std::ranges::distance(std::filesystem::directory_iterator(folder)));
}

/// Loading a driver's libraries takes most of a worker's start, so a fork server does it once and forks workers. It
/// returns in each of them. A driver that has started a thread or opened a file by then cannot be forked, and gets no
/// fork server.
void be_fork_server(TraceBuffer& trace_buffer) {
  const size_t files = count_of("/proc/self/fd");
  {
    const KeepSignalHandlers handlers;
    cl_uint platforms = 0;
    clGetPlatformIDs(0, nullptr, &platforms);
  }
  if (count_of("/proc/self/task") != 1 || count_of("/proc/self/fd") != files) return;
  for (char request = asks_for_child; true;) {
    if (request == asks_for_child) {
      const pid_t child = checked(fork(), "fork");
      if (child == 0) {
        trace_buffer.child = getpid();
        return serve_supervisor(trace_buffer);
      }
      int status = 0;
      waitpid(child, &status, 0);
      trace_buffer.child_status = status;
      send(line_descriptor, &says_child_ended, 1, MSG_NOSIGNAL);
    }
    if (recv(line_descriptor, &request, 1, 0) != 1) _exit(0);
  }
}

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
  for (char request = 0;
       send(line_descriptor, &says_done, 1, MSG_NOSIGNAL) == 1 && recv(line_descriptor, &request, 1, 0) == 1;) {
    if (text != trace_buffer.request.get()) {
      text = trace_buffer.request.get();
      plan = admit(parse_program(text), worker_context.platform().driver.support);
    }
    worker_context.impose(trace_buffer.schedule);
    Executor(worker_context, plan, false).run();
    // A crash in what is still running belongs to this program, not to the next.
    if (plan.leaves_work_behind()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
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

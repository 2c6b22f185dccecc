#include "runner/fork_server.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <filesystem>

#include "runner/platform.hpp"
#include "runner/shared.hpp"
#include "runner/supervised.hpp"

namespace cllife {
namespace {

size_t count_of(const char* folder) {
  return static_cast<size_t>(std::ranges::distance(std::filesystem::directory_iterator(folder)));
}

}  // namespace

void be_fork_server(TraceBuffer& trace_buffer, const std::function<void()>& prepare) {
  all_functions();
  prepare();
  const size_t files = count_of("/proc/self/fd");
  {
    const KeepSignalHandlers handlers;
    cl_uint platforms = 0;
    clGetPlatformIDs(0, nullptr, &platforms);
  }
  if (count_of("/proc/self/task") != 1 || count_of("/proc/self/fd") != files || has_early_reports()) return;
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
    if (request == asks_for_child) prepare();
  }
}

}  // namespace cllife

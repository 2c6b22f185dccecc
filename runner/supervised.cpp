#include "runner/supervised.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <span>

namespace cllife {
namespace {

Board* crash_board = nullptr;  // For the signal handler.

/// Keeps the frames of the driver: those of libc and of cllife say nothing about the cause.
void on_fatal_signal(int signal) {
  int none = 0;
  if (!crash_board->signal.compare_exchange_strong(none, signal)) {
    while (true) pause();
  }
  std::array<void*, 48> addresses{};
  const int depth = backtrace(addresses.data(), static_cast<int>(addresses.size()));
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&on_fatal_signal), &self);
  auto& frames = crash_board->frames;
  for (void* address : std::span(addresses.data(), static_cast<size_t>(depth))) {
    Dl_info where{};
    if (dladdr(address, &where) == 0 || where.dli_fbase == self.dli_fbase ||
        std::strstr(where.dli_fname, "/libc.so") != nullptr)
      continue;
    const char* slash = std::strrchr(where.dli_fname, '/');
    const size_t room = frames.bytes.size() - frames.size;
    const size_t size =
        fmt::format_to_n(frames.bytes.data() + frames.size, room, "{}+{:#x}{}{}\n",
                         slash != nullptr ? slash + 1 : where.dli_fname,
                         static_cast<char*>(address) - static_cast<char*>(where.dli_fbase),
                         where.dli_sname != nullptr ? " " : "", where.dli_sname != nullptr ? where.dli_sname : "")
            .size;
    if (size > room) break;
    frames.size += static_cast<uint32_t>(size);
  }
  _exit(128 + signal);
}

}  // namespace

void serve_supervisor(Board& board) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pollfd line{line_descriptor, 0, 0};
  if (poll(&line, 1, 0) != 0) _exit(1);  // It was gone before that took effect.
  for (int descriptor : {board_descriptor, line_descriptor, extra_descriptor}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  crash_board = &board;
  std::array<void*, 1> frame{};
  backtrace(frame.data(), 1);  // The first call loads a library, which a handler cannot.
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  for (int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP}) sigaction(signal, &action, nullptr);
}

}  // namespace cllife

#include "runner/supervised.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <span>

namespace cllife {
namespace {

TraceBuffer* crash_trace_buffer = nullptr;  // For the handlers.
std::terminate_handler next_terminate = nullptr;

/// The last lines of the sanitizers' reports from before the first program. A report holds locks, so nothing is
/// allocated for it.
std::array<std::array<char, 1024>, 16> early_reports{};
std::atomic<size_t> early_count = 0;
std::atomic<bool> is_starting = true;

[[noreturn]] void park() {
  while (true) pause();
}

/// Without the sanitizers' `_exit`, which wants the locks that a report holds.
[[noreturn]] void leave(int signal) {
  syscall(SYS_exit_group, 128 + signal);
  park();
}

/// Only the first thread to fail speaks for the process.
void claim(int signal) {
  if (int none = 0; !crash_trace_buffer->signal.compare_exchange_strong(none, signal)) park();
}

void end_unless_tolerated(const char* summary) {
  if (crash_trace_buffer == nullptr || crash_trace_buffer->tolerates(summary)) return;
  claim(SIGABRT);
  crash_trace_buffer->report.set(summary);
  leave(SIGABRT);
}

/// Adds this thread's stack, from beyond the place that a handler returns to. A driver's own handler may have called
/// it.
void write_stack(const void* handler_return) {
  std::array<void*, 64> addresses{};
  std::span frames(addresses.data(), static_cast<size_t>(backtrace(addresses.data(), addresses.size())));
  struct sigaction own{};
  sigaction(stack_request_signal(), nullptr, &own);
  const auto is_return = [&](void* frame) {
    return frame == handler_return || frame == reinterpret_cast<void*>(own.sa_restorer);
  };
  if (const auto last = std::ranges::find_last_if(frames, is_return); !last.empty())
    frames = {last.begin() + 1, frames.end()};

  // The first is the very instruction, and not what follows it.
  if (!frames.empty()) frames.front() = static_cast<char*>(frames.front()) + 1;
  std::array<char, 32> what;
  append_stack({what.data(), gettid() == getpid() ? fmt::format_to(what.data(), "main thread")
                                                  : fmt::format_to(what.data(), "thread {}", gettid())},
               frames);
}

/// Under a limit on memory, whoever crashes has probably been refused some.
bool memory_has_run_out() {
  constexpr size_t probe = size_t{96} << 20;
  return mmap(nullptr, probe, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED;
}

void on_fatal_signal(int signal) {
  claim(signal);
  if (memory_has_run_out()) crash_trace_buffer->starved = true;
  if (crash_trace_buffer->exception.size == 0) write_stack(__builtin_return_address(0));
  leave(signal);
}

void on_stack_request(int /*signal*/) {
  write_stack(__builtin_return_address(0));
  ++crash_trace_buffer->stacks_written;
  park();
}

/// Nothing in a worker catches an exception, so the stack shows who threw it.
[[noreturn]] void on_terminate() {
  try {
    if (std::current_exception()) throw;
  } catch (const std::exception& error) {
    const auto* refusal = dynamic_cast<const std::system_error*>(&error);
    if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
        (refusal != nullptr && (refusal->code() == std::errc::not_enough_memory ||
                                refusal->code() == std::errc::resource_unavailable_try_again)))
      crash_trace_buffer->starved = true;
    crash_trace_buffer->exception.set(error.what());
  } catch (...) {
    crash_trace_buffer->exception.set("an unknown exception");
  }
  if (crash_trace_buffer->exception.size != 0) write_stack(__builtin_return_address(0));
  next_terminate();
  std::abort();
}

}  // namespace

void append_stack(std::string_view what, std::span<void* const> frames) {
  std::array<char, 8192> text;
  char* end = fmt::format_to(text.data(), "{:.200}\n", what);
  for (void* address : frames) {
    Dl_info where{};
    if (dladdr(address, &where) == 0) continue;
    // Where a call returns to may be the next line or function.
    const auto offset = static_cast<char*>(address) - static_cast<char*>(where.dli_fbase) - 1;
    const auto room = static_cast<size_t>(text.data() + text.size() - end);
    const auto line = fmt::format_to_n(end, room, "# ({}+{:#x})\n", where.dli_fname, offset);
    if (line.size > room) break;
    end = line.out;
  }
  crash_trace_buffer->stacks.append({text.data(), end});
}

void raise_early_reports() {
  if (!is_starting.exchange(false, std::memory_order_relaxed)) return;
  for (const auto& summary : early_reports) {
    if (summary.front() != '\0') end_unless_tolerated(summary.data());
  }
}

bool has_early_reports() { return early_count != 0; }

bool reply_and_wait() {
  char request = 0;
  return send(line_descriptor, &says_done, 1, MSG_NOSIGNAL) == 1 &&
         TEMP_FAILURE_RETRY(recv(line_descriptor, &request, 1, 0)) == 1;
}

void serve_supervisor(TraceBuffer& trace_buffer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pollfd line{line_descriptor, 0, 0};
  if (poll(&line, 1, 0) != 0) _exit(1);  // It was gone before that took effect.
  for (int descriptor : {trace_buffer_descriptor, line_descriptor, extra_descriptor})
    fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // What a driver prints before it crashes must not stay in a buffer.
  setvbuf(stdout, nullptr, _IOLBF, 0);

  if (std::exchange(crash_trace_buffer, &trace_buffer) == nullptr) next_terminate = std::set_terminate(on_terminate);
  std::array<void*, 1> frame{};
  backtrace(frame.data(), 1);  // The first call loads a library, which a handler cannot.
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  for (int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP}) sigaction(signal, &action, nullptr);
  action.sa_handler = on_stack_request;
  sigaction(stack_request_signal(), &action, nullptr);
}

}  // namespace cllife

/// Every sanitizer calls this at the end of each report, in place of printing its last line.
extern "C" void __sanitizer_report_error_summary(const char* summary) {  // NOLINT(bugprone-reserved-identifier)
  using namespace cllife;
  for (const char* text : {summary, "\n"}) syscall(SYS_write, STDERR_FILENO, text, std::strlen(text));
  // AddressSanitizer never goes on.
  const std::string_view line = summary;
  if (!is_starting.load(std::memory_order_relaxed) || line.contains("AddressSanitizer"))
    return end_unless_tolerated(summary);
  if (const size_t place = early_count.fetch_add(1, std::memory_order_relaxed); place < early_reports.size())
    std::ranges::copy(line.substr(0, early_reports[place].size() - 1), early_reports[place].begin());
}

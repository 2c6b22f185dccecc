#include "runner/process.hpp"

#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <fstream>

#include "runner/stacks.hpp"

namespace cllife {
namespace {

/// The allocator trips over a corrupted heap wherever it is next called. Only `free` knows that its caller is at fault.
bool is_in_allocator(const std::vector<StackFrame>& frames) {
  const auto is_system = [](const StackFrame& frame) { return owner_of(frame) == CodeOwner::system; };
  return std::ranges::any_of(frames | std::views::take_while(is_system), [](const StackFrame& frame) {
    const std::string& name = frame.function;
    return name.ends_with("alloc") || name.ends_with("memalign") || name.starts_with("operator new");
  });
}

std::vector<std::string> driver_frames(const std::vector<StackFrame>& frames) {
  std::vector<std::string> texts;
  for (const StackFrame& frame : frames) {
    // Beyond a callback are those who called it, which are no part of the fault.
    if (owner_of(frame) == CodeOwner::cllife && !texts.empty()) break;
    if (owner_of(frame) == CodeOwner::driver) texts.push_back(to_text(frame));
  }
  return texts;
}

/// Why the death of a worker says nothing about the driver, if it does not.
std::string excuse(const TraceBuffer& trace_buffer, const std::vector<StackFrame>& frames) {
  if (trace_buffer.starved) return "the worker ran out of memory or threads";
  const auto first = std::ranges::find_if(frames, [](const auto& one) { return owner_of(one) != CodeOwner::system; });
  const bool own = first != frames.end() && owner_of(*first) == CodeOwner::cllife;
  return own && !trace_buffer.exception.get().empty()
             ? fmt::format("cllife's worker failed: {}", trace_buffer.exception.get())
             : "";
}

}  // namespace

Process::Process(const std::vector<std::string>& command, const Environment& environment,
                 const Shared<TraceBuffer>& trace_buffer, int extra)
    : trace_buffer_(*trace_buffer), output_(checked(memfd_create("cllife-output", MFD_CLOEXEC), "memfd_create")) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "socketpair");
  line_ = Descriptor(ends[0]);
  const Descriptor far_end(ends[1]);
  checked(fcntl(output_.get(), F_SETFL, O_APPEND), "fcntl");
  prepare_trace_buffer();

  // Copies above the targets keep one descriptor from overwriting another that is yet to be passed.
  std::vector<Descriptor> copies;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const auto& [from, to] : {std::pair(output_.get(), STDOUT_FILENO), std::pair(output_.get(), STDERR_FILENO),
                                 std::pair(trace_buffer.descriptor(), trace_buffer_descriptor),
                                 std::pair(far_end.get(), line_descriptor), std::pair(extra, extra_descriptor)}) {
    if (from < 0) continue;
    copies.emplace_back(fcntl(from, F_DUPFD_CLOEXEC, extra_descriptor + 1));
    posix_spawn_file_actions_adddup2(&actions, copies.back().get(), to);
  }
  // In a group of its own, the child does not take Ctrl-C for a crash.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = spawn(pid_, command, environment, attributes, &actions);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + command.front());
}

void Process::prepare_trace_buffer() const {
  trace_buffer_.phase = TraceBuffer::Phase::preparing;
  trace_buffer_.signal = 0;
  trace_buffer_.child = 0;
  trace_buffer_.starved = false;
  trace_buffer_.exception.set("");
  trace_buffer_.report.set("");
  trace_buffer_.stacks.set("");
  trace_buffer_.stacks_written = 0;
  trace_buffer_.clear_trace();
}

void Process::end_worker() {
  if (trace_buffer_.child == 0 || pid_ < 0) return reap();
  if (!between_children_) kill(trace_buffer_.child, SIGKILL);
  for (char word = 0; !between_children_; between_children_ = word == says_child_ended) {
    const ssize_t got = recv(line_.get(), &word, 1, 0);
    if (got == 0 || (got < 0 && errno != EINTR)) return reap();
  }
  status_ = trace_buffer_.child_status;
}

bool Process::renew() {
  end_worker();
  if (pid_ < 0) return false;
  between_children_ = false;
  checked(ftruncate(output_.get(), 0), "ftruncate");
  prepare_trace_buffer();
  send(line_.get(), &asks_for_child, 1, MSG_NOSIGNAL);
  return true;
}

Process::~Process() { reap(); }

void Process::reap() {
  if (pid_ < 0) return;
  kill(-pid_, SIGKILL);
  while (waitpid(pid_, &status_, 0) < 0 && errno == EINTR) {
  }
  pid_ = -1;
}

void Process::ask() const { send(line_.get(), &asks_for_run, 1, MSG_NOSIGNAL); }

std::optional<int> Process::exit_status() const {
  return WIFEXITED(status_) && trace_buffer_.signal == 0 ? std::optional(WEXITSTATUS(status_)) : std::nullopt;
}

bool Process::killed_from_outside() const {
  return WIFSIGNALED(status_) && trace_buffer_.signal == 0 &&
         (WTERMSIG(status_) == SIGKILL || WTERMSIG(status_) == SIGTERM);
}

std::string Process::cause_of_death() const {
  if (const std::string_view report = trace_buffer_.report.get(); !report.empty())
    return std::string(report.substr(report.find(' ') + 1));
  const int signal = trace_buffer_.signal != 0 ? trace_buffer_.signal.load() : WTERMSIG(status_);
  const char* abbreviation = sigabbrev_np(signal);
  std::string how = exit_status() ? fmt::format("exit status {}", *exit_status())
                                  : fmt::format("SIG{}", abbreviation != nullptr ? abbreviation : "?");
  if (signal == SIGSEGV || signal == SIGBUS) return how;
  // The reason is the last line, but for the advice that follows a panic of Rust's.
  const std::vector<std::string> lines = absl::StrSplit(output(), '\n', absl::SkipWhitespace());
  std::string_view words;
  for (const std::string& line : lines | std::views::reverse | std::views::take(6)) {
    if (words.empty() || line.contains(" panicked at ") || line.contains("Assertion `")) words = line;
  }
  return words.empty() ? how : fmt::format("{} ({})", how, words.substr(0, 300));
}

std::string Process::output() const {
  constexpr off_t most = 65536;
  std::string text(most, '\0');
  const off_t size = lseek(output_.get(), 0, SEEK_END);
  text.resize(static_cast<size_t>(
      std::max<ssize_t>(pread(output_.get(), text.data(), most, std::max<off_t>(size - most, 0)), 0)));
  // What follows the report that ended the worker may be another.
  const std::string_view report = trace_buffer_.report.get();
  if (const size_t end = text.rfind(report); !report.empty() && end != std::string::npos)
    text.resize(std::min(end + report.size() + 1, text.size()));
  return text;
}

std::vector<Backtrace> Process::stacks() const {
  return trace_buffer_.report.get().empty() ? parse_stacks(trace_buffer_.stacks.get())
                                            : parse_stacks(last_report(output()));
}

Diagnostics Process::diagnostics() const {
  constexpr size_t most_lines = 60;
  const std::string text = output();
  size_t start = trace_buffer_.report.get().empty() ? text.size() : text.size() - last_report(text).size();
  for (size_t lines = 0; start > 0 && (text[start - 1] != '\n' || lines++ < most_lines);) --start;
  return {stacks(), with_symbols(std::string_view(text).substr(start))};
}

size_t Process::resident_bytes() const {
  size_t total = 0;
  size_t resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", worker())) >> total >> resident;
  return resident * static_cast<size_t>(getpagesize());
}

void record_ending(Trace& trace, TraceBuffer& trace_buffer, Process::Event event, const Process& process) {
  using Event = Process::Event;
  const bool exited =
      event == Event::ended && trace_buffer.phase == TraceBuffer::Phase::exiting && process.exit_status() == 0;
  Ending ending = Ending::cut;
  if (event == Event::replied || exited) {
    ending = Ending::complete;
  } else if (event == Event::hung) {
    ending = Ending::hang;
  } else if (event == Event::ended && !process.killed_from_outside()) {
    ending = Ending::crash;
  }
  trace_buffer.read(trace, ending);
  trace.frames.clear();
  if (trace.ending == Ending::cut && trace.cause.empty()) trace.cause = "the worker was killed";
  if (trace.ending != Ending::crash && trace.leaked == 0) return;
  const std::vector<Backtrace> stacks = process.stacks();
  const std::vector<StackFrame> frames = stacks.empty() ? std::vector<StackFrame>() : stacks.front().frames;
  if (trace.ending != Ending::crash) {
    trace.frames = driver_frames(frames);
    return;
  }
  trace.cause = excuse(trace_buffer, frames);
  if (!trace.cause.empty()) {
    trace.ending = Ending::cut;
    return;
  }
  trace.cause = process.cause_of_death();
  if (trace_buffer.report.get().empty() && is_in_allocator(frames)) trace.cause += corrupted_heap;
  trace.frames = driver_frames(frames);
}

}  // namespace cllife

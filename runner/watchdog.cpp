// Tells a worker that is stuck from one that is slow.

#include <fmt/format.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <bit>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <thread>

#include "runner/process.hpp"

namespace cllife {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds tick{4};
constexpr off_t most_output = off_t{1} << 20;

enum class Rest : uint8_t {
  none,
  asleep,      ///< Every thread sleeps, and none has a child, such as a linker, at work for it.
  deadlocked,  ///< Each waits for another thread, with no timeout.
};

bool waits_for_a_thread(const std::filesystem::path& task) {
  long call = -1;
  std::array<uint64_t, 4> arguments{};
  std::ifstream(task / "syscall") >> call >> std::hex >> arguments[0] >> arguments[1] >> arguments[2] >> arguments[3];
  return call == SYS_futex && (arguments[1] & FUTEX_PRIVATE_FLAG) != 0 && arguments[3] == 0;
}

Rest rest_of(pid_t pid) {
  std::error_code gone;
  Rest rest = Rest::deadlocked;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", pid), gone), end; !gone && task != end;
       task.increment(gone)) {
    std::string stat;
    std::getline(std::ifstream(task->path() / "stat"), stat);
    const size_t name_end = stat.rfind(") ");
    if (name_end == std::string::npos || stat[name_end + 2] != 'S') return Rest::none;
    if (pid_t child = 0; std::ifstream(task->path() / "children") >> child) return Rest::none;
    if (rest == Rest::deadlocked && !waits_for_a_thread(task->path())) rest = Rest::asleep;
  }
  return gone ? Rest::none : rest;
}

milliseconds processor_time(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) == 0) clock_gettime(clock, &time);
  return milliseconds(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

/// Loading and compiling take long, and may wait for a device or a disk.
Patience while_preparing(Patience usual) {
  return {std::min(50 * usual.asleep, milliseconds(20'000)), milliseconds(120'000), usual.wants_stacks};
}

}  // namespace

void Process::request_stacks() const {
  uint32_t asked = 0;
  std::error_code gone;
  for (std::filesystem::directory_iterator task(fmt::format("/proc/{}/task", worker()), gone), end;
       !gone && task != end; task.increment(gone)) {
    asked += static_cast<uint32_t>(tgkill(worker(), std::stoi(task->path().filename()), stack_request_signal()) == 0);
  }
  // A thread that blocks the signal never answers.
  for (int ticks = 0; ticks < 50 && trace_buffer_.stacks_written < asked; ++ticks) std::this_thread::sleep_for(tick);
}

Process::Event Process::watch(const std::function<Patience()>& patience, const std::function<bool()>& stop) {
  const auto end = [&](Event event) {
    end_worker();
    return event;
  };
  std::tuple<uint64_t, uint32_t, TraceBuffer::Phase> last{};
  milliseconds slept{};
  std::optional<milliseconds> spent_before;
  milliseconds last_compiling{};
  while (true) {
    pollfd line{line_.get(), POLLIN, 0};
    if (poll(&line, 1, tick.count()) > 0) {
      char reply = 0;
      if (recv(line_.get(), &reply, 1, 0) == 1) {
        between_children_ = reply == says_child_ended;
        return between_children_ ? end(Event::ended) : Event::replied;
      }
      // The line closes a moment before the process can be waited for, and a kill would hide its status.
      siginfo_t ignored{};
      waitid(P_PID, static_cast<id_t>(pid_), &ignored, WEXITED | WNOWAIT);
      reap();
      return Event::ended;
    }
    if (stop && stop()) return end(Event::stopped);
    const std::tuple now{trace_buffer_.runs + trace_buffer_.repeats, trace_buffer_.stamps.load(),
                         trace_buffer_.phase.load()};
    // A full log is no progress, or a driver that calls back without end would never be stopped.
    if (std::exchange(last, now) != now && trace_buffer_.stamps <= trace_buffer_.records.size()) {
      slept = {};
      spent_before.reset();
      if (lseek(output_.get(), 0, SEEK_END) > most_output) checked(ftruncate(output_.get(), 0), "ftruncate");
      continue;
    }
    const milliseconds spent = processor_time(worker());
    constexpr int sizes_of_a_compiler = 12;
    if (std::popcount(trace_buffer_.allocated_sizes.load()) >= sizes_of_a_compiler || !spent_before) {
      trace_buffer_.allocated_sizes = 0;
      last_compiling = spent;
    }
    if (!spent_before) spent_before = spent;
    // Only a signal could end a deadlock, but threads are seen one by one, so it takes several looks to be sure of one.
    constexpr int deadlock_weight = 5;
    const Rest rest = rest_of(worker());
    if (rest != Rest::none) slept += rest == Rest::deadlocked ? deadlock_weight * tick : tick;
    Patience limit = trace_buffer_.phase == TraceBuffer::Phase::preparing ? while_preparing(patience()) : patience();
    if (trace_buffer_.abandoned_at != 0 && trace_buffer_.phase == TraceBuffer::Phase::running)
      limit = Patience::quick(false);
    if (slept >= limit.asleep || spent - *spent_before >= limit.spinning ||
        spent - last_compiling >= limit.not_compiling) {
      if (limit.wants_stacks && trace_buffer_.signal == 0) request_stacks();
      return end(trace_buffer_.signal != 0 ? Event::ended : Event::hung);
    }
  }
}

}  // namespace cllife

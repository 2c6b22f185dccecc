#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/shared.hpp"
#include "runner/trace_buffer.hpp"
#include "support/diagnostics.hpp"
#include "support/spawn.hpp"

namespace cllife {

/// How long a worker may make no progress. Neither clock runs while its threads wait for a processor, so a busy machine
/// cannot make a hang.
struct Patience {
  std::chrono::milliseconds asleep;                    ///< With all its threads sleeping.
  std::chrono::milliseconds spinning;                  ///< Of processor time.
  bool wants_stacks = false;                           ///< Of all threads of a hang.
  std::chrono::milliseconds not_compiling = spinning;  ///< Of processor time.

  /// For a search, and for shrinking. `compiles`: the program may make the driver compile. A compiler keeps allocating
  /// blocks of many sizes, and a thread that spins does not.
  static constexpr Patience quick(bool compiles) {
    return {std::chrono::milliseconds(40), std::chrono::milliseconds(compiles ? 3000 : 250), false,
            std::chrono::milliseconds(250)};
  }
  /// For an accusation.
  static constexpr Patience full(bool compiles) {
    return {std::chrono::milliseconds(1000), std::chrono::milliseconds(compiles ? 20'000 : 2000), true};
  }
};

/// A child that loads a driver, under a watchdog. It is killed when this object or this thread ends.
class Process {
 public:
  enum class Event : uint8_t { replied, ended, hung, stopped };

  /// The child gets the trace buffer, a line to talk on, and `extra` if there is one.
  Process(const std::vector<std::string>& command, const Environment& environment,
          const Shared<TraceBuffer>& trace_buffer, int extra = -1);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  void ask() const;
  /// Of a fork server: ends its worker, if there is one, and has it fork another. False if there is no fork server (any
  /// more).
  bool renew();
  /// Waits for a reply. After any other event the worker is gone.
  Event watch(const std::function<Patience()>& patience, const std::function<bool()>& stop = {});

  /// Its exit status, if it ended without a signal.
  std::optional<int> exit_status() const;
  /// By a user, or by the kernel for want of memory. That says nothing about the driver.
  bool killed_from_outside() const;
  /// As in "SIGABRT (free(): invalid pointer)".
  std::string cause_of_death() const;
  /// After an event, and until the next request.
  Diagnostics diagnostics() const;
  std::vector<Backtrace> stacks() const;
  size_t resident_bytes() const;

 private:
  /// The end of what it has printed.
  std::string output() const;
  void prepare_trace_buffer() const;
  void request_stacks() const;
  /// The fork server's child, or else the process itself.
  pid_t worker() const { return trace_buffer_.child != 0 ? trace_buffer_.child.load() : pid_; }
  void end_worker();
  void reap();

  TraceBuffer& trace_buffer_;
  Descriptor line_;
  Descriptor output_;
  pid_t pid_ = -1;
  int status_ = 0;
  bool between_children_ = false;
};

/// What the cause of a crash ends in if its frames are those of a bystander.
inline constexpr std::string_view corrupted_heap = " on a corrupted heap";

/// What a trace's run came to, given how its worker ended. A death that is cllife's own failure, or for want of
/// memory, only cuts the trace.
void record_ending(Trace& trace, TraceBuffer& trace_buffer, Process::Event event, const Process& process);

}  // namespace cllife

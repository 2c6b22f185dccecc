#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <string_view>

#include "model/functions.hpp"
#include "model/trace.hpp"
#include "runner/schedule.hpp"

namespace cllife {

/// The descriptors with which a worker starts.
inline constexpr int trace_buffer_descriptor = 3;
inline constexpr int line_descriptor = 4;
inline constexpr int extra_descriptor = 5;

/// What is said on the line.
inline constexpr char asks_for_run = '?';
inline constexpr char asks_for_child = '+';
inline constexpr char says_done = '!';
inline constexpr char says_child_ended = 'x';

/// A thread of a worker that gets this writes its stack on the trace buffer, and stops for good.
inline int stack_request_signal() { return SIGRTMIN + 7; }

/// How long a program is repeated to see whether the heap stops growing.
enum class LeakCheck : uint8_t {
  none,
  quick,   ///< For shrinking.
  search,  ///< Long enough for a small cache to fill.
  full,    ///< For an accusation.
};

template <size_t capacity>
struct Text {
  uint32_t size;
  std::array<char, capacity> bytes;

  /// Keeps as much as fits.
  void set(std::string_view text) { size = static_cast<uint32_t>(text.copy(bytes.data(), capacity)); }
  /// All of it or nothing. It is safe on any thread, and in a signal handler.
  void append(std::string_view text) {
    const size_t start = std::atomic_ref(size).fetch_add(static_cast<uint32_t>(text.size()));
    if (start + text.size() <= capacity) text.copy(bytes.data() + start, text.size());
  }
  std::string_view get() const { return {bytes.data(), std::min<size_t>(size, capacity)}; }
};

/// What a worker shares with its supervisor. Since it outlives the worker, a trace survives a crash or a kill.
struct TraceBuffer {
  enum class Phase : uint8_t {
    preparing,  ///< Loading or compiling, which may take long.
    running,
    idle,
    exiting,  ///< The program has called `exit`.
  };

  std::atomic<Phase> phase;
  std::atomic<uint64_t> runs;     ///< Started, by all workers that have had this trace buffer.
  std::atomic<uint64_t> repeats;  ///< Of those, for a leak check.
  std::atomic<uint64_t> calls;    ///< Made to the driver, likewise.
  std::array<std::atomic<uint64_t>, max_functions> functions;  ///< The same, for each of `all_functions`.
  std::atomic<bool> retire;  ///< The fuzzer is to exit once its program has been judged.

  /// Each allocation of the worker sets the bit for its size, and its watchdog clears them.
  std::atomic<uint64_t> allocated_sizes;
  std::atomic<uint32_t> stamps;
  std::atomic<uint32_t> abandoned_at;  ///< How many records count; 0 while all do.
  Text<256> cause;
  std::atomic<int> signal;
  std::atomic<bool> starved;  ///< It died for want of memory or threads.
  Text<256> exception;        ///< One that nobody caught.
  Text<1024> report;          ///< The last line of the sanitizer's report that ended it.
  Text<1 << 16> tolerated;    ///< Such lines, each ended by a newline, after which it is to go on if it can.
  Text<1 << 18> stacks;       ///< For `parse_stacks`.
  std::atomic<uint32_t> stacks_written;
  uint64_t leaked;  ///< Bytes for each repeat. The stacks are then those that allocated them.

  /// Of a fork server: the worker that it has forked, and how the last one ended.
  std::atomic<int> child;
  std::atomic<int> child_status;

  uint32_t platforms;
  uint64_t root_device;
  Text<4096> device_names;  ///< Of all the platform's devices, one a line.
  Text<8192> header;        ///< An empty trace, which describes the driver.
  Text<16 << 20> request;
  Text<1 << 16> seed_files;  ///< That the next libFuzzer worker runs first, each ended by a NUL.
  uint32_t seed;             ///< Of its random choices.
  Schedule schedule;         ///< Of the request, or of the newest of `recent`.
  LeakCheck leak_check;      ///< Of the request.
  /// What a libFuzzer worker ran last, newest at `(recent_count - 1) % recent.size()`.
  std::array<Text<1 << 15>, 4> recent;
  std::atomic<uint64_t> recent_count;
  std::atomic<double> seconds_in_programs;  ///< Of the same worker, in those that ended well.
  /// The kernels for each root device, as the first worker to need them compiled them.
  std::array<Text<8 << 20>, max_devices> binaries;
  std::array<Record, 1 << 16> records;

  bool tolerates(std::string_view summary) const;
  void clear_trace();
  /// Stamps and stores a record. It is safe on any thread.
  Stamp log(const Record& record);
  /// Gives up on the run: what is logged from now on is not judged.
  void abandon(std::string_view why);
  /// Fills in the records of `trace`, and its ending if the run was abandoned or the log is full.
  void read(Trace& trace, Ending otherwise);
};

}  // namespace cllife

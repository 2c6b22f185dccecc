#pragma once

// What a watched process and `cllife watch` agree on. They share a folder, which outlives a crash of either:
//   log             JSON Lines, appended to by every process: layer/report.cpp writes, watch/collector.cpp reads.
//   PROCESS.ledger  A Ledger and what it points to, until the process has come to an orderly end.
//   PROCESS.calls   An array of Entry, if a trace was asked for. An entry's position is its stamp.
// A process that cannot write the log sends its lines to a socket instead, one in each datagram.
//
// The text of a site is {"call": FUNCTION, "frames": [...]}. A frame is [MODULE, OFFSET of the return address], or for
// Python [FILE, LINE, FUNCTION].

#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <string_view>

#include "model/trace.hpp"

namespace cllife::wire {

inline constexpr const char* folder_variable = "CLLIFE_WATCH_FOLDER";
inline constexpr const char* trace_variable = "CLLIFE_WATCH_TRACE";
/// A copy of OPENCL_LAYERS, which ocl-icd cuts at its first colon.
inline constexpr const char* layers_variable = "CLLIFE_WATCH_LAYERS";
/// The name of the socket, and then a secret. Every datagram starts with both, since anybody can see the name.
inline constexpr const char* socket_variable = "CLLIFE_WATCH_SOCKET";
/// The weakest verdict at which to stop for a debugger.
inline constexpr const char* break_variable = "CLLIFE_BREAK";
inline constexpr const char* suppressions_variable = "CLLIFE_SUPPRESSIONS";

inline constexpr const char* log_name = "log";
inline constexpr const char* ledger_suffix = ".ledger";
inline constexpr const char* calls_suffix = ".calls";
inline constexpr const char* layer_name = "libcllife_layer.so";
inline constexpr const char* shim_name = "libcllife_shim.so";
/// The program that prints the log of a layer that runs without `cllife watch`.
inline constexpr const char* printer_name = "cllife-print";

/// It is in the abstract namespace, so it needs no file system and any user can reach it.
inline sockaddr_un socket_address(std::string_view name_and_secret) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = "\0cllife-"};
  name_and_secret.copy(address.sun_path + 8, 16);
  return address;
}

inline uint64_t milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  return static_cast<uint64_t>(time.tv_sec * 1000 + time.tv_nsec / 1'000'000);
}

struct Moment {
  uint64_t commands = 0;  ///< That the process had enqueued.
  uint64_t milliseconds = 0;
};

/// The objects that one thread has made at one site.
struct Tally {
  uintptr_t older = 0;
  uintptr_t site = 0;
  Kind kind = Kind::none;  ///< None for mappings.
  Moment first = {};
  Moment peaked = {};  ///< When more of them were last alive than ever before.
  uint64_t peak = 0;
  uint64_t made = 0;
  uint64_t made_bytes = 0;
  uint64_t dropped = 0;  ///< By any thread.
  uint64_t dropped_bytes = 0;
  /// The text {"owned": COUNT, "history": [[CHANGE, FRAMES], ...]} of one that has stayed while their number grew.
  uintptr_t sample = 0;
};

struct Thread {
  uintptr_t older = 0;
  uintptr_t site = 0;      ///< Of the call that it is in, unless that has called the application back.
  uintptr_t stranger = 0;  ///< A handle of unknown origin among that call's arguments.
  uint8_t crashed = 0;
};

inline constexpr std::array crash_signals{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};

/// Addresses in it are those of the process that wrote it.
struct alignas(64) Ledger {
  uintptr_t address = 0;  ///< Its own.
  uintptr_t tallies = 0;
  uintptr_t threads = 0;
  uint64_t commands = 0;
  int32_t crash = 0;  ///< The signal, if the layer got to see it.
  uint8_t incomplete = 0;
};

/// In place of a stamp: no argument, or one of unknown origin.
inline constexpr Stamp unknown = Stamp::never;
/// The error code of a call that failed and was given nowhere to say why.
inline constexpr int32_t untold_error = INT32_MIN;

/// Operations are named by the stamps of their calls. A call is followed by one `Tag::data` entry for each event of its
/// wait list.
struct Entry {
  Tag tag = Tag::empty;  ///< Written last.
  Call call = Call::exit;
  Intent intent = Intent::none;
  uint32_t thread = 0;
  Options options;
  uint32_t slot = 0;
  Stamp op = unknown;  ///< For a call, the callback that it is in.
  /// The objects that a call names. For a return, the old object that it gave in place of a new one, if it did.
  std::array<Stamp, max_operands> args{unknown, unknown, unknown, unknown};
  int32_t code = 0;
  uint64_t value = 0;
};

inline constexpr std::string_view no_room = "the trace is too long, or TMPDIR cannot take it";
inline constexpr uint32_t max_entries = uint32_t{1} << 24;

}  // namespace cllife::wire

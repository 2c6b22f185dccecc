#pragma once

// What a watched process and `cllife watch` agree on. They share a folder, which outlives a crash of either:
//   log            JSON Lines, appended to by every process; layer/report.cpp writes them, watch/collector.cpp reads
//   them. PROCESS.calls  An array of Entry, if a trace was asked for. An entry's position is its stamp.

#include <array>
#include <cstdint>

#include "model/trace.hpp"

namespace cllife::wire {

inline constexpr const char* folder_variable = "CLLIFE_WATCH_FOLDER";
inline constexpr const char* trace_variable = "CLLIFE_WATCH_TRACE";
/// A copy of OPENCL_LAYERS, which ocl-icd cuts at its first colon.
inline constexpr const char* layers_variable = "CLLIFE_WATCH_LAYERS";
inline constexpr const char* stacks_variable = "CLLIFE_STACKS";
inline constexpr const char* suppressions_variable = "CLLIFE_SUPPRESSIONS";

inline constexpr const char* log_name = "log";
inline constexpr const char* calls_suffix = ".calls";
inline constexpr const char* layer_name = "libcllife_layer.so";
inline constexpr const char* shim_name = "libcllife_shim.so";
/// The program that prints the log of a layer that runs without `cllife watch`.
inline constexpr const char* printer_name = "cllife-print";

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
  std::array<Stamp, 3> args{unknown, unknown, unknown};
  int32_t code = 0;
  uint64_t value = 0;
};

inline constexpr uint32_t max_entries = uint32_t{1} << 24;

}  // namespace cllife::wire

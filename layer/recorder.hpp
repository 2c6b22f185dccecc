#pragma once

// The trace, kept in a mapped file so that it survives a crash. Its counter is touched only if a trace was asked for.

#include <atomic>
#include <span>
#include <string_view>

#include "layer/wire.hpp"

namespace cllife::layer {

inline std::atomic<bool> recording = false;
inline bool tracing() { return recording.load(std::memory_order_relaxed); }

/// Also for the child of a fork, which gets a trace of its own.
void start_trace();

/// Stamps an entry, and gives `wire::unknown` if the trace has stopped.
Stamp record(wire::Entry entry, std::span<const Stamp> waits = {});

/// Stops the trace before the next stamp.
void cut_trace(std::string_view cause);

}  // namespace cllife::layer

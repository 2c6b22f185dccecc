#pragma once

#include <span>

#include "runner/trace_buffer.hpp"

namespace cllife {

/// Makes this process die with its supervisor, and leave on the trace buffer how and where it crashes or hangs.
void serve_supervisor(TraceBuffer& trace_buffer);

/// A sanitizer's report from the driver's start belongs to no program, and so could be neither a finding nor accepted.
/// It is kept until the first program calls this, and ends that one.
void raise_early_reports();
bool has_early_reports();

/// Tells the supervisor that a run is over, and waits for its word to go on. False if it is gone.
bool reply_and_wait();

/// Leaves a stack of return addresses there. It is safe in a signal handler.
void append_stack(std::string_view what, std::span<void* const> frames);

}  // namespace cllife

#pragma once

#include "runner/trace_buffer.hpp"

namespace cllife {

/// Makes this process die with its supervisor, and leave on the trace buffer how and where it crashes or hangs.
void serve_supervisor(TraceBuffer& trace_buffer);

}  // namespace cllife

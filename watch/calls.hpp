#pragma once

#include <span>

#include "layer/wire.hpp"
#include "watch/ending.hpp"

namespace cllife::watch {

/// The trace of one process. What has no row of its own takes the nearest. What can be left out without making the
/// driver look wrong is left out, and the trace is cut before anything else that does not fit.
Trace trace_of(const Process& process, const Death& death, std::span<const wire::Entry> entries);

}  // namespace cllife::watch

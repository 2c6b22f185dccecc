#pragma once

#include <filesystem>
#include <optional>

#include "layer/wire.hpp"
#include "watch/ending.hpp"

namespace cllife::watch {

/// The trace of one process. What has no row of its own takes the nearest. What can be left out without making the
/// driver look wrong is left out, and the trace is cut before anything else that does not fit. None if the process
/// has left no calls in the folder.
std::optional<Trace> trace_of(const Process& process, const Death& death, const std::filesystem::path& folder);

}  // namespace cllife::watch

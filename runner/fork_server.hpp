#pragma once

#include <functional>

#include "runner/trace_buffer.hpp"

namespace cllife {

/// Loading a driver's libraries takes most of a worker's start, so a fork server does it once and forks workers. It
/// returns in each of them. A driver that has started a thread or opened a file by then cannot be forked, and gets no
/// fork server. Nor does one with a sanitizer's report by then, which each worker needs in its own output.
/// `prepare` is called before each worker starts, so that it can build on what it did for the last.
void be_fork_server(TraceBuffer& trace_buffer, const std::function<void()>& prepare = [] {});

}  // namespace cllife

#pragma once

namespace cllife::layer {

/// Opens the log, connects to the shim, and arranges for leaks to be judged when the process ends.
void watch_process();

}  // namespace cllife::layer

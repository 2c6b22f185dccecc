#pragma once

#include <mutex>

namespace cllife::layer {

/// While this is not zero, a `free` on this thread is the layer's own, and the shim's hook must not take a lock for it.
inline constinit thread_local unsigned locks_held = 0;

/// Never held across a call into the driver or the application.
class Lock {
 public:
  explicit Lock(std::mutex& mutex) : guard_(mutex) { ++locks_held; }
  ~Lock() { --locks_held; }

 private:
  std::lock_guard<std::mutex> guard_;
};

}  // namespace cllife::layer

#pragma once

// A driver's ThreadSanitizer cannot see cllife's atomics. That keeps stamps from hiding races, but it has to be told
// of the waits that a program relies on.

#include <dlfcn.h>

namespace cllife::race_detector {

using Annotation = void (*)(void*);

/// What this thread has done so far comes before any later `acquire` of the same address.
inline void release(void* address) {
  static const auto annotate = reinterpret_cast<Annotation>(dlsym(RTLD_DEFAULT, "__tsan_release"));
  if (annotate != nullptr) annotate(address);
}

inline void acquire(void* address) {
  static const auto annotate = reinterpret_cast<Annotation>(dlsym(RTLD_DEFAULT, "__tsan_acquire"));
  if (annotate != nullptr) annotate(address);
}

}  // namespace cllife::race_detector

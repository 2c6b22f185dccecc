#pragma once

#include <pthread.h>

#include <vector>

#include "layer/lock.hpp"

namespace cllife::layer {

/// One T for each thread. It is never destroyed, and passes to a new thread when its own has ended.
template <typename T>
class PerThread {
 public:
  static T& get() { return own != nullptr ? *own : take(); }
  /// Null if this thread has not needed one.
  static T* peek() { return own; }
  /// For the child of a fork, which starts with none.
  static void forget() {
    own = nullptr;
    idle = new Idle;
  }

 private:
  struct Idle {
    std::mutex mutex;
    std::vector<T*> values;
  };

  static void leave(void* /*value*/) {
    const Lock lock(idle->mutex);
    if (own != nullptr) idle->values.push_back(std::exchange(own, nullptr));
  }

  [[gnu::noinline, gnu::cold]] static T& take() {
    static const pthread_key_t key = [] {
      pthread_key_t made = 0;
      pthread_key_create(&made, leave);
      return made;
    }();
    const Lock lock(idle->mutex);
    if (idle->values.empty()) idle->values.push_back(new T);
    own = idle->values.back();
    idle->values.pop_back();
    pthread_setspecific(key, own);
    return *own;
  }

  static inline constinit thread_local T* own = nullptr;
  static inline Idle* idle = new Idle;
};

}  // namespace cllife::layer

#pragma once

// The interface between the preloaded shim and the layer, which may be loaded much later, or never.

#include <cstddef>

namespace cllife::layer {

struct ShimHooks {
  void (*exiting)();
  /// Returns true if it takes the block. May be null, like the rest.
  bool (*freeing)(void* block, size_t size) = nullptr;
  /// Around a call that gives up memory unless it fails. The second is called with what the first returns, unless that
  /// is null. By then another thread may have the addresses.
  void* (*before)(void* start, size_t size, bool is_block) = nullptr;
  void (*after)(void* lent, bool succeeded, const char* function) = nullptr;
};

using FreeFunction = void (*)(void*);

}  // namespace cllife::layer

/// Replaces the hooks; null removes them. Returns the allocator's own `free`, or null if it cannot tell a block's size.
extern "C" cllife::layer::FreeFunction cllife_shim_connect(const cllife::layer::ShimHooks* hooks);

#pragma once

// The interface between the preloaded shim and the layer, which may be loaded much later, or never.

#include <cstddef>

namespace cllife::layer {

struct ShimHooks {
  /// Returns true if it takes the block, which it may only if `may_keep`. May be null.
  bool (*freeing)(void* block, size_t size, bool may_keep, const char* function);
  void (*exiting)();
};

using FreeFunction = void (*)(void*);

}  // namespace cllife::layer

/// Replaces the hooks; null removes them. Returns the allocator's own `free`, or null if it cannot tell a block's size.
extern "C" cllife::layer::FreeFunction cllife_shim_connect(const cllife::layer::ShimHooks* hooks);

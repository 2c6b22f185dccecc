// The preloaded shim: shows the layer what a layer cannot see. It is in every process under `cllife watch`, so it
// needs nothing but the C library and does nothing until a layer connects.

#include "layer/shim.hpp"

#include <dlfcn.h>

#include <atomic>

namespace {

using cllife::layer::FreeFunction;
using cllife::layer::ShimHooks;

std::atomic<const ShimHooks*> hooks;
std::atomic<size_t (*)(void*)> block_size;
thread_local bool resolving;

/// The function that the shim hides. Null while `dlsym` is at work on this thread, since it may call `free`.
template <typename Function>
struct Next {
  const char* name;
  std::atomic<Function> found = nullptr;

  Function get() {
    Function function = found.load(std::memory_order_relaxed);
    if (function != nullptr || resolving) return function;
    resolving = true;
    function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    resolving = false;
    found.store(function, std::memory_order_relaxed);
    return function;
  }
};

constinit Next<FreeFunction> next_free{"free"};
constinit Next<void* (*)(void*, size_t)> next_realloc{"realloc"};
constinit Next<int (*)(void*, size_t)> next_munmap{"munmap"};
constinit Next<void (*)(int)> next_exit{"_exit"};

/// A later `dlsym` would clear the program's `dlerror`, and is not safe after `vfork`.
[[gnu::constructor]] void resolve_early() {
  next_free.get();
  next_realloc.get();
  next_munmap.get();
  next_exit.get();
}

bool taken(void* block, bool may_keep, const char* function) {
  const ShimHooks* layer = hooks.load(std::memory_order_acquire);
  if (layer == nullptr || layer->freeing == nullptr || block == nullptr) return false;
  const auto size = block_size.load(std::memory_order_relaxed);
  return size != nullptr && layer->freeing(block, size(block), may_keep, function);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

FreeFunction cllife_shim_connect(const ShimHooks* layer) {
  if (layer != nullptr) {
    void* size = dlsym(RTLD_NEXT, "malloc_usable_size");
    Dl_info of_size;
    Dl_info of_free;
    if (dladdr(size, &of_size) != 0 && dladdr(reinterpret_cast<void*>(next_free.get()), &of_free) != 0 &&
        of_size.dli_fbase == of_free.dli_fbase) {
      block_size = reinterpret_cast<size_t (*)(void*)>(size);
    }
  }
  hooks = layer;
  return block_size != nullptr ? next_free.get() : nullptr;
}

void free(void* block) {
  if (taken(block, true, "free")) return;
  if (const auto next = next_free.get()) next(block);
}

void* realloc(void* block, size_t size) {
  taken(block, false, "realloc");
  return next_realloc.get()(block, size);
}

int munmap(void* start, size_t size) {
  const ShimHooks* layer = hooks.load(std::memory_order_acquire);
  if (layer != nullptr && layer->freeing != nullptr) layer->freeing(start, size, false, "munmap");
  return next_munmap.get()(start, size);
}

void _exit(int status) {  // NOLINT(bugprone-reserved-identifier)
  if (const ShimHooks* layer = hooks.load(std::memory_order_acquire)) layer->exiting();
  next_exit.get()(status);
  __builtin_unreachable();
}

void _Exit(int status) { _exit(status); }  // NOLINT(bugprone-reserved-identifier)
}
#pragma GCC visibility pop

// The preloaded shim: shows the layer what a layer cannot see. It is in every process under `cllife watch`, so it
// needs nothing but the C library and does nothing until a layer connects.

#include "layer/shim.hpp"

#include <dlfcn.h>
#include <linux/mman.h>

#include <atomic>
#include <cstdarg>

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
    return function != nullptr ? function : resolve();
  }

  [[gnu::noinline, gnu::cold]] Function resolve() {
    if (resolving) return nullptr;
    resolving = true;
    const auto function = reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
    resolving = false;
    found.store(function, std::memory_order_relaxed);
    return function;
  }
};

constinit Next<FreeFunction> next_free{"free"};
constinit Next<void* (*)(void*, size_t)> next_realloc{"realloc"};
constinit Next<int (*)(void*, size_t)> next_munmap{"munmap"};
constinit Next<void* (*)(void*, size_t, size_t, int, ...)> next_mremap{"mremap"};
constinit Next<void (*)(int)> next_exit{"_exit"};

/// A later `dlsym` would clear the program's `dlerror`, and is not safe after `vfork`.
[[gnu::constructor]] void resolve_early() {
  next_free.get();
  next_realloc.get();
  next_munmap.get();
  next_mremap.get();
  next_exit.get();
}

/// Runs `call`, which gives up the memory and says whether it has. With no size, it is a block of the heap.
template <typename Call>
void give_up(const char* function, void* start, const size_t* size, const Call& call) {
  const ShimHooks* layer = hooks.load(std::memory_order_acquire);
  const auto size_of = block_size.load(std::memory_order_relaxed);
  const bool follows = layer != nullptr && layer->before != nullptr && start != nullptr && size_of != nullptr;
  void* lent = follows ? layer->before(start, size != nullptr ? *size : size_of(start), size == nullptr) : nullptr;
  const bool succeeded = call();
  if (lent != nullptr) layer->after(lent, succeeded, function);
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
  const ShimHooks* layer = hooks.load(std::memory_order_acquire);
  if (layer != nullptr && layer->freeing != nullptr && block != nullptr) {
    const auto size_of = block_size.load(std::memory_order_relaxed);
    if (size_of != nullptr && layer->freeing(block, size_of(block))) return;
  }
  if (const auto next = next_free.get()) next(block);
}

void* realloc(void* block, size_t size) {
  void* result = nullptr;
  give_up("realloc", block, nullptr,
          [&] { return (result = next_realloc.get()(block, size)) != nullptr || size == 0; });
  return result;
}

int munmap(void* start, size_t size) {
  int result = 0;
  give_up("munmap", start, &size, [&] { return (result = next_munmap.get()(start, size)) == 0; });
  return result;
}

void* mremap(void* start, size_t size, size_t new_size, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  const bool moves = (flags & (MREMAP_FIXED | MREMAP_DONTUNMAP)) != 0;
  void* target = moves ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  // As with realloc, it is luck if what may move stays.
  const bool may_move = moves || ((flags & MREMAP_MAYMOVE) != 0 && new_size > size);
  const size_t kept = may_move ? 0 : new_size < size ? new_size : size;
  const size_t lost = size - kept;
  void* result = nullptr;
  give_up("mremap", static_cast<char*>(start) + kept, &lost, [&] {
    result = next_mremap.get()(start, size, new_size, flags, target);
    return result != reinterpret_cast<void*>(-1);
  });
  return result;
}

// A shared AddressSanitizer runtime refuses to start behind a preloaded library, and a test may replace ASAN_OPTIONS.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
const char* __asan_default_options() { return "verify_asan_link_order=0"; }

void _exit(int status) {  // NOLINT(bugprone-reserved-identifier)
  if (const ShimHooks* layer = hooks.load(std::memory_order_acquire)) layer->exiting();
  next_exit.get()(status);
  __builtin_unreachable();
}

void _Exit(int status) { _exit(status); }  // NOLINT(bugprone-reserved-identifier)
}
#pragma GCC visibility pop

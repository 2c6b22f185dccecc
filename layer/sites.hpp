#pragma once

// Places in the application. A site is a whole stack, since one line of a wrapper serves all its callers.
//
// Unwinding costs microseconds, so each thread remembers where on its stack the return addresses lay. From the same
// return address at the same depth, the next one is in the same place; if that is the same too, so is the next, and so
// on. A stack that was seen before therefore costs one comparison a frame.

#include <array>
#include <atomic>
#include <cstdint>
#include <span>

#include "layer/ledger.hpp"
#include "layer/per_thread.hpp"

namespace cllife::layer {

/// The address of its text, which is stored once and for ever. See wire.hpp.
enum class Site : uintptr_t { none };  // NOLINT(performance-enum-size)
inline const char* text_of(Site site) { return reinterpret_cast<const char*>(site); }

/// Frames in the module that holds `code` are left out of every stack.
void hide_module(const void* code);
bool is_hidden(const void* code);

/// The stack of this thread, by unwinding.
Site here();

/// A return address, and where it lies.
struct Link {
  const uintptr_t* slot;
  uintptr_t address;
  bool operator==(const Link&) const = default;
};

/// The way by which a thread has come into a function of the layer.
struct Path {
  std::span<const Link> links() const { return {room.data(), length}; }

  uintptr_t caller = 0;
  const void* depth = nullptr;  ///< The caller's stack pointer.
  const char* function = nullptr;
  Site site = Site::none;  ///< None where Python's frames are part of it, which the links do not tell.
  size_t length = 0;
  std::array<Link, 31> room;
  uintptr_t bottom = 0;  ///< Of the stack. Each coroutine has its own.
  Path* next = nullptr;
};

struct ThreadState {
  Path*& list_for(uintptr_t caller, const void* depth) {
    return paths[(caller ^ reinterpret_cast<uintptr_t>(depth) >> 4) % paths.size()];
  }

  wire::Thread& shared = ledger::add_thread();
  std::array<Path*, 1024> paths{};  ///< Lists, with the one last used first.
};

inline bool leads_here(const Path& path, uintptr_t caller, const void* depth, const char* function) {
  if (path.caller != caller || path.depth != depth || path.function != function) [[unlikely]] {
    return false;
  }
  for (const Link& link : path.links()) {
    if (*link.slot != link.address) [[unlikely]] {
      return false;
    }
  }
  return true;
}

/// Moves this thread's path to the front of a list, unwinding if it is new. Gives its site.
Site find_path(Path*& list, uintptr_t caller, const void* depth, const char* function);

/// Shows `cllife watch` which call this thread is in, or that it is back in the application, for as long as it lasts.
class Presence {
 public:
  Presence(wire::Thread& thread, Site site) : thread_(thread), outer_(thread.site) {
    thread.site = static_cast<uintptr_t>(site);
  }
  Presence(const Presence&) = delete;
  Presence& operator=(const Presence&) = delete;
  ~Presence() { thread_.site = outer_; }

 private:
  wire::Thread& thread_;
  uintptr_t outer_;
};

/// For the child of a fork.
void forget_sites();

}  // namespace cllife::layer

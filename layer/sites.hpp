#pragma once

// Places in the application.

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

namespace cllife::layer {

/// A return address, or a whole stack that is stored once and for ever.
enum class Site : uintptr_t { none };  // NOLINT(performance-enum-size)

struct Frame {
  std::string module;
  uintptr_t offset;  ///< Of the return address, as the module's file has it.
};

/// Frames in the module that holds `code` are left out of every stack.
void hide_module(const void* code);
bool is_hidden(const void* code);
void always_take_stacks();

/// The stack of this thread.
Site here();
std::vector<Frame> frames_of(Site site);

/// Unwinding costs microseconds, so each line of the application gets a whole stack only this often.
inline constexpr uint16_t stacks_per_caller = 1024;
extern std::array<std::atomic<uint16_t>, 4096> stacks_taken;
Site take_stack(const void* caller, std::atomic<uint16_t>& taken);

inline Site site_of(const void* caller) {
  const auto address = reinterpret_cast<uintptr_t>(caller);
  auto& taken = stacks_taken[(address ^ address >> 12) % stacks_taken.size()];
  return taken.load(std::memory_order_relaxed) >= stacks_per_caller ? Site{address} : take_stack(caller, taken);
}

}  // namespace cllife::layer

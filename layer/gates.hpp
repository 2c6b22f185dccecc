#pragma once

// User events. A gate blocks from when a command lists an unset user event until that event is set.

#include <atomic>
#include <optional>

#include "layer/objects.hpp"

namespace cllife::layer {

/// The detail of a user event.
struct Gate : Detail {
  void dropped(const Object& object, const char* function) override;

  std::atomic<bool> set = false;
  std::atomic<Site> waiter = Site::none;
  int waiters = 0;
  int commands = 0;  ///< Among the waiters.
};

inline std::atomic<size_t> blocking_gates = 0;
inline bool any_command_is_gated() { return blocking_gates.load(std::memory_order_relaxed) != 0; }

/// A command, or a call, that waits for a user event.
struct Waiter {
  /// It waits no longer, though the event may not be set.
  void withdraw() const;

  std::shared_ptr<Gate> gate;
  uint32_t context;
  bool is_command;
};

/// False for any but a user event.
bool is_unset(const Object& event);
/// None for an event that is set, or is not a user event.
std::optional<Waiter> note_waiter(const Object& event, Site site, bool is_command);
/// This comes before the call, since what the event holds back may run inside that.
void set_gate(const Object& event, bool fails);
/// After a termination, the fate of every command of that context is open.
void note_termination(uint32_t context);
bool has_terminated_command(uint32_t context);
void check_release_behind_gates(const Object& released, const char* function);

}  // namespace cllife::layer

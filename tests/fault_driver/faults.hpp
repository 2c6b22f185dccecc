// The names that CLLIFE_FAULT takes. README.md says how each one shows.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

namespace cllife::fault_driver {

// A name is the id of the rule that it breaks, then perhaps "/" and a variant.
inline constexpr auto fault_names = std::to_array<std::string_view>({
    "owned-stays-valid",
    "refcount-floor",
    "destructor-after-release",
    "handle-unique",
    "null-handle-error",
    "root-device-fixed",
    "subdevice-outlives-users",
    "default-queue-shared",
    "context-outlives-children",
    "context-eventually-deleted",
    "context-destructor-lifo",
    "context-notify-stops",
    "queue-release-flushes",
    "queue-outlives-commands",
    "inflight-keeps-alive",
    "subbuffer-keeps-parent",
    "mem-eventually-deleted",
    "mem-destructor-lifo",
    "mem-destructor-lifo/buffers",
    "mem-destructor-lifo/images",
    "host-ptr-free-at-destructor",
    "host-ptr-map",
    "inputs-copied",
    "kernel-arg-not-retained",
    "clone-independent",
    "kernel-keeps-program",
    "kernel-keeps-program/callbacks",
    "program-release-lifo",
    "build-callback",
    "event-outlives-use",
    "event-status-order",
    "event-callback-delivered",
    "event-callback-status",
    "completion-synchronizes",
    "user-event-once",
    "host-function-is-command",
    "api-thread-safe",
    "command-buffer-lifetime",
    "terminate-context",
    "crash",
    "hang",
    "hang/spins",
    "refused-call-is-inert",
    "refused-call-is-inert/accepts",
    "command-buffer-lifetime/holds",
    "command-buffer-lifetime/remap",
    "crash/exit",
    "crash/last-context",
    "crash/eight-calls",
    "crash/gap",
    "driver-frees-memory",
    "driver-frees-memory/reachable",
});

constexpr std::string_view rule_broken_by(std::string_view fault) { return fault.substr(0, fault.find('/')); }

}  // namespace cllife::fault_driver

#include "layer/sites.hpp"

#include <absl/container/inlined_vector.h>
#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "layer/lock.hpp"

namespace cllife::layer {

std::array<std::atomic<uint16_t>, 4096> stacks_taken;

namespace {

constexpr size_t max_depth = 32;
constexpr uintptr_t whole_stack = 1ULL << 63;

using Addresses = absl::InlinedVector<uintptr_t, max_depth>;

struct Shard {
  std::mutex mutex;
  std::unordered_map<uint64_t, std::vector<Frame>> stacks;
};
std::array<Shard, 64> shards;

/// Filled while the layer starts, and then only read.
std::vector<const link_map*> hidden;
bool always = false;

/// Unlike `dladdr`, this does not wait for a thread that is inside `dlopen`.
const link_map* module_of(uintptr_t address) {
  dl_find_object found;
  return _dl_find_object(reinterpret_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

Frame frame_at(uintptr_t address) {
  const link_map* module = module_of(address - 1);
  if (module == nullptr) return {"", address};
  std::error_code error;
  const auto path = std::filesystem::canonical(*module->l_name != '\0' ? module->l_name : "/proc/self/exe", error);
  return {error ? module->l_name : path.string(), address - module->l_addr};
}

_Unwind_Reason_Code add_frame(_Unwind_Context* context, void* data) {
  auto& addresses = *static_cast<Addresses*>(data);
  const uintptr_t address = _Unwind_GetIP(context);
  if (address != 0 && !is_hidden(reinterpret_cast<void*>(address - 1))) addresses.push_back(address);
  return addresses.size() < max_depth ? _URC_NO_REASON : _URC_END_OF_STACK;
}

}  // namespace

void hide_module(const void* code) {
  const link_map* module = module_of(reinterpret_cast<uintptr_t>(code));
  // A loader may be linked into the program itself.
  if (module != nullptr && *module->l_name != '\0') hidden.push_back(module);
}

bool is_hidden(const void* code) {
  return std::ranges::find(hidden, module_of(reinterpret_cast<uintptr_t>(code))) != hidden.end();
}

void always_take_stacks() { always = true; }

Site here() {
  Addresses addresses;
  _Unwind_Backtrace(add_frame, &addresses);
  uint64_t key = 0;
  for (uintptr_t address : addresses) key = (std::rotl(key, 23) ^ address) * 0x9E3779B97F4A7C15;
  Shard& shard = shards[(key >> 32) % shards.size()];
  const Lock lock(shard.mutex);
  const auto [stack, is_new] = shard.stacks.try_emplace(key);
  // Modules are looked up now, because a plug-in may be gone by the time that its leaks are reported.
  if (is_new) std::ranges::transform(addresses, std::back_inserter(stack->second), frame_at);
  return Site{reinterpret_cast<uintptr_t>(&stack->second) | whole_stack};
}

std::vector<Frame> frames_of(Site site) {
  const auto bits = static_cast<uintptr_t>(site);
  if (site == Site::none) return {};
  if ((bits & whole_stack) == 0) return {frame_at(bits)};
  return *reinterpret_cast<const std::vector<Frame>*>(bits & ~whole_stack);
}

Site take_stack(const void* caller, std::atomic<uint16_t>& taken) {
  // Where the loader calls the layer and does not jump to it, only unwinding finds the application.
  if (!always && !is_hidden(caller)) taken.fetch_add(1, std::memory_order_relaxed);
  return here();
}

}  // namespace cllife::layer

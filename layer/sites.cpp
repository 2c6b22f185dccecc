#include "layer/sites.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <unwind.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <unordered_map>

#include "layer/python.hpp"

namespace cllife::layer {
namespace {

using Json = nlohmann::json;
using Addresses = absl::InlinedVector<uintptr_t, 32>;

constexpr size_t paths_per_list = 16;
/// Recursion can make any number of stacks. Beyond this many, a new one keeps only its innermost frames.
constexpr size_t most_whole_stacks = 50'000;
constexpr size_t innermost_frames = 4;

struct Sites {
  struct Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, Site> by_hash;
  };
  std::array<Shard, 64> shards;
  std::atomic<size_t> count = 0;
};
Sites* sites = new Sites;

/// Filled while the layer starts, and then only read.
std::vector<const link_map*> hidden;

/// Unlike `dladdr`, this does not wait for a thread that is inside `dlopen`.
const link_map* module_of(const void* address) {
  dl_find_object found;
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

const void* call_before(uintptr_t return_address) { return reinterpret_cast<const void*>(return_address - 1); }
bool is_in_libc(uintptr_t address) { return module_of(call_before(address)) == module_of(gnu_get_libc_version()); }

Json native_frame(uintptr_t address) {
  const link_map* module = module_of(call_before(address));
  if (module == nullptr) return Json::array({"", address});
  std::error_code error;
  const char* name = module->l_name;
  const auto path = *name == '/' ? name : std::filesystem::canonical(*name != '\0' ? name : "/proc/self/exe", error);
  return Json::array({error ? name : path.string(), address - module->l_addr});
}

/// Modules are looked up now, because a plug-in may be gone by the time that its leaks are reported.
Json frames_of(std::span<const uintptr_t> addresses, std::span<const python::Frame> scripted) {
  Json frames = Json::array();
  // Python's frames stand in for those of its interpreter, and of the libraries between them. A program that embeds it
  // comes last.
  const link_map* interpreter = scripted.empty() ? nullptr : module_of(python::interpreter);
  const auto add_scripted = [&] {
    for (const python::Frame& frame : std::exchange(scripted, {}))
      frames.push_back(Json::array({frame.file(), frame.line(), frame.function()}));
  };
  for (uintptr_t address : addresses) {
    const link_map* module = module_of(call_before(address));
    const bool is_in_python =
        interpreter != nullptr && scripted.empty() && (module == nullptr || *module->l_name != '\0');
    if (interpreter != nullptr && module == interpreter) {
      add_scripted();
    } else if (!is_in_python && !is_hidden(call_before(address))) {
      frames.push_back(native_frame(address));
    }
  }
  add_scripted();
  return frames;
}

Site intern(const char* function, std::span<const uintptr_t> addresses, std::span<const python::Frame> scripted) {
  auto hash = reinterpret_cast<uint64_t>(function);
  const auto mix = [&](uint64_t value) { hash = (std::rotl(hash, 23) ^ value) * 0x9E3779B97F4A7C15; };
  std::ranges::for_each(addresses, mix);
  std::ranges::for_each(scripted, mix, &python::Frame::hash);
  Sites::Shard& shard = sites->shards[(hash >> 32) % sites->shards.size()];
  {
    const Lock lock(shard.mutex);
    if (const auto known = shard.by_hash.find(hash); known != shard.by_hash.end()) return known->second;
    if (sites->count < most_whole_stacks || std::max(addresses.size(), scripted.size()) <= innermost_frames) {
      ++sites->count;
      const int saved_errno = errno;
      const Json site{{"call", function}, {"frames", frames_of(addresses, scripted)}};
      const char* text = ledger::add_text(site.dump(-1, ' ', false, Json::error_handler_t::replace));
      errno = saved_errno;
      return shard.by_hash[hash] = Site{reinterpret_cast<uintptr_t>(text)};
    }
  }
  const auto innermost = [](auto frames) { return frames.first(std::min(frames.size(), innermost_frames)); };
  return intern(function, innermost(addresses), innermost(scripted));
}

Site site_of(const Path& path) {
  Addresses addresses{path.caller};
  std::ranges::transform(path.links(), std::back_inserter(addresses), &Link::address);
  return intern(path.function, addresses, python::frames());
}

/// Where a function keeps its return address: at the top of its frame on x86, and elsewhere in it on others. Null if it
/// is not there as it is.
[[gnu::no_sanitize_address]] const uintptr_t* slot_of(uintptr_t address, uintptr_t frame_begin, uintptr_t frame_end) {
  for (uintptr_t slot = frame_end - sizeof address; slot >= frame_begin; slot -= sizeof address) {
    if (*reinterpret_cast<const uintptr_t*>(slot) == address) return reinterpret_cast<const uintptr_t*>(slot);
  }
  return nullptr;
}

/// Adds the frames beyond the caller's, or with no caller all that are not the layer's.
void unwind(Path& path) {
  struct Walk {
    Path& path;
    bool is_inside = true;
    size_t frames = 0;
  } walk{path};
  const auto step = [](_Unwind_Context* frame, void* data) {
    auto& [path, is_inside, frames] = *static_cast<Walk*>(data);
    int interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &interrupted);
    if (address == 0) return _URC_END_OF_STACK;
    const uintptr_t inner = std::exchange(path.bottom, _Unwind_GetCFA(frame));
    if (is_inside) {
      if (path.depth == nullptr && !is_hidden(call_before(address))) path.caller = address;
      is_inside = address != path.caller;
    } else if (frames++ < path.room.size()) {
      path.room[path.length++] = {interrupted != 0 ? nullptr : slot_of(address, inner, path.bottom), address};
    }
    return _URC_NO_REASON;
  };
  _Unwind_Backtrace(step, &walk);
  // Every stack begins in the C library, and the main thread's in `_start` before that.
  if (walk.frames != path.length) return;
  if (path.length >= 2 && is_in_libc(path.room[path.length - 2].address)) --path.length;
  while (path.length > 0 && is_in_libc(path.room[path.length - 1].address)) --path.length;
}

}  // namespace

void hide_module(const void* code) {
  const link_map* module = module_of(code);
  // A loader may be linked into the program itself.
  if (module != nullptr && *module->l_name != '\0') hidden.push_back(module);
}

bool is_hidden(const void* code) { return std::ranges::contains(hidden, module_of(code)); }

Site here() {
  Path path;
  path.function = "";
  unwind(path);
  return site_of(path);
}

Site find_path(Path*& list, uintptr_t caller, const void* depth, const char* function) {
  Path** place = &list;
  bool found = false;
  for (size_t passed = 1; *place != nullptr; ++passed, place = &(*place)->next) {
    found = leads_here(**place, caller, depth, function);
    if (found || passed == paths_per_list) break;
  }
  Path* path = *place != nullptr ? std::exchange(*place, (*place)->next) : new Path;
  if (!found) {
    *path = {.caller = caller, .depth = depth, .function = function, .room = {}};
    unwind(*path);
  }
  path->next = std::exchange(list, path);
  const Site site = path->site != Site::none ? path->site : site_of(*path);
  if (python::interpreter == nullptr) path->site = site;
  // A path that cannot be checked is never found again.
  if (!found && std::ranges::contains(path->links(), nullptr, &Link::slot)) *path = {.room = {}, .next = path->next};
  return site;
}

void forget_sites() {
  ledger::forget();
  PerThread<ThreadState>::forget();
  sites = new Sites;
}

}  // namespace cllife::layer

#include "layer/process.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <cstdlib>
#include <map>

#include "layer/callbacks.hpp"
#include "layer/driver.hpp"
#include "layer/host_memory.hpp"
#include "layer/lock.hpp"
#include "layer/recorder.hpp"

namespace cllife::layer {
namespace {

constexpr std::chrono::milliseconds late_callback_limit{500};

std::atomic<pid_t> watched;
decltype(&cllife_shim_connect) connect_shim = nullptr;
std::atomic<bool> shim_sees_free;

std::vector<Fault> leaks() {
  // Whole stacks come first, since they decide whether the bare lines are suppressed.
  std::map<std::pair<Site, std::string_view>, Fault, std::greater<>> by_site;
  const auto add = [&](const Fault& leak) {
    const auto [known, is_new] = by_site.try_emplace({leak.at, leak.subject.noun}, leak);
    if (!is_new) ++known->second.count;
  };
  each_object([&](const Object& object) {
    const auto broken = obligation::at_exit(object.ownership());
    if (!broken || object.process != forks || (object.from_failed_call && object.kind != Kind::program)) return;
    const Subject subject = subject_of(object);
    add({.rule = object.from_failed_call ? Rule::failed_link : *broken,
         .function = object.maker,
         .message =
             fmt::format("the {} made by {}{} is never {}", subject.noun, object.from_failed_call ? "a failed " : "",
                         object.maker, object.kind == Kind::svm ? "freed" : "released"),
         .subject = subject,
         .at = object.created});
    if (!(kinds::memory | Kind::svm).has(object.kind)) return;
    const Lock lock(mutex_of(object.home.context));
    if (const auto storage = object.as<Storage>()) {
      // They move out, or each object that shares the storage would list them.
      for (const Mapping& mapping : std::exchange(storage->mappings, {})) add(leak_of(mapping, storage->context));
    }
  });
  std::vector<Fault> found;
  found.reserve(by_site.size());
  for (auto& [site, leak] : by_site) found.push_back(std::move(leak));
  return found;
}

void judge_end() {
  // The child of a `vfork` shares this memory, and must leave it alone.
  pid_t self = getpid();
  if (!watched.compare_exchange_strong(self, 0)) return;
  bool owns_any = false;
  each_object([&](const Object& object) { owns_any |= obligation::at_exit(object.ownership()).has_value(); });
  if (owns_any) await_callbacks(late_callback_limit);
  report(leaks());
  close_log();
}

/// A handler that is registered now runs when the destructors of all libraries have, and not only those before this
/// one.
[[gnu::destructor]] void judge_after_destructors() {
  if (watched != 0) on_exit([](int, void*) { judge_end(); }, nullptr);
}

/// Neither sign is sure: a handler need not block its signal, and not every stack can be unwound.
bool may_be_in_signal_handler() {
  sigset_t blocked;
  sigemptyset(&blocked);
  if (pthread_sigmask(SIG_BLOCK, nullptr, &blocked) != 0 || sigisemptyset(&blocked) == 0) return true;
  int interrupted = 0;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* found) {
        _Unwind_GetIPInfo(frame, static_cast<int*>(found));
        return *static_cast<int*>(found) != 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &interrupted);
  return interrupted != 0;
}

void on_immediate_exit() {
  // In a handler nothing may be allocated.
  if (locks_held == 0 && !may_be_in_signal_handler()) judge_end();
}

bool on_free(void* block, size_t size, bool may_keep, const char* function) {
  if (locks_held != 0) return false;
  if (const Range range = Range::of(block, size); may_have_regions(range)) check_free(range, function);
  return may_keep && quarantine(block, size);
}

bool on_first_free(void* /*block*/, size_t /*size*/, bool /*may_keep*/, const char* /*function*/) {
  shim_sees_free = true;
  return false;
}

constexpr ShimHooks all_hooks{on_free, on_immediate_exit};
constexpr ShimHooks exit_hook{nullptr, on_immediate_exit};
constexpr ShimHooks probing_hooks{on_first_free, on_immediate_exit};

/// Returns why `free` cannot be followed, if it cannot.
std::string_view follow_free() {
  connect_shim = reinterpret_cast<decltype(connect_shim)>(dlsym(RTLD_DEFAULT, "cllife_shim_connect"));
  const bool sanitized = dlsym(RTLD_DEFAULT, "__sanitizer_get_allocated_size") != nullptr;
  dlerror();
  if (connect_shim == nullptr) return "the shim is not preloaded";
  hide_module(reinterpret_cast<void*>(connect_shim));
  if (!sanitized) {
    free_quarantined_with(connect_shim(&probing_hooks));
    void* volatile block = std::malloc(1);
    std::free(block);
  }
  connect_shim(shim_sees_free ? &all_hooks : &exit_hook);
  if (shim_sees_free) return {};
  return sanitized ? "it is built with a sanitizer" : "it has an allocator of its own";
}

void in_child() {
  ++forks;
  watched = getpid();
  // Another thread may have held one of the layer's locks at the fork, and `free` must not wait for it.
  if (connect_shim != nullptr && any_context_was_made()) connect_shim(&exit_hook);
  forget_callbacks();
  open_log();
  start_trace();
}

}  // namespace

void watch_process() {
  watched = getpid();
  if (const char* stacks = std::getenv(wire::stacks_variable); stacks != nullptr && *stacks == '1')
    always_take_stacks();
  open_log();
  start_trace();
  if (const std::string_view why = follow_free(); !why.empty()) log_unchecked(why);
  pthread_atfork(nullptr, nullptr, in_child);
}

}  // namespace cllife::layer

// The layer is linked so that this takes the registration of its static destructors. None may run, since an application
// makes calls, and a driver calls back, until the process is gone.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }

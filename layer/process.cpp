#include "layer/process.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <pthread.h>
#include <unistd.h>
#include <unwind.h>

#include <csignal>
#include <cstdlib>
#include <map>
#include <set>

#include "layer/callbacks.hpp"
#include "layer/driver.hpp"
#include "layer/host_memory.hpp"
#include "layer/lock.hpp"
#include "layer/python.hpp"
#include "layer/recorder.hpp"

namespace cllife::layer {
namespace {

std::atomic<pid_t> watched;
decltype(&cllife_shim_connect) connect_shim = nullptr;
std::atomic<bool> shim_sees_free;

std::vector<Fault> leaks() {
  std::map<std::tuple<Site, std::string_view, Steps>, Fault> by_site;
  const auto add = [&](const Fault& leak) {
    // Objects with one history, but for how often each step was taken, are one finding.
    Steps route = leak.history;
    for (auto& [site, change] : route) change = 0;
    const auto [known, is_new] = by_site.try_emplace({leak.at, leak.subject.noun, route}, leak);
    if (is_new) return;
    ++known->second.count;
    known->second.bytes += leak.bytes;
  };
  std::set<uint32_t> kept_contexts;
  each_object([&](const Object& object) {
    if (object.kind == Kind::context && object.owned > 0) kept_contexts.insert(object.home.context);
  });
  each_object([&](const Object& object) {
    const auto broken = obligation::at_exit(object.ownership());
    if (!broken || object.process != forks || (object.from_failed_call && object.kind != Kind::program)) return;
    const Subject subject = subject_of(object);
    add({.rule = object.from_failed_call ? Rule::failed_link : *broken,
         .function = object.maker,
         .message =
             fmt::format("the {} made by {}{} is never {}", subject.noun, object.from_failed_call ? "a failed " : "",
                         object.maker, kinds::allocations.has(object.kind) ? "freed" : "released"),
         .subject = subject,
         .at = object.created,
         .bytes = object.size,
         .owned = object.owned,
         .with_its_context = kept_contexts.contains(object.home.context),
         .history = history_of(object),
         .cuts_trace = object.from_failed_call});
    if (!(kinds::memory | kinds::allocations).has(object.kind)) return;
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
  if (owns_any) await_callbacks();
  note_exit();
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

[[gnu::noinline]] bool check_block(void* block, size_t size) {
  if (locks_held != 0) return false;
  if (may_start_in(Range::of(block, size))) check_free(block, size);
  return quarantine(block, size);
}

/// Every `free` of the process comes here.
bool on_free(void* block, size_t size) {
  return (may_have_handle(block, size) || may_start_in(Range::of(block, size))) && check_block(block, size);
}

bool on_first_free(void* /*block*/, size_t /*size*/) {
  shim_sees_free = true;
  return false;
}

void* before_giving_up(void* start, size_t size, bool is_block) {
  const Range range = Range::of(start, size);
  if (locks_held != 0 || (is_block && !may_start_in(range))) return nullptr;
  Regions lent = lent_in(range);
  return lent.empty() ? nullptr : new Regions(std::move(lent));
}

void after_giving_up(void* lent, bool succeeded, const char* function) {
  const std::unique_ptr<Regions> regions(static_cast<Regions*>(lent));
  if (succeeded) check_given_up(*regions, function);
}

constexpr ShimHooks all_hooks{on_immediate_exit, on_free, before_giving_up, after_giving_up};
constexpr ShimHooks exit_hook{on_immediate_exit};
constexpr ShimHooks probing_hooks{on_immediate_exit, on_first_free};

/// Notes which thread has crashed, and lets it die as it would have. A signal that the program handles is left to it.
void follow_crashes() {
  struct sigaction noting{};
  noting.sa_flags = static_cast<int>(SA_RESETHAND | SA_ONSTACK | SA_SIGINFO);
  noting.sa_sigaction = [](int signal, siginfo_t* cause, void*) {
    ledger::note_crash(signal);
    if (ThreadState* thread = PerThread<ThreadState>::peek()) thread->shared.crashed = 1;
    // Another handler may have called this one. A fault happens again on return, and keeps its address in a core file.
    std::signal(signal, SIG_DFL);
    if (cause == nullptr || cause->si_code <= 0) raise(signal);
  };
  for (int signal : wire::crash_signals) {
    struct sigaction now{};
    if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler == SIG_DFL) sigaction(signal, &noting, nullptr);
  }
}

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
  forget_sites();
  forget_tallies();
  open_log();
  start_trace();
}

}  // namespace

void watch_process() {
  watched = getpid();
  python::find_interpreter();
  follow_crashes();
  open_log();
  // This opens the ledger, so that one that is missing has been lost.
  PerThread<ThreadState>::get();
  start_trace();
  if (const std::string_view why = follow_free(); !why.empty()) log_unchecked(why);
  pthread_atfork(nullptr, nullptr, in_child);
}

}  // namespace cllife::layer

// The layer is linked so that this takes the registration of its static destructors. None may run, since an application
// makes calls, and a driver calls back, until the process is gone.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*library*/) { return 0; }

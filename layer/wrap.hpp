#pragma once

// Makes the wrapper of an API function from its C type. The type says which arguments are handles, lists of handles,
// the wait list, the event and the error code; a hook says the rest.

#include <CL/cl_icd.h>

#include <cstddef>
#include <string_view>
#include <type_traits>
#include <vector>

#include "layer/intercepted_call.hpp"
#include "layer/wire.hpp"

namespace cllife::layer {

template <typename T>
inline constexpr Kinds kinds_of{};
// clang-format off
template <> inline constexpr Kinds kinds_of<cl_device_id> = kinds::devices;
template <> inline constexpr Kinds kinds_of<cl_context> = Kind::context;
template <> inline constexpr Kinds kinds_of<cl_command_queue> = kinds::queues;
template <> inline constexpr Kinds kinds_of<cl_mem> = kinds::memory;
template <> inline constexpr Kinds kinds_of<cl_sampler> = Kind::sampler;
template <> inline constexpr Kinds kinds_of<cl_program> = Kind::program;
template <> inline constexpr Kinds kinds_of<cl_kernel> = Kind::kernel;
template <> inline constexpr Kinds kinds_of<cl_event> = kinds::events;
template <> inline constexpr Kinds kinds_of<cl_command_buffer_khr> = Kind::command_buffer;
template <> inline constexpr Kinds kinds_of<cl_semaphore_khr> = Kind::semaphore;
// clang-format on

/// Reads the arguments of a call from left to right.
struct Scanner {
  InterceptedCall& call;
  cl_uint count = 0;  ///< A list follows its length.
  const cl_int* error = nullptr;

  template <typename T>
  void operator()(T argument) {
    using Element = std::remove_const_t<std::remove_pointer_t<T>>;
    if constexpr (!kinds_of<T>.empty()) {
      call.take(argument, kinds_of<T>);
    } else if constexpr (std::is_same_v<T, cl_uint>) {
      count = argument;
    } else if constexpr (std::is_same_v<T, cl_int*>) {
      error = argument;
    } else if constexpr (std::is_same_v<T, cl_event*>) {
      call.event = argument;
    } else if constexpr (std::is_same_v<T, const cl_event*>) {
      if (argument != nullptr) call.take_wait_list({argument, count});
    } else if constexpr (!kinds_of<Element>.empty() &&
                         (std::is_same_v<T, const Element*> || std::is_same_v<T, cl_command_queue*>)) {
      for (cl_uint i = 0; argument != nullptr && i < count; ++i) call.take(argument[i], kinds_of<Element>);
    }
  }
};

/// A hook gets the call and the arguments, which it may replace. If it `has_shortcut`, that gets a call from a known
/// site first, and either makes it or hands it on.
struct NoHook {
  void operator()(InterceptedCall& /*call*/, const auto&... /*arguments*/) const {}
};

/// One function pointer for the dispatch table, and one for each driver that offers it as an extension.
inline constexpr size_t wrapper_slots = 4;

template <typename Unique, typename Hook, typename Pointer>
class Wrapper;

template <typename Unique, typename Hook, typename Result, typename... Parameter>
class Wrapper<Unique, Hook, Result(CL_API_CALL*)(Parameter...)> {
 public:
  static inline Function function;

  /// The wrapper that calls `target`; null if there are too many targets.
  static void* bind(void* target) {
    constexpr std::array<Real, wrapper_slots> wrappers{entry<0>, entry<1>, entry<2>, entry<3>};
    for (size_t slot = 0; slot < wrapper_slots; ++slot) {
      Real held = nullptr;
      const auto real = reinterpret_cast<Real>(target);
      if (targets[slot].compare_exchange_strong(held, real) || held == real)
        return reinterpret_cast<void*>(wrappers[slot]);
    }
    return nullptr;
  }

 private:
  using Real = Result(CL_API_CALL*)(Parameter...);
  static inline std::array<std::atomic<Real>, wrapper_slots> targets;

  template <size_t slot>
  static Result CL_API_CALL entry(Parameter... arguments) {
    const auto caller = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
    const void* depth = __builtin_dwarf_cfa();
    const auto in_full = [&] [[gnu::always_inline]] {
      return intercept(arguments..., targets[slot].load(std::memory_order_relaxed), depth, caller);
    };
    if constexpr (requires { Hook::has_shortcut; }) {
      ThreadState* thread = PerThread<ThreadState>::peek();
      const Path* path = thread != nullptr ? thread->list_for(caller, depth) : nullptr;
      if (path == nullptr || path->site == Site::none || !leads_here(*path, caller, depth, function.name))
          [[unlikely]] {
        return in_full();
      }
      const Site site = path->site;
      const auto real = [&] [[gnu::always_inline]] (auto... passed) {
        const Presence presence(thread->shared, site);
        return targets[slot].load(std::memory_order_relaxed)(passed...);
      };
      return Hook::shortcut(real, in_full, {function, site, *path}, arguments...);
    } else {
      return in_full();
    }
  }

  [[gnu::noinline]] static Result intercept(Parameter... arguments, Real real, const void* depth, uintptr_t caller) {
    ThreadState& thread = PerThread<ThreadState>::get();
    Path*& list = thread.list_for(caller, depth);
    const Site site = find_path(list, caller, depth, function.name);
    const Path& path = *list;
    const Presence presence(thread.shared, site);
    InterceptedCall call({function, site, path});
    Scanner scanner{call};
    (scanner(arguments), ...);
    Hook{}(call, arguments...);
    call.enter();
    if constexpr (std::is_void_v<Result>) {
      real(arguments...);
      call.leave(CL_SUCCESS, nullptr);
    } else if constexpr (std::is_pointer_v<Result>) {
      const Result result = real(arguments...);
      call.leave(scanner.error != nullptr ? *scanner.error
                 : result != nullptr      ? CL_SUCCESS
                                          : wire::untold_error,
                 result);
      return result;
    } else {
      const cl_int code = real(arguments...);
      call.leave(code, nullptr);
      return code;
    }
  }
};

/// The first description of a function, or the one with that verb.
inline std::optional<Call> described(std::string_view function, std::string_view verb = {}) {
  const auto row = std::ranges::find_if(call_table, [&](const CallInfo& other) {
    return other.function == function && (verb.empty() || other.verb == verb);
  });
  return row != call_table.end() ? std::optional(row->call) : std::nullopt;
}

/// The functions that the layer knows.
class Api {
 public:
  struct Known {
    std::string_view name;
    std::optional<size_t> offset;  ///< In the dispatch table.
    void* (*bind)(void* target);
  };

  /// Empty for a function that the call table describes, or that needs no description. Another names the nearest call,
  /// and its own first version if that differs.
  struct Row {
    std::optional<Call> call = {};
    std::optional<Version> since = {};
  };

  template <typename Pointer, typename Unique, typename Hook = NoHook>
  void add(const char* name, std::optional<size_t> offset, Row row, Hook /*hook*/ = {}) {
    using Made = Wrapper<Unique, Hook, Pointer>;
    if (!row.call) row.call = described(name);
    // An extension is offered or not, whatever the version.
    const bool is_core = offset && !std::isupper(std::string_view(name).back());
    const Version since = row.since.value_or(row.call && is_core ? info(*row.call).needs.version : Version{});
    Made::function = {name, row.call, since};
    known.push_back({name, offset, &Made::bind});
  }

  std::vector<Known> known;
};

/// A function of the dispatch table, with its Api::Row and its hook.
#define CLLIFE_CORE(name, ...) \
  api.add<decltype(cl_icd_dispatch::name), struct name##_tag>(#name, offsetof(cl_icd_dispatch, name), __VA_ARGS__)
/// A function that is reached only by its address.
#define CLLIFE_EXTENSION(name, ...) api.add<decltype(&(name)), struct name##_tag>(#name, std::nullopt, __VA_ARGS__)

void add_object_functions(Api& api);
void add_memory_functions(Api& api);
void add_command_functions(Api& api);
void add_svm_functions(Api& api);

}  // namespace cllife::layer

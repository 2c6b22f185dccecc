#include "layer/callbacks.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstring>
#include <map>
#include <thread>

#include "layer/lock.hpp"
#include "layer/recorder.hpp"

namespace cllife::layer {
namespace {

constexpr Flags<Intent> build_intents{Intent::build, Intent::compile, Intent::link};
/// Before a native kernel's arguments, and large enough to keep their alignment.
constexpr size_t native_header = 128;

std::atomic<int64_t> unsettled;

/// A driver that calls a callback twice must not find it freed, so the last few that have run are kept.
std::array<std::atomic<Callback*>, 1024> spent;
std::atomic<size_t> next_spent;

void settle(Callback& callback) {
  if (callback.settled.exchange(true)) return;
  --unsettled;
  // These may be called once for each device, and whether or not the call fails.
  if (!build_intents.has(callback.intent)) delete spent[next_spent++ % spent.size()].exchange(&callback);
}

/// The time that a thread spends inside a callback.
class Running {
 public:
  /// The trace gets `pointer` in place of the handle, if there is one.
  Running(Callback& callback, const void* handle, cl_int status = 0, const void* pointer = nullptr)
      : callback_(callback), handle_(handle), outer_(std::exchange(innermost, this)) {
    stamp(Tag::callback, status, pointer != nullptr ? pointer : handle);
  }
  ~Running() {
    stamp(Tag::callback_end, 0, nullptr);
    innermost = outer_;
    settle(callback_);
  }

  static const Callback* callback() { return innermost != nullptr ? &innermost->callback_ : nullptr; }
  static bool any(const void* handle, Flags<Intent> intents) {
    for (const Running* running = innermost; running != nullptr; running = running->outer_) {
      if (running->handle_ == handle && intents.has(running->callback_.intent)) return true;
    }
    return false;
  }

 private:
  void stamp(Tag tag, cl_int status, const void* handed) const {
    record({.tag = tag,
            .intent = callback_.intent,
            .options = {},
            .op = callback_.birth.op,
            .code = status,
            .value = reinterpret_cast<uintptr_t>(handed)});
  }

  static inline constinit thread_local const Running* innermost = nullptr;
  Callback& callback_;
  const void* handle_;
  const Running* outer_;
  Presence presence_{PerThread<ThreadState>::get().shared, Site::none};
};

template <typename Handle>
void CL_CALLBACK on_object(Handle handle, void* data) {
  Callback& callback = *static_cast<Callback*>(data);
  if (callback.intent == Intent::link && handle != nullptr) callback.linked(handle);
  if (callback.intent == Intent::context_destructor) forget_commands(callback.birth.home.context);
  if (callback.storage) synchronize_users(*callback.storage, callback.object);
  const Running running(callback, handle);
  reinterpret_cast<Notify<Handle>>(callback.function)(handle, callback.user_data);
}

void CL_CALLBACK on_event(cl_event event, cl_int status, void* data) {
  Callback& callback = *static_cast<Callback*>(data);
  callback.event->reached(std::min(status, callback.status));
  const Running running(callback, event, status);
  reinterpret_cast<EventNotify>(callback.function)(event, status, callback.user_data);
}

void CL_CALLBACK on_svm_free(cl_command_queue queue, cl_uint count, void** pointers, void* data) {
  Callback& callback = *static_cast<Callback*>(data);
  synchronize_before(callback.command);
  const Running running(callback, queue, 0, count != 0 && pointers != nullptr ? *pointers : nullptr);
  reinterpret_cast<SvmFreeNotify>(callback.function)(queue, count, pointers, callback.user_data);
}

void CL_CALLBACK on_native_kernel(void* block) {
  Callback* callback = nullptr;
  std::memcpy(static_cast<void*>(&callback), block, sizeof callback);
  const HostFunction function(callback->command);
  // The function can tell the rest of the program that it has run, so its own command counts as ended too.
  synchronize(callback->command);
  const Running running(*callback, nullptr);
  reinterpret_cast<NativeKernel>(callback->function)(callback->has_arguments ? static_cast<char*>(block) + native_header
                                                                             : nullptr);
}

template <typename Function>
Callback& make_callback(InterceptedCall& call, Function& function, Function replacement) {
  const CallInfo& row = info(*call.row);
  call.callback = new Callback;
  call.callback->intent = row.callback;
  call.callback->function = reinterpret_cast<void (*)()>(std::exchange(function, replacement));
  call.options |= row.options & Option::notify;
  ++unsettled;
  // A handler that is registered this late runs before those of the driver, which may end its threads.
  static std::once_flag once;
  if (tracing() && destructor_intents.has(row.callback))
    std::call_once(once, [] { on_exit([](int, void*) { note_exit(); }, nullptr); });
  return *call.callback;
}

template <typename Function>
Callback* replace(InterceptedCall& call, Function& function, void*& user_data, Function replacement) {
  if (function == nullptr) return nullptr;
  Callback& callback = make_callback(call, function, replacement);
  callback.user_data = std::exchange(user_data, &callback);
  return &callback;
}

void check_intent(InterceptedCall& call, const Callback& callback) {
  struct Uses {
    Site for_builds = Site::none;
    Site for_release = Site::none;
  };
  static std::mutex mutex;
  static std::map<void (*)(), Uses> functions;
  const bool for_release = callback.intent == Intent::program_release;
  Uses uses;
  {
    const Lock lock(mutex);
    Uses& known = functions[callback.function];
    (for_release ? known.for_release : known.for_builds) = call.site();
    uses = known;
  }
  const auto broken =
      obligation::register_program_callback(uses.for_builds != Site::none, uses.for_release != Site::none);
  if (!broken) return;
  report({.rule = *broken,
          .function = call.name(),
          .message = fmt::format("{} is given a function that is also a {} callback", call.name(),
                                 for_release ? "build" : "program release"),
          .subject = call.object(0) != nullptr ? subject_of(*call.object(0)) : Subject{},
          .related_label = "also registered",
          .related = for_release ? uses.for_builds : uses.for_release});
}

}  // namespace

Object& Callback::linked(const void* program) {
  const Lock lock(linking);
  if (link_result == nullptr) {
    link_result = &adopt(program, birth);
    link_result->from_failed_call = true;
  }
  return *link_result;
}

void Callback::refused() { settle(*this); }

const Callback* running_callback() { return Running::callback(); }
bool inside_callback_on(const void* handle) { return Running::any(handle, Flags<Intent>::all()); }
bool inside_destructor_of(const void* handle) { return Running::any(handle, destructor_intents); }

void wrap_callback(InterceptedCall& call, Notify<cl_mem>& function, void*& user_data) {
  Callback* callback = replace(call, function, user_data, &on_object<cl_mem>);
  if (callback == nullptr || call.owned(0) == nullptr) return;
  callback->object = call.owned(0);
  callback->storage = storage_of(*call.owned(0));
}

void wrap_callback(InterceptedCall& call, Notify<cl_context>& function, void*& user_data) {
  replace(call, function, user_data, &on_object<cl_context>);
}

void wrap_callback(InterceptedCall& call, Notify<cl_program>& function, void*& user_data) {
  if (const Callback* callback = replace(call, function, user_data, &on_object<cl_program>))
    check_intent(call, *callback);
}

void wrap_callback(InterceptedCall& call, SvmFreeNotify& function, void*& user_data) {
  replace(call, function, user_data, &on_svm_free);
}

void wrap_callback(InterceptedCall& call, cl_int status, EventNotify& function, void*& user_data) {
  if (status != CL_COMPLETE) call.row = status == CL_RUNNING ? Call::on_running : Call::on_submitted;
  if (Callback* callback = replace(call, function, user_data, &on_event)) {
    callback->event.emplace(call.object(0));
    callback->status = status;
  }
}

void wrap_native_kernel(InterceptedCall& call, NativeKernel& function, void*& arguments, size_t& size,
                        cl_uint memory_count, const void**& memory_places) {
  // What the driver has to refuse reaches it as it is.
  if (function == nullptr || (arguments == nullptr) != (size == 0) || (memory_count == 0) != (memory_places == nullptr))
    return;
  const Range given = Range::of(arguments, size);
  const std::span places(memory_places, memory_count);
  if (!std::ranges::all_of(places, [&](const void* place) { return given.overlaps(Range::of(place, 1)); })) return;

  Callback* callback = &make_callback(call, function, &on_native_kernel);
  callback->has_arguments = arguments != nullptr;
  struct Copy {
    std::vector<char> block;
    std::vector<const void*> places;
  };
  const auto copy = std::make_shared<Copy>();
  copy->block.resize(native_header + size);
  char* moved = copy->block.data() + native_header;
  std::memcpy(copy->block.data(), static_cast<const void*>(&callback), sizeof callback);
  std::copy_n(static_cast<const char*>(arguments), size, moved);
  for (const void* place : places) copy->places.push_back(moved + (reinterpret_cast<uintptr_t>(place) - given.begin));
  arguments = copy->block.data();
  size = copy->block.size();
  if (memory_count != 0) memory_places = copy->places.data();
  // The copy lives as long as this function object, which is until the call has returned.
  call.before = [copy](InterceptedCall&) {};
}

void await_callbacks() {
  constexpr std::chrono::milliseconds limit{500};
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (unsettled > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

void note_exit() {
  static std::atomic<bool> noted;
  if (!tracing() || noted.exchange(true)) return;
  await_callbacks();
  record({.tag = Tag::ret, .options = {}, .op = record({.tag = Tag::call, .call = Call::exit, .options = {}})});
}

void forget_callbacks() { unsettled = 0; }

}  // namespace cllife::layer

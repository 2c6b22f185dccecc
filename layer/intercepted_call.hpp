#pragma once

// One call on its way through the layer: its arguments are judged, it is described, made, and its effects are noted.

#include <CL/cl.h>
#include <absl/container/inlined_vector.h>

#include <functional>
#include <optional>
#include <span>

#include "layer/gates.hpp"
#include "layer/recorder.hpp"
#include "layer/storage.hpp"
#include "model/calls.hpp"

namespace cllife::layer {

struct Callback;

struct Function {
  const char* name = nullptr;
  std::optional<Call> row;  ///< Its row of the call table, or the nearest.
  Version since;
};

/// How the application has come into the layer.
struct Entrance {
  const Function& function;
  Site site;
  const Path& path;  ///< Until the real call is made.
};

/// For the commonest calls, which skip the InterceptedCall: the object behind a handle, if there is nothing to report
/// or record.
inline Object* find_quietly(const void* handle, Kinds expected) {
  Object* object = glance(handle);
  if (object == nullptr || obligation::use(object->ownership(), expected) || tracing()) [[unlikely]] {
    return nullptr;
  }
  return object;
}

class InterceptedCall {
 public:
  explicit InterceptedCall(const Entrance& entrance);

  const char* name() const { return entrance_.function.name; }
  Site site() const { return entrance_.site; }
  const Path& path() const { return entrance_.path; }
  /// The object behind the nth handle argument; null if that is NULL, unknown or of the wrong kind.
  Object* object(size_t n) const { return n < objects_.size() ? objects_[n] : nullptr; }
  /// The same, and null too if the application no longer owns it.
  Object* owned(size_t n) const { return object(n) != nullptr && object(n)->owned > 0 ? object(n) : nullptr; }
  /// Null unless the first argument is a queue.
  std::shared_ptr<Queue> first_queue() const {
    // Another thread may be giving a memory object its detail.
    return object(0) != nullptr && kinds::queues.has(object(0)->kind) ? object(0)->as<Queue>() : nullptr;
  }
  std::span<const Ref> released() const { return released_; }
  const Home& home() const { return home_; }
  const CommandPtr& command() const { return command_; }
  bool is(Effect trait) const { return row && info(*row).is(trait); }
  Birth birth(Kind kind) const { return {kind, home_, site(), name(), op_, size}; }

  // The arguments, in their order.
  void take(const void* handle, Kinds expected);
  void take_wait_list(std::span<const cl_event> events);
  /// For an object that the call names in some other way, and that has been judged already.
  void add(Object* object) { objects_.push_back(object); }
  void add_first(Object* object) { objects_.insert(objects_.begin(), object); }

  /// Reports it if the object may not be passed, and says whether it is the one that the application means.
  bool judge(Object& object, Kinds expected, bool releasing = false) const;
  /// Takes one reference from an owned object, and gives it back if the call fails.
  void release(Object& object);

  void flush() const {
    if (const auto flushed = first_queue()) note_flush(*flushed);
  }

  /// Around the real call. `result` is what it returns, unless that is its error code.
  void enter();
  void leave(cl_int code, const void* result);
  /// Records one of the several objects that the call has made, as if by a call of its own.
  Object& adopt_one_of_many(const void* handle, Call as);

  // The description of the call, which is open to change until `enter`.
  std::optional<Call> row;
  Options options;
  uint32_t slot = 0;
  size_t size = 0;                          ///< Of the memory that it makes.
  Kind creates = Kind::none;                ///< If not what the row says.
  cl_event* event = nullptr;                ///< Where the command's event goes.
  std::shared_ptr<Queue> queue;             ///< If not the first argument.
  absl::InlinedVector<Access, 4> accesses;  ///< Beyond the memory objects among the arguments.
  std::optional<Stamp> mentions;            ///< The operation that the trace names in place of the second argument.
  Callback* callback = nullptr;
  std::shared_ptr<std::atomic<bool>> changing;   ///< Cleared when the real call has returned.
  std::function<void(InterceptedCall&)> before;  ///< Runs when the command is known, just before the real call.
  std::function<void(InterceptedCall&)> then;    ///< Runs if the call succeeds.

  // For `then`.
  const void* result = nullptr;
  Object* made = nullptr;
  uint64_t answer = 0;

 private:
  Object* look_up(const void* handle, Kinds expected);
  void check_contexts() const;
  void check_heavy() const;
  void check_progress() const;
  void check_stranger(cl_int code) const;
  std::vector<Waiter> note_waits() const;
  void begin_command();
  void end_command(cl_int code);
  void adopt_result(cl_int& code);
  Stamp record_call() const;

  Entrance entrance_;
  const void* stranger_ = nullptr;  ///< A handle of unknown origin.
  Home home_;
  bool has_home_ = false;
  Stamp op_ = Stamp::never;
  Stamp retained_ = Stamp::never;  ///< The object that a creating call has returned in place of a new one.
  absl::InlinedVector<Object*, 4> objects_;
  absl::InlinedVector<Object*, 4> waits_;
  absl::InlinedVector<Ref, 1> released_;
  std::vector<Awaited> awaited_;
  std::vector<Waiter> waiting_;  ///< For as long as the call blocks.
  CommandPtr command_;
};

}  // namespace cllife::layer

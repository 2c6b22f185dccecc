// The ordering rules. Each says which moments come before which; clauses.cpp has the wording and the citations.

#include <CL/cl.h>
#include <absl/container/flat_hash_map.h>

#include "oracle/order.hpp"

namespace cllife {
namespace {

using enum Clause;

/// Calls of one queue or one callback stack that later calls may have to follow. It forgets a call once another stands
/// in for it, so that a long sequence costs one constraint a call.
class Frontier {
 public:
  /// `ordered(earlier)` for each call that precedes `call`, and returns whether `call` stands in for it from now on;
  /// `racing(other)` for each that overlaps it.
  template <typename Ordered, typename Racing>
  void meet(const History& history, Id call, const Ordered& ordered, const Racing& racing) {
    const auto covered = [&](const Entry& entry) {
      return entry.cover != Id::none && history.precedes(entry.cover, call);
    };
    // In a trace, what precedes one call precedes all that are entered later. In a program it need not.
    if (history.trace() != nullptr) entries_.erase(std::ranges::remove_if(entries_, covered).begin(), entries_.end());
    for (Entry& entry : entries_) {
      if (covered(entry)) continue;
      if (!history.precedes(entry.call, call)) {
        racing(entry.call);
      } else if (ordered(entry.call)) {
        entry.cover = call;
      }
    }
  }
  void add(Id call) { entries_.push_back({call, Id::none}); }

 private:
  struct Entry {
    Id call;
    Id cover;
  };
  absl::InlinedVector<Entry, 4> entries_;
};

/// Two calls overlap, and either may take effect first. Each order brings its own constraint, or none.
void race(Order& order, Id first, Id second, std::optional<Constraint> if_first, std::optional<Constraint> if_second) {
  if (!if_first && !if_second) return;
  for (Id call : {first, second}) {
    order.add(placed_after_entry, entered(call), placed(call));
    order.add(placed_before_return, placed(call), returned(call));
  }
  if (if_first) order.choices.push_back({*if_first, {placed(second), placed(first), placed_first}});
  if (if_second) order.choices.push_back({{placed(first), placed(second), placed_first}, *if_second});
}

class Rules {
 public:
  explicit Rules(const History& history) : history_(history) {}

  Order apply() && {
    order_.constraints.reserve(history_.calls().size() * 3);
    for (Id id : history_.calls()) {
      const Op& op = history_.op(id);
      if (kinds::owned.has(op.kind())) creation(id, op);
      if (op.call == Call::release) reference(op.args[0], entered(id));
      if (op.is(Effect::command)) command(id, op);
      if (op.intent() == Intent::event_status) event_callback(id, op);
      if (!history_.succeeded(id)) continue;
      if (destructor_intents.has(op.intent()) && op.intent() != Intent::apple_destructor) destructor(id, op);
      if (op.is(Effect::command) || op.call == Call::finish) queue(id, op);
      if (op.blocks()) wait(id, op);
      if (op.call == Call::status && history_.trace() != nullptr) status(id, op);
    }
    return std::move(order_);
  }

 private:
  Kind kind(Id id) const { return history_.ops().kind(id); }
  bool reliable(Id id) const { return !history_.unreliable(history_[id].context); }

  /// Whether the rules of execution can say anything about what `call` starts. They hold only until a command of its
  /// context may be terminated.
  bool governed(Id call) const {
    if (reliable(call)) return true;
    const Id disturbance = history_.disturbance(history_[call].context);
    return disturbance != Id::none && !history_.precedes(disturbance, call);
  }

  void until_disturbed(Id call, Constraint constraint) {
    if (reliable(call)) return order_.constraints.push_back(constraint);
    if (!governed(call)) return;
    const Id disturbance = history_.disturbance(history_[call].context);
    if (history_.op(call).is(Effect::command) && history_[call].settled < history_[disturbance].entered)
      return order_.constraints.push_back(constraint);
    order_.choices.push_back({constraint, {entered(disturbance), constraint.second, disturbed}});
  }

  void creation(Id object, const Op& op) {
    if (history_[object].owned > 0 && history_.succeeded(object)) reference(object, end_of_trace);
    if (history_[object].watched) order_.add(expiry_before_deletion, expires(object), deleted(object));

    // clReleaseMemObject: a buffer is deleted only after its sub-buffers.
    if (op.call == Call::sub_buffer && history_[op.args[0]].watched && history_.succeeded(object)) {
      order_.add(slice_deleted_first, deleted(object), deleted(op.args[0]));
      order_.add(slice_destructors_first, deleted(object), expires(op.args[0]));
    }
    // clSetUserEventStatus.
    if (op.call != Call::user_event) return;
    const Id setter = history_.setter(object);
    const Constraint set = setter == Id::none ? Constraint{end_of_trace, completed(object), never_set}
                                              : Constraint{entered(setter), completed(object), set_first};
    if (history_[history_[object].context].tainted) return until_disturbed(object, set);
    order_.constraints.push_back(set);
    if (setter != Id::none) order_.add(set_is_prompt, completed(object), returned(setter));
  }

  /// Glossary, Reference Count, and clReleaseContext: a reference keeps its object, and that object's context, until
  /// it is given up. Whether an event or an SVM allocation keeps its context is an open question.
  void reference(Id object, Moment given_up) {
    if (history_[object].watched)
      order_.add(given_up == end_of_trace ? still_owned : released_first, given_up, expires(object));
    keep_program(object, given_up);
    const Id context = history_[object].context;
    if (context == Id::none || context == object || !history_[context].watched) return;
    if ((kinds::queues | kinds::memory).has(kind(object))) order_.add(child_keeps_context, given_up, expires(context));
    if (Kinds{Kind::program, Kind::kernel, Kind::sampler}.has(kind(object))) {
      order_.add(other_child_keeps_context, given_up, expires(context));
    }
  }

  /// clReleaseProgram: a program is deleted only after its kernels.
  void keep_program(Id object, Moment needed_until) {
    const Id program = kind(object) == Kind::kernel ? history_.ops().parent(object) : Id::none;
    if (program != Id::none && history_[program].watched)
      order_.add(kernel_keeps_program, needed_until, expires(program));
  }

  /// clSetMemObjectDestructorCallback, clSetContextDestructorCallback, clSetProgramReleaseCallback.
  void destructor(Id callback, const Op& op) {
    const Id object = op.args[0];
    order_.add(destructor_after_expiry, expires(object), began(callback));
    order_.add(destructor_before_deletion, began(callback), deleted(object));
    const bool notified =
        history_.trace() == nullptr ? history_.op(object).has(Option::notify) : history_[object].began != Stamp::never;
    if (kind(object) == Kind::context && notified) {
      order_.add(notify_stops, history_.trace() == nullptr ? ended(object) : began(object), began(callback));
    }

    Frontier& stack = stacks_[object];
    stack.meet(
        history_, callback,
        [&](Id older) {
          order_.constraints.push_back(newest_first(callback, older));
          return true;
        },
        [&](Id other) { race(order_, other, callback, newest_first(callback, other), newest_first(other, callback)); });
    stack.add(callback);
  }

  /// A callback is stamped a little after it is called, so only on one thread do stamps prove the order of the calls.
  Constraint newest_first(Id newer, Id older) const {
    const auto seen = [&](Id callback) { return history_[callback].began != Stamp::never; };
    const auto thread = [&](Id callback) { return history_.record(history_[callback].began).thread; };
    const bool proof = history_.trace() == nullptr || (seen(newer) && seen(older) && thread(newer) == thread(older));
    Clause clause = proof ? memory_lifo : memory_lifo_across_threads;
    if (history_.op(newer).intent() == Intent::context_destructor)
      clause = proof ? context_lifo : context_lifo_across_threads;
    if (history_.op(newer).intent() == Intent::program_release)
      clause = proof ? program_lifo : program_lifo_across_threads;
    return {began(newer), began(older), clause};
  }

  /// Execution Model, and clReleaseMemObject. Around a terminated command only its own life is certain.
  void command(Id id, const Op& op) {
    order_.add(start_after_enqueue, entered(id), started(id));
    order_.add(finish_after_start, started(id), finished(id));
    order_.add(completion_after_finish, finished(id), completed(id));
    const bool has_function = host_function_intents.has(op.intent());
    if (has_function) order_.add(function_after_start, started(id), began(id));
    if (!history_.succeeded(id)) return;
    for (Id object : history_.used_by(id)) {
      keep_program(object, finished(id));
      if (!kinds::memory.has(kind(object)) || !history_[object].watched) continue;
      order_.add(op.is(Effect::submits) ? recorded_command_keeps_memory : command_keeps_memory, finished(id),
                 expires(object));
      // Terminated or not, a native kernel that is running uses its buffer.
      const bool runs = has_function && (history_.trace() == nullptr || history_[id].began != Stamp::never);
      if (runs && !reliable(id)) order_.add(command_keeps_memory, ended(id), expires(object));
    }
    for (Id event : op.waits) until_disturbed(id, {completed(event), started(id), wait_list});
    if (has_function) until_disturbed(id, {ended(id), finished(id), function_before_finish});
  }

  bool follows(Id later, Id earlier) const {
    return history_.ops().follows_all(history_.op(later)) || history_.op(earlier).is(Effect::fence);
  }

  /// Host-Side and Device-Side Commands: in-order queues, markers, barriers and clFinish.
  void queue(Id id, const Op& op) {
    Queue& queue = queues_[op.args[0]];
    if (op.call == Call::finish) {
      const auto waits_for = [&](Id command) {
        order_.add(finish_waits, completed(command), returned(id));
        return true;
      };
      for (Frontier* commands : {&queue.ordering, &queue.plain, &queue.all})
        commands->meet(history_, id, waits_for, [](Id) {});
      return;
    }
    if (!reliable(id)) queue.all.add(id);
    if (!governed(id)) return;
    const bool in_order = !history_.op(op.args[0]).has(Option::out_of_order);
    const bool orders = in_order || op.is(Effect::fence) || op.is(Effect::after_all);
    const auto behind = [&](Id later, Id earlier) {
      return follows(later, earlier) ? std::optional(Constraint{completed(earlier), started(later), queue_order})
                                     : std::nullopt;
    };
    const auto ordered = [&](Id earlier) {
      const auto constraint = behind(id, earlier);
      if (constraint) until_disturbed(id, *constraint);
      return constraint && (in_order || op.is(Effect::fence) || !history_.op(earlier).is(Effect::fence));
    };
    const auto racing = [&](Id other) {
      if (reliable(id)) race(order_, other, id, behind(id, other), behind(other, id));
    };
    queue.ordering.meet(history_, id, ordered, racing);
    if (orders) queue.plain.meet(history_, id, ordered, racing);
    (orders ? queue.ordering : queue.plain).add(id);
  }

  /// clWaitForEvents, and Glossary: Blocking and Non-Blocking Enqueue API calls.
  void wait(Id id, const Op& op) {
    if (op.call == Call::wait) {
      for (Id event : op.waits) order_.add(wait_waits, completed(event), returned(id));
    }
    // Before 2.2, a blocking write promises only that its source may be reused.
    if (op.has(Option::blocking) && (op.arg(Role::read) != Id::none || history_.version() >= Version{2, 2})) {
      order_.add(blocking_waits, completed(id), returned(id));
    }
    if (op.call == Call::poll) order_.add(seen_complete, completed(op.args[0]), returned(id));
  }

  /// clSetEventCallback. What a user event or a terminated command does for CL_RUNNING is an open question.
  void event_callback(Id callback, const Op& op) {
    const Id event = op.args[0];
    if (op.call == Call::on_complete) order_.add(callback_after_completion, completed(event), began(callback));
    if (op.call == Call::on_running && kind(event) == Kind::event)
      until_disturbed(callback, {started(event), began(callback), callback_after_start});
  }

  /// clGetEventInfo. A driver may never show CL_RUNNING, so an earlier status does not say that nothing has started.
  void status(Id query, const Op& op) {
    const Id event = op.args[0];
    const auto status = static_cast<int32_t>(history_.result(query).value);
    if (status <= CL_COMPLETE) return order_.add(seen_complete, completed(event), returned(query));
    order_.add(seen_incomplete, entered(query), completed(event));
    if (status == CL_RUNNING && kind(event) == Kind::event) order_.add(seen_running, started(event), returned(query));
  }

  struct Queue {
    Frontier ordering;  ///< Commands of an in-order queue; markers and barriers of any.
    Frontier plain;
    Frontier all;  ///< Where commands may be terminated, so that none stands in for another at a clFinish.
  };

  const History& history_;
  Order order_;
  absl::flat_hash_map<Id, Queue> queues_;
  absl::flat_hash_map<Id, Frontier> stacks_;
};

}  // namespace

Order order_of(const History& history) { return Rules(history).apply(); }

}  // namespace cllife

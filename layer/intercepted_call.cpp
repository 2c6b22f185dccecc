#include "layer/intercepted_call.hpp"

#include <fmt/format.h>

#include <ranges>

#include "layer/callbacks.hpp"
#include "layer/driver.hpp"
#include "layer/host_memory.hpp"
#include "layer/recorder.hpp"

namespace cllife::layer {
namespace {

std::string_view with_article(std::string_view noun) { return noun.find_first_of("aeioS") == 0 ? "an" : "a"; }

std::string describe_misuse(Rule rule, const char* function, Kind kind, Kinds expected) {
  const std::string_view noun = info(kind).noun;
  switch (rule) {
    case Rule::handle_kind:
      return fmt::format("{} is given {} {} in place of a {}", function, with_article(noun), noun,
                         info(*expected.begin()).c_type);
    case Rule::destructor_handle_dead:
      return fmt::format("{} is given {} {} inside its own destructor", function, with_article(noun), noun);
    case Rule::release_only_owned:
      return fmt::format("{} of {} {} that the program does not own", function, with_article(noun), noun);
    case Rule::svm_free_when_idle: return fmt::format("{} is given SVM that has been freed", function);
    case Rule::no_use_after_drop:
      return fmt::format("{} is given {} {} after its last release", function, with_article(noun), noun);
    default: return fmt::format("{} is given a dropped {} that the driver itself handed back", function, noun);
  }
}

Access::Sort access_in(const CallInfo& row, size_t position) {
  if (row.is(Effect::maps) || position >= row.parameters.size()) return Access::Sort::holds;
  const Role role = row.parameters[position].role;
  return role == Role::write ? Access::Sort::writes : role == Role::read ? Access::Sort::reads : Access::Sort::holds;
}

Stamp op_of(const Object* object) { return object != nullptr ? object->op : wire::unknown; }

}  // namespace

InterceptedCall::InterceptedCall(const Entrance& entrance) : row(entrance.function.row), entrance_(entrance) {
  check_stack_frames(path(), site());
}

Object* InterceptedCall::look_up(const void* handle, Kinds expected) {
  Object* object = find(handle);
  // A device may have come from a query.
  if (object == nullptr && stranger_ == nullptr && expected != kinds::devices && !unseen_calls) stranger_ = handle;
  return object != nullptr && judge(*object, expected, row == Call::release) ? object : nullptr;
}

void InterceptedCall::take(const void* handle, Kinds expected) {
  Object* object = look_up(handle, expected);
  objects_.push_back(object);
  if (object == nullptr || std::exchange(has_home_, true)) return;
  home_ = object->home;
  if (const auto broken = obligation::call_needing({entrance_.function.since, {}}, {home_.version, {}})) {
    report({.rule = *broken,
            .function = name(),
            .message = fmt::format("{} needs OpenCL {}, and the platform has {}", name(),
                                   to_string(entrance_.function.since), to_string(home_.version)),
            .subject = subject_of(*object)});
  }
}

void InterceptedCall::take_wait_list(std::span<const cl_event> events) {
  for (cl_event listed : events) waits_.push_back(look_up(listed, kinds::events));
}

bool InterceptedCall::judge(Object& object, Kinds expected, bool releasing) const {
  obligation::Ownership state = object.ownership();
  const bool dropped = state.owned <= 0;
  state.in_own_destructor = dropped && inside_destructor_of(object.handle);
  auto broken = releasing ? obligation::release(state, expected) : obligation::use(state, expected);
  if (!broken) [[likely]] {
    return true;
  }
  // The value may by now be the handle of an object that was made out of the layer's sight.
  const bool may_be_another = dropped && !state.in_own_destructor && !handle_is_reserved(object);
  if (may_be_another && (unseen_calls || broken == Rule::handle_kind)) return false;
  if (broken == Rule::no_use_after_drop) {
    if (kinds::allocations.has(state.kind)) broken = obligation::use_svm(state);
    const bool handed_back = object.requeried && object.block == nullptr;
    if (handed_back || inside_callback_on(object.handle)) broken = Rule::dropped_parent_query;
  }
  report({.rule = *broken,
          .function = name(),
          .message = describe_misuse(*broken, name(), state.kind, expected),
          .subject = subject_of(object),
          .premise = broken == Rule::svm_free_when_idle && !releasing ? freed_premise(object) : Verdict::violation,
          .history = history_of(object)});
  return broken != Rule::handle_kind;
}

void InterceptedCall::release(Object& object) {
  released_.emplace_back(&object);
  if (take_reference(object, name(), site())) return;
  // Another thread has taken the last reference since the argument was judged.
  released_.pop_back();
  judge(object, object.kind, true);
}

void InterceptedCall::check_contexts() const {
  const Object* first = nullptr;
  for (const Object* object : std::array{std::span(objects_), std::span(waits_)} | std::views::join) {
    // To another context, SVM may be plain host memory.
    if (object == nullptr || object->home.context == 0 || kinds::allocations.has(object->kind) || object->owned <= 0)
      continue;
    if (first == nullptr) first = object;
    const auto broken = obligation::name_together(object->home.context == first->home.context);
    if (!broken) continue;
    const auto [one, other] = std::pair(info(first->kind).noun, info(object->kind).noun);
    // The text names an error for commands and waits, and not for a kernel's argument or a program's headers.
    return report({.rule = *broken,
                   .function = name(),
                   .message = fmt::format("{} is given {} {} of one context and {} {} of another", name(),
                                          with_article(one), one, with_article(other), other),
                   .subject = subject_of(*object),
                   .premise = is(Effect::wait_list) || is(Effect::command) ? Verdict::violation : Verdict::suspect,
                   .related_label = "the other was created",
                   .related = first->created});
  }
}

void InterceptedCall::check_heavy() const {
  const Callback* inside = running_callback();
  if (inside == nullptr || !row) return;
  const bool blocks = is(Effect::blocks) || options.has(Option::blocking) || (is(Effect::build) && callback == nullptr);
  const Kind kind = info(*row).creates;
  if (!blocks && kind != Kind::context && !kinds::queues.has(kind)) return;
  // The text says so under these two. Appendix A applies it to "OpenCL callback functions", which the rest is inferred
  // from.
  const bool stated = inside->intent == Intent::event_status || inside->intent == Intent::memory_destructor;
  report({.rule = *obligation::heavy_call(true),
          .function = name(),
          .message = fmt::format("{} {} inside a callback that was given to {}", name(),
                                 blocks ? "blocks" : "is called", inside->birth.maker),
          .subject = object(0) != nullptr ? subject_of(*object(0)) : Subject{},
          .premise = stated ? Verdict::violation : Verdict::suspect,
          .related_label = "registered",
          .related = inside->birth.site});
}

void InterceptedCall::begin_command() {
  if (!queue) queue = first_queue();
  if (!queue) return;
  command_ = std::make_shared<Command>();
  command_->queue = queue;
  command_->function = name();
  command_->site = site();
  command_->after_all = is(Effect::after_all) && waits_.empty();
  command_->blocks = options.has(Option::blocking);
  command_->runs_host_code = callback != nullptr;
  for (const Object* listed : waits_) {
    Awaited earlier(listed);
    command_->after_unknown |= earlier.unknown;
    command_->behind_user_event |= listed != nullptr && is_unset(*listed);
    if (earlier.command && earlier.command->queue->context == queue->context) {
      command_->after.push_back(std::move(earlier.command));
    }
  }
  enqueue(command_, is(Effect::fence));
  for (size_t i = 0; i < objects_.size(); ++i) {
    if (owned(i) != nullptr && (kinds::memory | kinds::allocations).has(object(i)->kind)) {
      accesses.push_back({object(i), access_in(info(*row), i)});
    }
  }
  if (accesses.empty()) return;
  check_accesses(*command_, accesses);
  note_accesses(command_, accesses);
}

std::vector<Waiter> InterceptedCall::note_waits() const {
  std::vector<Waiter> waiters;
  for (const Object* listed : waits_) {
    if (listed == nullptr) continue;
    if (auto waiter = note_waiter(*listed, site(), is(Effect::command))) waiters.push_back(std::move(*waiter));
  }
  return waiters;
}

void InterceptedCall::check_progress() const {
  if (const auto finished = row == Call::finish ? first_queue() : nullptr) check_flushed(*finished, nullptr, name());
  // A blocking write may return as soon as its source has been copied.
  if (command_ && command_->blocks && !is(Effect::from_host)) check_flushed(*command_->queue, command_.get(), name());
  for (const Awaited& event : awaited_) {
    if (event.command) check_flushed(*event.command->queue, event.command.get(), name());
  }
}

void InterceptedCall::enter() {
  check_contexts();
  check_heavy();
  if (is(Effect::flushes)) flush();
  if (is(Effect::command)) begin_command();
  if (row == Call::wait || options.has(Option::blocking)) waiting_ = note_waits();
  if (row == Call::wait) {
    for (const Object* listed : waits_) {
      if (const CommandPtr& command = awaited_.emplace_back(listed).command) note_flush(*command->queue);
    }
  }
  check_progress();
  if (before) before(*this);
  if (tracing()) op_ = record_call();
  PerThread<ThreadState>::get().shared.stranger = reinterpret_cast<uintptr_t>(stranger_);
  if (callback != nullptr) {
    callback->birth = birth(Kind::program);
    if (command_) callback->command = command_;
  }
}

Stamp InterceptedCall::record_call() const {
  if (!row || (is(Effect::query) && answer_of(*row) == Answer::other)) return wire::unknown;
  wire::Entry entry{.tag = Tag::call, .call = *row, .options = options, .slot = slot};
  if (event != nullptr) entry.options |= Option::event;
  if (const Callback* inside = running_callback()) entry.op = inside->birth.op;
  size_t count = 0;
  for (const Object* object : objects_) {
    if (object != nullptr && object->op != wire::unknown && count < entry.args.size()) entry.args[count++] = object->op;
  }
  // A context has its device for an argument only if it has no other.
  if (row == Call::context && objects_.size() != 1) entry.args.fill(wire::unknown);
  if (mentions) entry.args[1] = *mentions;
  absl::InlinedVector<Stamp, 4> waits;
  std::ranges::transform(waits_, std::back_inserter(waits), op_of);
  return record(entry, waits);
}

void InterceptedCall::end_command(cl_int code) {
  if (command_) enqueued(*command_);
  if (code == CL_SUCCESS && event != nullptr && *event != nullptr) {
    adopt(*event, birth(Kind::event), command_);
    answer = reinterpret_cast<uintptr_t>(*event);
  }
  const bool blocked = options.has(Option::blocking);
  if (code == CL_SUCCESS && !blocked) note_waits();
  if (blocked && (code == CL_SUCCESS || code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)) {
    command_ ? synchronize(command_) : forget_commands(std::nullopt);
  } else if (code != CL_SUCCESS && command_) {
    withdraw(command_);
  }
}

void InterceptedCall::adopt_result(cl_int& code) {
  if (creates == Kind::none && row) creates = info(*row).creates;
  if (creates == Kind::none) return;
  if (code == CL_SUCCESS && creates == Kind::context)
    home_ = home_of(static_cast<cl_context>(const_cast<void*>(result)));
  // Where it finds no device, PoCL returns an empty context, and perhaps has nowhere to put the error.
  if (creates == Kind::context && home_.context == 0) code = wire::untold_error;
  if (code == CL_SUCCESS || row == Call::link) answer = reinterpret_cast<uintptr_t>(result);
  if (Object* same = creates == Kind::device_queue ? find(result) : nullptr;
      same && same->kind == creates && same->owned > 0) {
    retained_ = same->op;
    return add_reference(*same, site());
  }
  if (creates == Kind::image && code == CL_SUCCESS)
    size = ask<size_t>(below.clGetMemObjectInfo, CL_MEM_SIZE, static_cast<cl_mem>(const_cast<void*>(result)));
  made = callback != nullptr && callback->intent == Intent::link ? &callback->linked(result)
                                                                 : &adopt(result, birth(creates));
  made->from_failed_call = code != CL_SUCCESS;
}

void InterceptedCall::check_stranger(cl_int code) const {
  constexpr std::array bad_handle{CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE,  CL_INVALID_MEM_OBJECT,
                                  CL_INVALID_SAMPLER, CL_INVALID_PROGRAM,        CL_INVALID_KERNEL,
                                  CL_INVALID_EVENT,   CL_INVALID_EVENT_WAIT_LIST};
  if (!std::ranges::contains(bad_handle, code)) return;
  report({.rule = Rule::handle_kind,
          .function = name(),
          .message =
              fmt::format("{} returns {}, and was given a handle ({}) that was never made, or was released long ago",
                          name(), error_name(code), stranger_),
          .subject = {"handle", stranger_},
          .premise = Verdict::suspect,
          .at = site()});
}

void InterceptedCall::leave(cl_int code, const void* returned) {
  PerThread<ThreadState>::get().shared.stranger = 0;
  if (stranger_ != nullptr) check_stranger(code);
  result = returned;
  if (result != nullptr) adopt_result(code);
  if (code == CL_SUCCESS) {
    if (then) then(*this);
  } else {
    // Some drivers pass on the error of a command that was terminated.
    if (row == Call::finish && code != CL_INVALID_COMMAND_QUEUE) then(*this);
    for (const Ref& kept : released_) {
      if (Object* object = kept.get()) add_reference(*object, site());
    }
    if (callback != nullptr) callback->refused();
  }
  if (changing) *changing = false;
  if (is(Effect::command)) end_command(code);
  if (code == CL_SUCCESS || code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    for (const Awaited& awaited : awaited_) awaited.ended();
  }
  for (const Waiter& waiter : waiting_) waiter.withdraw();
  if (op_ != wire::unknown) {
    record({.tag = Tag::ret,
            .options = {},
            .op = op_,
            .args = {retained_, wire::unknown, wire::unknown, wire::unknown},
            .code = code,
            .value = answer});
  }
}

Object& InterceptedCall::adopt_one_of_many(const void* handle, Call as) {
  row = as;
  Birth born = birth(info(as).creates);
  born.op = tracing() ? record_call() : wire::unknown;
  record({.tag = Tag::ret, .options = {}, .op = born.op, .value = reinterpret_cast<uintptr_t>(handle)});
  // Intel's GPU driver has one object for each part of a device, and counts a reference for each partition.
  if (Object* same = find(handle); same != nullptr && same->kind == Kind::sub_device && same->owned > 0) {
    cut_trace("the driver gives a sub-device that the program owns already");
    add_reference(*same, site());
    return *same;
  }
  return adopt(handle, born);
}

}  // namespace cllife::layer

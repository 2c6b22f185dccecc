// Events, their callbacks and user events.
#include <chrono>
#include <forward_list>

#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {
namespace {

void deliver(Event& event, const Event::Callback& callback) {
  const bool failed = event.status < 0;
  const bool early = callback.status != CL_COMPLETE;
  const bool never_ran = failed || (!event.queue && callback.status == CL_RUNNING);
  if (early && never_ran && one_in(2)) return;
  cl_int status = failed && (!early || one_in(2)) ? event.status : callback.status;
  if (fault("event-callback-status")) status = status == CL_COMPLETE ? CL_RUNNING : CL_COMPLETE;
  post([held = event.shared_from_this(), handle = handle_of(event), callback, status] {
    unlocked([&] { callback.function(handle, status, callback.data); });
  });
}

void add_callback(cl_event handle, cl_int status, void(CL_CALLBACK* function)(cl_event, cl_int, void*), void* data) {
  const Ref<Event> event = get<Event>(handle);
  check(function != nullptr && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  if (status != CL_COMPLETE) require(12);
  const Event::Callback callback{status, function, data};
  if (event->status > status) return event->callbacks.push_back(callback);
  if (!fault("event-callback-delivered")) deliver(*event, callback);
}

cl_event create_user_event(cl_context context) {
  const Ref<Event> event = make<Event>(get<Context>(context));
  event->status = fault("event-status-order") ? CL_QUEUED : CL_SUBMITTED;
  static auto& all = *new std::forward_list<cl_ulong>;
  if (fault("driver-frees-memory/reachable")) all.push_front(nanoseconds());
  return publish(event);
}

void set_user_event(cl_event handle, cl_int status) {
  const Ref<Event> event = get_even_zombie<Event>(handle);
  check(!event->queue, CL_INVALID_EVENT);
  if (fault("user-event-once") && (status > CL_COMPLETE || event->ended())) return;
  check(status <= CL_COMPLETE, CL_INVALID_VALUE);
  check(!event->ended(), CL_INVALID_OPERATION);
  event->reach(status);
  advance(*event->context);
  check(!event->zombie, Event::invalid);
}

void wait_for_events(cl_uint count, const cl_event* handles) {
  std::vector<Ref<Event>> events;
  for (cl_event handle : nonempty_list(count, handles)) {
    events.push_back(get_even_zombie<Event>(handle));
    check(events.back()->context == events.front()->context, CL_INVALID_CONTEXT);
  }
  check(await(events), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  check(std::ranges::none_of(events, &Event::zombie), Event::invalid);
}

void event_info(cl_event handle, cl_event_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Event> event = get<Event>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_EVENT_REFERENCE_COUNT: return reply.value(reported_count(*event));
    case CL_EVENT_CONTEXT: return reply.value(queried_handle(event->context), 11);
    case CL_EVENT_COMMAND_QUEUE: return reply.value(queried_handle(event->queue));
    case CL_EVENT_COMMAND_TYPE: return reply.value(event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return reply.value(event->status);
    default: throw Error{CL_INVALID_VALUE};
  }
}

void profiling_info(cl_event handle, cl_profiling_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Event> event = get<Event>(handle);
  check(event->queue && event->queue->profiles() && event->status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE);
  check(event->type != CL_COMMAND_SVM_FREE || version() >= 30, CL_PROFILING_INFO_NOT_AVAILABLE);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return reply.value(event->reached_at[CL_QUEUED]);
    case CL_PROFILING_COMMAND_SUBMIT: return reply.value(event->reached_at[CL_SUBMITTED]);
    case CL_PROFILING_COMMAND_START: return reply.value(event->reached_at[CL_RUNNING]);
    case CL_PROFILING_COMMAND_END: return reply.value(event->reached_at[CL_COMPLETE]);
    case CL_PROFILING_COMMAND_COMPLETE: return reply.value(event->reached_at[CL_COMPLETE], 20);
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

cl_ulong nanoseconds() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void Event::reach(cl_int new_status) {
  status = new_status;
  if (status >= CL_COMPLETE && queue && queue->profiles()) reached_at[status] = nanoseconds();
  const auto due = [this](const Callback& callback) { return callback.status >= status; };
  for (const Callback& callback : callbacks) {
    if (due(callback)) deliver(*this, callback);
  }
  std::erase_if(callbacks, due);
  if (ended()) wake_waiters();
}

void Event::released() {
  if (owned != 0) return;
  if (fault("event-callback-delivered")) callbacks.clear();
  if (fault("event-outlives-use")) advance(*context);
}

void add_event_calls(Api& api) {
  CLLIFE_CORE(clRetainEvent, retain<Event>);
  CLLIFE_CORE(clReleaseEvent, release<Event>);
  CLLIFE_CORE(clGetEventInfo, event_info);
  CLLIFE_CORE(clGetEventProfilingInfo, profiling_info);
  CLLIFE_CORE(clWaitForEvents, wait_for_events);
  CLLIFE_CORE(clCreateUserEvent, create_user_event, 11);
  CLLIFE_CORE(clSetUserEventStatus, set_user_event, 11);
  CLLIFE_CORE(clSetEventCallback, add_callback, 11);
}

}  // namespace cllife::fault_driver

// Contexts: their error callback, termination and deletion.
#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {
namespace {

// For the crash/last-context fault.
unsigned live_contexts = 0;
bool torn_down = false;

void apply_property(Context& context, cl_context_properties name, cl_context_properties value) {
  switch (name) {
    case CL_CONTEXT_PLATFORM:
      return check(reinterpret_cast<cl_platform_id>(value) == the_platform(), CL_INVALID_PLATFORM);
    case CL_CONTEXT_INTEROP_USER_SYNC: return require(12);
    case CL_CONTEXT_TERMINATE_KHR:
      context.terminable = value != CL_FALSE;
      return require(12, "cl_khr_terminate_context");
    case CL_PRINTF_CALLBACK_ARM: context.print = reinterpret_cast<Context::Print>(value); [[fallthrough]];
    case CL_PRINTF_BUFFERSIZE_ARM: return require(12, "cl_arm_printf");
    default: throw Error{CL_INVALID_PROPERTY};
  }
}

cl_context new_context(const cl_context_properties* properties, Devices devices, Context::Notify notify,
                       void* user_data) {
  if (torn_down && fault("crash/last-context")) crash();
  const Ref<Context> context = make<Context>();
  context->devices = std::move(devices);
  context->properties = read_properties(properties, CL_INVALID_PROPERTY,
                                        [&](auto name, auto value) { apply_property(*context, name, value); });
  check(notify != nullptr || context->print != nullptr || user_data == nullptr, CL_INVALID_VALUE);
  context->notify = notify;
  context->user_data = user_data;
  change_mood();
  return publish(context);
}

cl_context create_context(const cl_context_properties* properties, cl_uint count, const cl_device_id* handles,
                          Context::Notify notify, void* user_data) {
  Devices devices;
  for (cl_device_id handle : nonempty_list(count, handles)) {
    const Ref<Device> device = get<Device>(handle);
    if (std::ranges::count(devices, device) == 0) devices.push_back(device);  // "Duplicate devices are ignored."
  }
  return new_context(properties, std::move(devices), notify, user_data);
}

cl_context create_from_type(const cl_context_properties* properties, cl_device_type type, Context::Notify notify,
                            void* user_data) {
  return new_context(properties, root_devices(type), notify, user_data);
}

void context_info(cl_context handle, cl_context_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Context> context = get<Context>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_CONTEXT_REFERENCE_COUNT: return reply.value(reported_count(*context));
    case CL_CONTEXT_NUM_DEVICES: return reply.value<cl_uint>(context->devices.size(), 11);
    case CL_CONTEXT_DEVICES: return reply.list(queried_handles(context->devices));
    case CL_CONTEXT_PROPERTIES: return reply.list(context->properties);
    default: throw Error{CL_INVALID_VALUE};
  }
}

void add_context_destructor(cl_context handle, void(CL_CALLBACK* callback)(cl_context, void*), void* data) {
  check_not_terminated(*get<Context>(handle));
  add_destructor<Context>(handle, callback, data);
}

void terminate_context(cl_context handle) {
  const Ref<Context> context = get<Context>(handle);
  check_not_terminated(*context);
  check(context->terminable, CL_INVALID_OPERATION);
  if (!fault("terminate-context")) {
    context->terminated = true;
    context->notify_error();
  }
  // User code cannot be interrupted, and its command must not end before it returns.
  await(terminate_commands(*context, context->terminated ? CL_CONTEXT_TERMINATED_KHR : CL_INVALID_EVENT));
}

Task error_report(const Context& context) {
  return [notify = context.notify, data = context.user_data] { notify("cllife fault driver", nullptr, 0, data); };
}

}  // namespace

void check_not_terminated(const Context& context) { check(!context.terminated, CL_CONTEXT_TERMINATED_KHR); }

Context::Context() { ++live_contexts; }

Context::~Context() {
  if (--live_contexts == 0 && had_buffer) torn_down = true;
}

void Context::released() {
  sometimes_notify_error();
  if (fault("context-outlives-children") && owned == 0 && attachments != 0) destruct_early(*this);
  delete_if_hasty();
}

void Context::distort(std::vector<Task>& due) {
  if (fault("context-destructor-lifo")) std::ranges::reverse(due);
  if (fault("context-eventually-deleted")) due.clear();
  if (fault("context-notify-stops") && notify != nullptr && !due.empty()) {
    due.insert(due.begin() + 1, error_report(*this));
  }
}

void Context::detach() {
  --attachments;
  delete_if_hasty();
}

void Context::delete_if_hasty() {
  if (!hasty || owned != 0 || attachments != 0) return;
  hasty = false;
  terminate_commands(*this, CL_INVALID_CONTEXT);
  destruct_early(*this, post);
}

void Context::notify_error() {
  if (notify == nullptr || destructors_due) return;
  ++attachments;
  post([this, held = shared_from_this()] {
    if (!destructors_due) unlocked(error_report(*this));
    detach();
  });
}

void Context::sometimes_notify_error() {
  if (one_in(16)) notify_error();
}

void add_context_calls(Api& api) {
  CLLIFE_CORE(clCreateContext, create_context);
  CLLIFE_CORE(clCreateContextFromType, create_from_type);
  CLLIFE_CORE(clRetainContext, retain<Context>);
  CLLIFE_CORE(clReleaseContext, release<Context>);
  CLLIFE_CORE(clGetContextInfo, context_info);
  CLLIFE_CORE(clSetContextDestructorCallback, add_context_destructor, 30);
  CLLIFE_EXTENSION(clTerminateContextKHR, terminate_context, "cl_khr_terminate_context");
}

}  // namespace cllife::fault_driver

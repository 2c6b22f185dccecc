#pragma once

// Devices, contexts, queues and events; references, queries and callbacks; what the host does by itself.

#include "model/calls/vocabulary.hpp"

namespace cllife::described {

inline constexpr Options context_options{O::no_errcode, O::notify, O::terminable, O::printf};
inline constexpr Options queue_options{O::no_errcode, O::out_of_order, O::profiling};
inline constexpr Argument queue_device = device.refused(Spoil::other_device, CL_INVALID_DEVICE);
inline constexpr Argument context_properties = properties(the(Pass::context_properties), CL_INVALID_PROPERTY);
inline constexpr std::array queue_property{CLLIFE_NAMED(CL_QUEUE_PROPERTIES)};
inline constexpr std::array equally{CLLIFE_NAMED(CL_DEVICE_PARTITION_EQUALLY), Constant{1}, Constant{0}};
constexpr Argument queue_properties(Constant usual = {}) { return {Pass::flag_list, 0, usual, queue_property}; }
constexpr Argument for_status(Argument status) {
  return status.refused(Spoil::bad_value, CL_INVALID_VALUE, CLLIFE_NAMED(CL_QUEUED));
}
inline constexpr Flags<Effect> asks{query, outlasts_termination};

// clang-format off
inline constexpr auto objects = std::to_array<CallInfo>({
    {.call = Call::device, .verb = "device", .topic = T::devices, .weight = 4,
     .creates = K::root_device, .effects = host, .numbers = N::index},
    {.call = Call::sub_device, .verb = "sub_device", .function = "clCreateSubDevices", .topic = T::devices, .weight = 6,
     .parameters = {{{.kinds = kinds::devices, .optional = true, .parent = true, .kept = Rule::image_keeps_source}}},
     .arguments = {device, the(Pass::partition).refused(Spoil::null_pointer, CL_INVALID_VALUE), number(1), the(Pass::made), null},
     .creates = K::sub_device, .effects = heavy, .options = O::wide, .needs = v(1, 2, C::sub_devices)},
    {.verb = "sub_devices", .function = "clCreateSubDevices", .topic = T::devices, .weight = 1,
     .parameters = {a_device}, .arguments = {device, list_of("cl_device_partition_property", equally), the(Pass::transients), null},
     .transient = K::sub_device, .effects = heavy, .needs = v(1, 2, C::sub_devices), .may_return = CL_INVALID_VALUE},
    {.verb = "host_timer", .function = "clGetHostTimer", .topic = T::variants, .weight = 1,
     .parameters = {a_device}, .arguments = {device, result}, .needs = v(2, 1), .may_return = CL_INVALID_OPERATION},
    {.verb = "device_timer", .function = "clGetDeviceAndHostTimer", .topic = T::variants, .weight = 1,
     .parameters = {a_device}, .arguments = {device, result, the(Pass::scratch)}, .needs = v(2, 1), .may_return = CL_INVALID_OPERATION},

    {.call = Call::context, .verb = "context", .function = "clCreateContext", .topic = T::core, .weight = 2,
     .parameters = {{{.kinds = kinds::devices, .optional = true, .parent = true}, a_device, a_device, a_device}},
     .arguments = {context_properties, the(Pass::devices).refused(Spoil::null_pointer, CL_INVALID_VALUE), notify, notify_data, error},
     .creates = K::context, .effects = heavy, .options = context_options, .callback = Intent::context_error},
    // It may take any of the devices of that type, so there must be no other.
    {.verb = "context_from_type", .function = "clCreateContextFromType", .topic = T::variants, .weight = 2,
     .arguments = {context_properties, the(Pass::device_type), notify, notify_data, error},
     .creates = K::context, .effects = heavy, .options = context_options, .callback = Intent::context_error, .needs = v(1, 0, C::sole_of_type)},

    {.call = Call::queue, .verb = "queue", .function = "clCreateCommandQueue", .topic = T::core, .weight = 4,
     .parameters = {a_context, a_device}, .arguments = {object(0), queue_device, flags().refused(Spoil::bad_flags, CL_INVALID_VALUE, {1 << 20}), error},
     .creates = K::queue, .effects = {heavy, names_device}, .options = queue_options},
    {.call = Call::queue_with_properties, .verb = "queue_with_properties", .function = "clCreateCommandQueueWithProperties", .topic = T::queues, .weight = 4,
     .parameters = {a_context, a_device}, .arguments = {object(0), queue_device, properties(queue_properties(), CL_INVALID_VALUE), error},
     .creates = K::queue, .effects = {heavy, names_device}, .options = queue_options, .needs = v(2, 0)},
    {.call = Call::device_queue, .verb = "device_queue", .function = "clCreateCommandQueueWithProperties", .topic = T::queues, .weight = 2,
     .parameters = {a_context},
     .arguments = {object(0), device, queue_properties(CLLIFE_NAMED(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE)), error},
     .creates = K::device_queue, .effects = {heavy, names_device}, .options = O::as_default, .needs = v(2, 0, C::device_queues)},
    {.call = Call::default_queue_again, .verb = "default_queue_again", .function = "clCreateCommandQueueWithProperties", .topic = T::queues, .weight = 3,
     .parameters = {a_context, {K::device_queue, Role::retain}},
     .arguments = {object(0), device, queue_properties(CLLIFE_NAMED(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT)), error},
     .effects = {heavy, names_device}, .needs = v(2, 0, C::device_queues)},
    {.verb = "set_default_queue", .function = "clSetDefaultDeviceCommandQueue", .topic = T::queues, .weight = 1,
     .parameters = {a_context, {K::device_queue}}, .arguments = {object(0), device, object(1)},
     .effects = {heavy, names_device}, .needs = v(2, 1, {C::device_queues, C::replaceable_default_queue})},
    {.call = Call::flush, .verb = "flush", .function = "clFlush", .topic = T::core, .weight = 4,
     .parameters = {a_queue}, .arguments = {object(0)}, .effects = flushes},
    {.call = Call::finish, .verb = "finish", .function = "clFinish", .topic = T::core, .weight = 4,
     .parameters = {a_queue}, .arguments = {object(0)}, .effects = {blocks, flushes}},

    {.call = Call::wait, .verb = "wait", .function = "clWaitForEvents", .topic = T::core, .weight = 5,
     .arguments = {waits}, .effects = {blocks, wait_list, needs_waits, outlasts_termination}},
    {.call = Call::user_event, .verb = "user_event", .function = "clCreateUserEvent", .topic = T::gates, .weight = 12,
     .parameters = {a_context}, .arguments = {object(0), error}, .creates = K::user_event, .options = O::no_errcode, .needs = v(1, 1)},
    {.call = Call::set, .verb = "set", .function = "clSetUserEventStatus", .topic = T::gates, .weight = 7,
     .parameters = {a_user_event}, .arguments = {object(0), CLLIFE_VALUE(CL_COMPLETE)}, .effects = outlasts_termination, .needs = v(1, 1)},
    // Any negative status would do. This one is no error code of the API.
    {.call = Call::fail, .verb = "fail", .function = "clSetUserEventStatus", .topic = T::failures, .weight = 8,
     .parameters = {a_user_event}, .arguments = {object(0), CLLIFE_VALUE(-777)}, .needs = v(1, 1)},

    {.call = Call::retain, .verb = "retain", .function_of_kind = &KindInfo::retain, .topic = T::core, .weight = 7,
     .parameters = {{{kinds::counted, Role::retain}}}, .arguments = {object(0)}, .effects = outlasts_termination},
    {.call = Call::release, .verb = "release", .function_of_kind = &KindInfo::release, .topic = T::core, .weight = 24,
     .parameters = {{{kinds::counted, Role::release}}}, .arguments = {object(0)}, .effects = outlasts_termination},

    // Queries whose answers are judged. model/constants.cpp has their names.
    {.call = Call::count, .verb = "count", .function_of_kind = &KindInfo::query, .topic = T::queries, .weight = 6,
     .parameters = {{{kinds::counted}}}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::context_of, .verb = "context_of", .function_of_kind = &KindInfo::query, .topic = T::queries, .weight = 3,
     .parameters = {{{kinds::attached}}}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::device_of, .verb = "device_of", .function_of_kind = &KindInfo::query, .topic = T::queries, .weight = 2,
     .parameters = {{{kinds::queues | Kinds{K::context, K::program}}}}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::queue_of, .verb = "queue_of", .function_of_kind = &KindInfo::query, .topic = T::queries, .weight = 2,
     .parameters = {{{kinds::events | K::command_buffer}}}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::parent_of, .verb = "parent_of", .function_of_kind = &KindInfo::query, .topic = T::queries, .weight = 2,
     .parameters = {{{kinds::buffers | Kinds{K::image_view, K::sub_device}}}}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::program_of, .verb = "program_of", .function_of_kind = &KindInfo::query, .topic = T::queries, .weight = 1,
     .parameters = {a_kernel}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::default_queue_of, .verb = "default_queue_of", .function_of_kind = &KindInfo::query, .topic = T::queues, .weight = 1,
     .parameters = {{{kinds::queues}, {K::device_queue}}}, .arguments = {object(0), answer}, .effects = asks, .needs = v(2, 1, C::device_queues)},
    {.call = Call::status, .verb = "status", .function_of_kind = &KindInfo::query, .topic = T::core, .weight = 7,
     .parameters = {an_event}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::map_count, .verb = "map_count", .function_of_kind = &KindInfo::query, .topic = T::maps, .weight = 1,
     .parameters = {{{kinds::buffers}}}, .arguments = {object(0), answer}, .effects = asks},
    {.call = Call::build_status, .verb = "build_status", .function = "clGetProgramBuildInfo", .topic = T::kernels, .weight = 1,
     .parameters = {a_program, a_device}, .arguments = {object(0), queue_device, answer}, .effects = asks | names_device},

    // Queries that only use their object.
    {.verb = "info", .function_of_kind = &KindInfo::query, .topic = T::queries, .weight = 12,
     .parameters = {{{kinds::counted - Kinds{K::program, K::semaphore}}}}, .arguments = {object(0), answer}, .effects = asks, .options = O::size_only, .numbers = N::name},
    {.verb = "program_info", .function = "clGetProgramInfo", .topic = T::kernels, .weight = 1,
     .parameters = {a_program}, .arguments = {object(0), answer}, .effects = asks, .options = O::size_only, .numbers = N::name, .may_return = CL_INVALID_PROGRAM_EXECUTABLE},
    {.verb = "build_info", .function = "clGetProgramBuildInfo", .topic = T::kernels, .weight = 1,
     .parameters = {a_program, a_device}, .arguments = {object(0), queue_device, answer}, .effects = asks | names_device, .options = O::size_only, .numbers = N::name},
    {.verb = "image_info", .function = "clGetImageInfo", .topic = T::images, .weight = 1,
     .parameters = {{{kinds::images}}}, .arguments = {object(0), answer}, .effects = asks, .options = O::size_only, .numbers = N::name, .needs = v(1, 0, C::images)},
    {.verb = "pipe_info", .function = "clGetPipeInfo", .topic = T::images, .weight = 1,
     .parameters = {{{K::pipe}}}, .arguments = {object(0), answer}, .effects = asks, .options = O::size_only, .numbers = N::name, .needs = v(2, 0, C::pipes)},
    {.verb = "arg_info", .function = "clGetKernelArgInfo", .topic = T::kernels, .weight = 1,
     .parameters = {a_kernel}, .arguments = {object(0), zero.refused(Spoil::out_of_bounds, CL_INVALID_ARG_INDEX, {99}), answer}, .effects = asks, .options = O::size_only, .numbers = N::name, .needs = v(1, 2),
     .may_return = CL_KERNEL_ARG_INFO_NOT_AVAILABLE},
    {.verb = "work_group_info", .function = "clGetKernelWorkGroupInfo", .topic = T::kernels, .weight = 1,
     .parameters = {a_kernel, a_device}, .arguments = {object(0), device, answer}, .effects = asks | names_device, .options = O::size_only, .numbers = N::name},
    {.verb = "sub_group_info", .function = "clGetKernelSubGroupInfo", .topic = T::kernels, .weight = 1,
     .parameters = {a_kernel, a_device}, .arguments = {object(0), device, the(Pass::answer_to_input)}, .effects = asks | names_device, .options = O::size_only, .numbers = N::name, .needs = v(2, 1),
     .may_return = CL_INVALID_OPERATION},
    {.verb = "profiling_info", .function = "clGetEventProfilingInfo", .topic = T::queries, .weight = 3,
     .parameters = {an_event}, .arguments = {object(0), answer}, .effects = asks, .options = O::size_only, .numbers = N::name, .may_return = CL_PROFILING_INFO_NOT_AVAILABLE},

    // Callbacks.
    {.call = Call::on_submitted, .verb = "on_submitted", .function = "clSetEventCallback", .topic = T::event_callbacks, .weight = 5,
     .parameters = {an_event}, .arguments = {object(0), CLLIFE_VALUE(CL_SUBMITTED), the(Pass::callback), user_data},
     .effects = body, .callback = Intent::event_status, .needs = v(1, 2)},
    {.call = Call::on_running, .verb = "on_running", .function = "clSetEventCallback", .topic = T::event_callbacks, .weight = 4,
     .parameters = {an_event}, .arguments = {object(0), CLLIFE_VALUE(CL_RUNNING), the(Pass::callback), user_data},
     .effects = body, .callback = Intent::event_status, .needs = v(1, 2)},
    {.call = Call::on_complete, .verb = "on_complete", .function = "clSetEventCallback", .topic = T::event_callbacks, .weight = 12,
     .parameters = {an_event}, .arguments = {object(0), for_status(CLLIFE_VALUE(CL_COMPLETE)), callback, user_data},
     .effects = {body, outlasts_termination}, .callback = Intent::event_status, .needs = v(1, 1)},
    {.call = Call::on_destroy_memory, .verb = "on_destroy", .function = "clSetMemObjectDestructorCallback", .topic = T::destructors, .weight = 14,
     .parameters = {{{kinds::memory}}}, .arguments = {object(0), callback, user_data},
     .effects = {body, outlasts_termination}, .callback = Intent::memory_destructor, .needs = v(1, 1)},
    {.call = Call::on_destroy_context, .verb = "on_destroy", .function = "clSetContextDestructorCallback", .topic = T::destructors, .weight = 5,
     .parameters = {a_context}, .arguments = {object(0), callback, user_data},
     .effects = body, .callback = Intent::context_destructor, .needs = v(3, 0)},
    {.call = Call::on_destroy_program, .verb = "on_destroy", .function = "clSetProgramReleaseCallback", .topic = T::kernels, .weight = 1,
     .parameters = {a_program}, .arguments = {object(0), the(Pass::callback), user_data}, .callback = Intent::program_release, .needs = v(2, 2)},

    // Calls that the driver must refuse, and that are more than a description with one argument spoiled.
    {.call = Call::set_again, .verb = "set_again", .function = "clSetUserEventStatus", .topic = T::refusals, .weight = 3,
     .parameters = {a_user_event}, .arguments = {object(0), CLLIFE_VALUE(CL_COMPLETE)}, .needs = v(1, 1), .refusal = {CL_INVALID_OPERATION, Rule::user_event_once}},
    {.call = Call::set_running, .verb = "set_running", .function = "clSetUserEventStatus", .topic = T::refusals, .weight = 1,
     .parameters = {a_user_event}, .arguments = {object(0), CLLIFE_VALUE(CL_RUNNING)}, .needs = v(1, 1), .refusal = {CL_INVALID_VALUE, Rule::user_event_once}},
    {.verb = "read_null", .function = "clEnqueueReadBuffer", .topic = T::refusals, .weight = 1,
     .parameters = {a_queue}, .arguments = {object(0), null, blocking, zero, size, the(Pass::data), zero, null, null}, .refusal = {CL_INVALID_MEM_OBJECT, Rule::null_handle_error}},
    {.verb = "launch_null", .function = "clEnqueueNDRangeKernel", .topic = T::refusals, .weight = 1,
     .parameters = {a_queue}, .arguments = {object(0), null, number(1), the(Pass::work), zero, null, null}, .refusal = {CL_INVALID_KERNEL, Rule::null_handle_error}},
    {.verb = "queue_null", .function = "clCreateCommandQueue", .topic = T::refusals, .weight = 1,
     .parameters = {a_context}, .arguments = {object(0), null, zero, error}, .effects = heavy, .refusal = {CL_INVALID_DEVICE, Rule::null_handle_error}},
    {.verb = "retain_null", .function = "clRetainMemObject", .topic = T::refusals, .weight = 1,
     .arguments = {null}, .refusal = {CL_INVALID_MEM_OBJECT, Rule::null_handle_error}},
    // What the model sees of any call with a spoiled argument: it has no effect.
    {.call = Call::spoiled, .verb = "", .topic = T::never, .weight = 0},

    // What the host does by itself.
    {.call = Call::await, .verb = "await", .topic = T::core, .weight = 4, .parameters = {a_statement}, .effects = {host, blocks}},
    {.call = Call::poll, .verb = "poll", .topic = T::queries, .weight = 3, .parameters = {an_event}, .effects = {host, blocks}},
    {.call = Call::free_host, .verb = "free_host", .topic = T::destructors, .weight = 2,
     .parameters = {{{{K::buffer, K::image}, Role::mention}}}, .effects = host},
    {.call = Call::ask_free, .verb = "ask_free", .topic = T::never, .weight = 0,
     .parameters = {{{{K::buffer, K::image}, Role::mention}}}, .effects = host, .options = {O::safe, O::unsafe, O::open}},
    {.call = Call::thread, .verb = "thread", .topic = T::threads, .weight = 5, .effects = {host, body}, .needs = v(1, 1)},
    {.call = Call::at_exit, .verb = "at_exit", .topic = T::never, .weight = 0, .effects = {host, body}},
    {.call = Call::exit, .verb = "exit", .topic = T::never, .weight = 0, .effects = host},
});
// clang-format on

}  // namespace cllife::described

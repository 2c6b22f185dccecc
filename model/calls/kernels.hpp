#pragma once

// Programs and kernels, and the commands that run them or only keep order.

#include "model/calls/vocabulary.hpp"

namespace cllife::described {

using P = KernelParameter;
inline constexpr Support has_compiler = v(1, 0, C::compiler);
inline constexpr Argument build_options = the(Pass::build_options);
inline constexpr Argument slot = the(Pass::slot).refused(Spoil::out_of_bounds, CL_INVALID_ARG_INDEX, {99});
inline constexpr Argument dimensions = number(1).refused(Spoil::bad_value, CL_INVALID_WORK_DIMENSION, {99});
constexpr Argument argument_size(Argument right) { return right.refused(Spoil::bad_size, CL_INVALID_ARG_SIZE, {1}); }
inline constexpr Argument handle_size = argument_size(CLLIFE_VALUE(sizeof(cl_mem)));
inline constexpr std::array one{Constant{1}};

// clang-format off
inline constexpr auto kernels = std::to_array<CallInfo>({
    {.call = Call::program, .verb = "program", .function = "clCreateProgramWithSource", .topic = T::builds, .weight = 4,
     .parameters = {a_context}, .arguments = {object(0), number(1).refused(Spoil::bad_size, CL_INVALID_VALUE, {0}), the(Pass::source).refused(Spoil::null_pointer, CL_INVALID_VALUE), null, error},
     .creates = K::program, .options = source_options | O::no_errcode, .needs = has_compiler},
    {.call = Call::program_binary, .verb = "program_binary", .function = "clCreateProgramWithBinary", .topic = T::kernels, .weight = 0,
     .parameters = {a_context}, .arguments = {object(0), the(Pass::context_devices), the(Pass::binaries), null, error},
     .creates = K::program, .effects = {heavy, names_devices}, .needs = has_compiler},
    {.verb = "program_il", .function = "clCreateProgramWithIL", .topic = T::builds, .weight = 2,
     .parameters = {a_context}, .arguments = {object(0), the(Pass::il), error},
     .creates = K::program, .effects = heavy, .options = O::no_errcode, .needs = v(2, 1, {C::compiler, C::il})},
    {.verb = "program_built_in", .function = "clCreateProgramWithBuiltInKernels", .topic = T::builds, .weight = 1,
     .parameters = {a_context},
     .arguments = {object(0), the(Pass::context_devices), the(Pass::built_in_name).refused(Spoil::null_pointer, CL_INVALID_VALUE), error},
     .creates = K::program, .effects = {heavy, names_devices}, .options = O::no_errcode, .needs = v(1, 2, C::built_in_kernels)},
    {.verb = "specialize", .function = "clSetProgramSpecializationConstant", .topic = T::builds, .weight = 2,
     .parameters = {a_program}, .arguments = {object(0), number(1).refused(Spoil::bad_name, CL_INVALID_SPEC_ID, {99}),
                   CLLIFE_VALUE(sizeof(cl_uint)).refused(Spoil::bad_size, CL_INVALID_VALUE, {1}), list_of("cl_uint", one)},
     .effects = heavy, .needs = v(2, 2, {C::compiler, C::il})},

    {.call = Call::build, .verb = "build", .function = "clBuildProgram", .topic = T::builds, .weight = 10,
     .parameters = {a_program, a_device},
     .arguments = {object(0), the(Pass::objects, 1).refused(Spoil::other_device, CL_INVALID_DEVICE), build_options, notify, notify_data},
     .effects = {heavy, build, body}, .options = {O::notify, O::arg_info}, .callback = Intent::build, .needs = has_compiler},
    {.call = Call::compile, .verb = "compile", .function = "clCompileProgram", .topic = T::builds, .weight = 6,
     .parameters = {a_program, maybe(K::program)}, .arguments = {object(0), zero, null, build_options, the(Pass::headers, 1), notify, notify_data},
     .effects = {heavy, build, body}, .options = {O::notify, O::arg_info}, .callback = Intent::compile, .needs = v(1, 2, C::linker)},
    {.call = Call::link, .verb = "link", .function = "clLinkProgram", .topic = T::builds, .weight = 8,
     .parameters = {a_context, a_program, maybe(K::program)},
     .arguments = {object(0), zero, null, build_options, some_objects(1), notify, notify_data, error},
     .creates = K::program, .effects = {heavy, build}, .options = {O::notify, O::library}, .callback = Intent::link, .needs = v(1, 2, C::linker)},
    // Whether a link that fails gives a program is an open question.
    {.verb = "link_unresolved", .function = "clLinkProgram", .topic = T::builds, .weight = 2,
     .parameters = {a_context, a_program}, .arguments = {object(0), zero, null, null, the(Pass::objects, 1), null, null, error},
     .transient = K::program, .effects = {heavy, may_fail}, .needs = v(1, 2, C::linker)},
    {.call = Call::rebuild, .verb = "rebuild", .function = "clBuildProgram", .topic = T::kernels, .weight = 1,
     .parameters = {a_program, a_kernel}, .arguments = {object(0), zero, null, null, null, null},
     .effects = heavy, .refusal = {CL_INVALID_OPERATION, Rule::kernel_keeps_program}},
    {.verb = "unload_compiler", .function = "clUnloadPlatformCompiler", .topic = T::builds, .weight = 1,
     .arguments = {the(Pass::platform)}, .effects = heavy, .needs = v(1, 2)},
    {.verb = "old_unload_compiler", .function = "clUnloadCompiler", .topic = T::variants, .weight = 1, .effects = heavy},

    {.call = Call::kernel, .verb = "kernel", .function = "clCreateKernel", .topic = T::kernels, .weight = 4,
     .parameters = {{{.kinds = K::program, .parent = true}}},
     .arguments = {object(0), the(Pass::kernel_name).refused(Spoil::bad_name, CL_INVALID_KERNEL_NAME), error},
     .creates = K::kernel, .options = kernel_options | O::no_errcode, .state_error = CL_INVALID_PROGRAM_EXECUTABLE},
    {.verb = "kernels", .function = "clCreateKernelsInProgram", .topic = T::kernels, .weight = 1,
     .parameters = {a_program}, .arguments = {object(0), the(Pass::transients).refused(Spoil::bad_size, CL_INVALID_VALUE), null},
     .transient = K::kernel, .state_error = CL_INVALID_PROGRAM_EXECUTABLE},
    {.call = Call::clone, .verb = "clone", .function = "clCloneKernel", .topic = T::kernels, .weight = 4,
     .parameters = {changed_kernel}, .arguments = {object(0), error}, .creates = K::kernel, .options = O::no_errcode, .needs = v(2, 1)},

    {.call = Call::set_buffer, .verb = "set_arg", .function = "clSetKernelArg", .topic = T::kernels, .weight = 5,
     .parameters = {changed_kernel, {kinds::buffers}}, .arguments = {object(0), slot, handle_size, the(Pass::address_of, 1)},
     .effects = sets_argument, .sets = P::data},
    {.call = Call::set_svm, .verb = "set_arg", .function = "clSetKernelArgSVMPointer", .topic = T::svm, .weight = 2,
     .parameters = {changed_kernel, {K::svm}}, .arguments = {object(0), slot, object(1)}, .effects = sets_argument, .needs = v(2, 0, C::svm), .sets = P::data},
    {.call = Call::set_value, .verb = "set_value", .function = "clSetKernelArg", .topic = T::kernels, .weight = 2,
     .parameters = {changed_kernel},
     .arguments = {object(0), slot, argument_size(CLLIFE_VALUE(sizeof(cl_uint))), the(Pass::data)},
     .effects = {sets_argument, copies_input}, .slot = 1, .sets = P::value},
    {.call = Call::set_image, .verb = "set_arg", .function = "clSetKernelArg", .topic = T::kernels, .weight = 1,
     .parameters = {changed_kernel, {K::image}}, .arguments = {object(0), slot, handle_size, the(Pass::address_of, 1)},
     .effects = sets_argument, .needs = v(1, 2, C::images), .slot = 1, .sets = P::image},
    {.call = Call::set_sampler, .verb = "set_arg", .function = "clSetKernelArg", .topic = T::kernels, .weight = 1,
     .parameters = {changed_kernel, {K::sampler}}, .arguments = {object(0), slot, argument_size(CLLIFE_VALUE(sizeof(cl_sampler))), the(Pass::address_of, 1)},
     .effects = sets_argument, .needs = v(1, 2, C::images), .slot = 2, .sets = P::sampler},
    {.verb = "set_extra", .function = "clSetKernelArg", .topic = T::kernels, .weight = 1,
     .parameters = {changed_kernel, maybe(kinds::buffers)}, .arguments = {object(0), slot, CLLIFE_VALUE(sizeof(cl_mem)), the(Pass::argument_or_null, 1)},
     .effects = sets_argument, .options = O::no_pointer, .slot = 1, .sets = P::extra},
    {.verb = "set_local", .function = "clSetKernelArg", .topic = T::kernels, .weight = 1,
     .parameters = {changed_kernel}, .arguments = {object(0), slot, number(1024), null},
     .effects = sets_argument, .slot = 2, .sets = P::local},
    {.verb = "exec_info", .function = "clSetKernelExecInfo", .topic = T::svm, .weight = 1,
     .parameters = {changed_kernel, {K::svm}},
     .arguments = {object(0), CLLIFE_VALUE(CL_KERNEL_EXEC_INFO_SVM_PTRS).refused(Spoil::bad_name, CL_INVALID_VALUE, {1}), CLLIFE_VALUE(sizeof(void*)), the(Pass::address_of, 1)},
     .effects = sets_argument, .needs = v(2, 0, C::svm), .allocator = Allocator::svm, .slot = 3, .sets = P::indirect},

    {.call = Call::launch, .verb = "launch", .function = "clEnqueueNDRangeKernel", .topic = T::kernels, .weight = 14,
     .parameters = {a_queue, a_kernel}, .arguments = {object(0), object(1), dimensions, the(Pass::work), waits, event},
     .effects = enqueue | runs_kernel, .options = {O::groups, O::empty}, .numbers = range, .state_error = CL_INVALID_KERNEL_ARGS},
    {.verb = "task", .function = "clEnqueueTask", .topic = T::kernels, .weight = 1,
     .parameters = {a_queue, a_kernel}, .arguments = {object(0), object(1), waits, event},
     .effects = enqueue | runs_kernel, .state_error = CL_INVALID_KERNEL_ARGS},
    {.call = Call::native, .verb = "native", .function = "clEnqueueNativeKernel", .topic = T::native, .weight = 12,
     .parameters = {a_queue, maybe(kinds::buffers, Role::update)}, .arguments = {object(0), callback, the(Pass::native_arguments, 1), waits, event},
     .effects = enqueue, .options = O::slow, .callback = Intent::native_kernel, .needs = v(1, 0, C::native_kernels)},

    {.call = Call::marker, .verb = "marker", .function = "clEnqueueMarkerWithWaitList", .topic = T::core, .weight = 7,
     .parameters = {a_queue}, .arguments = {object(0), waits, event}, .effects = enqueue | after_all, .needs = v(1, 2)},
    {.call = Call::barrier, .verb = "barrier", .function = "clEnqueueBarrierWithWaitList", .topic = T::queues, .weight = 6,
     .parameters = {a_queue}, .arguments = {object(0), waits, event}, .effects = enqueue | after_all | fence, .needs = v(1, 2)},
    {.call = Call::old_marker, .verb = "old_marker", .function = "clEnqueueMarker", .topic = T::queues, .weight = 1,
     .parameters = {a_queue}, .arguments = {object(0), event}, .effects = {command, may_event, needs_event, after_all}},
    {.call = Call::old_barrier, .verb = "old_barrier", .function = "clEnqueueBarrier", .topic = T::queues, .weight = 1,
     .parameters = {a_queue}, .arguments = {object(0)}, .effects = {command, after_all, fence}},
    {.verb = "old_wait", .function = "clEnqueueWaitForEvents", .topic = T::variants, .weight = 1,
     .parameters = {a_queue}, .arguments = {object(0), waits}, .effects = {command, wait_list, needs_waits, fence}},
});
// clang-format on

}  // namespace cllife::described

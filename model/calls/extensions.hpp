#pragma once

#include "model/calls/memory.hpp"

namespace cllife::described {

inline constexpr Parameter recorded_to{K::command_buffer, Role::change};
inline constexpr Flags<Effect> recorded{records, wait_list, may_event};
/// The queue, and the properties in the revisions that take them.
inline constexpr Argument recording = the(Pass::recording);
inline constexpr Argument points = the(Pass::sync_points);
inline constexpr Support has_command_buffers = v(1, 2, C::command_buffers);
inline constexpr Support records_images = v(1, 2, {C::command_buffers, C::images});
inline constexpr Support records_svm = v(2, 0, {C::command_buffers, C::svm}, revision::records_svm);
inline constexpr Support has_usm = v(1, 2, C::usm);
inline constexpr Support has_arm_svm = v(1, 2, C::arm_svm);
inline constexpr Support has_semaphores = v(1, 2, C::semaphores);
inline constexpr Argument usm_properties = properties(null, CL_INVALID_PROPERTY);
inline constexpr Argument usm_alignment = zero.refused(Spoil::bad_value, CL_INVALID_VALUE, {3});
inline constexpr Argument usm_size = size.refused(Spoil::bad_size, CL_INVALID_BUFFER_SIZE, {0});
inline constexpr std::array command_buffer_property{CLLIFE_NAMED(CL_COMMAND_BUFFER_FLAGS_KHR)};
inline constexpr std::array binary_semaphore{CLLIFE_NAMED(CL_SEMAPHORE_TYPE_KHR),
                                             CLLIFE_NAMED(CL_SEMAPHORE_TYPE_BINARY_KHR), Constant{0}};

// clang-format off
inline constexpr auto extension_calls = std::to_array<CallInfo>({
    // cl_khr_command_buffer.
    {.call = Call::command_buffer, .verb = "command_buffer", .function = "clCreateCommandBufferKHR", .topic = T::command_buffers, .weight = 2,
     .parameters = {{{.kinds = K::queue, .parent = true}}}, .arguments = {some_objects(0), properties({Pass::flag_list, 0, {}, command_buffer_property}, CL_INVALID_VALUE), error},
     .creates = K::command_buffer, .effects = heavy, .options = {O::no_errcode, O::simultaneous, O::holding}, .needs = has_command_buffers},
    {.call = Call::record, .verb = "record", .function = "clCommandNDRangeKernelKHR", .topic = T::command_buffers, .weight = 3,
     .parameters = {recorded_to, a_kernel}, .arguments = {object(0), null, null, object(1), number(1), the(Pass::work), points},
     .effects = recorded | runs_kernel, .options = O::groups, .numbers = range, .needs = has_command_buffers, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_barrier", .function = "clCommandBarrierWithWaitListKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to}, .arguments = {object(0), recording, points},
     .effects = recorded | after_all | fence, .needs = has_command_buffers, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_copy", .function = "clCommandCopyBufferKHR", .topic = T::command_buffers, .weight = 2,
     .parameters = {recorded_to, reads(kinds::buffers), writes(kinds::buffers)},
     .arguments = {object(0), recording, object(1), destination(2), offset(1), offset(2), size, points},
     .effects = recorded, .numbers = two_ranges, .needs = has_command_buffers, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_copy_rect", .function = "clCommandCopyBufferRectKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to, reads(kinds::buffers), writes(kinds::buffers)},
     .arguments = {object(0), recording, object(1), destination(2), rect_origin(1), rect_origin(2), rect_region, buffer_pitch, zero, buffer_pitch, zero, points},
     .effects = recorded | strided, .numbers = two_ranges, .needs = has_command_buffers, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_copy", .function = "clCommandCopyBufferToImageKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to, reads(kinds::buffers), writes(kinds::images)},
     .arguments = {object(0), recording, object(1), object(2), offset(1), origin(2), region, points},
     .effects = recorded, .numbers = two_ranges, .needs = records_images, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_copy", .function = "clCommandCopyImageToBufferKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to, reads(kinds::images), writes(kinds::buffers)},
     .arguments = {object(0), recording, object(1), object(2), origin(1), region, offset(2), points},
     .effects = recorded, .numbers = two_ranges, .needs = records_images, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_copy", .function = "clCommandCopyImageKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to, reads(kinds::images), writes(kinds::images)},
     .arguments = {object(0), recording, object(1), destination(2), origin(1), origin(2), region, points},
     .effects = recorded, .numbers = two_ranges, .needs = records_images, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_copy", .function = "clCommandSVMMemcpyKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to, reads(K::svm), writes(K::svm)}, .arguments = {object(0), recording, pointer(2), svm_pointer, size, points},
     .effects = recorded, .numbers = two_ranges, .needs = records_svm, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_fill", .function = "clCommandFillBufferKHR", .topic = T::command_buffers, .weight = 2,
     .parameters = {recorded_to, writes(kinds::buffers)}, .arguments = {object(0), recording, object(1), data, pattern_size, offset(1), size, points},
     .effects = recorded | copies_input, .options = O::long_pattern, .numbers = range, .needs = has_command_buffers, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_fill", .function = "clCommandFillImageKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to, writes(kinds::images)}, .arguments = {object(0), recording, object(1), data, origin(1), region, points},
     .effects = recorded | copies_input, .numbers = range, .needs = records_images, .state_error = CL_INVALID_OPERATION},
    {.verb = "record_fill", .function = "clCommandSVMMemFillKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to, writes(K::svm)}, .arguments = {object(0), recording, svm_pointer, data, pattern_size, size, points},
     .effects = recorded | copies_input, .options = O::long_pattern, .numbers = range, .needs = records_svm, .state_error = CL_INVALID_OPERATION},
    {.call = Call::finalize, .verb = "finalize", .function = "clFinalizeCommandBufferKHR", .topic = T::command_buffers, .weight = 1,
     .parameters = {recorded_to}, .arguments = {object(0)}, .needs = has_command_buffers, .state_error = CL_INVALID_OPERATION},
    {.call = Call::submit, .verb = "submit", .function = "clEnqueueCommandBufferKHR", .topic = T::command_buffers, .weight = 9,
     .parameters = {a_queue, {K::command_buffer}}, .arguments = {the(Pass::queues), object(1), waits, event},
     .effects = enqueue | submits | needs_order, .options = O::pending, .needs = has_command_buffers, .state_error = CL_INVALID_OPERATION},
    // cl_khr_command_buffer_multi_device.
    {.verb = "remap", .function = "clRemapCommandBufferKHR", .topic = T::command_buffers, .weight = 2,
     .parameters = {{{.kinds = K::queue, .parent = true}, {K::command_buffer}}},
     .arguments = {object(1), CLLIFE_VALUE(CL_FALSE), number(1).refused(Spoil::bad_size, CL_INVALID_VALUE, {0}),
                   the(Pass::address_of).refused(Spoil::null_pointer, CL_INVALID_VALUE), zero, null, null, error},
     .creates = K::command_buffer, .effects = {heavy, remaps}, .options = {O::no_errcode, O::holding}, .needs = v(1, 2, {C::command_buffers, C::remap})},

    // cl_intel_unified_shared_memory.
    {.verb = "usm_host", .function = "clHostMemAllocINTEL", .topic = T::usm, .weight = 2,
     .parameters = {svm_context}, .arguments = {object(0), usm_properties, usm_size, usm_alignment, error},
     .creates = K::usm, .options = O::no_errcode, .numbers = N::size, .needs = has_usm, .allocator = Allocator::usm},
    {.verb = "usm_device", .function = "clDeviceMemAllocINTEL", .topic = T::usm, .weight = 2,
     .parameters = {svm_context}, .arguments = {object(0), device, usm_properties, usm_size, usm_alignment, error},
     .creates = K::usm, .effects = names_device, .options = O::no_errcode, .numbers = N::size, .needs = has_usm, .allocator = Allocator::usm},
    {.verb = "usm_shared", .function = "clSharedMemAllocINTEL", .topic = T::usm, .weight = 3,
     .parameters = {svm_context}, .arguments = {object(0), device, usm_properties, usm_size, usm_alignment, error},
     .creates = K::usm, .effects = {names_device, makes_migratable}, .options = O::no_errcode, .numbers = N::size, .needs = has_usm, .allocator = Allocator::usm},
    {.verb = "usm_free", .function = "clMemFreeINTEL", .topic = T::usm, .weight = 3,
     .parameters = {a_context, {K::usm, Role::release}}, .arguments = {object(0), object(1)},
     .effects = outlasts_termination, .needs = has_usm, .allocator = Allocator::usm},
    {.verb = "usm_blocking_free", .function = "clMemBlockingFreeINTEL", .topic = T::usm, .weight = 3,
     .parameters = {a_context, {K::usm, Role::release}}, .arguments = {object(0), object(1)},
     .effects = {blocks, needs_order}, .needs = has_usm, .allocator = Allocator::usm},
    {.verb = "alloc_info", .function = "clGetMemAllocInfoINTEL", .topic = T::usm, .weight = 1,
     .parameters = {a_context, {K::usm}}, .arguments = {object(0), object(1), answer}, .effects = query, .options = O::size_only, .numbers = N::name, .needs = has_usm},
    {.verb = "set_arg", .function = "clSetKernelArgMemPointerINTEL", .topic = T::usm, .weight = 2,
     .parameters = {{{K::kernel, Role::change}, {K::usm}}}, .arguments = {object(0), the(Pass::slot), object(1)},
     .effects = sets_argument, .needs = has_usm, .sets = KernelParameter::data},
    {.verb = "exec_info", .function = "clSetKernelExecInfo", .topic = T::usm, .weight = 1,
     .parameters = {{{K::kernel, Role::change}, {K::usm}}},
     .arguments = {object(0), CLLIFE_VALUE(CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL), CLLIFE_VALUE(sizeof(void*)), the(Pass::address_of, 1)},
     .effects = sets_argument, .needs = v(2, 0, C::usm), .slot = 3, .sets = KernelParameter::indirect},
    {.verb = "read", .function = "clEnqueueMemcpyINTEL", .topic = T::usm, .weight = 3,
     .parameters = {a_queue, reads(K::usm)}, .arguments = {object(0), blocking, data, svm_pointer, size, waits, event},
     .effects = enqueue | to_host, .options = O::blocking, .numbers = range, .needs = has_usm},
    {.verb = "write", .function = "clEnqueueMemcpyINTEL", .topic = T::usm, .weight = 2,
     .parameters = {a_queue, writes(K::usm)}, .arguments = {object(0), blocking, svm_pointer, data, size, waits, event},
     .effects = enqueue | from_host, .options = O::blocking, .numbers = range, .needs = has_usm},
    {.verb = "copy", .function = "clEnqueueMemcpyINTEL", .topic = T::usm, .weight = 2,
     .parameters = {a_queue, reads(K::usm), writes(K::usm)},
     .arguments = {object(0), blocking, pointer(2).refused(Spoil::overlap, CL_MEM_COPY_OVERLAP), svm_pointer, size, waits, event},
     .effects = enqueue, .numbers = two_ranges, .needs = has_usm},
    {.verb = "fill", .function = "clEnqueueMemFillINTEL", .topic = T::usm, .weight = 2,
     .parameters = {a_queue, writes(K::usm)}, .arguments = {object(0), svm_pointer, data, pattern_size, size, waits, event},
     .effects = enqueue | copies_input, .options = O::long_pattern, .numbers = range, .needs = has_usm},
    {.verb = "migrate_usm", .function = "clEnqueueMigrateMemINTEL", .topic = T::usm, .weight = 1,
     .parameters = {a_queue, {K::usm, Role::update}}, .arguments = {object(0), pointer(1), size, CLLIFE_VALUE(CL_MIGRATE_MEM_OBJECT_HOST), waits, event},
     .effects = enqueue | needs_migratable, .needs = has_usm, .may_return = CL_INVALID_VALUE},
    // The extension defines no advice yet.
    {.verb = "advise", .function = "clEnqueueMemAdviseINTEL", .topic = T::usm, .weight = 1,
     .parameters = {a_queue, {K::usm, Role::update}}, .arguments = {object(0), pointer(1), size, zero, waits, event},
     .effects = enqueue | needs_migratable, .needs = has_usm, .may_return = CL_INVALID_VALUE},

    // cl_khr_semaphore. A driver may block in the enqueue of a signal or a wait, until the semaphore is fit for it.
    {.call = Call::semaphore, .verb = "semaphore", .function = "clCreateSemaphoreWithPropertiesKHR", .topic = T::extensions, .weight = 1,
     .parameters = {a_context}, .arguments = {object(0), properties(list_of("cl_semaphore_properties_khr", binary_semaphore), CL_INVALID_PROPERTY), error},
     .creates = K::semaphore, .options = O::no_errcode, .needs = has_semaphores},
    {.call = Call::signal, .verb = "signal", .function = "clEnqueueSignalSemaphoresKHR", .topic = T::extensions, .weight = 2,
     .parameters = {a_queue, {K::semaphore}}, .arguments = {object(0), the(Pass::objects, 1), null, waits, event},
     .effects = enqueue | heavy | may_block | needs_order, .needs = has_semaphores},
    {.call = Call::wait_semaphore, .verb = "wait_semaphore", .function = "clEnqueueWaitSemaphoresKHR", .topic = T::extensions, .weight = 2,
     .parameters = {a_queue, {K::semaphore}}, .arguments = {object(0), the(Pass::objects, 1), null, waits, event},
     .effects = enqueue | heavy | may_block, .needs = has_semaphores},

    // cl_khr_terminate_context.
    {.call = Call::terminate, .verb = "terminate", .function = "clTerminateContextKHR", .topic = T::extensions, .weight = 2,
     .parameters = {a_context}, .arguments = {object(0)}, .effects = heavy, .needs = v(1, 2, C::terminate)},
    {.call = Call::marker_terminated, .verb = "marker_terminated", .function = "clEnqueueMarkerWithWaitList", .topic = T::extensions, .weight = 4,
     .parameters = {a_queue}, .arguments = {object(0), zero, null, null},
     .effects = outlasts_termination, .needs = v(1, 2, C::terminate), .refusal = {CL_CONTEXT_TERMINATED_KHR, Rule::terminate_context}},

    // cl_APPLE_SetMemObjectDestructor and cl_arm_shared_virtual_memory.
    {.call = Call::on_destroy_apple, .verb = "on_destroy_apple", .function = "clSetMemObjectDestructorAPPLE", .topic = T::extensions, .weight = 1,
     .parameters = {{{kinds::memory}}}, .arguments = {object(0), the(Pass::callback), user_data}, .callback = Intent::apple_destructor, .needs = v(1, 2, C::apple_destructor)},
    {.call = Call::svm_arm, .verb = "svm_arm", .function = "clSVMAllocARM", .topic = T::extensions, .weight = 2,
     .parameters = {svm_context}, .arguments = {object(0), CLLIFE_VALUE(CL_MEM_READ_WRITE), size, zero},
     .creates = K::svm, .needs = has_arm_svm, .allocator = Allocator::arm},
    {.call = Call::svm_free_arm, .verb = "svm_free_arm", .function = "clSVMFreeARM", .topic = T::extensions, .weight = 1,
     .parameters = {a_context, {K::svm, Role::release}}, .arguments = {object(0), object(1)},
     .effects = {returns_nothing, outlasts_termination}, .needs = has_arm_svm, .allocator = Allocator::arm},
    {.call = Call::enqueue_svm_free_arm, .verb = "enqueue_svm_free_arm", .function = "clEnqueueSVMFreeARM", .topic = T::extensions, .weight = 2,
     .parameters = {a_queue, {K::svm, Role::release}}, .arguments = {object(0), the(Pass::objects, 1), notify, user_data, waits, event},
     .effects = enqueue, .options = O::notify, .callback = Intent::svm_free_arm, .needs = has_arm_svm, .allocator = Allocator::arm},
});
// clang-format on

}  // namespace cllife::described

#include "model/calls.hpp"

#include <CL/cl_ext.h>

#include <algorithm>

namespace cllife {
namespace {

using enum Trait;
using C = Capability;
using K = Kind;
using O = Option;
using T = Topic;

constexpr Parameter a_context{K::context};
constexpr Parameter a_queue{K::queue};
constexpr Parameter a_program{K::program};
constexpr Parameter an_event{kinds::events};
constexpr Parameter a_device{kinds::devices, Role::use, true};
constexpr Parameter changed_kernel{K::kernel, Role::change};
constexpr Parameter a_statement{Kinds::all(), Role::mention};
constexpr Flags<Trait> enqueue{command, wait_list, may_event};
constexpr Options queue_options{O::no_errcode, O::out_of_order, O::profiling};

constexpr Support v(uint8_t major, uint8_t minor, Flags<Capability> capabilities = {}) {
  return {{major, minor}, capabilities};
}

// clang-format off
constexpr auto option_table = std::to_array<OptionInfo>({
    {"event"}, {"blocking"}, {"notify"}, {"no_errcode"}, {"use_host_ptr"}, {"copy_host_ptr"}, {"alloc_host_ptr"},
    {"upper"}, {"out_of_order", v(1, 0, C::out_of_order)}, {"profiling"}, {"default"}, {"wide"},
    {"terminable", v(1, 2, C::terminate)}, {"printf", v(1, 2, C::arm_printf)}, {"broken"}, {"unresolved"}, {"slow"}, {"add"},
    {"sample", v(1, 2, C::images)}, {"speak", v(1, 2, C::arm_printf)}, {"for_writing"}, {"to_host"},
    {"safe"}, {"unsafe"}, {"open"},
});
static_assert(option_table.size() == static_cast<size_t>(Option::open) + 1);

}  // namespace

constexpr std::array<CallInfo, call_count> call_table{{
    // Devices, contexts and queues.
    {.call = Call::device, .verb = "device", .c = "device", .topic = T::devices, .weight = 2,
     .creates = K::root_device, .traits = host},
    {.call = Call::sub_device, .verb = "sub_device", .c = "clCreateSubDevices($device, $partition, 1, &$self, NULL)", .topic = T::devices, .weight = 6,
     .parameters = {a_device}, .creates = K::sub_device, .traits = heavy, .options = O::wide, .needs = v(1, 2, C::sub_devices)},
    {.call = Call::context, .verb = "context", .c = "clCreateContext($context_properties, 1, &$device, $callback, NULL, $err)", .topic = T::core, .weight = 2,
     .parameters = {a_device}, .creates = K::context, .traits = heavy, .options = {O::no_errcode, O::notify, O::terminable, O::printf}, .callback = Intent::context_error},
    {.call = Call::queue, .verb = "queue", .c = "clCreateCommandQueue($0, $device, $queue_flags, $err)", .topic = T::core, .weight = 4,
     .parameters = {a_context}, .creates = K::queue, .traits = {heavy, names_device}, .options = queue_options},
    {.call = Call::queue_with_properties, .verb = "queue_with_properties", .c = "clCreateCommandQueueWithProperties($0, $device, $queue_properties, $err)", .topic = T::queues, .weight = 4,
     .parameters = {a_context}, .creates = K::queue, .traits = {heavy, names_device}, .options = queue_options, .needs = v(2, 0)},
    {.call = Call::device_queue, .verb = "device_queue", .c = "clCreateCommandQueueWithProperties($0, $device, $queue_properties, $err)", .topic = T::queues, .weight = 2,
     .parameters = {a_context}, .creates = K::device_queue, .traits = {heavy, names_device}, .options = O::as_default, .needs = v(2, 0, C::device_queues)},
    {.call = Call::default_queue_again, .verb = "default_queue_again", .c = "clCreateCommandQueueWithProperties($0, $device, $queue_properties, $err)", .topic = T::queues, .weight = 3,
     .parameters = {a_context, {K::device_queue, Role::retain}}, .traits = {heavy, names_device}, .needs = v(2, 0, C::device_queues)},

    // Memory.
    {.call = Call::buffer, .verb = "buffer", .c = "clCreateBuffer($0, $mem_flags, BUFFER_SIZE, $host_ptr, $err)", .topic = T::core, .weight = 6,
     .parameters = {a_context}, .creates = K::buffer, .options = host_ptr_options | O::no_errcode},
    {.call = Call::sub_buffer, .verb = "sub_buffer", .c = "clCreateSubBuffer($0, 0, CL_BUFFER_CREATE_TYPE_REGION, $region, $err)", .topic = T::sub_buffers, .weight = 12,
     .parameters = {{{K::buffer}}}, .creates = K::sub_buffer, .options = {O::no_errcode, O::upper}, .needs = v(1, 1)},
    {.call = Call::image, .verb = "image", .c = "clCreateImage($0, $mem_flags, $format, &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 1}, $host_ptr, $err)", .topic = T::images, .weight = 4,
     .parameters = {a_context}, .creates = K::image, .options = host_ptr_options | O::no_errcode, .needs = v(1, 2, C::images)},
    {.call = Call::image_view, .verb = "image_view", .c = "clCreateImage($0, 0, $format, &(cl_image_desc){.image_type = CL_MEM_OBJECT_IMAGE1D_BUFFER, .image_width = 4, .buffer = $1}, NULL, $err)", .topic = T::images, .weight = 4,
     .parameters = {a_context, {K::buffer}}, .creates = K::image_view, .options = O::no_errcode, .needs = v(1, 2, C::images)},
    {.call = Call::pipe, .verb = "pipe", .c = "clCreatePipe($0, 0, 4, 16, NULL, $err)", .topic = T::images, .weight = 2,
     .parameters = {a_context}, .creates = K::pipe, .options = O::no_errcode, .needs = v(2, 0, C::pipes)},
    {.call = Call::sampler, .verb = "sampler", .c = "clCreateSampler($0, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, $err)", .topic = T::images, .weight = 2,
     .parameters = {a_context}, .creates = K::sampler, .options = O::no_errcode, .needs = v(1, 0, C::images)},
    {.call = Call::svm, .verb = "svm", .c = "clSVMAlloc($0, CL_MEM_READ_WRITE, SIZE, 0)", .topic = T::svm, .weight = 4,
     .parameters = {a_context}, .creates = K::svm, .needs = v(2, 0, C::svm)},
    {.call = Call::svm_free, .verb = "svm_free", .c = "clSVMFree($0, $1)", .topic = T::svm, .weight = 3,
     .parameters = {a_context, {K::svm, Role::release}}, .needs = v(2, 0, C::svm)},
    {.call = Call::svm_arm, .verb = "svm_arm", .c = "clSVMAllocARM($0, CL_MEM_READ_WRITE, SIZE, 0)", .topic = T::extensions, .weight = 2,
     .parameters = {a_context}, .creates = K::svm, .needs = v(1, 2, C::arm_svm)},
    {.call = Call::svm_free_arm, .verb = "svm_free_arm", .c = "clSVMFreeARM($0, $1)", .topic = T::extensions, .weight = 1,
     .parameters = {a_context, {K::svm, Role::release}}, .needs = v(1, 2, C::arm_svm)},

    // Programs and kernels.
    {.call = Call::program, .verb = "program", .c = "clCreateProgramWithSource($0, 1, $source, NULL, $err)", .topic = T::builds, .weight = 4,
     .parameters = {a_context}, .creates = K::program, .options = {O::no_errcode, O::broken, O::unresolved}, .needs = v(1, 0, C::compiler)},
    {.call = Call::program_binary, .verb = "program_binary", .c = "clCreateProgramWithBinary($0, 1, &$device, &binary_size, &binary, NULL, $err)", .topic = T::kernels, .weight = 0,
     .parameters = {a_context}, .creates = K::program, .traits = {heavy, names_device}, .needs = v(1, 0, C::compiler)},
    {.call = Call::build, .verb = "build", .c = "clBuildProgram($0, 0, NULL, NULL, $callback, NULL)", .topic = T::builds, .weight = 10,
     .parameters = {a_program}, .traits = {heavy, build, body}, .options = O::notify, .callback = Intent::build, .needs = v(1, 0, C::compiler)},
    {.call = Call::compile, .verb = "compile", .c = "clCompileProgram($0, 0, NULL, NULL, 0, NULL, NULL, $callback, NULL)", .topic = T::builds, .weight = 6,
     .parameters = {a_program}, .traits = {heavy, build, body}, .options = O::notify, .callback = Intent::compile, .needs = v(1, 2, C::linker)},
    {.call = Call::link, .verb = "link", .c = "clLinkProgram($0, 0, NULL, NULL, 1, &$1, $callback, NULL, $err)", .topic = T::builds, .weight = 8,
     .parameters = {a_context, a_program}, .creates = K::program, .traits = {heavy, build}, .options = O::notify, .callback = Intent::link, .needs = v(1, 2, C::linker)},
    {.call = Call::kernel, .verb = "kernel", .c = "clCreateKernel($0, $kernel_name, $err)", .topic = T::kernels, .weight = 4,
     .parameters = {a_program}, .creates = K::kernel, .options = kernel_options | O::no_errcode},
    {.call = Call::clone, .verb = "clone", .c = "clCloneKernel($0, $err)", .topic = T::kernels, .weight = 4,
     .parameters = {changed_kernel}, .creates = K::kernel, .options = O::no_errcode, .needs = v(2, 1)},
    {.call = Call::set_buffer, .verb = "set_arg", .c = "clSetKernelArg($0, 0, sizeof(cl_mem), &$1)", .topic = T::kernels, .weight = 5,
     .parameters = {changed_kernel, {kinds::buffers}}},
    {.call = Call::set_svm, .verb = "set_arg", .c = "clSetKernelArgSVMPointer($0, 0, $1)", .topic = T::svm, .weight = 2,
     .parameters = {changed_kernel, {K::svm}}, .needs = v(2, 0, C::svm)},
    {.call = Call::set_value, .verb = "set_value", .c = "clSetKernelArg($0, 1, sizeof(cl_uint), $data)", .topic = T::kernels, .weight = 2,
     .parameters = {changed_kernel}, .slot = 1},
    {.call = Call::set_image, .verb = "set_arg", .c = "clSetKernelArg($0, 1, sizeof(cl_mem), &$1)", .topic = T::kernels, .weight = 1,
     .parameters = {changed_kernel, {K::image}}, .needs = v(1, 2, C::images), .slot = 1},
    {.call = Call::set_sampler, .verb = "set_arg", .c = "clSetKernelArg($0, 2, sizeof(cl_sampler), &$1)", .topic = T::kernels, .weight = 1,
     .parameters = {changed_kernel, {K::sampler}}, .needs = v(1, 2, C::images), .slot = 2},

    // User events and references.
    {.call = Call::user_event, .verb = "user_event", .c = "clCreateUserEvent($0, $err)", .topic = T::gates, .weight = 12,
     .parameters = {a_context}, .creates = K::user_event, .options = O::no_errcode, .needs = v(1, 1)},
    {.call = Call::set, .verb = "set", .c = "clSetUserEventStatus($0, CL_COMPLETE)", .topic = T::gates, .weight = 7,
     .parameters = {{{K::user_event}}}, .needs = v(1, 1)},
    {.call = Call::fail, .verb = "fail", .c = "clSetUserEventStatus($0, FAILURE)", .topic = T::failures, .weight = 8,
     .parameters = {{{K::user_event}}}, .needs = v(1, 1)},
    {.call = Call::retain, .verb = "retain", .c = "clRetain$api($0)", .topic = T::core, .weight = 7,
     .parameters = {{{kinds::counted, Role::retain}}}},
    {.call = Call::release, .verb = "release", .c = "clRelease$api($0)", .topic = T::core, .weight = 24,
     .parameters = {{{kinds::counted, Role::release}}}},

    // Queries.
    {.call = Call::count, .verb = "count", .c = "$query($0, $answer)", .topic = T::queries, .weight = 6,
     .parameters = {{{kinds::counted}}}, .traits = query},
    {.call = Call::context_of, .verb = "context_of", .c = "$query($0, $answer)", .topic = T::queries, .weight = 3,
     .parameters = {{{kinds::attached}}}, .traits = query},
    {.call = Call::device_of, .verb = "device_of", .c = "$query($0, $answer)", .topic = T::queries, .weight = 2,
     .parameters = {{{kinds::queues | Kinds{K::context, K::program}}}}, .traits = query},
    {.call = Call::queue_of, .verb = "queue_of", .c = "$query($0, $answer)", .topic = T::queries, .weight = 2,
     .parameters = {{{kinds::events | K::command_buffer}}}, .traits = query},
    {.call = Call::parent_of, .verb = "parent_of", .c = "$query($0, $answer)", .topic = T::queries, .weight = 2,
     .parameters = {{{kinds::buffers | Kinds{K::image_view, K::sub_device}}}}, .traits = query},
    {.call = Call::program_of, .verb = "program_of", .c = "$query($0, $answer)", .topic = T::queries, .weight = 1,
     .parameters = {{{K::kernel}}}, .traits = query},
    {.call = Call::default_queue_of, .verb = "default_queue_of", .c = "$query($0, $answer)", .topic = T::queues, .weight = 1,
     .parameters = {{{kinds::queues}, {K::device_queue}}}, .traits = query, .needs = v(2, 1, C::device_queues)},
    {.call = Call::status, .verb = "status", .c = "$query($0, $answer)", .topic = T::core, .weight = 7,
     .parameters = {an_event}, .traits = query},
    {.call = Call::map_count, .verb = "map_count", .c = "$query($0, $answer)", .topic = T::maps, .weight = 1,
     .parameters = {{{kinds::buffers}}}, .traits = query},
    {.call = Call::build_status, .verb = "build_status", .c = "clGetProgramBuildInfo($0, $device, $answer)", .topic = T::kernels, .weight = 1,
     .parameters = {a_program}, .traits = {query, names_device}},

    // Callbacks.
    {.call = Call::on_submitted, .verb = "on_submitted", .c = "clSetEventCallback($0, CL_SUBMITTED, $callback, $user_data)", .topic = T::event_callbacks, .weight = 5,
     .parameters = {an_event}, .traits = body, .callback = Intent::event_status, .needs = v(1, 2)},
    {.call = Call::on_running, .verb = "on_running", .c = "clSetEventCallback($0, CL_RUNNING, $callback, $user_data)", .topic = T::event_callbacks, .weight = 4,
     .parameters = {an_event}, .traits = body, .callback = Intent::event_status, .needs = v(1, 2)},
    {.call = Call::on_complete, .verb = "on_complete", .c = "clSetEventCallback($0, CL_COMPLETE, $callback, $user_data)", .topic = T::event_callbacks, .weight = 12,
     .parameters = {an_event}, .traits = body, .callback = Intent::event_status, .needs = v(1, 1)},
    {.call = Call::on_destroy_memory, .verb = "on_destroy", .c = "clSetMemObjectDestructorCallback($0, $callback, $user_data)", .topic = T::destructors, .weight = 14,
     .parameters = {{{kinds::memory}}}, .traits = body, .callback = Intent::memory_destructor, .needs = v(1, 1)},
    {.call = Call::on_destroy_context, .verb = "on_destroy", .c = "clSetContextDestructorCallback($0, $callback, $user_data)", .topic = T::destructors, .weight = 5,
     .parameters = {a_context}, .traits = body, .callback = Intent::context_destructor, .needs = v(3, 0)},
    {.call = Call::on_destroy_program, .verb = "on_destroy", .c = "clSetProgramReleaseCallback($0, $callback, $user_data)", .topic = T::kernels, .weight = 1,
     .parameters = {a_program}, .callback = Intent::program_release, .needs = v(2, 2)},
    {.call = Call::on_destroy_apple, .verb = "on_destroy_apple", .c = "clSetMemObjectDestructorAPPLE($0, $callback, $user_data)", .topic = T::extensions, .weight = 1,
     .parameters = {{{kinds::memory}}}, .callback = Intent::apple_destructor, .needs = v(1, 2, C::apple_destructor)},

    // Commands.
    {.call = Call::read, .verb = "read", .c = "clEnqueueReadBuffer($0, $1, $blocking, 0, SIZE, $data, $events)", .topic = T::core, .weight = 10,
     .parameters = {a_queue, {kinds::buffers, Role::read}}, .traits = enqueue | to_host, .options = O::blocking},
    {.call = Call::write, .verb = "write", .c = "clEnqueueWriteBuffer($0, $1, $blocking, 0, SIZE, $data, $events)", .topic = T::core, .weight = 8,
     .parameters = {a_queue, {kinds::buffers, Role::write}}, .traits = enqueue, .options = O::blocking},
    {.call = Call::copy, .verb = "copy", .c = "clEnqueueCopyBuffer($0, $1, $2, 0, 0, SIZE, $events)", .topic = T::transfers, .weight = 6,
     .parameters = {a_queue, {kinds::buffers, Role::read}, {kinds::buffers, Role::write}}, .traits = enqueue},
    {.call = Call::fill, .verb = "fill", .c = "clEnqueueFillBuffer($0, $1, $data, sizeof(cl_uint), 0, SIZE, $events)", .topic = T::transfers, .weight = 5,
     .parameters = {a_queue, {kinds::buffers, Role::write}}, .traits = enqueue, .needs = v(1, 2)},
    {.call = Call::map, .verb = "map", .c = "clEnqueueMapBuffer($0, $1, $blocking, $map_flags, 0, SIZE, $events, $err)", .topic = T::maps, .weight = 9,
     .parameters = {a_queue, {kinds::buffers, Role::read}}, .traits = enqueue, .options = {O::blocking, O::for_writing}},
    {.call = Call::unmap, .verb = "unmap", .c = "clEnqueueUnmapMemObject($0, $mapping, $events)", .topic = T::maps, .weight = 14,
     .parameters = {a_queue, a_statement}, .traits = enqueue},
    {.call = Call::migrate, .verb = "migrate", .c = "clEnqueueMigrateMemObjects($0, 1, &$1, $migrate_flags, $events)", .topic = T::transfers, .weight = 3,
     .parameters = {a_queue, {kinds::buffers | K::image, Role::update}}, .traits = enqueue, .options = O::to_host, .needs = v(1, 2)},
    {.call = Call::read_image, .verb = "read", .c = "clEnqueueReadImage($0, $1, $blocking, $box, 0, 0, $data, $events)", .topic = T::images, .weight = 4,
     .parameters = {a_queue, {kinds::images, Role::read}}, .traits = enqueue | to_host, .options = O::blocking},
    {.call = Call::write_image, .verb = "write", .c = "clEnqueueWriteImage($0, $1, $blocking, $box, 0, 0, $data, $events)", .topic = T::images, .weight = 3,
     .parameters = {a_queue, {kinds::images, Role::write}}, .traits = enqueue, .options = O::blocking},
    {.call = Call::fill_image, .verb = "fill", .c = "clEnqueueFillImage($0, $1, $data, $box, $events)", .topic = T::images, .weight = 2,
     .parameters = {a_queue, {kinds::images, Role::write}}, .traits = enqueue, .needs = v(1, 2)},
    {.call = Call::copy_to_image, .verb = "copy", .c = "clEnqueueCopyBufferToImage($0, $1, $2, 0, $box, $events)", .topic = T::images, .weight = 2,
     .parameters = {a_queue, {kinds::buffers, Role::read}, {kinds::images, Role::write}}, .traits = enqueue},
    {.call = Call::read_svm, .verb = "read", .c = "clEnqueueSVMMemcpy($0, $blocking, $data, $1, SIZE, $events)", .topic = T::svm, .weight = 3,
     .parameters = {a_queue, {K::svm, Role::read}}, .traits = enqueue | to_host, .options = O::blocking, .needs = v(2, 0, C::svm)},
    {.call = Call::fill_svm, .verb = "fill", .c = "clEnqueueSVMMemFill($0, $1, $data, sizeof(cl_uint), SIZE, $events)", .topic = T::svm, .weight = 3,
     .parameters = {a_queue, {K::svm, Role::write}}, .traits = enqueue, .needs = v(2, 0, C::svm)},
    {.call = Call::enqueue_svm_free, .verb = "enqueue_svm_free", .c = "clEnqueueSVMFree($0, 1, $pointers, $callback, NULL, $events)", .topic = T::svm, .weight = 5,
     .parameters = {a_queue, {K::svm, Role::release}}, .traits = enqueue, .options = O::notify, .callback = Intent::svm_free, .needs = v(2, 0, C::svm)},
    {.call = Call::enqueue_svm_free_arm, .verb = "enqueue_svm_free_arm", .c = "clEnqueueSVMFreeARM($0, 1, $pointers, $callback, NULL, $events)", .topic = T::extensions, .weight = 2,
     .parameters = {a_queue, {K::svm, Role::release}}, .traits = enqueue, .options = O::notify, .callback = Intent::svm_free_arm, .needs = v(1, 2, C::arm_svm)},
    {.call = Call::marker, .verb = "marker", .c = "clEnqueueMarkerWithWaitList($0, $events)", .topic = T::core, .weight = 7,
     .parameters = {a_queue}, .traits = enqueue | after_all, .needs = v(1, 2)},
    {.call = Call::barrier, .verb = "barrier", .c = "clEnqueueBarrierWithWaitList($0, $events)", .topic = T::queues, .weight = 6,
     .parameters = {a_queue}, .traits = enqueue | after_all | fence, .needs = v(1, 2)},
    {.call = Call::old_marker, .verb = "old_marker", .c = "clEnqueueMarker($0, &$self)", .topic = T::queues, .weight = 1,
     .parameters = {a_queue}, .traits = {command, may_event, needs_event, after_all}},
    {.call = Call::old_barrier, .verb = "old_barrier", .c = "clEnqueueBarrier($0)", .topic = T::queues, .weight = 1,
     .parameters = {a_queue}, .traits = {command, after_all, fence}},
    {.call = Call::launch, .verb = "launch", .c = "clEnqueueNDRangeKernel($0, $1, 1, NULL, &(size_t){WORDS}, NULL, $events)", .topic = T::kernels, .weight = 14,
     .parameters = {a_queue, {K::kernel}}, .traits = enqueue},
    {.call = Call::native, .verb = "native", .c = "clEnqueueNativeKernel($0, $callback, $native_arguments, $events)", .topic = T::native, .weight = 12,
     .parameters = {a_queue, {kinds::buffers, Role::update, true}}, .traits = enqueue, .options = O::slow, .callback = Intent::native_kernel, .needs = v(1, 0, C::native_kernels)},

    // Extensions. Only a kernel is recorded: the other recording calls changed their signatures between revisions.
    {.call = Call::command_buffer, .verb = "command_buffer", .c = "clCreateCommandBufferKHR(1, &$0, NULL, $err)", .topic = T::extensions, .weight = 2,
     .parameters = {a_queue}, .creates = K::command_buffer, .traits = heavy, .options = O::no_errcode, .needs = v(1, 2, C::command_buffers)},
    {.call = Call::record, .verb = "record", .c = "clCommandNDRangeKernelKHR($0, NULL, NULL, $1, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL, NULL)", .topic = T::extensions, .weight = 3,
     .parameters = {{{K::command_buffer, Role::change}, {K::kernel}}}, .needs = v(1, 2, C::command_buffers)},
    {.call = Call::finalize, .verb = "finalize", .c = "clFinalizeCommandBufferKHR($0)", .topic = T::extensions, .weight = 1,
     .parameters = {{{K::command_buffer, Role::change}}}, .needs = v(1, 2, C::command_buffers)},
    {.call = Call::submit, .verb = "submit", .c = "clEnqueueCommandBufferKHR(0, NULL, $1, $events)", .topic = T::extensions, .weight = 7,
     .parameters = {a_queue, {K::command_buffer}}, .traits = enqueue, .needs = v(1, 2, C::command_buffers)},
    {.call = Call::semaphore, .verb = "semaphore", .c = "clCreateSemaphoreWithPropertiesKHR($0, (cl_semaphore_properties_khr[]){CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0}, $err)", .topic = T::extensions, .weight = 1,
     .parameters = {a_context}, .creates = K::semaphore, .options = O::no_errcode, .needs = v(1, 2, C::semaphores)},
    {.call = Call::signal, .verb = "signal", .c = "clEnqueueSignalSemaphoresKHR($0, 1, &$1, NULL, $events)", .topic = T::extensions, .weight = 2,
     .parameters = {a_queue, {K::semaphore}}, .traits = enqueue | heavy, .needs = v(1, 2, C::semaphores)},
    {.call = Call::wait_semaphore, .verb = "wait_semaphore", .c = "clEnqueueWaitSemaphoresKHR($0, 1, &$1, NULL, $events)", .topic = T::extensions, .weight = 2,
     .parameters = {a_queue, {K::semaphore}}, .traits = enqueue | heavy, .needs = v(1, 2, C::semaphores)},
    {.call = Call::terminate, .verb = "terminate", .c = "clTerminateContextKHR($0)", .topic = T::extensions, .weight = 2,
     .parameters = {a_context}, .traits = heavy, .needs = v(1, 2, C::terminate)},

    // Synchronization.
    {.call = Call::flush, .verb = "flush", .c = "clFlush($0)", .topic = T::core, .weight = 4, .parameters = {a_queue}},
    {.call = Call::finish, .verb = "finish", .c = "clFinish($0)", .topic = T::core, .weight = 4, .parameters = {a_queue}, .traits = blocks},
    {.call = Call::wait, .verb = "wait", .c = "clWaitForEvents($list)", .topic = T::core, .weight = 5, .traits = {blocks, wait_list}},

    // Calls that the driver must refuse.
    {.call = Call::set_again, .verb = "set_again", .c = "clSetUserEventStatus($0, CL_COMPLETE)", .topic = T::refusals, .weight = 3,
     .parameters = {{{K::user_event}}}, .needs = v(1, 1), .refusal = {CL_INVALID_OPERATION, Rule::user_event_once}},
    {.call = Call::set_running, .verb = "set_running", .c = "clSetUserEventStatus($0, CL_RUNNING)", .topic = T::refusals, .weight = 1,
     .parameters = {{{K::user_event}}}, .needs = v(1, 1), .refusal = {CL_INVALID_VALUE, Rule::user_event_once}},
    {.call = Call::rebuild, .verb = "rebuild", .c = "clBuildProgram($0, 0, NULL, NULL, NULL, NULL)", .topic = T::kernels, .weight = 1,
     .parameters = {a_program, {K::kernel}}, .traits = heavy, .refusal = {CL_INVALID_OPERATION, Rule::kernel_keeps_program}},
    {.call = Call::read_null, .verb = "read_null", .c = "clEnqueueReadBuffer($0, NULL, CL_FALSE, 0, SIZE, $data, 0, NULL, NULL)", .topic = T::refusals, .weight = 1,
     .parameters = {a_queue}, .refusal = {CL_INVALID_MEM_OBJECT, Rule::null_handle_error}},
    {.call = Call::launch_null, .verb = "launch_null", .c = "clEnqueueNDRangeKernel($0, NULL, 1, NULL, &(size_t){WORDS}, NULL, 0, NULL, NULL)", .topic = T::refusals, .weight = 1,
     .parameters = {a_queue}, .refusal = {CL_INVALID_KERNEL, Rule::null_handle_error}},
    {.call = Call::queue_null, .verb = "queue_null", .c = "clCreateCommandQueue($0, NULL, 0, $err)", .topic = T::refusals, .weight = 1,
     .parameters = {a_context}, .traits = heavy, .refusal = {CL_INVALID_DEVICE, Rule::null_handle_error}},
    {.call = Call::retain_null, .verb = "retain_null", .c = "clRetainMemObject(NULL)", .topic = T::refusals, .weight = 1,
     .refusal = {CL_INVALID_MEM_OBJECT, Rule::null_handle_error}},
    {.call = Call::marker_terminated, .verb = "marker_terminated", .c = "clEnqueueMarkerWithWaitList($0, 0, NULL, NULL)", .topic = T::extensions, .weight = 4,
     .parameters = {a_queue}, .needs = v(1, 2, C::terminate), .refusal = {CL_CONTEXT_TERMINATED_KHR, Rule::terminate_context}},

    // What the host does by itself.
    {.call = Call::await, .verb = "await", .c = "", .topic = T::core, .weight = 4, .parameters = {a_statement}, .traits = {host, blocks}},
    {.call = Call::poll, .verb = "poll", .c = "", .topic = T::queries, .weight = 3, .parameters = {an_event}, .traits = {host, blocks}},
    {.call = Call::free_host, .verb = "free_host", .c = "", .topic = T::destructors, .weight = 2,
     .parameters = {{{{K::buffer, K::image}, Role::mention}}}, .traits = host},
    {.call = Call::ask_free, .verb = "ask_free", .c = "", .topic = T::never, .weight = 0,
     .parameters = {{{{K::buffer, K::image}, Role::mention}}}, .traits = host, .options = {O::safe, O::unsafe, O::open}},
    {.call = Call::thread, .verb = "thread", .c = "", .topic = T::threads, .weight = 5, .traits = {host, body}, .needs = v(1, 1)},
    {.call = Call::at_exit, .verb = "at_exit", .c = "", .topic = T::never, .weight = 0, .traits = {host, body}},
    {.call = Call::exit, .verb = "exit", .c = "", .topic = T::never, .weight = 0, .traits = host},
}};
// clang-format on
static_assert(std::ranges::adjacent_find(call_table, std::greater_equal{}, &CallInfo::call) == call_table.end());

const OptionInfo& info(Option option) { return option_table[static_cast<size_t>(option)]; }

std::optional<Option> find_option(std::string_view word) {
  const auto* found = std::ranges::find(option_table, word, &OptionInfo::word);
  return found == option_table.end() ? std::nullopt : std::optional(static_cast<Option>(found - option_table.begin()));
}

std::string function_name(Call call, Kind subject) {
  if (info(call).is(host)) return "";
  const std::string_view name = info(call).c.substr(0, info(call).c.find('('));
  if (name == "$query") return std::string(info(subject).query);
  const size_t variable = name.find('$');
  return std::string(name.substr(0, variable)).append(variable == std::string_view::npos ? "" : info(subject).api);
}

int32_t registered_status(Call call) {
  if (call == Call::on_submitted) return CL_SUBMITTED;
  return call == Call::on_running ? CL_RUNNING : CL_COMPLETE;
}

}  // namespace cllife

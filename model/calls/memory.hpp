#pragma once

// Buffers, images, samplers and SVM, and the commands on them.

#include "model/calls/vocabulary.hpp"

namespace cllife::described {

inline constexpr Options memory_options =
    host_ptr_options | host_access_options | Options{O::read_only, O::write_only, O::no_errcode};
inline constexpr Options map_options{O::blocking, O::for_writing, O::invalidate};
inline constexpr Argument mem_flags =
    flags(CLLIFE_NAMED(CL_MEM_READ_WRITE))
        .refused(Spoil::bad_flags, CL_INVALID_VALUE, CLLIFE_NAMED(CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY));
inline constexpr Argument map_flags =
    flags(CLLIFE_NAMED(CL_MAP_READ)).refused(Spoil::bad_flags, CL_INVALID_VALUE, {1 << 20});
inline constexpr Argument migrate_flags = flags().refused(Spoil::bad_flags, CL_INVALID_VALUE, {1 << 20});
inline constexpr Argument host_ptr = the(Pass::host_ptr).refused(Spoil::wrong_host_ptr, CL_INVALID_HOST_PTR);
inline constexpr Argument buffer_size = size.refused(Spoil::bad_size, CL_INVALID_BUFFER_SIZE, {0});
inline constexpr Argument format =
    the(Pass::image_format).refused(Spoil::null_pointer, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
inline constexpr Argument description = the(Pass::image_description);
inline constexpr Argument svm_pointer = pointer(1).refused(Spoil::null_second, CL_INVALID_VALUE);
inline constexpr Parameter svm_context{.kinds = K::context, .kept = Rule::no_leak};
inline constexpr std::array no_properties{Constant{0}};
inline constexpr Argument mem_properties = properties(list_of("cl_mem_properties", no_properties), CL_INVALID_PROPERTY);
inline constexpr std::array host_origin{Constant{0}, Constant{0}, Constant{0}};
inline constexpr std::array sampler_properties{CLLIFE_NAMED(CL_SAMPLER_NORMALIZED_COORDS),
                                               CLLIFE_NAMED(CL_FALSE),
                                               CLLIFE_NAMED(CL_SAMPLER_ADDRESSING_MODE),
                                               CLLIFE_NAMED(CL_ADDRESS_CLAMP_TO_EDGE),
                                               CLLIFE_NAMED(CL_SAMPLER_FILTER_MODE),
                                               CLLIFE_NAMED(CL_FILTER_NEAREST),
                                               Constant{0}};
inline constexpr Support has_images = v(1, 0, C::images);
inline constexpr Support has_svm = v(2, 0, C::svm);

// clang-format off
inline constexpr auto memory = std::to_array<CallInfo>({
    {.call = Call::buffer, .verb = "buffer", .function = "clCreateBuffer", .topic = T::core, .weight = 6,
     .parameters = {a_context}, .arguments = {object(0), mem_flags, buffer_size, host_ptr, error},
     .creates = K::buffer, .options = memory_options, .numbers = N::size, .size = 1024},
    {.verb = "buffer_with_properties", .function = "clCreateBufferWithProperties", .topic = T::variants, .weight = 2,
     .parameters = {a_context}, .arguments = {object(0), mem_properties, mem_flags, buffer_size, host_ptr, error},
     .creates = K::buffer, .options = memory_options, .numbers = N::size, .size = 1024, .needs = v(3, 0)},
    {.verb = "svm_buffer", .function = "clCreateBuffer", .topic = T::svm, .weight = 2,
     .parameters = {{a_context, {.kinds = K::svm, .base = true, .kept = Rule::svm_free_when_idle}}},
     .arguments = {object(0), CLLIFE_VALUE(CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR), size, object(1), error},
     .creates = K::buffer, .effects = needs_order, .options = O::no_errcode, .numbers = N::size, .needs = has_svm, .allocator = Allocator::svm},
    {.call = Call::sub_buffer, .verb = "sub_buffer", .function = "clCreateSubBuffer", .topic = T::sub_buffers, .weight = 12,
     .parameters = {{{.kinds = K::buffer, .parent = true, .base = true}}},
     .arguments = {object(0), zero.refused(Spoil::bad_flags, CL_INVALID_VALUE, CLLIFE_NAMED(CL_MEM_ALLOC_HOST_PTR)),
                   CLLIFE_VALUE(CL_BUFFER_CREATE_TYPE_REGION).refused(Spoil::bad_value, CL_INVALID_VALUE, {0}), ranged(Pass::sub_region, 0), error},
     .creates = K::sub_buffer, .options = O::no_errcode, .numbers = range, .needs = v(1, 1)},
    {.call = Call::pipe, .verb = "pipe", .function = "clCreatePipe", .topic = T::images, .weight = 2,
     .parameters = {a_context}, .arguments = {object(0), zero, number(4).refused(Spoil::bad_size, CL_INVALID_PIPE_SIZE, {0}), number(16), null, error},
     .creates = K::pipe, .options = O::no_errcode, .needs = v(2, 0, C::pipes)},

    {.call = Call::read, .verb = "read", .function = "clEnqueueReadBuffer", .topic = T::core, .weight = 10,
     .parameters = {a_queue, reads(kinds::buffers)}, .arguments = {object(0), object(1), blocking, offset(1), size, data, waits, event},
     .effects = enqueue | to_host, .options = O::blocking, .numbers = range, .state_error = CL_INVALID_OPERATION},
    {.call = Call::write, .verb = "write", .function = "clEnqueueWriteBuffer", .topic = T::core, .weight = 8,
     .parameters = {a_queue, writes(kinds::buffers)}, .arguments = {object(0), object(1), blocking, offset(1), size, data, waits, event},
     .effects = enqueue | from_host, .options = O::blocking, .numbers = range, .state_error = CL_INVALID_OPERATION},
    {.call = Call::copy, .verb = "copy", .function = "clEnqueueCopyBuffer", .topic = T::transfers, .weight = 6,
     .parameters = {a_queue, reads(kinds::buffers), writes(kinds::buffers)},
     .arguments = {object(0), object(1), destination(2), offset(1), offset(2), size, waits, event}, .effects = enqueue, .numbers = two_ranges},
    {.call = Call::fill, .verb = "fill", .function = "clEnqueueFillBuffer", .topic = T::transfers, .weight = 5,
     .parameters = {a_queue, writes(kinds::buffers)}, .arguments = {object(0), object(1), data, pattern_size, offset(1), size, waits, event},
     .effects = enqueue | copies_input, .options = O::long_pattern, .numbers = range, .needs = v(1, 2)},
    {.verb = "read_rect", .function = "clEnqueueReadBufferRect", .topic = T::transfers, .weight = 2,
     .parameters = {a_queue, reads(kinds::buffers)},
     .arguments = {object(0), object(1), blocking, rect_origin(1), list_of("size_t", host_origin), rect_region, buffer_pitch, zero, host_pitch, zero, data, waits, event},
     .effects = enqueue | to_host | strided, .options = O::blocking, .numbers = range, .needs = v(1, 1), .state_error = CL_INVALID_OPERATION},
    {.verb = "write_rect", .function = "clEnqueueWriteBufferRect", .topic = T::transfers, .weight = 2,
     .parameters = {a_queue, writes(kinds::buffers)},
     .arguments = {object(0), object(1), blocking, rect_origin(1), list_of("size_t", host_origin), rect_region, buffer_pitch, zero, host_pitch, zero, data, waits, event},
     .effects = enqueue | from_host | strided, .options = O::blocking, .numbers = range, .needs = v(1, 1), .state_error = CL_INVALID_OPERATION},
    {.verb = "copy_rect", .function = "clEnqueueCopyBufferRect", .topic = T::transfers, .weight = 2,
     .parameters = {a_queue, reads(kinds::buffers), writes(kinds::buffers)},
     .arguments = {object(0), object(1), destination(2), rect_origin(1), rect_origin(2), rect_region, buffer_pitch, zero, buffer_pitch, zero, waits, event},
     .effects = enqueue | strided, .numbers = two_ranges, .needs = v(1, 1)},
    {.call = Call::map, .verb = "map", .function = "clEnqueueMapBuffer", .topic = T::maps, .weight = 9,
     .parameters = {{a_queue, {.kinds = kinds::buffers, .role = Role::read, .kept = Rule::release_while_mapped}}},
     .arguments = {object(0), object(1), blocking, map_flags, offset(1), size.refused(Spoil::bad_size, CL_INVALID_VALUE, {0}), waits, event, error},
     .effects = enqueue | maps | needs_order, .options = map_options, .numbers = range, .state_error = CL_INVALID_OPERATION},
    {.call = Call::unmap, .verb = "unmap", .function = "clEnqueueUnmapMemObject", .topic = T::maps, .weight = 14,
     .parameters = {a_queue, {kinds::memory, Role::mapping}},
     .arguments = {object(0), the(Pass::mapping, 1), the(Pass::mapped_pointer, 1).refused(Spoil::null_pointer, CL_INVALID_VALUE), waits, event},
     .effects = enqueue | unmaps},
    {.call = Call::migrate, .verb = "migrate", .function = "clEnqueueMigrateMemObjects", .topic = T::transfers, .weight = 4,
     .parameters = {a_queue, {kinds::buffers | K::image, Role::update}, maybe(kinds::buffers | K::image, Role::update)},
     .arguments = {object(0), some_objects(1), migrate_flags, waits, event}, .effects = enqueue, .options = {O::to_host, O::undefined}, .needs = v(1, 2)},

    // An image has one row, or else one slice, for each cell.
    {.call = Call::image, .verb = "image", .function = "clCreateImage", .topic = T::images, .weight = 4,
     .parameters = {a_context}, .arguments = {object(0), mem_flags, format, description, host_ptr, error},
     .creates = K::image, .options = memory_options | image_options, .numbers = N::size, .needs = v(1, 2, C::images)},
    {.verb = "image_with_properties", .function = "clCreateImageWithProperties", .topic = T::variants, .weight = 1,
     .parameters = {a_context}, .arguments = {object(0), mem_properties, mem_flags, format, description, host_ptr, error},
     .creates = K::image, .options = memory_options | image_options, .numbers = N::size, .needs = v(3, 0, C::images)},
    {.verb = "old_image_2d", .function = "clCreateImage2D", .topic = T::variants, .weight = 1,
     .parameters = {a_context}, .arguments = {object(0), mem_flags, format, the(Pass::image_extent), zero, host_ptr, error},
     .creates = K::image, .options = memory_options, .numbers = N::size, .needs = has_images},
    {.verb = "old_image_3d", .function = "clCreateImage3D", .topic = T::variants, .weight = 1,
     .parameters = {a_context}, .arguments = {object(0), mem_flags, format, the(Pass::image_extent), zero, zero, host_ptr, error},
     .creates = K::image, .options = memory_options | O::image_3d, .always = O::image_3d, .numbers = N::size, .size = 128, .needs = has_images},
    {.call = Call::image_view, .verb = "image_view", .function = "clCreateImage", .topic = T::images, .weight = 4,
     .parameters = {{a_context, {.kinds = K::buffer, .parent = true, .base = true, .kept = Rule::image_keeps_source}}},
     .arguments = {object(0), zero, format, the(Pass::image_description), null, error},
     .creates = K::image_view, .effects = needs_order, .options = O::no_errcode, .numbers = N::size, .needs = v(1, 2, C::images)},
    {.verb = "image_formats", .function = "clGetSupportedImageFormats", .topic = T::variants, .weight = 1,
     .parameters = {a_context},
     .arguments = {object(0), CLLIFE_VALUE(CL_MEM_READ_ONLY), CLLIFE_VALUE(CL_MEM_OBJECT_IMAGE2D).refused(Spoil::bad_value, CL_INVALID_VALUE, {0}), number(1024), the(Pass::scratch), null}, .needs = has_images},
    {.call = Call::sampler, .verb = "sampler", .function = "clCreateSampler", .topic = T::images, .weight = 2,
     .parameters = {a_context},
     .arguments = {object(0), CLLIFE_VALUE(CL_FALSE), CLLIFE_VALUE(CL_ADDRESS_CLAMP_TO_EDGE), CLLIFE_VALUE(CL_FILTER_NEAREST).refused(Spoil::bad_value, CL_INVALID_VALUE, {0}), error},
     .creates = K::sampler, .options = O::no_errcode, .needs = has_images},
    {.verb = "sampler_with_properties", .function = "clCreateSamplerWithProperties", .topic = T::variants, .weight = 1,
     .parameters = {a_context}, .arguments = {object(0), properties(list_of("cl_sampler_properties", sampler_properties), CL_INVALID_VALUE), error},
     .creates = K::sampler, .options = O::no_errcode, .needs = v(2, 0, C::images)},

    {.call = Call::read_image, .verb = "read", .function = "clEnqueueReadImage", .topic = T::images, .weight = 4,
     .parameters = {a_queue, reads(kinds::images)}, .arguments = {object(0), object(1), blocking, origin(1), region, zero, zero, data, waits, event},
     .effects = enqueue | to_host, .options = O::blocking, .numbers = range, .needs = has_images, .state_error = CL_INVALID_OPERATION},
    {.call = Call::write_image, .verb = "write", .function = "clEnqueueWriteImage", .topic = T::images, .weight = 3,
     .parameters = {a_queue, writes(kinds::images)}, .arguments = {object(0), object(1), blocking, origin(1), region, zero, zero, data, waits, event},
     .effects = enqueue | from_host, .options = O::blocking, .numbers = range, .needs = has_images, .state_error = CL_INVALID_OPERATION},
    {.call = Call::fill_image, .verb = "fill", .function = "clEnqueueFillImage", .topic = T::images, .weight = 2,
     .parameters = {a_queue, writes(kinds::images)}, .arguments = {object(0), object(1), data, origin(1), region, waits, event},
     .effects = enqueue | copies_input, .numbers = range, .needs = v(1, 2, C::images)},
    {.call = Call::copy_to_image, .verb = "copy", .function = "clEnqueueCopyBufferToImage", .topic = T::images, .weight = 2,
     .parameters = {a_queue, reads(kinds::buffers), writes(kinds::images)},
     .arguments = {object(0), object(1), object(2), offset(1), origin(2), region, waits, event}, .effects = enqueue, .numbers = two_ranges, .needs = has_images},
    {.verb = "copy", .function = "clEnqueueCopyImageToBuffer", .topic = T::images, .weight = 2,
     .parameters = {a_queue, reads(kinds::images), writes(kinds::buffers)},
     .arguments = {object(0), object(1), object(2), origin(1), region, offset(2), waits, event}, .effects = enqueue, .numbers = two_ranges, .needs = has_images},
    {.verb = "copy", .function = "clEnqueueCopyImage", .topic = T::images, .weight = 2,
     .parameters = {a_queue, reads(kinds::images), writes(kinds::images)},
     .arguments = {object(0), object(1), destination(2), origin(1), origin(2), region, waits, event}, .effects = enqueue, .numbers = two_ranges, .needs = has_images},
    // The driver chooses the pitch of a mapped image, so one cell is mapped.
    {.verb = "map", .function = "clEnqueueMapImage", .topic = T::images, .weight = 3,
     .parameters = {{a_queue, {.kinds = kinds::images, .role = Role::read, .kept = Rule::release_while_mapped}}},
     .arguments = {object(0), object(1), blocking, map_flags, origin(1), region, result, the(Pass::scratch), waits, event, error},
     .effects = enqueue | maps | needs_order, .options = map_options, .numbers = N::offset, .needs = has_images, .state_error = CL_INVALID_OPERATION},

    {.call = Call::svm, .verb = "svm", .function = "clSVMAlloc", .topic = T::svm, .weight = 4,
     .parameters = {svm_context}, .arguments = {object(0), flags(CLLIFE_NAMED(CL_MEM_READ_WRITE)), size, zero},
     .creates = K::svm, .options = O::fine_grained, .numbers = N::size, .needs = has_svm, .allocator = Allocator::svm},
    {.call = Call::svm_free, .verb = "svm_free", .function = "clSVMFree", .topic = T::svm, .weight = 3,
     .parameters = {a_context, {K::svm, Role::release}}, .arguments = {object(0), object(1)},
     .effects = {returns_nothing, outlasts_termination}, .needs = has_svm, .allocator = Allocator::svm},
    {.verb = "system_svm", .topic = T::svm, .weight = 1,
     .parameters = {svm_context}, .creates = K::svm, .effects = host, .numbers = N::size, .needs = v(2, 0, {C::svm, C::system_svm}), .allocator = Allocator::system},
    {.verb = "system_free", .topic = T::svm, .weight = 1,
     .parameters = {a_context, {K::svm, Role::release}}, .effects = host, .needs = v(2, 0, {C::svm, C::system_svm}), .allocator = Allocator::system},
    {.call = Call::read_svm, .verb = "read", .function = "clEnqueueSVMMemcpy", .topic = T::svm, .weight = 3,
     .parameters = {a_queue, reads(K::svm)}, .arguments = {object(0), blocking, data, svm_pointer, size, waits, event},
     .effects = enqueue | to_host, .options = O::blocking, .numbers = range, .needs = has_svm},
    {.verb = "write", .function = "clEnqueueSVMMemcpy", .topic = T::svm, .weight = 2,
     .parameters = {a_queue, writes(K::svm)}, .arguments = {object(0), blocking, svm_pointer, data, size, waits, event},
     .effects = enqueue | from_host, .options = O::blocking, .numbers = range, .needs = has_svm},
    {.verb = "copy", .function = "clEnqueueSVMMemcpy", .topic = T::svm, .weight = 2,
     .parameters = {a_queue, reads(K::svm), writes(K::svm)},
     .arguments = {object(0), blocking, pointer(2).refused(Spoil::overlap, CL_MEM_COPY_OVERLAP), svm_pointer, size, waits, event},
     .effects = enqueue, .numbers = two_ranges, .needs = has_svm},
    {.call = Call::fill_svm, .verb = "fill", .function = "clEnqueueSVMMemFill", .topic = T::svm, .weight = 3,
     .parameters = {a_queue, writes(K::svm)}, .arguments = {object(0), svm_pointer, data, pattern_size, size, waits, event},
     .effects = enqueue | copies_input, .options = O::long_pattern, .numbers = range, .needs = has_svm},
    {.verb = "map", .function = "clEnqueueSVMMap", .topic = T::svm, .weight = 3,
     .parameters = {{a_queue, {.kinds = K::svm, .role = Role::read, .kept = Rule::release_while_mapped}}},
     .arguments = {object(0), blocking, map_flags, svm_pointer, size.refused(Spoil::bad_size, CL_INVALID_VALUE, {0}), waits, event},
     .effects = enqueue | maps | needs_order, .options = map_options, .numbers = range, .needs = has_svm, .allocator = Allocator::svm},
    {.verb = "unmap", .function = "clEnqueueSVMUnmap", .topic = T::svm, .weight = 5,
     .parameters = {a_queue, {K::svm, Role::mapping}},
     .arguments = {object(0), the(Pass::mapped_pointer, 1).refused(Spoil::null_pointer, CL_INVALID_VALUE), waits, event}, .effects = enqueue | unmaps, .needs = has_svm},
    {.verb = "migrate", .function = "clEnqueueSVMMigrateMem", .topic = T::svm, .weight = 2,
     .parameters = {a_queue, {K::svm, Role::update}, maybe(K::svm, Role::update)}, .arguments = {object(0), some_objects(1), null, migrate_flags, waits, event},
     .effects = enqueue, .options = {O::to_host, O::undefined}, .needs = v(2, 1, C::svm), .allocator = Allocator::svm},
    {.call = Call::enqueue_svm_free, .verb = "enqueue_svm_free", .function = "clEnqueueSVMFree", .topic = T::svm, .weight = 5,
     .parameters = {a_queue, {K::svm, Role::release}, maybe(K::svm, Role::release), maybe(K::svm, Role::release)},
     .arguments = {object(0), some_objects(1), notify, user_data, waits, event},
     .effects = enqueue, .options = O::notify, .callback = Intent::svm_free, .needs = has_svm, .allocator = Allocator::svm},
});
// clang-format on

}  // namespace cllife::described

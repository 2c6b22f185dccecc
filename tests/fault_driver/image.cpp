// Images, which all have one format and no padding.
#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

constexpr cl_image_format only_format{CL_RGBA, CL_UNSIGNED_INT32};

void check_format(const cl_image_format* format) {
  check(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  const auto [order, type] = *format;
  check(order >= CL_R && order <= CL_ABGR && type >= CL_SNORM_INT8 && type <= CL_UNORM_INT_101010_2,
        CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  check(order == only_format.image_channel_order && type == only_format.image_channel_data_type,
        CL_IMAGE_FORMAT_NOT_SUPPORTED);
}

Triple shape_of(const cl_image_desc& description, cl_int unknown_type) {
  switch (description.image_type) {
    case CL_MEM_OBJECT_IMAGE1D:
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return {description.image_width, 1, 1};
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {description.image_width, description.image_array_size, 1};
    case CL_MEM_OBJECT_IMAGE2D: return {description.image_width, description.image_height, 1};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return {description.image_width, description.image_height, description.image_array_size};
    case CL_MEM_OBJECT_IMAGE3D: return {description.image_width, description.image_height, description.image_depth};
    default: throw Error{unknown_type};
  }
}

Ref<Memory> new_buffer_image(cl_context context, cl_mem_flags flags, cl_mem buffer, size_t size, const void* host) {
  const Ref<Memory> source = get<Memory>(buffer, CL_INVALID_IMAGE_DESCRIPTOR);
  check(source->context == get<Context>(context) && source->type == CL_MEM_OBJECT_BUFFER && size <= source->size,
        CL_INVALID_IMAGE_DESCRIPTOR);
  Ref<Memory> image = new_view(source, CL_MEM_OBJECT_IMAGE1D_BUFFER, flags, {0, size});
  check(host == nullptr, CL_INVALID_HOST_PTR);
  // No rule says that an image holds its source. The bytes have to last, though.
  if (image->storage && one_in(4)) image->parent.reset();
  return image;
}

// `bad_shape` is the error for a side of zero or a wrong pitch, which the calls of OpenCL 1.0 name differently.
Ref<Memory> new_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                      const cl_image_desc& description, void* host, cl_int bad_shape) {
  check_format(format);
  const Triple shape = shape_of(description, bad_shape);
  check(std::ranges::min(shape) != 0 && description.num_mip_levels == 0 && description.num_samples == 0, bad_shape);
  const size_t row = shape[0] * pixel_size;
  const size_t size = row * shape[1] * shape[2];
  check(std::ranges::max(shape) <= max_image_side && size <= max_allocation, CL_INVALID_IMAGE_SIZE);
  if (description.image_row_pitch != 0 || description.image_slice_pitch != 0) {
    check(host != nullptr, bad_shape);
    illegal("only pitches of 0 are implemented");
  }
  const bool over_buffer = description.image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  check(over_buffer || description.buffer == nullptr, bad_shape);
  Ref<Memory> image = over_buffer ? new_buffer_image(context, flags, description.buffer, size, host)
                                  : new_memory(context, description.image_type, flags, size, host);
  image->shape = shape;
  return image;
}

cl_mem create_image_with(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                         const cl_image_format* format, const cl_image_desc* description, void* host) {
  check(description != nullptr, CL_INVALID_IMAGE_DESCRIPTOR);
  const Ref<Memory> image = new_image(context, flags, format, *description, host, CL_INVALID_IMAGE_DESCRIPTOR);
  image->properties = memory_properties(properties);
  return publish(image);
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host) {
  return create_image_with(context, nullptr, flags, format, description, host);
}

cl_mem create_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width, size_t height,
                 size_t row_pitch, void* host) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch, 0, 0, 0, {}};
  return publish(new_image(context, flags, format, description, host, CL_INVALID_IMAGE_SIZE));
}

cl_mem create_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width, size_t height,
                 size_t depth, size_t row_pitch, size_t slice_pitch, void* host) {
  check(depth > 1, CL_INVALID_IMAGE_SIZE);
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch, 0, 0, {}};
  return publish(new_image(context, flags, format, description, host, CL_INVALID_IMAGE_SIZE));
}

void list_formats(cl_context context, cl_mem_flags flags, cl_mem_object_type type, cl_uint capacity,
                  cl_image_format* out, cl_uint* count) {
  get<Context>(context);
  check_memory_flags(flags & ~cl_mem_flags{CL_MEM_KERNEL_READ_AND_WRITE});
  check(type >= CL_MEM_OBJECT_IMAGE2D && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_INVALID_VALUE);
  check(out == nullptr || capacity != 0, CL_INVALID_VALUE);
  if (out != nullptr && has("images")) *out = only_format;
  if (count != nullptr) *count = has("images") ? 1 : 0;
}

void image_info(cl_mem handle, cl_image_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Memory> image = get<Memory>(handle);
  check(image->is_image(), CL_INVALID_MEM_OBJECT);
  const auto [width, height, depth] = image->shape;
  const bool lines = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  const bool planes = image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  const bool solid = image->type == CL_MEM_OBJECT_IMAGE3D;
  const size_t layers = lines ? height : depth;
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_IMAGE_FORMAT: return reply.value(only_format);
    case CL_IMAGE_ELEMENT_SIZE: return reply.value(pixel_size);
    case CL_IMAGE_ROW_PITCH: return reply.value(width * pixel_size);
    case CL_IMAGE_SLICE_PITCH: return reply.value(image->is_layered() ? image->size / layers : 0);
    case CL_IMAGE_WIDTH: return reply.value(width);
    case CL_IMAGE_HEIGHT: return reply.value(planes || solid || image->type == CL_MEM_OBJECT_IMAGE2D ? height : 0);
    case CL_IMAGE_DEPTH: return reply.value(solid ? depth : 0);
    case CL_IMAGE_ARRAY_SIZE: return reply.value(lines || planes ? layers : 0, 12);
    case CL_IMAGE_BUFFER: return reply.value(queried_handle(image->source.lock()), 12);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES: return reply.value<cl_uint>(0, 12);
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

void add_image_calls(Api& api) {
  CLLIFE_CORE(clCreateImage, create_image, 12, "images");
  CLLIFE_CORE(clCreateImageWithProperties, create_image_with, 30, "images");
  CLLIFE_CORE(clCreateImage2D, create_2d, 10, "images");
  CLLIFE_CORE(clCreateImage3D, create_3d, 10, "images");
  CLLIFE_CORE(clGetSupportedImageFormats, list_formats);
  CLLIFE_CORE(clGetImageInfo, image_info, 10, "images");
}

}  // namespace cllife::fault_driver

// The functions that make memory objects and samplers.

#include "layer/transfers.hpp"
#include "layer/wrap.hpp"

namespace cllife::layer {
namespace {

/// `host` gives the range of a new object's host memory.
template <typename Host>
void describe_flags(InterceptedCall& call, cl_mem_flags flags, const Host& host) {
  if ((flags & CL_MEM_USE_HOST_PTR) != 0) call.options |= Option::use_host_ptr;
  call.then = [=](InterceptedCall& done) {
    if (done.made == nullptr) return;
    done.made->write_only = (flags & CL_MEM_WRITE_ONLY) != 0;
    if (done.options.has(Option::use_host_ptr))
      lend_host_ptr(*done.made, host(static_cast<cl_mem>(const_cast<void*>(done.result))));
  };
}

void describe_image(InterceptedCall& call, cl_mem_flags flags, const void* host, std::array<size_t, 3> size,
                    size_t row_pitch, size_t slice_pitch) {
  describe_flags(call, flags, [=](cl_mem made) {
    return HostRectangle::of_image(made, host, size.data(), row_pitch, slice_pitch).range();
  });
}

/// For an object that is made from the call's nth handle.
void share_storage(InterceptedCall& call, size_t n, cl_mem_flags flags) {
  call.then = [=](InterceptedCall& done) {
    if (done.made == nullptr || done.owned(n) == nullptr) return;
    done.made->write_only = (flags & CL_MEM_WRITE_ONLY) != 0;
    build_on(*done.made, *done.owned(n));
  };
}

std::array<size_t, 3> size_of(const cl_image_desc& image) {
  switch (image.image_type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {image.image_width, image.image_array_size, 1};
    case CL_MEM_OBJECT_IMAGE2D: return {image.image_width, image.image_height, 1};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return {image.image_width, image.image_height, image.image_array_size};
    case CL_MEM_OBJECT_IMAGE3D: return {image.image_width, image.image_height, image.image_depth};
    default: return {image.image_width, 1, 1};
  }
}

struct Buffer {
  static constexpr bool has_shortcut = true;
  [[gnu::always_inline]] static cl_mem shortcut(auto real, const auto& in_full, Entrance entrance, cl_context handle,
                                                cl_mem_flags flags, size_t size, void* host, cl_int* error) {
    const Object* context = find_quietly(handle, Kind::context);
    if (context == nullptr || (flags & CL_MEM_USE_HOST_PTR) != 0) return in_full();
    const Home home = context->home;
    cl_mem made = real(handle, flags, size, host, error);
    if (made == nullptr) return made;
    adopt(made, {Kind::buffer, home, entrance.site, entrance.function.name, Stamp::never, size}).write_only =
        (flags & CL_MEM_WRITE_ONLY) != 0;
    return made;
  }

  void operator()(InterceptedCall& call, auto /*context*/, cl_mem_flags flags, size_t size, void* host,
                  auto /*error*/) const {
    judge_pointer(call, host);
    call.size = size;
    describe_flags(call, flags, [=](cl_mem) { return Range::of(host, size); });
  }
};

constexpr auto image = [](InterceptedCall& call, auto, cl_mem_flags flags, auto, const cl_image_desc* shape, void* host,
                          auto) {
  if (shape == nullptr) return;
  if (shape->buffer == nullptr) {
    return describe_image(call, flags, host, size_of(*shape), shape->image_row_pitch, shape->image_slice_pitch);
  }
  call.row = Call::image_view;
  call.take(shape->buffer, kinds::memory);
  share_storage(call, 1, flags);
};

template <typename Hook>
constexpr auto after_properties =
    [](InterceptedCall& call, auto context, auto, auto... rest) { Hook{}(call, context, rest...); };

}  // namespace

void add_memory_functions(Api& api) {
  CLLIFE_CORE(clCreateBuffer, {}, Buffer{});
  CLLIFE_CORE(clCreateBufferWithProperties, {}, after_properties<Buffer>);
  CLLIFE_EXTENSION(clCreateBufferWithPropertiesINTEL, {Call::buffer}, after_properties<Buffer>);
  CLLIFE_EXTENSION(clImportMemoryARM, {Call::buffer});
  CLLIFE_CORE(clCreateSubBuffer, {},
              [](InterceptedCall& call, auto, auto flags, auto&...) { share_storage(call, 0, flags); });
  CLLIFE_CORE(clCreateImage, {}, image);
  CLLIFE_CORE(clCreateImageWithProperties, {}, after_properties<decltype(image)>);
  CLLIFE_CORE(clCreateImage2D, {},
              [](InterceptedCall& call, auto, auto flags, auto, size_t width, size_t height, size_t pitch, void* host,
                 auto) { describe_image(call, flags, host, {width, height, 1}, pitch, 0); });
  CLLIFE_CORE(clCreateImage3D, {},
              [](InterceptedCall& call, auto, auto flags, auto, size_t width, size_t height, size_t depth,
                 size_t row_pitch, size_t slice_pitch, void* host,
                 auto) { describe_image(call, flags, host, {width, height, depth}, row_pitch, slice_pitch); });
  CLLIFE_CORE(clCreatePipe, {});
  CLLIFE_CORE(clCreateSampler, {});
  CLLIFE_CORE(clCreateSamplerWithProperties, {});

  CLLIFE_CORE(clCreateFromGLBuffer, {Call::buffer});
  CLLIFE_CORE(clCreateFromGLTexture, {Call::image});
  CLLIFE_CORE(clCreateFromGLTexture2D, {Call::image, {{1, 0}}});
  CLLIFE_CORE(clCreateFromGLTexture3D, {Call::image, {{1, 0}}});
  CLLIFE_CORE(clCreateFromGLRenderbuffer, {Call::image, {{1, 0}}});
  CLLIFE_CORE(clCreateFromEGLImageKHR, {Call::image});
  CLLIFE_CORE(clGetGLObjectInfo, {});
  CLLIFE_CORE(clGetGLTextureInfo, {});
}

}  // namespace cllife::layer

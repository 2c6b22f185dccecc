// Buffers, sub-buffers, images, pipes and samplers.
#include <new>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

// The first two faults need a cache to show. The others hand host memory back while commands still need the data.
bool caches_host_memory() {
  return fault("host-ptr-free-at-destructor") || fault("host-ptr-map") || fault("destructor-after-release") ||
         fault("inflight-keeps-alive") || fault("subbuffer-keeps-parent") || one_in(2);
}

Ref<Memory> new_memory(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void* host) {
  Ref<Memory> memory = make<Memory>(get<Context>(context));
  const bool uses = (flags & CL_MEM_USE_HOST_PTR) != 0;
  const bool copies = (flags & CL_MEM_COPY_HOST_PTR) != 0;
  check(!uses || (flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR)) == 0, CL_INVALID_VALUE);
  check((uses || copies) == (host != nullptr), CL_INVALID_HOST_PTR);
  check(size != 0, CL_INVALID_BUFFER_SIZE);
  memory->type = type;
  memory->flags = flags;
  memory->size = size;
  if (uses) {
    memory->data = memory->host = static_cast<std::byte*>(host);
    memory->storage = memory->context->svm_at(host);
    if (memory->storage || !caches_host_memory()) return memory;
  }
  memory->storage = allocate(size);
  memory->data = memory->storage.get();
  if (uses) std::memcpy(memory->data, host, size);
  if (copies) copy_input(memory->data, host, size, memory->storage);
  return memory;
}

Ref<Memory> new_view(const Ref<Memory>& source, cl_mem_object_type type, cl_mem_flags flags, cl_buffer_region region) {
  Ref<Memory> view = make<Memory>(source->context);
  check(region.size != 0 && region.origin + region.size <= source->size, CL_INVALID_VALUE);
  view->type = type;
  view->flags = flags | (source->flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR));
  view->offset = region.origin;
  view->size = region.size;
  view->data = source->data + region.origin;
  if (source->host != nullptr) view->host = source->host + region.origin;
  view->storage = source->storage;
  view->source = view->parent = source;
  return view;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host) {
  return publish(new_memory(context, CL_MEM_OBJECT_BUFFER, flags, size, host));
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* info) {
  const Ref<Memory> parent = get<Memory>(handle);
  check(parent->type == CL_MEM_OBJECT_BUFFER && !parent->parent, CL_INVALID_MEM_OBJECT);
  check(type == CL_BUFFER_CREATE_TYPE_REGION && info != nullptr, CL_INVALID_VALUE);
  const auto region = *static_cast<const cl_buffer_region*>(info);
  check(region.origin % base_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  const Ref<Memory> sub_buffer = new_view(parent, CL_MEM_OBJECT_BUFFER, flags, region);
  parent->sub_buffers.push_back(sub_buffer.get());
  return publish(sub_buffer);
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format, const cl_image_desc* shape,
                    void* host) {
  check(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  check(format->image_channel_order == CL_RGBA && format->image_channel_data_type == CL_UNSIGNED_INT32,
        CL_IMAGE_FORMAT_NOT_SUPPORTED);
  check(shape != nullptr, CL_INVALID_IMAGE_DESCRIPTOR);
  const size_t size = shape->image_width * pixel_size;
  if (shape->image_type != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    if (shape->image_height > 1) illegal("only images of one row are implemented");
    return publish(new_memory(context, shape->image_type, flags, size, host));
  }
  const Ref<Memory> source = get<Memory>(shape->buffer, CL_INVALID_IMAGE_DESCRIPTOR);
  check(source->context == get<Context>(context), CL_INVALID_IMAGE_DESCRIPTOR);
  const Ref<Memory> image = new_view(source, shape->image_type, flags, {0, size});
  // No rule says that an image holds its source. The bytes have to last, though.
  if (image->storage && one_in(4)) image->parent.reset();
  return publish(image);
}

cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
                   const cl_pipe_properties* /*properties*/) {
  check(packet_size != 0 && packets != 0, CL_INVALID_PIPE_SIZE);
  return publish(new_memory(context, CL_MEM_OBJECT_PIPE, flags, size_t{packet_size} * packets, nullptr));
}

void memory_info(cl_mem handle, cl_mem_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Memory> memory = get<Memory>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_MEM_REFERENCE_COUNT: return reply.value(reported_count(*memory));
    case CL_MEM_CONTEXT: return reply.value(queried_handle(memory->context));
    case CL_MEM_ASSOCIATED_MEMOBJECT: return reply.value(queried_handle(memory->source.lock()), 11);
    case CL_MEM_OFFSET: return reply.value(memory->offset, 11);
    case CL_MEM_MAP_COUNT: return reply.value<cl_uint>(memory->mappings.size());
    case CL_MEM_TYPE: return reply.value(memory->type);
    case CL_MEM_FLAGS: return reply.value(memory->flags);
    case CL_MEM_SIZE: return reply.value(memory->size);
    case CL_MEM_HOST_PTR: return reply.value(memory->host);
    default: throw Error{CL_INVALID_VALUE};
  }
}

void image_info(cl_mem handle, cl_image_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Memory> image = get<Memory>(handle);
  check(image->is_image(), CL_INVALID_MEM_OBJECT);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_IMAGE_BUFFER: return reply.value(queried_handle(image->source.lock()), 12);
    case CL_IMAGE_WIDTH: return reply.value(image->size / pixel_size);
    case CL_IMAGE_ELEMENT_SIZE: return reply.value(pixel_size);
    default: throw Error{CL_INVALID_VALUE};
  }
}

cl_sampler create_sampler(cl_context context, cl_bool /*normalized*/, cl_addressing_mode /*addressing*/,
                          cl_filter_mode /*filter*/) {
  return publish(make<Sampler>(get<Context>(context)));
}

void sampler_info(cl_sampler handle, cl_sampler_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Sampler> sampler = get<Sampler>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_SAMPLER_REFERENCE_COUNT: return reply.value(reported_count(*sampler));
    case CL_SAMPLER_CONTEXT: return reply.value(queried_handle(sampler->context));
    default: throw Error{CL_INVALID_VALUE};
  }
}

__attribute__((no_sanitize("undefined"))) void crash() {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 0;
}

}  // namespace

Ref<std::byte> allocate(size_t size) {
  constexpr std::align_val_t alignment{base_alignment};
  auto* bytes = static_cast<std::byte*>(operator new(size, alignment));
  std::memset(bytes, 0x6b, size);
  return {bytes, [](std::byte* unused) { operator delete(unused, alignment); }};
}

Memory::~Memory() {
  if (parent) std::erase(parent->sub_buffers, this);
}

void Memory::released() {
  if (fault("crash") && !std::ranges::all_of(sub_buffers, &Memory::dropped)) crash();
  if (owned != 0) return;
  if (fault("inflight-keeps-alive") && commands != 0 && sub_buffers.empty()) destruct_early(*this);
  if (fault("subbuffer-keeps-parent") && commands == 0 && !sub_buffers.empty()) destruct_early(*this);
}

void Memory::distort(std::vector<Task>& due) {
  if (fault("mem-destructor-lifo") || (fault("mem-destructor-lifo/images") && is_image()) ||
      (fault("mem-destructor-lifo/buffers") && type == CL_MEM_OBJECT_BUFFER)) {
    std::ranges::reverse(due);
  }
  if (fault("mem-eventually-deleted")) due.clear();
  if (fault("host-ptr-free-at-destructor") && cached() && !parent && type != CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    due.emplace_back([this] { std::memcpy(host, data, size); });
  }
}

void add_memory_calls(Api& api) {
  CLLIFE_CORE(clCreateBuffer, create_buffer);
  CLLIFE_CORE(clCreateSubBuffer, create_sub_buffer, 11);
  CLLIFE_CORE(clCreateImage, create_image, 12, "images");
  CLLIFE_CORE(clCreatePipe, create_pipe, 20, "pipes");
  CLLIFE_CORE(clRetainMemObject, retain<Memory>);
  CLLIFE_CORE(clReleaseMemObject, release<Memory>);
  CLLIFE_CORE(clGetMemObjectInfo, memory_info);
  CLLIFE_CORE(clGetImageInfo, image_info, 10, "images");
  CLLIFE_CORE(clSetMemObjectDestructorCallback, add_destructor<Memory>, 11);
  CLLIFE_EXTENSION(clSetMemObjectDestructorAPPLE, add_destructor<Memory>, "cl_APPLE_SetMemObjectDestructor");
  CLLIFE_CORE(clCreateSampler, create_sampler, 10, "images");
  CLLIFE_CORE(clRetainSampler, retain<Sampler>);
  CLLIFE_CORE(clReleaseSampler, release<Sampler>);
  CLLIFE_CORE(clGetSamplerInfo, sampler_info);
}

}  // namespace cllife::fault_driver

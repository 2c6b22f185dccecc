// Buffers, sub-buffers, pipes, and what all memory objects share.
#include <new>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

constexpr cl_mem_flags kernel_access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags host_access = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
constexpr cl_mem_flags host_pointer = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR | CL_MEM_ALLOC_HOST_PTR;

// The first two faults need a cache to show. The others hand host memory back while commands still need the data.
bool caches_host_memory() {
  return fault("host-ptr-free-at-destructor") || fault("host-ptr-map") || fault("destructor-after-release") ||
         fault("inflight-keeps-alive") || fault("subbuffer-keeps-parent") || fault("command-buffer-lifetime/holds") ||
         one_in(2);
}

// A view's flag from one group. It can be the source's own, or `least`, or any if the source has `most` or none.
cl_mem_flags narrowed(cl_mem_flags source, cl_mem_flags view, cl_mem_flags most, cl_mem_flags least) {
  check(view == 0 || view == source || view == least || source == most || source == 0, CL_INVALID_VALUE);
  return view != 0 ? view : source;
}

cl_mem create_buffer_with(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags, size_t size,
                          void* host) {
  const Ref<Memory> buffer = new_memory(context, CL_MEM_OBJECT_BUFFER, flags, size, host);
  buffer->properties = memory_properties(properties);
  buffer->context->had_buffer = true;
  return publish(buffer);
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host) {
  return create_buffer_with(context, nullptr, flags, size, host);
}

cl_mem create_sub_buffer(cl_mem handle, cl_mem_flags flags, cl_buffer_create_type type, const void* info) {
  const Ref<Memory> parent = get<Memory>(handle);
  check(parent->type == CL_MEM_OBJECT_BUFFER && !parent->parent, CL_INVALID_MEM_OBJECT);
  check(type == CL_BUFFER_CREATE_TYPE_REGION && info != nullptr, CL_INVALID_VALUE);
  const auto region = *static_cast<const cl_buffer_region*>(info);
  check(region.size != 0, CL_INVALID_BUFFER_SIZE);
  check(fits(region.origin, region.size, parent->size), CL_INVALID_VALUE);
  check(region.origin % base_alignment == 0, CL_MISALIGNED_SUB_BUFFER_OFFSET);
  const Ref<Memory> sub_buffer = new_view(parent, CL_MEM_OBJECT_BUFFER, flags, region);
  parent->sub_buffers.push_back(sub_buffer.get());
  return publish(sub_buffer);
}

cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
                   const cl_pipe_properties* properties) {
  constexpr cl_mem_flags only = CL_MEM_READ_WRITE | CL_MEM_HOST_NO_ACCESS;
  check_flags(flags, only);
  check(properties == nullptr, CL_INVALID_VALUE);
  check(packet_size != 0 && packet_size <= max_packet_size && packets != 0, CL_INVALID_PIPE_SIZE);
  const Ref<Memory> pipe =
      new_memory(context, CL_MEM_OBJECT_PIPE, flags != 0 ? flags : only, size_t{packet_size} * packets, nullptr);
  pipe->shape = {packet_size, packets, 1};
  return publish(pipe);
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
    case CL_MEM_USES_SVM_POINTER: return reply.value<cl_bool>(memory->over_svm, 20);
    case CL_MEM_PROPERTIES: return reply.list(memory->properties, 30);
    default: throw Error{CL_INVALID_VALUE};
  }
}

void pipe_info(cl_mem handle, cl_pipe_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Memory> pipe = get<Memory>(handle);
  check(pipe->type == CL_MEM_OBJECT_PIPE, CL_INVALID_MEM_OBJECT);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_PIPE_PACKET_SIZE: return reply.value<cl_uint>(pipe->shape[0]);
    case CL_PIPE_MAX_PACKETS: return reply.value<cl_uint>(pipe->shape[1]);
    case CL_PIPE_PROPERTIES: return reply.list(pipe->properties, 30);
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

void check_memory_flags(cl_mem_flags flags) {
  check_flags(flags, kernel_access | host_access | host_pointer);
  check_exclusive(flags, kernel_access);
  check_exclusive(flags, host_access);
  check_exclusive(flags, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  check_exclusive(flags, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR);
  if ((flags & host_access) != 0) require(12);
}

std::vector<cl_mem_properties> memory_properties(const cl_mem_properties* list) {
  return read_properties(list, CL_INVALID_PROPERTY, [](auto, auto) { throw Error{CL_INVALID_PROPERTY}; });
}

Ref<Memory> new_memory(cl_context context, cl_mem_object_type type, cl_mem_flags flags, size_t size, void* host) {
  Ref<Memory> memory = make<Memory>(get<Context>(context));
  check_memory_flags(flags);
  const bool uses = (flags & CL_MEM_USE_HOST_PTR) != 0;
  const bool copies = (flags & CL_MEM_COPY_HOST_PTR) != 0;
  check((uses || copies) == (host != nullptr), CL_INVALID_HOST_PTR);
  check(size != 0 && size <= max_allocation, CL_INVALID_BUFFER_SIZE);
  const Ref<Allocation> shared = memory->context->live_allocation_at(host);
  check(!shared || size <= shared->size_from(host), CL_INVALID_BUFFER_SIZE);
  memory->type = type;
  memory->flags = flags;
  memory->size = size;
  if (uses) {
    memory->data = memory->host = static_cast<std::byte*>(host);
    if (shared) memory->storage = shared->bytes;
    memory->over_svm = shared && shared->is_svm();
    if (shared || !caches_host_memory()) return memory;
  }
  memory->storage = allocate(size);
  memory->data = memory->storage.get();
  if (uses) std::memcpy(memory->data, host, size);
  if (copies) copy_input(memory->data, host, size, memory->storage);
  return memory;
}

Ref<Memory> new_view(const Ref<Memory>& source, cl_mem_object_type type, cl_mem_flags flags, cl_buffer_region region) {
  Ref<Memory> view = make<Memory>(source->context);
  check_memory_flags(flags);
  check_flags(flags, kernel_access | host_access);
  view->type = type;
  view->flags = narrowed(source->flags & kernel_access, flags & kernel_access, CL_MEM_READ_WRITE, 0) |
                narrowed(source->flags & host_access, flags & host_access, 0, CL_MEM_HOST_NO_ACCESS) |
                (source->flags & host_pointer);
  view->offset = region.origin;
  view->size = region.size;
  view->data = source->data + region.origin;
  if (source->host != nullptr) view->host = source->host + region.origin;
  view->storage = source->storage;
  view->over_svm = source->over_svm;
  view->source = view->parent = source;
  return view;
}

void Memory::check_host_access(bool reads, bool writes) const {
  check(!reads || (flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION);
  check(!writes || (flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)) == 0, CL_INVALID_OPERATION);
}

Ref<std::byte> allocate(size_t size) {
  constexpr std::align_val_t alignment{base_alignment};
  auto* bytes = static_cast<std::byte*>(operator new(size, alignment));
  std::memset(bytes, rubbish, size);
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
  if (fault("command-buffer-lifetime/holds") && recordings != 0 && commands == 0 && sub_buffers.empty()) {
    destruct_early(*this);
  }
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
  CLLIFE_CORE(clCreateBufferWithProperties, create_buffer_with, 30);
  CLLIFE_CORE(clCreatePipe, create_pipe, 20, "pipes");
  CLLIFE_CORE(clRetainMemObject, retain<Memory>);
  CLLIFE_CORE(clReleaseMemObject, release<Memory>);
  CLLIFE_CORE(clGetMemObjectInfo, memory_info);
  CLLIFE_CORE(clGetPipeInfo, pipe_info, 20, "pipes");
  CLLIFE_CORE(clSetMemObjectDestructorCallback, add_destructor<Memory>, 11);
  CLLIFE_EXTENSION(clSetMemObjectDestructorAPPLE, add_destructor<Memory>, "cl_APPLE_SetMemObjectDestructor");
}

}  // namespace cllife::fault_driver

// cl_intel_unified_shared_memory.
#include "tests/fault_driver/svm.hpp"

namespace cllife::fault_driver {
namespace {

template <cl_unified_shared_memory_type_intel type>
void* usm_alloc(cl_context handle, cl_device_id device_handle, const cl_mem_properties_intel* properties, size_t size,
                cl_uint alignment) {
  const Ref<Context> context = get<Context>(handle);
  const bool has_device = type == CL_MEM_TYPE_DEVICE_INTEL || device_handle != nullptr;
  const Ref<Device> device = has_device ? get_device(device_handle, context->devices) : nullptr;
  constexpr cl_bitfield placement =
      CL_MEM_ALLOC_INITIAL_PLACEMENT_DEVICE_INTEL | CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL;
  constexpr cl_bitfield allowed =
      CL_MEM_ALLOC_WRITE_COMBINED_INTEL | (type == CL_MEM_TYPE_SHARED_INTEL ? placement : 0);
  cl_mem_alloc_flags_intel flags = 0;
  read_properties(properties, CL_INVALID_PROPERTY, [&](auto name, auto value) {
    check(name == CL_MEM_ALLOC_FLAGS_INTEL && (value & ~allowed) == 0 && (value & placement) != placement,
          CL_INVALID_PROPERTY);
    flags = value;
  });
  check(std::popcount(alignment) <= 1 && alignment <= base_alignment, CL_INVALID_VALUE);
  const Ref<Allocation> allocation = context->add_allocation(size);
  allocation->type = type;
  allocation->flags = flags;
  allocation->device = device;
  return allocation->bytes.get();
}

void* host_alloc(cl_context context, const cl_mem_properties_intel* properties, size_t size, cl_uint alignment) {
  return usm_alloc<CL_MEM_TYPE_HOST_INTEL>(context, nullptr, properties, size, alignment);
}

void await_users(const Context& context, const Ref<Allocation>& allocation) {
  std::vector<Ref<Event>> events;
  for (const Queue* queue : context.queues) {
    for (const Ref<Command>& command : queue->pending) {
      if (std::ranges::count(command->allocations, allocation) != 0) events.push_back(command->event);
    }
  }
  await(events);
}

template <bool blocking>
void usm_free(cl_context handle, void* pointer) {
  const Ref<Context> context = get_even_zombie<Context>(handle);
  if (pointer == nullptr) return;
  const Ref<Allocation> allocation = context->live_allocation_at(pointer);
  check(allocation && !allocation->is_svm() && allocation->bytes.get() == pointer, CL_INVALID_VALUE);
  if (blocking) await_users(*context, allocation);
  context->free_allocation(allocation);
}

void info(cl_context context, const void* pointer, cl_mem_info_intel name, size_t size, void* out, size_t* size_out) {
  const Ref<Allocation> found = get<Context>(context)->allocation_at(pointer);
  const Allocation allocation = found && !found->freed && !found->is_svm() ? *found : Allocation{};
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_MEM_ALLOC_TYPE_INTEL: return reply.value(allocation.type);
    case CL_MEM_ALLOC_BASE_PTR_INTEL: return reply.value(allocation.bytes.get());
    case CL_MEM_ALLOC_SIZE_INTEL: return reply.value(allocation.size);
    case CL_MEM_ALLOC_DEVICE_INTEL: return reply.value(queried_handle(allocation.device));
    case CL_MEM_ALLOC_FLAGS_INTEL: return reply.value(allocation.flags);
    default: throw Error{CL_INVALID_VALUE};
  }
}

// The extension defines no advice.
void advise(Work& work, const void* pointer, size_t size, cl_mem_advice_intel advice) {
  check(advice == 0, CL_INVALID_VALUE);
  work.use_shared_pointer(pointer, size);
}

}  // namespace

void add_usm_calls(Api& api) {
  constexpr Feature extension = "cl_intel_unified_shared_memory";
  CLLIFE_EXTENSION(clHostMemAllocINTEL, host_alloc, extension);
  CLLIFE_EXTENSION(clDeviceMemAllocINTEL, usm_alloc<CL_MEM_TYPE_DEVICE_INTEL>, extension);
  CLLIFE_EXTENSION(clSharedMemAllocINTEL, usm_alloc<CL_MEM_TYPE_SHARED_INTEL>, extension);
  CLLIFE_EXTENSION(clMemFreeINTEL, usm_free<false>, extension);
  CLLIFE_EXTENSION(clMemBlockingFreeINTEL, usm_free<true>, extension);
  CLLIFE_EXTENSION(clGetMemAllocInfoINTEL, info, extension);
  CLLIFE_EXTENSION(clEnqueueMemFillINTEL, (enqueued<CL_COMMAND_MEMFILL_INTEL, fill_shared>), extension);
  CLLIFE_EXTENSION(clEnqueueMemcpyINTEL, (enqueued<CL_COMMAND_MEMCPY_INTEL, copy_shared>), extension);
  CLLIFE_EXTENSION(clEnqueueMigrateMemINTEL, (enqueued<CL_COMMAND_MIGRATEMEM_INTEL, migrate_shared>), extension);
  CLLIFE_EXTENSION(clEnqueueMemAdviseINTEL, (enqueued<CL_COMMAND_MEMADVISE_INTEL, advise>), extension);
}

}  // namespace cllife::fault_driver

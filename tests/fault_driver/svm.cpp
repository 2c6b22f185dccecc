// Shared virtual memory, core and cl_arm_shared_virtual_memory.
// Commands hold the allocations that they touch, so that a fault which reorders them cannot corrupt the heap.
#include "tests/fault_driver/svm.hpp"

#include "tests/fault_driver/command_buffer.hpp"

namespace cllife::fault_driver {
namespace {

constexpr size_t quarantine_length = 8;

void* svm_alloc(cl_context handle, cl_svm_mem_flags flags, size_t size, cl_uint alignment) {
  constexpr cl_svm_mem_flags access = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
  const Ref<Context> context = get<Context>(handle);
  check_flags(flags, access | CL_MEM_SVM_FINE_GRAIN_BUFFER);
  check_exclusive(flags, access);
  check(std::popcount(alignment) <= 1 && alignment <= base_alignment, CL_INVALID_VALUE);
  return context->add_allocation(size)->bytes.get();
}

void free_svm(Context& context, void* pointer) {
  if (pointer == nullptr) return;
  const Ref<Allocation> allocation = context.allocation_at(pointer);
  if (!allocation || allocation->freed || !allocation->is_svm() || allocation->bytes.get() != pointer) {
    illegal("frees a pointer that is not a live allocation");
  }
  context.free_allocation(allocation);
}

void svm_free(cl_context context, void* pointer) { free_svm(*get_even_zombie<Context>(context), pointer); }

void free_later(Work& work, cl_uint count, void** list,
                void(CL_CALLBACK* function)(cl_command_queue, cl_uint, void**, void*), void* data) {
  const std::span<void*> given = list_of(count, list);
  work.host_step = [=, queue = handle_of(*work.queue), context = work.queue->context,
                    pointers = std::vector(given.begin(), given.end())]() mutable {
    if (function == nullptr) {
      for (void* pointer : pointers) free_svm(*context, pointer);
    } else if (!fault("host-function-is-command")) {
      unlocked([&] { function(queue, count, pointers.data(), data); });
    }
  };
}

void copy_bytes(Work& work, void* to, const void* from, size_t size) {
  check(to != nullptr && from != nullptr, CL_INVALID_VALUE);
  const Region target = Region::linear(to, size);
  const Region source = Region::linear(from, size);
  check(!target.overlaps(source), CL_MEM_COPY_OVERLAP);
  work.use_pointer(to, size);
  work.use_pointer(from, size);
  work.effect = copy_effect(target, source);
}

void map(Command& command, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size) {
  check(size != 0, CL_INVALID_VALUE);
  check_map_flags(flags);
  command.use_shared_pointer(pointer, size);
  command.blocking = blocking != CL_FALSE;
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) command.effect = discard_effect(Region::linear(pointer, size));
}

void unmap(Work& work, void* pointer) { work.use_shared_pointer(pointer, 0); }

void migrate(Work& work, cl_uint count, const void** pointers, const size_t* sizes, cl_mem_migration_flags flags) {
  for (size_t i = 0; const void* pointer : nonempty_list(count, pointers)) {
    const size_t size = sizes != nullptr ? sizes[i++] : 0;
    const Ref<Allocation> allocation = work.queue->context->live_allocation_at(pointer);
    check(allocation ? size <= allocation->size_from(pointer) : size == 0, CL_INVALID_VALUE);
    const bool whole = allocation && size == 0;
    migrate_shared(work, whole ? allocation->bytes.get() : pointer, whole ? allocation->size : size, flags);
  }
}

}  // namespace

void fill_shared(Work& work, void* target, const void* pattern, size_t pattern_size, size_t size) {
  check(pattern_size != 0 && reinterpret_cast<std::uintptr_t>(target) % pattern_size == 0, CL_INVALID_VALUE);
  work.effect = fill_effect(Region::linear(target, size), pattern, pattern_size);
  work.use_shared_pointer(target, size);
}

void copy_shared(Command& command, cl_bool blocking, void* to, const void* from, size_t size) {
  copy_bytes(command, to, from, size);
  command.blocking = blocking != CL_FALSE;
}

void migrate_shared(Work& work, const void* pointer, size_t size, cl_mem_migration_flags flags) {
  const bool discards = check_migration_flags(flags);
  work.use_shared_pointer(pointer, size);
  if (discards) append(work.effect, discard_effect(Region::linear(pointer, size)));
}

void Work::use_allocation(const Ref<Allocation>& allocation) {
  if (allocation->freed) illegal("uses an allocation that has been freed");
  allocations.push_back(allocation);
}

Ref<Allocation> Work::use_pointer(const void* pointer, size_t size) {
  Ref<Allocation> allocation = queue->context->allocation_at(pointer);
  if (!allocation) return nullptr;
  use_allocation(allocation);
  if (size > allocation->size_from(pointer)) illegal("goes past the end of an allocation, for which no error is named");
  return allocation;
}

Ref<Allocation> Work::use_shared_pointer(const void* pointer, size_t size) {
  check(pointer != nullptr, CL_INVALID_VALUE);
  Ref<Allocation> allocation = use_pointer(pointer, size);
  if (!allocation && !has("system-svm")) illegal("the pointer is not in a live allocation");
  return allocation;
}

Ref<Allocation> Context::add_allocation(size_t size) {
  check_not_terminated(*this);
  check(size != 0 && size <= max_allocation, CL_INVALID_BUFFER_SIZE);
  auto allocation = std::make_shared<Allocation>();
  allocation->bytes = allocate(size);
  allocation->size = size;
  return allocations[allocation->bytes.get()] = allocation;
}

void Context::free_allocation(const Ref<Allocation>& allocation) {
  allocation->freed = true;
  allocation->device.reset();
  // Some addresses come back at once.
  quarantine.insert(one_in(4) ? quarantine.begin() : quarantine.end(), allocation->bytes.get());
  if (quarantine.size() > quarantine_length || one_in(4)) {
    allocations.erase(quarantine.front());
    quarantine.erase(quarantine.begin());
  }
}

Ref<Allocation> Context::allocation_at(const void* pointer) const {
  const auto after = allocations.upper_bound(pointer);
  if (after == allocations.begin()) return nullptr;
  const Ref<Allocation>& allocation = std::prev(after)->second;
  return std::less<const void*>()(pointer, allocation->bytes.get() + allocation->size) ? allocation : nullptr;
}

Ref<Allocation> Context::live_allocation_at(const void* pointer) const {
  Ref<Allocation> allocation = allocation_at(pointer);
  if (allocation && allocation->freed) illegal("was given a pointer that has been freed");
  return allocation;
}

void add_svm_calls(Api& api) {
  constexpr auto enqueue_free = enqueued<CL_COMMAND_SVM_FREE, free_later>;
  constexpr auto enqueue_fill = enqueued<CL_COMMAND_SVM_MEMFILL, fill_shared>;
  constexpr auto enqueue_copy = enqueued<CL_COMMAND_SVM_MEMCPY, copy_shared>;
  constexpr auto enqueue_map = enqueued<CL_COMMAND_SVM_MAP, map>;
  constexpr auto enqueue_unmap = enqueued<CL_COMMAND_SVM_UNMAP, unmap>;
  CLLIFE_CORE(clSVMAlloc, svm_alloc, 20, "svm");
  CLLIFE_CORE(clSVMFree, svm_free, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMFree, enqueue_free, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMMemFill, enqueue_fill, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMMemcpy, enqueue_copy, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMMap, enqueue_map, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMUnmap, enqueue_unmap, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMMigrateMem, enqueued<CL_COMMAND_SVM_MIGRATE_MEM, migrate>, 21, "svm");
  constexpr Feature arm = "cl_arm_shared_virtual_memory";
  CLLIFE_EXTENSION(clSVMAllocARM, svm_alloc, arm);
  CLLIFE_EXTENSION(clSVMFreeARM, svm_free, arm);
  CLLIFE_EXTENSION(clEnqueueSVMFreeARM, enqueue_free, arm);
  CLLIFE_EXTENSION(clEnqueueSVMMemFillARM, enqueue_fill, arm);
  CLLIFE_EXTENSION(clEnqueueSVMMemcpyARM, enqueue_copy, arm);
  CLLIFE_EXTENSION(clEnqueueSVMMapARM, enqueue_map, arm);
  CLLIFE_EXTENSION(clEnqueueSVMUnmapARM, enqueue_unmap, arm);
  if (revision() < 4) return;
  add_recording<"clCommandSVMMemcpyKHR", copy_bytes, "svm">(api);
  add_recording<"clCommandSVMMemFillKHR", fill_shared, "svm">(api);
}

}  // namespace cllife::fault_driver

// Shared virtual memory, core and cl_arm_shared_virtual_memory.
// Commands hold the allocations that they touch, so that a fault which reorders them cannot corrupt the heap.
#include "tests/fault_driver/transfer.hpp"

namespace cllife::fault_driver {
namespace {

void* svm_alloc(cl_context handle, cl_svm_mem_flags /*flags*/, size_t size, cl_uint alignment) {
  const Ref<Context> context = get<Context>(handle);
  check_not_terminated(*context);
  check(size != 0 && alignment <= base_alignment, CL_INVALID_VALUE);
  const Ref<std::byte> bytes = allocate(size);
  context->svm[bytes.get()] = {bytes, size};
  return bytes.get();
}

void free_allocation(Context& context, void* pointer) {
  if (pointer != nullptr && context.svm.erase(pointer) == 0) illegal("frees a pointer that is not a live allocation");
}

void svm_free(cl_context context, void* pointer) { free_allocation(*get_even_zombie<Context>(context), pointer); }

void enqueue_free(cl_command_queue queue, cl_uint count, void** list,
                  void(CL_CALLBACK* function)(cl_command_queue, cl_uint, void**, void*), void* data, cl_uint wait_count,
                  const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_SVM_FREE, wait_count, wait_list);
  check((count == 0) == (list == nullptr), CL_INVALID_VALUE);
  command->host_step = [=, context = command->queue->context, pointers = std::vector(list, list + count)]() mutable {
    if (function == nullptr) {
      for (void* pointer : pointers) free_allocation(*context, pointer);
    } else if (!fault("host-function-is-command")) {
      unlocked([&] { function(queue, count, pointers.data(), data); });
    }
  };
  enqueue(command, event);
}

void enqueue_fill(cl_command_queue queue, void* target, const void* pattern, size_t pattern_size, size_t size,
                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_SVM_MEMFILL, wait_count, wait_list);
  check(target != nullptr, CL_INVALID_VALUE);
  const Ref<std::byte> held = command->queue->context->svm_at(target);
  if (!held) illegal("the target is not in a live allocation");
  command->effect = [held, fill = fill_effect(target, size, pattern, pattern_size)] { fill(); };
  enqueue(command, event);
}

void enqueue_copy(cl_command_queue queue, cl_bool blocking, void* to, const void* from, size_t size, cl_uint wait_count,
                  const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_SVM_MEMCPY, wait_count, wait_list);
  check(to != nullptr && from != nullptr, CL_INVALID_VALUE);
  const Context& context = *command->queue->context;
  command->effect = [=, held = std::array{context.svm_at(to), context.svm_at(from)}] { std::memmove(to, from, size); };
  enqueue(command, event, blocking);
}

}  // namespace

Ref<std::byte> Context::svm_at(const void* pointer) const {
  const auto after = svm.upper_bound(pointer);
  if (after == svm.begin()) return nullptr;
  const Allocation& allocation = std::prev(after)->second;
  return std::less<const void*>()(pointer, allocation.bytes.get() + allocation.size) ? allocation.bytes : nullptr;
}

void add_svm_calls(Api& api) {
  CLLIFE_CORE(clSVMAlloc, svm_alloc, 20, "svm");
  CLLIFE_CORE(clSVMFree, svm_free, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMFree, enqueue_free, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMMemFill, enqueue_fill, 20, "svm");
  CLLIFE_CORE(clEnqueueSVMMemcpy, enqueue_copy, 20, "svm");
  constexpr Feature arm = "cl_arm_shared_virtual_memory";
  CLLIFE_EXTENSION(clSVMAllocARM, svm_alloc, arm);
  CLLIFE_EXTENSION(clSVMFreeARM, svm_free, arm);
  CLLIFE_EXTENSION(clEnqueueSVMFreeARM, enqueue_free, arm);
  CLLIFE_EXTENSION(clEnqueueSVMMemFillARM, enqueue_fill, arm);
  CLLIFE_EXTENSION(clEnqueueSVMMemcpyARM, enqueue_copy, arm);
}

}  // namespace cllife::fault_driver

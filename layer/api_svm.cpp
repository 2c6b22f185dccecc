// Shared virtual memory, in its core, Arm and Intel forms.

#include "layer/callbacks.hpp"
#include "layer/driver.hpp"
#include "layer/kernels.hpp"
#include "layer/transfers.hpp"
#include "layer/wrap.hpp"

namespace cllife::layer {
namespace {

void allocate(InterceptedCall& call, size_t size) {
  call.size = size;
  call.then = [](InterceptedCall& done) {
    if (done.made != nullptr) note_svm(*done.made);
  };
}

/// The allocation that starts at a pointer which is about to be freed, if the application owns it.
Object* to_free(InterceptedCall& call, const void* pointer) {
  Object* allocation = find(pointer);
  if (allocation == nullptr) return nullptr;
  if (kinds::allocations.has(allocation->kind) && allocation->owned > 0) return allocation;
  call.judge(*allocation, kinds::allocations, true);
  return nullptr;
}

constexpr auto free_now = [](InterceptedCall& call, auto, void* pointer) {
  Object* allocation = to_free(call, pointer);
  if (allocation == nullptr) return;
  if (call.is(Effect::blocks)) synchronize_users(*storage_of(*allocation), allocation);
  check_svm_free(*allocation, nullptr, call.name());
  call.add(allocation);
  call.release(*allocation);
};

constexpr auto free_later = [](InterceptedCall& call, auto, cl_uint count, void** list, SvmFreeNotify& function,
                               void*& data, auto&...) {
  const std::span pointers(list, list != nullptr ? count : 0);
  wrap_callback(call, function, data);
  call.before = [pointers](InterceptedCall& entered) {
    for (const void* pointer : pointers) {
      // The application's function does what it likes with the pointers, and is seen if it calls clSVMFree.
      if (entered.callback != nullptr) {
        Object* given = find(pointer);
        if (given == nullptr || !kinds::allocations.has(given->kind) || given->owned <= 0) break;
        entered.add(given);
        continue;
      }
      Object* allocation = to_free(entered, pointer);
      if (allocation == nullptr) continue;
      if (entered.command()) check_svm_free(*allocation, entered.command().get(), entered.name());
      entered.add(allocation);
      entered.release(*allocation);
    }
  };
  call.then = [](InterceptedCall& done) {
    for (const Ref& freed : done.released()) {
      if (freed.get() != nullptr && done.command()) note_enqueued_free(*freed.get(), done.command());
    }
  };
};

constexpr auto alloc = [](InterceptedCall& call, auto, auto, size_t size, auto) { allocate(call, size); };
constexpr auto alloc_on_device = [](InterceptedCall& call, auto, auto, auto, size_t size, auto&...) {
  allocate(call, size);
};

constexpr auto copy = [](InterceptedCall& call, auto, cl_bool blocking, void* to, const void* from, size_t size,
                         auto&...) {
  const bool from_svm = take_pointer(call, from, false);
  const bool to_svm = take_pointer(call, to, false);
  if (to_svm) call.row = described(info(*call.row).function, from_svm ? "copy" : "write");
  describe_transfer(call, blocking, from_svm ? HostRectangle{} : HostRectangle{from, size},
                    to_svm ? HostRectangle{} : HostRectangle{to, size});
};

template <bool only_svm>
constexpr auto touch = [](InterceptedCall& call, auto, const void* pointer, auto&...) {
  if (!take_pointer(call, pointer, only_svm)) note_system_svm();
};

constexpr auto map = [](InterceptedCall& call, auto, cl_bool blocking, cl_map_flags flags, void* pointer, auto&...) {
  take_pointer(call, pointer, true);
  describe_map(call, blocking, flags, pointer, [] { return size_t{0}; });
};

constexpr auto unmap = [](InterceptedCall& call, auto, void* pointer, auto&...) {
  take_pointer(call, pointer, true);
  describe_unmap(call, pointer);
};

constexpr auto migrate = [](InterceptedCall& call, auto, cl_uint count, const void** pointers, auto&...) {
  for (const void* pointer : std::span(pointers, pointers != nullptr ? count : 0)) take_pointer(call, pointer, true);
};

template <bool only_svm>
constexpr auto argument = [](InterceptedCall& call, auto, cl_uint index, const void* pointer) {
  set_svm_argument(call, index, pointer, only_svm);
};

constexpr auto exec_info = [](InterceptedCall& call, auto, cl_uint name, size_t size, const void* value) {
  const bool lists_pointers = name == CL_KERNEL_EXEC_INFO_SVM_PTRS || name == CL_KERNEL_EXEC_INFO_SVM_PTRS_ARM ||
                              name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  // In a trace it takes the place of an argument that no kernel has.
  call.slot = UINT8_MAX;
  if (!lists_pointers || value == nullptr) return;
  const std::span pointers(static_cast<void* const*>(value), size / sizeof(void*));
  for (const void* pointer : pointers) take_pointer(call, pointer, false);
  call.then = [pointers](InterceptedCall& done) { set_indirect_svm(done, pointers); };
};

}  // namespace

void add_svm_functions(Api& api) {
  CLLIFE_CORE(clSVMAlloc, {}, alloc);
  CLLIFE_CORE(clSVMFree, {}, free_now);
  CLLIFE_CORE(clEnqueueSVMFree, {}, free_later);
  CLLIFE_CORE(clEnqueueSVMMemcpy, {}, copy);
  CLLIFE_CORE(clEnqueueSVMMemFill, {}, touch<true>);
  CLLIFE_CORE(clEnqueueSVMMap, {}, map);
  CLLIFE_CORE(clEnqueueSVMUnmap, {}, unmap);
  CLLIFE_CORE(clEnqueueSVMMigrateMem, {}, migrate);
  CLLIFE_CORE(clSetKernelArgSVMPointer, {}, argument<true>);
  CLLIFE_CORE(clSetKernelExecInfo, {}, exec_info);

  CLLIFE_EXTENSION(clSVMAllocARM, {}, alloc);
  CLLIFE_EXTENSION(clSVMFreeARM, {}, free_now);
  CLLIFE_EXTENSION(clEnqueueSVMFreeARM, {}, free_later);
  CLLIFE_EXTENSION(clEnqueueSVMMemcpyARM, {Call::read_svm}, copy);
  CLLIFE_EXTENSION(clEnqueueSVMMemFillARM, {Call::fill_svm}, touch<false>);
  CLLIFE_EXTENSION(clEnqueueSVMMapARM, {described("clEnqueueSVMMap")}, map);
  CLLIFE_EXTENSION(clEnqueueSVMUnmapARM, {described("clEnqueueSVMUnmap")}, unmap);
  CLLIFE_EXTENSION(clSetKernelArgSVMPointerARM, {Call::set_svm}, argument<false>);
  CLLIFE_EXTENSION(clSetKernelExecInfoARM, {}, exec_info);

  CLLIFE_EXTENSION(clHostMemAllocINTEL, {},
                   [](InterceptedCall& call, auto, auto, size_t size, auto&...) { allocate(call, size); });
  CLLIFE_EXTENSION(clDeviceMemAllocINTEL, {}, alloc_on_device);
  CLLIFE_EXTENSION(clSharedMemAllocINTEL, {}, alloc_on_device);
  CLLIFE_EXTENSION(clMemFreeINTEL, {}, free_now);
  CLLIFE_EXTENSION(clMemBlockingFreeINTEL, {}, free_now);
  CLLIFE_EXTENSION(clSetKernelArgMemPointerINTEL, {}, argument<false>);
  CLLIFE_EXTENSION(clEnqueueMemcpyINTEL, {}, copy);
  CLLIFE_EXTENSION(clEnqueueMemFillINTEL, {}, touch<false>);
  CLLIFE_EXTENSION(clEnqueueMemsetINTEL, {described("clEnqueueMemFillINTEL")}, touch<false>);
  CLLIFE_EXTENSION(clEnqueueMemAdviseINTEL, {}, touch<false>);
  CLLIFE_EXTENSION(clEnqueueMigrateMemINTEL, {}, touch<false>);
}

}  // namespace cllife::layer

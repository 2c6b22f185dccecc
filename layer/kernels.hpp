#pragma once

// What kernels and command-buffers name without holding it.

#include <CL/cl.h>

#include <cstring>
#include <vector>

#include "layer/intercepted_call.hpp"

namespace cllife::layer {

struct Argument {
  /// A value of a handle's size may be a number that equals one. The driver is asked only before a finding.
  enum class Type : uint8_t { unasked, unknown, not_buffer, number, memory, sampler, queue };

  Ref object;
  Site set = Site::none;
  Kind kind = Kind::none;
  Type type = Type::unasked;
  std::optional<bool> write_only;  ///< As an image parameter is declared.

  void name(Object* named, Site site) {
    object = Ref(named);
    set = site;
    kind = named != nullptr ? named->kind : Kind::none;
  }
};

/// The detail of a kernel. It has no lock, since the application must not change a kernel from two threads at once; its
/// size is fixed, so that one that does cannot crash the layer.
struct Arguments : Detail {
  std::vector<Argument> slots;
  std::vector<Argument> indirect;  ///< The SVM of clSetKernelExecInfo. The context's mutex guards it.
  std::atomic<bool> being_changed = false;
};

/// The detail of a command-buffer. The context's mutex guards it.
struct Recording : Detail {
  std::shared_ptr<Queue> queue;
  Ref queue_object;
  std::vector<Argument> arguments;  ///< What the application has to keep: its kernels' arguments, and SVM.
  std::vector<Ref> held;            ///< The other objects that its commands name.
};

void note_kernel(Object& kernel, const Object* original);
void set_argument(InterceptedCall& call, cl_uint index, size_t size, const void* value);
void set_svm_argument(InterceptedCall& call, cl_uint index, const void* pointer, bool only_svm);
void set_indirect_svm(InterceptedCall& call, std::span<void* const> pointers);
/// Judges the arguments of the kernel that is the call's nth handle, and adds them to its accesses.
void launch(InterceptedCall& call, size_t n);
/// For a call that names a command-buffer, a queue and then its operands.
void record(InterceptedCall& call, const std::shared_ptr<Recording>& recording);
void submit(InterceptedCall& call, const Object& command_buffer);

/// What an argument's value would name if it were a handle.
inline Object* named_by(size_t size, const void* value) {
  if (size != sizeof(void*) || value == nullptr) [[unlikely]] {
    return nullptr;
  }
  const void* handle = nullptr;
  std::memcpy(static_cast<void*>(&handle), value, sizeof handle);
  return glance(handle);
}

/// clSetKernelArg, where there is nothing to report or record.
template <typename Real>
[[gnu::always_inline]] inline cl_int set_argument_quickly(Real real, const auto& in_full, Site site, cl_kernel handle,
                                                          cl_uint index, size_t size, const void* value) {
  const Object* kernel = find_quietly(handle, Kind::kernel);
  if (kernel == nullptr) [[unlikely]] {
    return in_full();
  }
  auto* arguments = static_cast<Arguments*>(kernel->detail.get());
  Object* named = named_by(size, value);
  if (arguments == nullptr || index >= arguments->slots.size() ||
      arguments->being_changed.load(std::memory_order_relaxed) ||
      (named != nullptr && (obligation::use(named->ownership(), kinds::memory) ||
                            named->home.context != kernel->home.context))) [[unlikely]] {
    return in_full();
  }
  Argument& slot = arguments->slots[index];
  arguments->being_changed.store(true, std::memory_order_relaxed);
  const cl_int code = real(handle, index, size, value);
  if (code == CL_SUCCESS) [[likely]] {
    slot.name(named, site);
  }
  arguments->being_changed.store(false, std::memory_order_relaxed);
  return code;
}

}  // namespace cllife::layer

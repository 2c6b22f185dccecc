#pragma once

// Memory that is named by its address: what the application lends to OpenCL, and SVM.

#include "layer/storage.hpp"

namespace cllife::layer {

/// A new object was made with CL_MEM_USE_HOST_PTR.
void lend_host_ptr(Object& object, Range host);
/// A non-blocking transfer was enqueued.
void lend_to_transfer(const CommandPtr& command, HostRectangle rectangle, Region::Use use);
/// From now on the driver may write this memory, so a change is no longer the host's.
void unseal_sources(Range range);
/// A command is given host memory as system SVM, so that from now on the device may write any of it.
void note_system_svm();
/// The regions of a range that the application has lent.
Regions lent_in(Range range);
/// The application has freed or unmapped their memory.
void check_given_up(const Regions& lent, const char* function);
/// The application calls `free`.
void check_free(void* block, size_t size);

/// The function whose variable a transfer is given, if it is one on this thread's stack.
struct StackFrame {
  static std::optional<StackFrame> around(const void* variable, const Path& path);
  /// As far as a later call shows it.
  bool has_returned(const Path& path) const;

  Link link;
  uintptr_t bottom;
};
void lend_stack_frame(const CommandPtr& command, StackFrame frame, Region::Use use);
/// Reports the pending transfers whose frames this thread has left.
void check_stack_frames(const Path& path, Site site);

void note_svm(Object& allocation);
/// The SVM allocation that a pointer lies in, if any. One that was freed counts only if the address cannot belong to
/// something else by now, or if the call takes nothing but SVM (`only_svm`) and this is its start.
Object* svm_at(const void* pointer, bool only_svm);
/// `by` is the command that frees it, or null if that happens now.
void check_svm_free(Object& allocation, const Command* by, const char* function);
void note_enqueued_free(Object& allocation, const CommandPtr& by);

}  // namespace cllife::layer

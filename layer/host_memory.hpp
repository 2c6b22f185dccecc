#pragma once

// Memory that is named by its address: what the application lends to OpenCL, and SVM.

#include "layer/storage.hpp"

namespace cllife::layer {

/// A new object was made with CL_MEM_USE_HOST_PTR.
void lend_host_ptr(Object& object, Range host);
/// A non-blocking transfer was enqueued.
void lend_to_transfer(const CommandPtr& command, const Box& box, Region::Use use);
/// From now on the driver may write this memory, so a change is no longer the host's.
void unseal_sources(Range range);
/// A command is given host memory as system SVM, so that from now on the device may write any of it.
void note_system_svm();
/// The application frees or unmaps memory.
void check_free(Range range, const char* function);

void note_svm(Object& allocation, size_t size);
/// The SVM allocation that a pointer lies in, if any. One that was freed counts only if the address cannot belong to
/// something else by now, or if the call takes nothing but SVM (`only_svm`) and this is its start.
Object* svm_at(const void* pointer, bool only_svm);
/// `by` is the command that frees it, or null if that happens now.
void check_svm_free(Object& allocation, const Command* by, const char* function);
void note_enqueued_free(Object& allocation, const CommandPtr& by);

}  // namespace cllife::layer

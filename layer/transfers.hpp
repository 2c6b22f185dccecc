#pragma once

#include "layer/host_memory.hpp"
#include "layer/intercepted_call.hpp"

namespace cllife::layer {

inline void describe_blocking(InterceptedCall& call, cl_bool blocking) {
  if (blocking != CL_FALSE) call.options |= Option::blocking;
}

/// For a pointer that may be SVM or plain host memory. Gives the allocation, if it is one that has not been freed.
inline Object* judge_pointer(const InterceptedCall& call, const void* pointer) {
  Object* allocation = svm_at(pointer, false);
  return allocation != nullptr && call.judge(*allocation, kinds::allocations) && allocation->owned > 0 ? allocation
                                                                                                       : nullptr;
}

/// Makes the allocation that a pointer lies in the call's next argument, and says whether there is one.
inline bool take_pointer(InterceptedCall& call, const void* pointer, bool only_svm) {
  Object* allocation = svm_at(pointer, only_svm);
  if (allocation == nullptr) return false;
  call.judge(*allocation, kinds::allocations);
  call.add(allocation);
  return true;
}

/// A command that reads one rectangle of host memory and writes another. Either may be empty.
inline void describe_transfer(InterceptedCall& call, cl_bool blocking, const HostRectangle& from,
                              const HostRectangle& to) {
  describe_blocking(call, blocking);
  unseal_sources(to.range());
  for (const HostRectangle* rectangle : {&from, &to}) {
    if (Object* allocation = judge_pointer(call, rectangle->start))
      call.accesses.push_back({allocation, Access::Sort::holds});
  }
  if (blocking != CL_FALSE) return;
  const bool reads_host = from.start != nullptr;
  const auto frame = StackFrame::around(reads_host ? from.start : to.start, call.path());
  call.then = [=](InterceptedCall& done) {
    if (!done.command()) return;
    lend_to_transfer(done.command(), to, Region::Use::destination);
    lend_to_transfer(done.command(), from, Region::Use::source);
    if (frame) lend_stack_frame(done.command(), *frame, reads_host ? Region::Use::source : Region::Use::destination);
  };
}

/// Calls `note_mapping` for the call's second argument. `size` gives the mapping's, once it is there.
template <typename Size>
void describe_map(InterceptedCall& call, cl_bool blocking, cl_map_flags flags, const void* svm, const Size& size) {
  describe_blocking(call, blocking);
  const bool for_writing = (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0;
  if (for_writing) call.options |= Option::for_writing;
  call.then = [=](InterceptedCall& done) {
    Object* object = done.owned(1);
    if (object == nullptr) return;
    note_mapping(
        *object,
        {Ref(object), svm != nullptr ? svm : done.result, for_writing, done.command(), done.birth(Kind::none), {}},
        size());
  };
}

inline void describe_unmap(InterceptedCall& call, const void* pointer) {
  Object* object = call.owned(1);
  if (object == nullptr) return;
  call.mentions = begin_unmap(*object, pointer);
  call.then = [unmapped = Ref(object), pointer](InterceptedCall&) {
    if (Object* still = unmapped.get()) end_mapping(*still, pointer);
  };
}

}  // namespace cllife::layer

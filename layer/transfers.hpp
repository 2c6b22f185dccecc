#pragma once

#include "layer/host_memory.hpp"
#include "layer/visit.hpp"

namespace cllife::layer {

inline void describe_blocking(Visit& visit, cl_bool blocking) {
  if (blocking != CL_FALSE) visit.options |= Option::blocking;
}

/// For a pointer that may be SVM or plain host memory. Gives the allocation, if it is one that has not been freed.
inline Object* judge_pointer(const Visit& visit, const void* pointer) {
  Object* allocation = svm_at(pointer, false);
  return allocation != nullptr && visit.judge(*allocation, Kind::svm) && allocation->owned > 0 ? allocation : nullptr;
}

/// A command that reads one box of host memory and writes another. Either may be empty.
inline void describe_transfer(Visit& visit, cl_bool blocking, const Box& from, const Box& to) {
  describe_blocking(visit, blocking);
  unseal_sources(to.range());
  for (const Box* box : {&from, &to}) {
    if (Object* allocation = judge_pointer(visit, box->start))
      visit.accesses.push_back({allocation, Access::Sort::holds});
  }
  if (blocking != CL_FALSE) return;
  visit.then = [from, to](Visit& done) {
    if (!done.command()) return;
    lend_to_transfer(done.command(), to, Region::Use::destination);
    lend_to_transfer(done.command(), from, Region::Use::source);
  };
}

/// Calls `note_mapping` for the call's second argument. `size` gives the mapping's, once it is there.
template <typename Size>
void describe_map(Visit& visit, cl_bool blocking, cl_map_flags flags, const void* svm, const Size& size) {
  describe_blocking(visit, blocking);
  const bool for_writing = (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0;
  if (for_writing) visit.options |= Option::for_writing;
  visit.then = [=](Visit& done) {
    Object* object = done.owned(1);
    if (object == nullptr) return;
    note_mapping(
        *object,
        {Ref(object), svm != nullptr ? svm : done.result, for_writing, done.command(), done.birth(Kind::none), {}},
        size());
  };
}

inline void describe_unmap(Visit& visit, const void* pointer) {
  Object* object = visit.owned(1);
  if (object == nullptr) return;
  const Stamp map = begin_unmap(*object, pointer);
  if (visit.row == Call::unmap) visit.mentions = map;
  visit.then = [unmapped = Ref(object), pointer](Visit&) {
    if (Object* still = unmapped.get()) end_mapping(*still, pointer);
  };
}

}  // namespace cllife::layer

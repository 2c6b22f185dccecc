#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "support/descriptor.hpp"

namespace cllife {

/// A `T` in memory that a child process can map too, and that outlives the child. It starts as all zeros.
template <typename T>
class Shared {
 public:
  Shared() : Shared(Descriptor(checked(memfd_create("cllife", MFD_CLOEXEC), "memfd_create"))) {}
  explicit Shared(Descriptor file) : file_(std::move(file)) {
    checked(ftruncate(file_.get(), sizeof(T)), "ftruncate");
    void* address = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED, file_.get(), 0);
    checked(address == MAP_FAILED ? -1 : 0, "mmap");
    value_ = static_cast<T*>(address);
  }
  Shared(const Shared&) = delete;
  Shared& operator=(const Shared&) = delete;
  ~Shared() { munmap(value_, sizeof(T)); }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }
  int descriptor() const { return file_.get(); }

 private:
  Descriptor file_;
  T* value_;
};

}  // namespace cllife

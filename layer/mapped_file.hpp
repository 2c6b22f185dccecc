#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <string>

namespace cllife::layer {

/// A file that grows under a mapping that never moves, so that what is written there survives any end of the process.
/// Its space is reserved first: a full disk must not end the program.
template <size_t limit, size_t step>
class MappedFile {
 public:
  char* data() const { return data_; }
  size_t size() const { return size_; }

  /// One thread at a time.
  bool grow(const std::string& path, size_t needed) {
    if (needed <= size_) return true;
    const int file = needed <= limit ? open(path.c_str(), O_RDWR | O_CLOEXEC | (size_ == 0 ? O_CREAT : 0), 0600) : -1;
    if (file < 0) return false;
    if (data_ == nullptr) {
      void* mapped = mmap(nullptr, limit, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
      if (mapped != MAP_FAILED) data_ = static_cast<char*>(mapped);
    }
    const size_t wanted = std::min(limit, (needed + step - 1) / step * step);
    if (data_ != nullptr && posix_fallocate(file, static_cast<off_t>(size_), static_cast<off_t>(wanted - size_)) == 0)
      size_ = wanted;
    close(file);
    return needed <= size_;
  }

  /// For the child of a fork, which must not write to its parent's file.
  void abandon() {
    data_ = nullptr;
    size_ = 0;
  }

 private:
  char* data_ = nullptr;
  std::atomic<size_t> size_ = 0;
};

}  // namespace cllife::layer

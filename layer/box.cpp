#include "layer/box.hpp"

#include <sys/uio.h>
#include <unistd.h>
#include <xxhash.h>

#include <climits>
#include <string>

#include "layer/driver.hpp"

namespace cllife::layer {
namespace {

constexpr size_t piece_size = 4096;
constexpr size_t max_pieces = 4096;
constexpr size_t pieces_per_read = 16;

}  // namespace

Box Box::of_rect(const void* host, const size_t* origin, const size_t* region, size_t row_pitch, size_t slice_pitch) {
  if (host == nullptr || origin == nullptr || region == nullptr) return {};
  if (row_pitch == 0) row_pitch = region[0];
  if (slice_pitch == 0) slice_pitch = region[1] * row_pitch;
  const uintptr_t start =
      reinterpret_cast<uintptr_t>(host) + origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch;
  return {reinterpret_cast<const void*>(start), region[0], region[1], region[2], row_pitch, slice_pitch};
}

Box Box::of_image(cl_mem image, const void* host, const size_t* region, size_t row_pitch, size_t slice_pitch) {
  const Object* object = find(image);
  if (region == nullptr || object == nullptr || object->owned <= 0 || !kinds::images.has(object->kind)) return {};
  std::array<size_t, 3> bytes{region[0] * ask<size_t>(below.clGetImageInfo, CL_IMAGE_ELEMENT_SIZE, image), region[1],
                              region[2]};
  // The images of a one-dimensional array are a slice pitch apart.
  if (ask<cl_mem_object_type>(below.clGetMemObjectInfo, CL_MEM_TYPE, image) == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    std::swap(bytes[1], bytes[2]);
  }
  return of_rect(host, std::array<size_t, 3>{}.data(), bytes.data(), row_pitch, slice_pitch);
}

Range Box::range() const {
  if (start == nullptr || width == 0 || rows == 0 || slices == 0) return {};
  return Range::of(start, (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width);
}

std::optional<uint64_t> Box::fingerprint() const {
  const size_t per_row = (width + piece_size - 1) / piece_size;
  const size_t pieces = per_row * rows * slices;
  const size_t samples = std::min(pieces, max_pieces);
  std::string copy(std::min(samples, pieces_per_read) * std::min(width, piece_size), '\0');
  uint64_t hash = 0;
  for (size_t sample = 0; sample < samples;) {
    std::array<iovec, pieces_per_read> from;
    iovec to{copy.data(), 0};
    size_t count = 0;
    uintptr_t end = 0;
    for (const size_t last = std::min(sample + pieces_per_read, samples); sample < last; ++sample) {
      const size_t piece = samples == pieces ? sample : sample * (pieces - 1) / (samples - 1);
      const size_t row = piece / per_row;
      const size_t offset = piece % per_row * piece_size;
      const uintptr_t address = range().begin + row / rows * slice_pitch + row % rows * row_pitch + offset;
      const size_t size = std::min(piece_size, width - offset);
      // The kernel's cost is mostly for each entry.
      if (count == 0 || address != end) from[count++] = {reinterpret_cast<void*>(address), 0};
      from[count - 1].iov_len += size;
      to.iov_len += size;
      end = address + size;
    }
    // The kernel does the reading, because the application may have unmapped the memory unseen.
    if (process_vm_readv(getpid(), &to, 1, from.data(), count, 0) != static_cast<ssize_t>(to.iov_len)) return {};
    hash = XXH3_64bits_withSeed(copy.data(), to.iov_len, hash);
  }
  return hash;
}

}  // namespace cllife::layer

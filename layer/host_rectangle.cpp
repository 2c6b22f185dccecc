#include "layer/host_rectangle.hpp"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>

#include "layer/driver.hpp"

namespace cllife::layer {
namespace {

constexpr size_t piece_size = 4096;
constexpr size_t min_pieces = 16;
constexpr size_t max_pieces = 4096;

/// The application may have unmapped the memory unseen, or protected it. Only its two ends are asked about the second,
/// which costs as much for each page as reading it, and cannot be asked before Linux 5.14.
bool is_readable(Range range) {
  static const bool can_ask = madvise(nullptr, 0, MADV_POPULATE_READ) == 0;
  const auto page_of = [](uintptr_t address) { return address - address % static_cast<uintptr_t>(getpagesize()); };
  const auto is_open = [](uintptr_t page) {
    return !can_ask || madvise(reinterpret_cast<void*>(page), 1, MADV_POPULATE_READ) == 0;
  };
  const uintptr_t first = page_of(range.begin);
  const uintptr_t last = page_of(range.end - 1);
  const bool is_one_page = can_ask && first == last;
  return is_open(first) &&
         (is_one_page || (is_open(last) && msync(reinterpret_cast<void*>(first), range.end - first, MS_ASYNC) == 0));
}

/// Fletcher's sums, lane by lane, which go as fast as memory can be read. A change of one word always shows, and the
/// second sum tells the order. Folding each word keeps changes of its top bits from cancelling.
#ifdef __x86_64__
[[gnu::target_clones("avx2", "default")]]
#endif
uint64_t checksum(const char* bytes, size_t size, uint64_t seed) {
  using Lanes [[gnu::vector_size(32)]] = uint64_t;
  Lanes sum{}, ordered{}, other_sum{}, other_ordered{};  // NOLINT(readability-isolate-declaration)
  for (; size >= 2 * sizeof(Lanes); bytes += 2 * sizeof(Lanes), size -= 2 * sizeof(Lanes)) {
    Lanes words;
    std::memcpy(&words, bytes, sizeof words);
    ordered += sum += words ^ words >> 32;
    std::memcpy(&words, bytes + sizeof words, sizeof words);
    other_ordered += other_sum += words ^ words >> 32;
  }
  const Lanes sums[]{sum, ordered, other_sum, other_ordered};
  return XXH3_64bits_withSeed(bytes, size, XXH3_64bits_withSeed(sums, sizeof sums, seed));
}

}  // namespace

HostRectangle HostRectangle::of_rect(const void* host, const size_t* origin, const size_t* region, size_t row_pitch,
                                     size_t slice_pitch) {
  if (host == nullptr || origin == nullptr || region == nullptr) return {};
  if (row_pitch == 0) row_pitch = region[0];
  if (slice_pitch == 0) slice_pitch = region[1] * row_pitch;
  const uintptr_t start =
      reinterpret_cast<uintptr_t>(host) + origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch;
  return {reinterpret_cast<const void*>(start), region[0], region[1], region[2], row_pitch, slice_pitch};
}

HostRectangle HostRectangle::of_image(cl_mem image, const void* host, const size_t* region, size_t row_pitch,
                                      size_t slice_pitch) {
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

Range HostRectangle::range() const {
  if (start == nullptr || width == 0 || rows == 0 || slices == 0) return {};
  return Range::of(start, (slices - 1) * slice_pitch + (rows - 1) * row_pitch + width);
}

std::optional<uint64_t> HostRectangle::fingerprint() const {
  const size_t per_row = (width + piece_size - 1) / piece_size;
  const size_t pieces = per_row * rows * slices;
  const size_t samples = std::min({pieces, max_pieces, is_sampled ? std::max(pieces / 4, min_pieces) : pieces});
  if (!is_readable(range())) return std::nullopt;
  uint64_t hash = 0;
  Range run;
  const auto add_run = [&] { hash = checksum(reinterpret_cast<const char*>(run.begin), run.end - run.begin, hash); };
  for (size_t sample = 0; sample < samples; ++sample) {
    const size_t piece = samples == pieces ? sample : sample * (pieces - 1) / (samples - 1);
    const size_t row = piece / per_row;
    const size_t offset = piece % per_row * piece_size;
    const uintptr_t address = range().begin + row / rows * slice_pitch + row % rows * row_pitch + offset;
    if (address != run.end) {
      add_run();
      run.begin = address;
    }
    run.end = address + std::min(piece_size, width - offset);
  }
  add_run();
  return hash;
}

}  // namespace cllife::layer

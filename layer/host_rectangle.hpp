#pragma once

#include <CL/cl.h>

#include <optional>

#include "layer/regions.hpp"

namespace cllife::layer {

/// The host memory of a transfer: slices of rows, with gaps that are not part of it.
struct HostRectangle {
  const void* start = nullptr;
  size_t width = 0;  ///< In bytes.
  size_t rows = 1;
  size_t slices = 1;
  size_t row_pitch = 0;
  size_t slice_pitch = 0;
  bool is_sampled = false;  ///< Its fingerprint reads a quarter of it, unless it is small.

  /// As for clEnqueueReadBufferRect, where a pitch of 0 means no gaps. Empty if an argument is missing.
  static HostRectangle of_rect(const void* host, const size_t* origin, const size_t* region, size_t row_pitch,
                               size_t slice_pitch);
  /// As for clEnqueueReadImage.
  static HostRectangle of_image(cl_mem image, const void* host, const size_t* region, size_t row_pitch,
                                size_t slice_pitch);

  Range range() const;
  /// A hash of the contents, or of an even sample where they are large. None if the memory cannot be read.
  std::optional<uint64_t> fingerprint() const;
};

}  // namespace cllife::layer

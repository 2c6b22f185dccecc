#include "tests/fault_driver/region.hpp"

namespace cllife::fault_driver {
namespace {

Memory& use_memory(Work& work, cl_mem handle, bool image) {
  const Ref<Memory> memory = get<Memory>(handle);
  check(image ? memory->is_image() : memory->type == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT);
  work.use(memory);
  return *memory;
}

void keep_within(size_t& offset, size_t& size, size_t total) {
  check(fits(offset, size, total) || fault("refused-call-is-inert/accepts"), CL_INVALID_VALUE);
  offset = std::min(offset, total);
  size = std::min(size, total - offset);
}

Triple triple(const size_t* values) {
  check(values != nullptr, CL_INVALID_VALUE);
  return {values[0], values[1], values[2]};
}

Triple extent_of(const size_t* region) {
  const Triple extent = triple(region);
  check(std::ranges::min(extent) != 0, CL_INVALID_VALUE);
  return extent;
}

// a * b + c. What does not fit is out of any bounds.
size_t multiply_add(size_t a, size_t b, size_t c) {
  size_t result = 0;
  check(!__builtin_mul_overflow(a, b, &result) && !__builtin_add_overflow(result, c, &result), CL_INVALID_VALUE);
  return result;
}

// With no start yet.
Region pitched(const size_t* region, size_t row_pitch, size_t slice_pitch) {
  const Triple extent = extent_of(region);
  if (row_pitch == 0) row_pitch = extent[0];
  const size_t least_slice = multiply_add(extent[1], row_pitch, 0);
  if (slice_pitch == 0) slice_pitch = least_slice;
  check(row_pitch >= extent[0] && slice_pitch >= least_slice && slice_pitch % row_pitch == 0, CL_INVALID_VALUE);
  return {nullptr, extent, row_pitch, slice_pitch};
}

size_t offset_of(const Region& layout, const Triple& at) {
  return multiply_add(at[2], layout.slice_pitch, multiply_add(at[1], layout.row_pitch, at[0]));
}

}  // namespace

// The rows of a region ascend, so one pass over both finds any pair that meets.
bool Region::overlaps(const Region& other) const {
  if (size() == 0 || other.size() == 0) return false;
  for (size_t mine = 0, theirs = 0; mine < rows() && theirs < other.rows();) {
    if (std::less_equal()(row(mine) + extent[0], other.row(theirs))) {
      ++mine;
    } else if (std::less_equal()(other.row(theirs) + other.extent[0], row(mine))) {
      ++theirs;
    } else {
      return true;
    }
  }
  return false;
}

Part use_buffer(Work& work, cl_mem handle, size_t offset, size_t size) {
  Memory& buffer = use_memory(work, handle, false);
  keep_within(offset, size, buffer.size);
  return {Region::linear(buffer.data + offset, size), &buffer};
}

Part use_rectangle(Work& work, cl_mem handle, const size_t* origin, const size_t* region, size_t row_pitch,
                   size_t slice_pitch) {
  Region layout = pitched(region, row_pitch, slice_pitch);
  const size_t span = offset_of(layout, {layout.extent[0], layout.extent[1] - 1, layout.extent[2] - 1});
  const Part spanned = use_buffer(work, handle, offset_of(layout, triple(origin)), span);
  layout.start = spanned.start;
  if (spanned.size() != span) layout.extent = {std::min(layout.extent[0], spanned.size()), 1, 1};  // Clamped.
  return {layout, spanned.memory};
}

Part use_image(Work& work, cl_mem handle, const size_t* origin, const size_t* region) {
  Memory& image = use_memory(work, handle, true);
  Triple at = triple(origin);
  Triple extent = extent_of(region);
  for (size_t i = 0; i < extent.size(); ++i) keep_within(at[i], extent[i], image.shape[i]);
  at[0] *= pixel_size;
  extent[0] *= pixel_size;
  Region part = Region::packed(image.data, {image.shape[0] * pixel_size, image.shape[1], image.shape[2]});
  part.extent = extent;
  if (part.size() != 0) part.start += offset_of(part, at);
  return {part, &image};
}

Region host_rectangle(const void* pointer, const size_t* origin, const size_t* region, size_t row_pitch,
                      size_t slice_pitch) {
  check(pointer != nullptr, CL_INVALID_VALUE);
  Region layout = pitched(region, row_pitch, slice_pitch);
  layout.start = static_cast<std::byte*>(const_cast<void*>(pointer)) + offset_of(layout, triple(origin));
  return layout;
}

// The extents differ only where a fault has clamped one.
void copy_region(const Region& to, const Region& from) {
  const size_t rows = std::min(to.rows(), from.rows());
  for (size_t i = 0; i < rows; ++i) std::memmove(to.row(i), from.row(i), std::min(to.extent[0], from.extent[0]));
}

Task copy_effect(const Region& to, const Region& from) {
  return [to, from] { copy_region(to, from); };
}

Task fill_effect(const Region& target, const void* pattern, size_t pattern_size) {
  using Pattern = std::array<std::byte, sizeof(cl_long16)>;
  check(pattern != nullptr && std::has_single_bit(pattern_size) && pattern_size <= sizeof(Pattern), CL_INVALID_VALUE);
  check(target.extent[0] % pattern_size == 0, CL_INVALID_VALUE);
  const auto kept = std::make_shared<Pattern>();
  copy_input(kept->data(), pattern, pattern_size, kept);
  return [=] {
    for (size_t i = 0; i < target.rows(); ++i) {
      std::byte* const row = target.row(i);
      for (size_t at = 0; at < target.extent[0]; at += pattern_size) std::memcpy(row + at, kept->data(), pattern_size);
    }
  };
}

Task discard_effect(const Region& target) {
  if (one_in(2)) return nullptr;
  return [target] {
    for (size_t i = 0; i < target.rows(); ++i) std::memset(target.row(i), rubbish, target.extent[0]);
  };
}

void check_map_flags(cl_map_flags flags) {
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) return require(12);
  check_flags(flags, CL_MAP_READ | CL_MAP_WRITE);
}

bool check_migration_flags(cl_mem_migration_flags flags) {
  check_flags(flags, CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
  return (flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
}

}  // namespace cllife::fault_driver

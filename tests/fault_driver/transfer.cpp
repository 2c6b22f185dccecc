// Commands that read, write, copy, fill and migrate memory objects.
#include "tests/fault_driver/command_buffer.hpp"
#include "tests/fault_driver/region.hpp"

namespace cllife::fault_driver {
namespace {

// OpenCL 2.1 dropped the error for reading, writing or copying nothing.
Part use_bytes(Work& work, cl_mem buffer, size_t offset, size_t size) {
  check(size != 0 || version() >= 21, CL_INVALID_VALUE);
  return use_buffer(work, buffer, offset, size);
}

Region host_bytes(const void* pointer, size_t size) {
  check(pointer != nullptr, CL_INVALID_VALUE);
  return Region::linear(pointer, size);
}

Region host_pixels(const Part& part, const void* pointer, size_t row_pitch, size_t slice_pitch) {
  check(pointer != nullptr && (slice_pitch == 0 || part.memory->is_layered()), CL_INVALID_VALUE);
  Region host = Region::packed(pointer, part.extent);
  if (row_pitch != 0) host.row_pitch = row_pitch;
  check(host.row_pitch >= part.extent[0], CL_INVALID_VALUE);
  host.slice_pitch = host.row_pitch * part.extent[1];
  if (slice_pitch == 0) return host;
  // The layers of a 1D array are this region's rows.
  size_t& layer_pitch = part.memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? host.row_pitch : host.slice_pitch;
  check(slice_pitch >= layer_pitch, CL_INVALID_VALUE);
  layer_pitch = slice_pitch;
  return host;
}

void to_host(Command& command, const Part& from, const Region& to, cl_bool blocking) {
  from.memory->check_host_access(true, false);
  command.use_pointer(to.start, 0);
  command.blocking = blocking != CL_FALSE;
  if (!fault("completion-synchronizes")) command.effect = copy_effect(to, from);
}

void from_host(Command& command, const Part& to, const Region& from, cl_bool blocking) {
  to.memory->check_host_access(false, true);
  // Before 2.2, a blocking write promises only that its source can be reused.
  if (blocking != CL_FALSE && version() < 22 && one_in(2)) {
    const Ref<std::byte> bytes = allocate(to.size());
    const Region staged = Region::packed(bytes.get(), to.extent);
    copy_region(staged, from);
    command.effect = [to, staged, bytes] { copy_region(to, staged); };
    command.flushes = true;
    return;
  }
  command.use_pointer(from.start, 0);
  command.blocking = blocking != CL_FALSE;
  command.effect = copy_effect(to, from);
}

void copy(Work& work, const Part& from, const Part& to) {
  if (from.overlaps(to)) {
    const bool siblings = !from.memory->is_image() && !to.memory->is_image() && from.memory->parent &&
                          from.memory->parent == to.memory->parent;
    check(from.memory != to.memory && !siblings, CL_MEM_COPY_OVERLAP);
    illegal("copies between overlapping memory objects, for which no error is named");
  }
  work.effect = copy_effect(to, from);
}

void read_buffer(Command& command, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void* to) {
  to_host(command, use_bytes(command, buffer, offset, size), host_bytes(to, size), blocking);
}

void write_buffer(Command& command, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, const void* from) {
  from_host(command, use_bytes(command, buffer, offset, size), host_bytes(from, size), blocking);
}

// `move` is to_host or from_host.
template <auto move, class Pointer>
void move_rectangle(Command& command, cl_mem buffer, cl_bool blocking, const size_t* origin, const size_t* host_origin,
                    const size_t* region, size_t row_pitch, size_t slice_pitch, size_t host_row_pitch,
                    size_t host_slice_pitch, Pointer host) {
  const Part part = use_rectangle(command, buffer, origin, region, row_pitch, slice_pitch);
  move(command, part, host_rectangle(host, host_origin, region, host_row_pitch, host_slice_pitch), blocking);
}

template <auto move, class Pointer>
void move_pixels(Command& command, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                 size_t row_pitch, size_t slice_pitch, Pointer host) {
  const Part part = use_image(command, image, origin, region);
  move(command, part, host_pixels(part, host, row_pitch, slice_pitch), blocking);
}

void copy_buffer(Work& work, cl_mem source, cl_mem target, size_t source_offset, size_t target_offset, size_t size) {
  const Part from = use_bytes(work, source, source_offset, size);
  copy(work, from, use_bytes(work, target, target_offset, size));
}

void copy_rectangle(Work& work, cl_mem source, cl_mem target, const size_t* source_origin, const size_t* target_origin,
                    const size_t* region, size_t source_row_pitch, size_t source_slice_pitch, size_t target_row_pitch,
                    size_t target_slice_pitch) {
  const Part from = use_rectangle(work, source, source_origin, region, source_row_pitch, source_slice_pitch);
  const Part to = use_rectangle(work, target, target_origin, region, target_row_pitch, target_slice_pitch);
  check(from.memory != to.memory || (from.row_pitch == to.row_pitch && from.slice_pitch == to.slice_pitch),
        CL_INVALID_VALUE);
  copy(work, from, to);
}

void copy_image(Work& work, cl_mem source, cl_mem target, const size_t* source_origin, const size_t* target_origin,
                const size_t* region) {
  const Part from = use_image(work, source, source_origin, region);
  copy(work, from, use_image(work, target, target_origin, region));
}

// The bytes of a buffer that hold the pixels, one row after another.
Part use_packed(Work& work, cl_mem buffer, size_t offset, const Part& pixels) {
  const Part bytes = use_buffer(work, buffer, offset, pixels.size());
  check(pixels.memory->source.lock().get() != bytes.memory, CL_INVALID_MEM_OBJECT);
  const bool clamped = bytes.size() != pixels.size();
  return clamped ? bytes : Part{Region::packed(bytes.start, pixels.extent), bytes.memory};
}

void copy_buffer_to_image(Work& work, cl_mem source, cl_mem image, size_t offset, const size_t* origin,
                          const size_t* region) {
  const Part to = use_image(work, image, origin, region);
  copy(work, use_packed(work, source, offset, to), to);
}

void copy_image_to_buffer(Work& work, cl_mem image, cl_mem target, const size_t* origin, const size_t* region,
                          size_t offset) {
  const Part from = use_image(work, image, origin, region);
  copy(work, from, use_packed(work, target, offset, from));
}

void fill_buffer(Work& work, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset, size_t size) {
  check(pattern_size != 0 && offset % pattern_size == 0, CL_INVALID_VALUE);
  work.effect = fill_effect(use_buffer(work, buffer, offset, size), pattern, pattern_size);
}

void fill_image(Work& work, cl_mem image, const void* colour, const size_t* origin, const size_t* region) {
  work.effect = fill_effect(use_image(work, image, origin, region), colour, pixel_size);
}

void migrate(Work& work, cl_uint count, const cl_mem* handles, cl_mem_migration_flags flags) {
  const bool discards = check_migration_flags(flags);
  for (cl_mem handle : nonempty_list(count, handles)) {
    const Ref<Memory> memory = get<Memory>(handle);
    work.use(memory);
    if (discards) append(work.effect, discard_effect(Region::linear(memory->data, memory->size)));
  }
}

}  // namespace

void add_transfer_calls(Api& api) {
  CLLIFE_CORE(clEnqueueReadBuffer, enqueued<CL_COMMAND_READ_BUFFER, read_buffer>);
  CLLIFE_CORE(clEnqueueWriteBuffer, enqueued<CL_COMMAND_WRITE_BUFFER, write_buffer>);
  CLLIFE_CORE(clEnqueueCopyBuffer, enqueued<CL_COMMAND_COPY_BUFFER, copy_buffer>);
  CLLIFE_CORE(clEnqueueFillBuffer, enqueued<CL_COMMAND_FILL_BUFFER, fill_buffer>, 12);
  CLLIFE_CORE(clEnqueueReadBufferRect, enqueued<CL_COMMAND_READ_BUFFER_RECT, move_rectangle<to_host, void*>>, 11);
  CLLIFE_CORE(clEnqueueWriteBufferRect, enqueued<CL_COMMAND_WRITE_BUFFER_RECT, move_rectangle<from_host, const void*>>,
              11);
  CLLIFE_CORE(clEnqueueCopyBufferRect, enqueued<CL_COMMAND_COPY_BUFFER_RECT, copy_rectangle>, 11);
  CLLIFE_CORE(clEnqueueMigrateMemObjects, enqueued<CL_COMMAND_MIGRATE_MEM_OBJECTS, migrate>, 12);
  CLLIFE_CORE(clEnqueueReadImage, enqueued<CL_COMMAND_READ_IMAGE, move_pixels<to_host, void*>>, 10, "images");
  CLLIFE_CORE(clEnqueueWriteImage, enqueued<CL_COMMAND_WRITE_IMAGE, move_pixels<from_host, const void*>>, 10, "images");
  CLLIFE_CORE(clEnqueueFillImage, enqueued<CL_COMMAND_FILL_IMAGE, fill_image>, 12, "images");
  CLLIFE_CORE(clEnqueueCopyImage, enqueued<CL_COMMAND_COPY_IMAGE, copy_image>, 10, "images");
  CLLIFE_CORE(clEnqueueCopyBufferToImage, enqueued<CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy_buffer_to_image>, 10,
              "images");
  CLLIFE_CORE(clEnqueueCopyImageToBuffer, enqueued<CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy_image_to_buffer>, 10,
              "images");
  add_recording<"clCommandCopyBufferKHR", copy_buffer>(api);
  add_recording<"clCommandCopyBufferRectKHR", copy_rectangle>(api);
  add_recording<"clCommandFillBufferKHR", fill_buffer>(api);
  add_recording<"clCommandFillImageKHR", fill_image, "images">(api);
  add_recording<"clCommandCopyImageKHR", copy_image, "images">(api);
  add_recording<"clCommandCopyBufferToImageKHR", copy_buffer_to_image, "images">(api);
  add_recording<"clCommandCopyImageToBufferKHR", copy_image_to_buffer, "images">(api);
}

}  // namespace cllife::fault_driver

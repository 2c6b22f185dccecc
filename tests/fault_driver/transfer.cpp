// Commands that read, write, copy, fill, map and migrate memory objects.
#include "tests/fault_driver/transfer.hpp"

#include <bit>

namespace cllife::fault_driver {
namespace {

using Bytes = std::span<std::byte>;

// These two have the command hold the object, and return the part of it that is meant.
Bytes use_buffer(Command& command, cl_mem handle, size_t offset, size_t size, bool image = false) {
  const Ref<Memory> memory = get<Memory>(handle);
  check(image ? memory->is_image() : memory->type == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT);
  command.use(memory);
  check(size != 0 && offset <= memory->size && size <= memory->size - offset, CL_INVALID_VALUE);
  return {memory->data + offset, size};
}

Bytes use_image(Command& command, cl_mem handle, const size_t* origin, const size_t* region) {
  check(origin != nullptr && region != nullptr && origin[1] == 0 && region[1] == 1, CL_INVALID_VALUE);
  return use_buffer(command, handle, origin[0] * pixel_size, region[0] * pixel_size, true);
}

Task copy_effect(void* to, const void* from, size_t size) {
  return [=] { std::memmove(to, from, size); };
}

void enqueue_read(const Ref<Command>& command, Bytes from, void* to, cl_bool blocking, cl_event* event) {
  check(to != nullptr, CL_INVALID_VALUE);
  if (!fault("completion-synchronizes")) command->effect = copy_effect(to, from.data(), from.size());
  enqueue(command, event, blocking);
}

void enqueue_write(const Ref<Command>& command, Bytes to, const void* from, cl_bool blocking, cl_event* event) {
  check(from != nullptr, CL_INVALID_VALUE);
  // Before 2.2, a blocking write promises only that its source can be reused.
  if (blocking != CL_FALSE && version() < 22 && one_in(2)) {
    const Ref<std::byte> staged = allocate(to.size());
    std::memcpy(staged.get(), from, to.size());
    command->effect = [to, staged] { std::memcpy(to.data(), staged.get(), to.size()); };
    enqueue(command, event);
    return flush(*command->queue);
  }
  command->effect = copy_effect(to.data(), from, to.size());
  enqueue(command, event, blocking);
}

void read_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, void* to,
                 cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_READ_BUFFER, wait_count, wait_list);
  enqueue_read(command, use_buffer(*command, buffer, offset, size), to, blocking, event);
}

void write_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, size_t offset, size_t size, const void* from,
                  cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_WRITE_BUFFER, wait_count, wait_list);
  enqueue_write(command, use_buffer(*command, buffer, offset, size), from, blocking, event);
}

void read_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                size_t /*row_pitch*/, size_t /*slice_pitch*/, void* to, cl_uint wait_count, const cl_event* wait_list,
                cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_READ_IMAGE, wait_count, wait_list);
  enqueue_read(command, use_image(*command, image, origin, region), to, blocking, event);
}

void write_image(cl_command_queue queue, cl_mem image, cl_bool blocking, const size_t* origin, const size_t* region,
                 size_t /*row_pitch*/, size_t /*slice_pitch*/, const void* from, cl_uint wait_count,
                 const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_WRITE_IMAGE, wait_count, wait_list);
  enqueue_write(command, use_image(*command, image, origin, region), from, blocking, event);
}

void copy_buffer(cl_command_queue queue, cl_mem source, cl_mem target, size_t source_offset, size_t target_offset,
                 size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_COPY_BUFFER, wait_count, wait_list);
  const Bytes from = use_buffer(*command, source, source_offset, size);
  const Bytes to = use_buffer(*command, target, target_offset, size);
  command->effect = copy_effect(to.data(), from.data(), size);
  enqueue(command, event);
}

void copy_buffer_to_image(cl_command_queue queue, cl_mem source, cl_mem image, size_t offset, const size_t* origin,
                          const size_t* region, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, wait_count, wait_list);
  const Bytes to = use_image(*command, image, origin, region);
  const Bytes from = use_buffer(*command, source, offset, to.size());
  command->effect = copy_effect(to.data(), from.data(), to.size());
  enqueue(command, event);
}

void fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset,
                 size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_FILL_BUFFER, wait_count, wait_list);
  command->effect = fill_effect(use_buffer(*command, buffer, offset, size).data(), size, pattern, pattern_size);
  enqueue(command, event);
}

void fill_image(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin, const size_t* region,
                cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_FILL_IMAGE, wait_count, wait_list);
  const Bytes to = use_image(*command, image, origin, region);
  command->effect = fill_effect(to.data(), to.size(), colour, pixel_size);
  enqueue(command, event);
}

// Brings a cache and host memory into line. Equal bytes are left alone: the host may be reading another mapping.
Task cache_effect(const Memory& memory, std::byte* to, const std::byte* from, size_t size) {
  return [&memory, to, from, size] {
    if (!memory.host_handed_back() && std::memcmp(to, from, size) != 0) std::memcpy(to, from, size);
  };
}

void* map_buffer(cl_command_queue queue, cl_mem handle, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  if ((flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0) require(12);
  const Ref<Command> command = new_command(queue, CL_COMMAND_MAP_BUFFER, wait_count, wait_list);
  std::byte* const data = use_buffer(*command, handle, offset, size).data();
  const Ref<Memory> buffer = get<Memory>(handle);
  std::byte* pointer = data;
  if (buffer->cached() && !fault("host-ptr-map")) {
    check(!buffer->host_handed_back(), CL_INVALID_MEM_OBJECT);
    pointer = buffer->host + offset;
    command->effect = cache_effect(*buffer, pointer, data, size);
  }
  enqueue(command, event, blocking);
  buffer->mappings.push_back({pointer, offset, size, flags != CL_MAP_READ});
  return pointer;
}

void unmap(cl_command_queue queue, cl_mem handle, void* pointer, cl_uint wait_count, const cl_event* wait_list,
           cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_UNMAP_MEM_OBJECT, wait_count, wait_list);
  const Ref<Memory> memory = get<Memory>(handle);
  command->use(memory);
  const auto mapping = std::ranges::find(memory->mappings, pointer, &Memory::Mapping::pointer);
  check(mapping != memory->mappings.end(), CL_INVALID_VALUE);
  if (mapping->writes) {
    command->effect = cache_effect(*memory, memory->data + mapping->offset, mapping->pointer, mapping->size);
  }
  memory->mappings.erase(mapping);
  enqueue(command, event);
}

void migrate(cl_command_queue queue, cl_uint count, const cl_mem* handles, cl_mem_migration_flags /*flags*/,
             cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, wait_count, wait_list);
  check(count != 0 && handles != nullptr, CL_INVALID_VALUE);
  for (cl_mem handle : std::span(handles, count)) command->use(get<Memory>(handle));
  enqueue(command, event);
}

}  // namespace

Task fill_effect(void* target, size_t size, const void* pattern, size_t pattern_size) {
  using Pattern = std::array<std::byte, sizeof(cl_long16)>;
  check(pattern != nullptr && std::has_single_bit(pattern_size) && pattern_size <= sizeof(Pattern), CL_INVALID_VALUE);
  check(size % pattern_size == 0, CL_INVALID_VALUE);
  const auto kept = std::make_shared<Pattern>();
  copy_input(kept->data(), pattern, pattern_size, kept);
  return [=] {
    for (size_t at = 0; at < size; at += pattern_size) {
      std::memcpy(static_cast<std::byte*>(target) + at, kept->data(), pattern_size);
    }
  };
}

void add_transfer_calls(Api& api) {
  CLLIFE_CORE(clEnqueueReadBuffer, read_buffer);
  CLLIFE_CORE(clEnqueueWriteBuffer, write_buffer);
  CLLIFE_CORE(clEnqueueCopyBuffer, copy_buffer);
  CLLIFE_CORE(clEnqueueFillBuffer, fill_buffer, 12);
  CLLIFE_CORE(clEnqueueMapBuffer, map_buffer);
  CLLIFE_CORE(clEnqueueUnmapMemObject, unmap);
  CLLIFE_CORE(clEnqueueMigrateMemObjects, migrate, 12);
  CLLIFE_CORE(clEnqueueReadImage, read_image, 10, "images");
  CLLIFE_CORE(clEnqueueWriteImage, write_image, 10, "images");
  CLLIFE_CORE(clEnqueueFillImage, fill_image, 12, "images");
  CLLIFE_CORE(clEnqueueCopyBufferToImage, copy_buffer_to_image, 10, "images");
}

}  // namespace cllife::fault_driver

// Mapping buffers and images.
#include "tests/fault_driver/region.hpp"

namespace cllife::fault_driver {
namespace {

// Brings a cache and host memory into line. Equal bytes are left alone: the host may be reading another mapping.
Task cache_effect(const Memory& memory, const Region& to, const Region& from) {
  return [&memory, to, from] {
    for (size_t i = 0; i < to.rows() && !memory.host_handed_back(); ++i) {
      if (std::memcmp(to.row(i), from.row(i), to.extent[0]) != 0) std::memcpy(to.row(i), from.row(i), to.extent[0]);
    }
  };
}

// In the object or in any of its sub-buffers.
bool mapped_for_writing(const Memory& memory, const Region& region) {
  const auto meets = [&](const Memory::Mapping& mapping) { return mapping.writes && mapping.data.overlaps(region); };
  return (!memory.dropped() && std::ranges::any_of(memory.mappings, meets)) ||
         std::ranges::any_of(memory.sub_buffers, [&](const Memory* part) { return mapped_for_writing(*part, region); });
}

void* map(const Ref<Command>& command, const Part& part, cl_bool blocking, cl_map_flags flags, cl_event* event) {
  const auto memory = std::static_pointer_cast<Memory>(part.memory->shared_from_this());
  check_map_flags(flags);
  const bool writes = (flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION)) != 0;
  memory->check_host_access((flags & CL_MAP_READ) != 0, writes);
  const Memory& whole = memory->parent && !memory->is_image() ? *memory->parent : *memory;
  check(!writes || !mapped_for_writing(whole, part), CL_INVALID_OPERATION);
  Region shown = part;
  if (memory->cached() && !fault("host-ptr-map")) {
    check(!memory->host_handed_back(), CL_INVALID_MEM_OBJECT);
    shown.start = memory->host + (part.start - memory->data);
    command->effect = cache_effect(*memory, shown, part);
  }
  if (flags == CL_MAP_WRITE_INVALIDATE_REGION) append(command->effect, discard_effect(shown));
  command->blocking = blocking != CL_FALSE;
  enqueue(command, event);
  memory->mappings.push_back({shown, part, writes});
  return shown.start;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint wait_count, const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_MAP_BUFFER, wait_count, wait_list);
  check(size != 0, CL_INVALID_VALUE);
  return map(command, use_buffer(*command, buffer, offset, size), blocking, flags, event);
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags, const size_t* origin,
                const size_t* region, size_t* row_pitch, size_t* slice_pitch, cl_uint wait_count,
                const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_MAP_IMAGE, wait_count, wait_list);
  const Part part = use_image(*command, image, origin, region);
  const bool layered = part.memory->is_layered();
  const size_t layer_pitch = part.memory->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? part.row_pitch : part.slice_pitch;
  check(row_pitch != nullptr && (slice_pitch != nullptr || !layered), CL_INVALID_VALUE);
  void* const pointer = map(command, part, blocking, flags, event);
  *row_pitch = part.row_pitch;
  if (slice_pitch != nullptr) *slice_pitch = layered ? layer_pitch : 0;
  return pointer;
}

void unmap(Command& command, cl_mem handle, void* pointer) {
  const Ref<Memory> memory = get<Memory>(handle);
  check(memory->type != CL_MEM_OBJECT_PIPE, CL_INVALID_MEM_OBJECT);
  command.use(memory);
  const auto mapping = std::ranges::find(memory->mappings, pointer,
                                         [](const Memory::Mapping& each) -> void* { return each.shown.start; });
  check(mapping != memory->mappings.end(), CL_INVALID_VALUE);
  if (mapping->writes) command.effect = cache_effect(*memory, mapping->data, mapping->shown);
  command.accepted = [memory, mapping] { memory->mappings.erase(mapping); };
}

}  // namespace

void add_map_calls(Api& api) {
  CLLIFE_CORE(clEnqueueMapBuffer, map_buffer);
  CLLIFE_CORE(clEnqueueMapImage, map_image, 10, "images");
  CLLIFE_CORE(clEnqueueUnmapMemObject, enqueued<CL_COMMAND_UNMAP_MEM_OBJECT, unmap>);
}

}  // namespace cllife::fault_driver

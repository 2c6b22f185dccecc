// The kinds of object that more than one file needs.
#pragma once

#include <deque>

#include "tests/fault_driver/object.hpp"

namespace cllife::fault_driver {

inline constexpr std::size_t base_alignment = 128;
inline constexpr std::size_t max_allocation = std::size_t{1} << 27;
inline constexpr std::size_t max_image_side = 2048;
inline constexpr std::size_t max_group_size = 256;
inline constexpr cl_uint max_packet_size = 1024;
inline constexpr cl_uint device_queue_size = 1 << 18;
inline constexpr std::size_t pixel_size = 4 * sizeof(cl_uint);

inline constexpr int rubbish = 0x6b;

using Triple = std::array<std::size_t, 3>;

// Aligned, and filled with rubbish.
Ref<std::byte> allocate(std::size_t size);

cl_platform_id the_platform();

struct Device : Kind<cl_device_id, CL_INVALID_DEVICE> {
  Ref<Device> parent;
  cl_device_type type = CL_DEVICE_TYPE_CPU;
  cl_uint units = 4;
  std::vector<cl_device_partition_property> partition;  // How it was made from its parent.

  bool partitionable() const { return has("sub-devices") && units > 1; }
};
using Devices = std::vector<Ref<Device>>;

// Never empty.
Devices root_devices(cl_device_type type);
// The device, which has to be one of `known`.
Ref<Device> get_device(cl_device_id handle, const Devices& known);
// The same for a list, where an empty one means all.
Devices get_devices(cl_uint count, const cl_device_id* handles, const Devices& known);

// SVM, or unified shared memory.
struct Allocation {
  Ref<std::byte> bytes;
  std::size_t size = 0;
  cl_unified_shared_memory_type_intel type = CL_MEM_TYPE_UNKNOWN_INTEL;  // Unknown for SVM.
  cl_mem_alloc_flags_intel flags = 0;
  Ref<Device> device;
  bool freed = false;

  bool is_svm() const { return type == CL_MEM_TYPE_UNKNOWN_INTEL; }
  std::size_t size_from(const void* pointer) const {
    return bytes.get() + size - static_cast<const std::byte*>(pointer);
  }
};

struct Command;
struct Queue;

struct Context : Kind<cl_context, CL_INVALID_CONTEXT> {
  using Notify = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);
  using Print = void(CL_CALLBACK*)(const char*, std::size_t, std::size_t, void*);

  Context();
  ~Context() override;
  void released() override;
  void distort(std::vector<Task>& due) override;

  void detach();
  void notify_error();
  void sometimes_notify_error();
  Ref<Allocation> add_allocation(std::size_t size);
  void free_allocation(const Ref<Allocation>& allocation);
  // The allocation that `pointer` lies in, or null. It may be one that was freed lately.
  Ref<Allocation> allocation_at(const void* pointer) const;
  // The same, but aborts on a freed one.
  Ref<Allocation> live_allocation_at(const void* pointer) const;

  Devices devices;
  std::vector<cl_context_properties> properties;
  Notify notify = nullptr;
  Print print = nullptr;
  void* user_data = nullptr;
  std::vector<Queue*> queues;
  std::map<const Device*, std::weak_ptr<Queue>> default_queues;
  std::map<const void*, Ref<Allocation>> allocations;
  // Freed allocations whose addresses are not reused yet, so that a use is told from one of system SVM.
  std::vector<const void*> quarantine;
  // Owned objects other than events, running commands and error callbacks on their way.
  unsigned attachments = 0;
  // Deleted as soon as it is dropped and has no attachments, without regard to events and waiting commands.
  // Never with a fault, where a terminated command would cloud the evidence.
  bool hasty = settings().faults == 0 && one_in(4);
  bool terminable = false;
  bool terminated = false;
  bool had_buffer = false;  // For the crash/last-context fault.

 private:
  void delete_if_hasty();
};

struct Queue : Kind<cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
  ~Queue() override { std::erase(context->queues, this); }
  void released() override;

  bool in_order() const { return (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0; }
  bool on_device() const { return (properties & CL_QUEUE_ON_DEVICE) != 0; }
  bool profiles() const { return (properties & CL_QUEUE_PROFILING_ENABLE) != 0; }

  Ref<Device> device;
  cl_command_queue_properties properties = 0;
  std::vector<cl_queue_properties> property_list;
  cl_uint size = device_queue_size;
  std::deque<Ref<Command>> pending;
  bool eager = one_in(2);  // Flushes by itself.
  bool stuck = false;      // For the hang fault.
};

struct Event : Kind<cl_event, CL_INVALID_EVENT> {
  struct Callback {
    cl_int status;
    void(CL_CALLBACK* function)(cl_event, cl_int, void*);
    void* data;
  };

  void released() override;
  bool attached() const override { return false; }

  bool ended() const { return status <= CL_COMPLETE; }
  // Posts the callbacks that the new status calls for.
  void reach(cl_int new_status);

  Ref<Queue> queue;  // Null for a user event.
  cl_command_type type = CL_COMMAND_USER;
  cl_int status = CL_QUEUED;
  std::vector<Callback> callbacks;
  std::array<cl_ulong, CL_QUEUED + 1> reached_at{};  // By status, if the queue profiles.
};

cl_ulong nanoseconds();

// Bytes in rows and slices.
struct Region {
  static Region linear(const void* start, std::size_t size) { return packed(start, {size, 1, 1}); }
  static Region packed(const void* start, const Triple& extent) {
    return {static_cast<std::byte*>(const_cast<void*>(start)), extent, extent[0], extent[0] * extent[1]};
  }

  std::size_t size() const { return extent[0] * extent[1] * extent[2]; }
  std::size_t rows() const { return extent[1] * extent[2]; }
  std::byte* row(std::size_t index) const {
    return start + index / extent[1] * slice_pitch + index % extent[1] * row_pitch;
  }
  bool overlaps(const Region& other) const;

  std::byte* start;
  Triple extent;  // Bytes in a row, rows in a slice, and slices.
  std::size_t row_pitch;
  std::size_t slice_pitch;
};

struct Memory : Kind<cl_mem, CL_INVALID_MEM_OBJECT> {
  struct Mapping {
    Region shown;  // What the application was given.
    Region data;
    bool writes;
  };

  ~Memory() override;
  void released() override;
  void distort(std::vector<Task>& due) override;

  bool is_image() const { return type != CL_MEM_OBJECT_BUFFER && type != CL_MEM_OBJECT_PIPE; }
  bool is_layered() const {
    return type == CL_MEM_OBJECT_IMAGE1D_ARRAY || type == CL_MEM_OBJECT_IMAGE2D_ARRAY || type == CL_MEM_OBJECT_IMAGE3D;
  }
  void check_host_access(bool reads, bool writes) const;
  bool cached() const { return host != nullptr && host != data; }
  // Only a fault lets this happen to an object that is still in use.
  bool host_handed_back() const { return destructors_due || (parent && parent->destructors_due); }

  cl_mem_object_type type = CL_MEM_OBJECT_BUFFER;
  cl_mem_flags flags = 0;
  std::size_t offset = 0;
  std::size_t size = 0;
  std::byte* data = nullptr;  // What commands work on.
  std::byte* host = nullptr;  // From CL_MEM_USE_HOST_PTR.
  Ref<std::byte> storage;     // Keeps `data` valid, unless that is plain host memory.
  Ref<Memory> parent;         // The source, if this object holds it.
  std::weak_ptr<Memory> source;
  std::vector<Memory*> sub_buffers;
  std::vector<Mapping> mappings;
  std::vector<cl_mem_properties> properties;
  Triple shape{};           // An image's pixels along each coordinate, or a pipe's packet size and packets.
  unsigned recordings = 0;  // Recorded commands that name it.
  bool over_svm = false;
};

// These check the flags, and leave the object unpublished.
Ref<Memory> new_memory(cl_context context, cl_mem_object_type type, cl_mem_flags flags, std::size_t size, void* host);
Ref<Memory> new_view(const Ref<Memory>& source, cl_mem_object_type type, cl_mem_flags flags, cl_buffer_region region);
void check_memory_flags(cl_mem_flags flags);
// No property is defined, so the list is null or empty.
std::vector<cl_mem_properties> memory_properties(const cl_mem_properties* list);

struct Sampler : Kind<cl_sampler, CL_INVALID_SAMPLER> {
  cl_bool normalized = CL_TRUE;
  cl_addressing_mode addressing = CL_ADDRESS_CLAMP;
  cl_filter_mode filter = CL_FILTER_NEAREST;
  std::vector<cl_sampler_properties> properties;
};

}  // namespace cllife::fault_driver

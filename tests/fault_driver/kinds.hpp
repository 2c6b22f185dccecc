// The kinds of object that more than one file needs.
#pragma once

#include <deque>

#include "tests/fault_driver/object.hpp"

namespace cllife::fault_driver {

inline constexpr std::size_t base_alignment = 128;
inline constexpr std::size_t pixel_size = 4 * sizeof(cl_uint);

// Aligned, and filled with rubbish.
Ref<std::byte> allocate(std::size_t size);

cl_platform_id the_platform();

struct Device : Kind<cl_device_id, CL_INVALID_DEVICE> {
  Ref<Device> parent;
  cl_uint units = 4;
};

struct Command;
struct Queue;

struct Context : Kind<cl_context, CL_INVALID_CONTEXT> {
  using Notify = void(CL_CALLBACK*)(const char*, const void*, std::size_t, void*);
  using Print = void(CL_CALLBACK*)(const char*, std::size_t, std::size_t, void*);
  struct Allocation {
    Ref<std::byte> bytes;
    std::size_t size;
  };

  void released() override;
  void distort(std::vector<Task>& due) override;

  void detach();
  void notify_error();
  void sometimes_notify_error();
  // The SVM allocation that `pointer` lies in, or null.
  Ref<std::byte> svm_at(const void* pointer) const;

  Ref<Device> device;
  std::vector<cl_context_properties> properties;
  Notify notify = nullptr;
  Print print = nullptr;
  void* user_data = nullptr;
  std::vector<Queue*> queues;
  std::weak_ptr<Queue> default_queue;
  std::map<const void*, Allocation> svm;
  // Owned objects other than events, running commands and error callbacks on their way.
  unsigned attachments = 0;
  // Deleted as soon as it is dropped and has no attachments, without regard to events and waiting commands.
  // Never with a fault, where a terminated command would cloud the evidence.
  bool hasty = settings().faults == 0 && one_in(4);
  bool terminable = false;
  bool terminated = false;

 private:
  void delete_if_hasty();
};

struct Queue : Kind<cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
  ~Queue() override { std::erase(context->queues, this); }
  void released() override;

  cl_command_queue_properties properties = 0;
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
};

struct Memory : Kind<cl_mem, CL_INVALID_MEM_OBJECT> {
  struct Mapping {
    std::byte* pointer;
    std::size_t offset;
    std::size_t size;
    bool writes;
  };

  ~Memory() override;
  void released() override;
  void distort(std::vector<Task>& due) override;

  bool is_image() const { return type != CL_MEM_OBJECT_BUFFER && type != CL_MEM_OBJECT_PIPE; }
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
};

struct Sampler : Kind<cl_sampler, CL_INVALID_SAMPLER> {};

struct Program : Kind<cl_program, CL_INVALID_PROGRAM> {
  void released() override;
  void distort(std::vector<Task>& due) override;

  bool executable() const { return status == CL_BUILD_SUCCESS && binary_type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE; }

  std::string source;
  cl_build_status status = CL_BUILD_NONE;
  cl_program_binary_type binary_type = CL_PROGRAM_BINARY_TYPE_NONE;
  unsigned kernels = 0;
};

}  // namespace cllife::fault_driver

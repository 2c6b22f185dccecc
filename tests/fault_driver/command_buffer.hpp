// cl_khr_command_buffer, in the revision that the settings name.
#pragma once

#include "support/remap.hpp"
#include "tests/fault_driver/kernel.hpp"

namespace cllife::fault_driver {

// Names that only some revisions of the headers have.
inline constexpr cl_device_info supported_queue_properties_query = 0x129A;
inline constexpr cl_bitfield simultaneous_use_capability = 1 << 2;
inline constexpr cl_bitfield out_of_order_capability = 1 << 3;

void require_revision(Revision least);

// It holds the objects that it names. A launch holds its kernel, but not the arguments.
struct Recorded : Work {
  std::optional<Launch> launch;
  std::vector<std::size_t> after;  // The earlier commands that it has to follow.
  bool barrier = false;
};

struct CommandBuffer : Kind<cl_command_buffer_khr, CL_INVALID_COMMAND_BUFFER_KHR> {
  ~CommandBuffer() override;

  Ref<Queue> queue;
  std::vector<Recorded> recorded;
  std::vector<cl_properties> properties;
  std::weak_ptr<Event> last_submission;
  std::optional<std::size_t> last_barrier;
  bool simultaneous = false;
  bool finalized = false;
};

// The arguments that every recording call has.
struct Recording {
  cl_command_buffer_khr buffer;
  cl_command_queue queue;
  const cl_properties* properties;
  cl_uint wait_count;
  const cl_sync_point_khr* wait_list;
  cl_sync_point_khr* sync_point;
  cl_mutable_command_khr* mutable_handle;
};

void record(const Recording& call, const std::function<void(Recorded&)>& plan);

// Makes both forms of a clCommand* function from a plan, as Enqueuer does.
template <auto plan>
struct Recorder;

template <class Target, class... Args, void (*plan)(Target&, Args...)>
struct Recorder<plan> {
  static void with_properties(cl_command_buffer_khr buffer, cl_command_queue queue, const cl_properties* properties,
                              Args... args, cl_uint wait_count, const cl_sync_point_khr* wait_list,
                              cl_sync_point_khr* sync_point, cl_mutable_command_khr* mutable_handle) {
    record({buffer, queue, properties, wait_count, wait_list, sync_point, mutable_handle},
           [&](Recorded& recorded) { plan(recorded, args...); });
  }
  static void without_properties(cl_command_buffer_khr buffer, cl_command_queue queue, Args... args, cl_uint wait_count,
                                 const cl_sync_point_khr* wait_list, cl_sync_point_khr* sync_point,
                                 cl_mutable_command_khr* mutable_handle) {
    with_properties(buffer, queue, nullptr, args..., wait_count, wait_list, sync_point, mutable_handle);
  }
};

template <CallName name, auto plan, Feature feature = Feature{}>
void add_recording(Api& api, bool takes_properties = revision() >= 5) {
  if (!has("cl_khr_command_buffer")) return;
  api.extensions[name.text] = takes_properties
                                  ? Entry<name, &Recorder<plan>::with_properties, 12, feature>::address()
                                  : Entry<name, &Recorder<plan>::without_properties, 12, feature>::address();
}

}  // namespace cllife::fault_driver

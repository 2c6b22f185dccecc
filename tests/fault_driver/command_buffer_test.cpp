// Recorded commands, in the revisions that differ.
#include <set>

#include "tests/fault_driver/scene.hpp"

namespace cllife::fault_driver {
namespace {

// The headers have only one revision's signature, so this has both.
template <class... Properties>
cl_int record_fill(cl_command_buffer_khr recording, cl_mem buffer, cl_uint value, const cl_sync_point_khr* after,
                   cl_sync_point_khr* point, Properties... properties) {
  using Fill = cl_int (*)(cl_command_buffer_khr, cl_command_queue, Properties..., cl_mem, const void*, size_t, size_t,
                          size_t, cl_uint, const cl_sync_point_khr*, cl_sync_point_khr*, void*);
  const auto fill =
      reinterpret_cast<Fill>(clGetExtensionFunctionAddressForPlatform(platform(), "clCommandFillBufferKHR"));
  return fill(recording, nullptr, properties..., buffer, &value, sizeof value, 0, sizeof(Data),
              after != nullptr ? 1 : 0, after, point, nullptr);
}

constexpr const cl_properties* no_properties = nullptr;

struct Recording {
  explicit Recording(cl_command_queue queue)
      : handle(EXTENSION(clCreateCommandBufferKHR)(1, &queue, nullptr, nullptr)) {}
  ~Recording() { EXPECT_CL(EXTENSION(clReleaseCommandBufferKHR)(handle)); }

  void finalize() const { EXPECT_CL(EXTENSION(clFinalizeCommandBufferKHR)(handle)); }
  cl_int submit(cl_event after = nullptr) const {
    return EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, handle, after != nullptr ? 1 : 0,
                                                after != nullptr ? &after : nullptr, nullptr);
  }

  cl_command_buffer_khr handle;
};

TEST(CommandBuffer, ReordersUnlessASyncPointForbidsIt) {
  std::array<std::set<cl_uint>, 2> results;
  for (int round = 0; round < rounds; ++round) {
    const Scene scene(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const Recording recording(scene.queue);
    const bool ordered = round % 2 == 1;
    cl_sync_point_khr first = 1;
    EXPECT_EQ(record_fill(recording.handle, scene.buffer, 3, &first, nullptr, no_properties),
              CL_INVALID_SYNC_POINT_WAIT_LIST_KHR);
    EXPECT_CL(record_fill(recording.handle, scene.buffer, 1, nullptr, &first, no_properties));
    EXPECT_CL(record_fill(recording.handle, scene.buffer, 2, ordered ? &first : nullptr, nullptr, no_properties));
    EXPECT_EQ(recording.submit(), CL_INVALID_OPERATION);
    recording.finalize();
    EXPECT_EQ(record_fill(recording.handle, scene.buffer, 3, nullptr, nullptr, no_properties), CL_INVALID_OPERATION);
    EXPECT_CL(recording.submit());
    EXPECT_CL(clFinish(scene.queue));
    results[ordered ? 1 : 0].insert(scene.read());
  }
  EXPECT_EQ(results[0], (std::set<cl_uint>{1, 2}));
  EXPECT_EQ(results[1], (std::set<cl_uint>{2}));
}

// What a recorded fill of a sub-buffer that is then dropped leaves in the parent.
template <class... Properties>
cl_uint fill_through_dropped(Properties... properties) {
  const Scene scene;
  const Recording recording(scene.queue);
  const cl_buffer_region region{0, sizeof(Data)};
  cl_mem part = clCreateSubBuffer(scene.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  EXPECT_CL(record_fill(recording.handle, part, 9, nullptr, nullptr, properties...));
  EXPECT_CL(clReleaseMemObject(part));
  recording.finalize();
  EXPECT_CL(recording.submit());
  return scene.read();
}

TEST(CommandBufferDeathTest, HoldsItsMemoryObjectsUnlessFaulty) {
  expect_pass("CLLIFE_FAULT", "command-buffer-lifetime/holds",
              [] { EXPECT_EQ(fill_through_dropped(no_properties), 0U); });
  expect_pass("CLLIFE_FAULT_COMMAND_BUFFER", "0.9.4", [] { EXPECT_EQ(fill_through_dropped(), 9U); });
  EXPECT_EQ(fill_through_dropped(no_properties), 9U);
}

cl_int submit_while_pending() {
  const Scene scene;
  const Recording recording(scene.queue);
  cl_event gate = clCreateUserEvent(scene.context, nullptr);
  recording.finalize();
  EXPECT_CL(recording.submit(gate));
  const cl_int code = recording.submit();
  EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
  EXPECT_CL(clReleaseEvent(gate));
  return code;
}

TEST(CommandBufferDeathTest, IsRefusedWhilePendingOnlyBefore098) {
  expect_pass("CLLIFE_FAULT_COMMAND_BUFFER", "0.9.8", [] { EXPECT_CL(submit_while_pending()); });
  EXPECT_EQ(submit_while_pending(), CL_INVALID_OPERATION);
}

}  // namespace
}  // namespace cllife::fault_driver

// Ranges, rectangles and images, and the calls on them that are refused.
#include <numeric>

#include "tests/fault_driver/scene.hpp"

namespace cllife::fault_driver {
namespace {

using Triple = std::array<size_t, 3>;
constexpr Triple zero{};
constexpr cl_image_format format{CL_RGBA, CL_UNSIGNED_INT32};

Data counting() {
  Data data{};
  std::iota(data.begin(), data.end(), 0);
  return data;
}

cl_int read_bytes(const Scene& scene, cl_mem buffer, size_t offset, size_t size, cl_uint wait_count = 0,
                  const cl_event* wait_list = nullptr) {
  Data data{};
  cl_event event = nullptr;
  const cl_int code =
      clEnqueueReadBuffer(scene.queue, buffer, CL_TRUE, offset, size, data.data(), wait_count, wait_list, &event);
  EXPECT_EQ(event != nullptr, code == CL_SUCCESS);
  if (event != nullptr) clReleaseEvent(event);
  return code;
}

TEST(Transfer, RectanglesMayInterleaveButNotOverlap) {
  const Scene scene;
  const Data data = counting();
  const Triple column{4, 4, 1};
  const Triple beside{4, 0, 0};
  const Triple below{0, 1, 0};
  const Triple shorter{4, 3, 1};
  EXPECT_CL(clEnqueueWriteBufferRect(scene.queue, scene.buffer, CL_TRUE, zero.data(), beside.data(), column.data(), 16,
                                     0, 8, 0, data.data(), 0, nullptr, nullptr));
  const auto copy = [&](const Triple& to, const Triple& region) {
    return clEnqueueCopyBufferRect(scene.queue, scene.buffer, scene.buffer, zero.data(), to.data(), region.data(), 16,
                                   0, 16, 0, 0, nullptr, nullptr);
  };
  EXPECT_CL(copy(beside, column));
  EXPECT_EQ(copy(below, shorter), CL_MEM_COPY_OVERLAP);
  EXPECT_EQ(copy(below, column), CL_INVALID_VALUE);
  EXPECT_EQ(scene.words(), (Data{1, 1, 0, 0, 3, 3, 0, 0, 5, 5, 0, 0, 7, 7, 0, 0}));
}

TEST(Transfer, APixelOfEachImageTypeIsCopiedAndMappedInItsPlace) {
  const std::array<std::pair<cl_mem_object_type, Triple>, 5> last_pixels{{{CL_MEM_OBJECT_IMAGE1D, {1, 0, 0}},
                                                                          {CL_MEM_OBJECT_IMAGE1D_ARRAY, {1, 2, 0}},
                                                                          {CL_MEM_OBJECT_IMAGE2D, {1, 1, 0}},
                                                                          {CL_MEM_OBJECT_IMAGE2D_ARRAY, {1, 1, 2}},
                                                                          {CL_MEM_OBJECT_IMAGE3D, {1, 1, 3}}}};
  const Triple pixel{1, 1, 1};
  const std::array<cl_uint, 4> colour{1, 2, 3, 4};
  for (int round = 0; round < rounds; ++round) {
    const auto& [type, last] = last_pixels[round % last_pixels.size()];
    std::vector<cl_uint> host((last[0] + 1) * (last[1] + 1) * (last[2] + 1) * colour.size());
    const Scene scene;
    const cl_image_desc description{type, 2, 2, 4, 3, 0, 0, 0, 0, {}};
    cl_mem image = clCreateImage(scene.context, CL_MEM_USE_HOST_PTR, &format, &description, host.data(), nullptr);
    const Triple beyond{last[0], last[1], last[2] + 1};
    EXPECT_EQ(clEnqueueFillImage(scene.queue, image, colour.data(), beyond.data(), pixel.data(), 0, nullptr, nullptr),
              CL_INVALID_VALUE);
    EXPECT_CL(clEnqueueFillImage(scene.queue, image, colour.data(), zero.data(), pixel.data(), 0, nullptr, nullptr));
    EXPECT_CL(
        clEnqueueCopyImage(scene.queue, image, image, zero.data(), last.data(), pixel.data(), 0, nullptr, nullptr));
    EXPECT_CL(clEnqueueCopyImageToBuffer(scene.queue, image, scene.buffer, last.data(), pixel.data(), 4, 0, nullptr,
                                         nullptr));
    size_t row_pitch = 0;
    size_t slice_pitch = 0;
    void* mapped = clEnqueueMapImage(scene.queue, image, CL_TRUE, CL_MAP_READ, last.data(), pixel.data(), &row_pitch,
                                     &slice_pitch, 0, nullptr, nullptr, nullptr);
    ASSERT_EQ(mapped, &host[host.size() - colour.size()]);
    ASSERT_EQ(host.back(), colour.back());
    EXPECT_EQ(slice_pitch, ask<size_t>(clGetImageInfo, image, CL_IMAGE_SLICE_PITCH));
    EXPECT_CL(clEnqueueUnmapMemObject(scene.queue, image, mapped, 0, nullptr, nullptr));
    EXPECT_CL(clReleaseMemObject(image));
    ASSERT_EQ(scene.words(), (Data{0, 1, 2, 3, 4}));
  }
}

TEST(Transfer, SubBuffersInheritAccessAndMayOnlyNarrowIt) {
  const Scene scene;
  const cl_buffer_region region{512, 64};
  constexpr cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
  cl_mem parent = clCreateBuffer(scene.context, flags, 1024, nullptr, nullptr);
  cl_mem part = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
  EXPECT_EQ(ask<cl_mem_flags>(clGetMemObjectInfo, part, CL_MEM_FLAGS), flags);
  EXPECT_EQ(read_bytes(scene, part, 0, 4), CL_INVALID_OPERATION);
  for (const cl_mem_flags wider : {CL_MEM_READ_WRITE, CL_MEM_HOST_READ_ONLY, CL_MEM_ALLOC_HOST_PTR}) {
    EXPECT_EQ(code_of(clCreateSubBuffer, parent, wider, CL_BUFFER_CREATE_TYPE_REGION, &region), CL_INVALID_VALUE);
  }
  EXPECT_EQ(code_of(clCreateSubBuffer, part, 0, CL_BUFFER_CREATE_TYPE_REGION, &region), CL_INVALID_MEM_OBJECT);
  for (cl_mem memory : {part, parent}) EXPECT_CL(clReleaseMemObject(memory));
}

TEST(Transfer, RefusedCallsKeepNoReferenceAndLeaveAMappingInPlace) {
  for (int round = 0; round < rounds; ++round) {
    Log log;
    {
      const Scene scene;
      const Scene other;
      cl_event foreign = other.fill(1);
      EXPECT_CL(clSetMemObjectDestructorCallback(scene.buffer, Log::write<cl_mem>, log.entry('d')));
      EXPECT_EQ(read_bytes(scene, scene.buffer, 0, 4, 1, nullptr), CL_INVALID_EVENT_WAIT_LIST);
      EXPECT_EQ(read_bytes(scene, scene.buffer, 0, 4, 1, &foreign), CL_INVALID_CONTEXT);
      EXPECT_EQ(read_bytes(other, scene.buffer, 0, 4), CL_INVALID_CONTEXT);
      EXPECT_EQ(read_bytes(scene, scene.buffer, 4, SIZE_MAX), CL_INVALID_VALUE);
      void* mapped =
          clEnqueueMapBuffer(scene.queue, scene.buffer, CL_TRUE, CL_MAP_WRITE, 0, 8, 0, nullptr, nullptr, nullptr);
      EXPECT_EQ(
          code_of(clEnqueueMapBuffer, scene.queue, scene.buffer, CL_TRUE, CL_MAP_WRITE, 4, 8, 0, nullptr, nullptr),
          CL_INVALID_OPERATION);
      EXPECT_EQ(clEnqueueUnmapMemObject(scene.queue, scene.buffer, mapped, 0, &foreign, nullptr),
                CL_INVALID_EVENT_WAIT_LIST);
      EXPECT_CL(clEnqueueUnmapMemObject(scene.queue, scene.buffer, mapped, 0, nullptr, nullptr));
      EXPECT_EQ(clEnqueueUnmapMemObject(scene.queue, scene.buffer, mapped, 0, nullptr, nullptr), CL_INVALID_VALUE);
      EXPECT_CL(clReleaseEvent(foreign));
    }
    ASSERT_EQ(log.await(1), "d");
  }
}

TEST(TransferDeathTest, ReadingNothingIsAnErrorOnlyBefore21) {
  expect_pass("CLLIFE_FAULT_VERSION", "2.0", [] {
    const Scene scene;
    EXPECT_EQ(read_bytes(scene, scene.buffer, 0, 0), CL_INVALID_VALUE);
  });
  const Scene scene;
  EXPECT_CL(read_bytes(scene, scene.buffer, 0, 0));
}

TEST(TransferDeathTest, FaultsLeakOrAcceptWhatIsToBeRefused) {
  expect_pass("CLLIFE_FAULT", "refused-call-is-inert/accepts", [] {
    const Scene scene;
    EXPECT_CL(read_bytes(scene, scene.buffer, 8, sizeof(Data)));
  });
  expect_pass("CLLIFE_FAULT", "refused-call-is-inert", [] {
    cl_uint most = 0;  // Only some objects count the driver's own references.
    for (int round = 0; round < rounds; ++round) {
      const Scene scene;
      EXPECT_EQ(read_bytes(scene, scene.buffer, 0, 4, 1, nullptr), CL_INVALID_EVENT_WAIT_LIST);
      most = std::max(most, ask<cl_uint>(clGetMemObjectInfo, scene.buffer, CL_MEM_REFERENCE_COUNT));
    }
    EXPECT_EQ(most, 2U);
  });
}

}  // namespace
}  // namespace cllife::fault_driver

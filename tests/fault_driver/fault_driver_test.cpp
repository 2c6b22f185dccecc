// With no fault the driver conforms, whichever liberties it takes. Each scenario is repeated to meet many of them.
#include <CL/cl_ext.h>
#include <gtest/gtest.h>

#include <array>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <set>
#include <string>
#include <thread>

namespace {

constexpr int rounds = 300;
constexpr size_t items = 16;
using Data = std::array<cl_uint, items>;

#define EXPECT_CL(call) EXPECT_EQ(call, CL_SUCCESS)
#define EXTENSION(name) reinterpret_cast<decltype(&(name))>(clGetExtensionFunctionAddressForPlatform(platform(), #name))

cl_platform_id platform() {
  setenv("OCL_ICD_VENDORS", FAULT_DRIVER_PATH, 1);
  cl_platform_id found = nullptr;
  EXPECT_CL(clGetPlatformIDs(1, &found, nullptr));
  return found;
}

cl_device_id root_device() {
  static const cl_device_id root = [] {
    cl_device_id found = nullptr;
    EXPECT_CL(clGetDeviceIDs(platform(), CL_DEVICE_TYPE_ALL, 1, &found, nullptr));
    return found;
  }();
  return root;
}

// Collects one letter for each callback.
class Log {
 public:
  void* entry(char letter) { return &entries_.emplace_back(this, letter); }

  template <class... Ignored>
  static void CL_CALLBACK write(Ignored... /*ignored*/, void* data) {
    const auto [log, letter] = *static_cast<Entry*>(data);
    const std::lock_guard held(log->lock_);
    log->text_ += letter;
    log->grew_.notify_all();
  }

  std::string await(size_t length) {
    std::unique_lock held(lock_);
    grew_.wait(held, [&] { return text_.size() >= length; });
    return text_;
  }

 private:
  using Entry = std::pair<Log*, char>;
  std::deque<Entry> entries_;
  std::mutex lock_;
  std::condition_variable grew_;
  std::string text_;
};

struct Scene {
  explicit Scene(cl_command_queue_properties properties = 0) {
    const std::array<cl_context_properties, 3> terminable{CL_CONTEXT_TERMINATE_KHR, CL_TRUE, 0};
    context = clCreateContext(terminable.data(), 1, &device, nullptr, nullptr, nullptr);
    queue = clCreateCommandQueue(context, device, properties, nullptr);
    buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof host, host.data(), nullptr);
  }
  ~Scene() {
    EXPECT_CL(clFinish(queue));
    EXPECT_CL(clReleaseMemObject(buffer));
    EXPECT_CL(clReleaseCommandQueue(queue));
    EXPECT_CL(clReleaseContext(context));
  }

  cl_kernel kernel(const char* name) const {
    cl_program program = clCreateProgramWithSource(context, 1, &name, nullptr, nullptr);
    EXPECT_CL(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    cl_kernel made = clCreateKernel(program, name, nullptr);
    EXPECT_CL(clReleaseProgram(program));
    EXPECT_CL(clSetKernelArg(made, 0, sizeof buffer, &buffer));
    return made;
  }
  cl_event fill(cl_uint value, cl_event after = nullptr) const {
    cl_event event = nullptr;
    EXPECT_CL(clEnqueueFillBuffer(queue, buffer, &value, sizeof value, 0, sizeof host, after != nullptr ? 1 : 0,
                                  after != nullptr ? &after : nullptr, &event));
    return event;
  }
  cl_uint read() const {
    Data data{};
    EXPECT_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data.data(), 0, nullptr, nullptr));
    return data.back();
  }

  Data host{};
  cl_device_id device = root_device();
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;
};

cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  EXPECT_CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

TEST(FaultDriver, DestructorsRunNewestFirstAndSubBuffersBeforeTheirParent) {
  for (int round = 0; round < rounds; ++round) {
    Log log;
    {
      const Scene scene;
      const cl_buffer_region region{0, 16};
      cl_mem slice = clCreateSubBuffer(scene.buffer, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
      EXPECT_CL(clSetMemObjectDestructorCallback(scene.buffer, Log::write<cl_mem>, log.entry('c')));
      EXPECT_CL(clSetMemObjectDestructorCallback(scene.buffer, Log::write<cl_mem>, log.entry('b')));
      EXPECT_CL(clSetMemObjectDestructorCallback(slice, Log::write<cl_mem>, log.entry('a')));
      EXPECT_CL(clReleaseMemObject(slice));
    }
    ASSERT_EQ(log.await(3), "abc");
  }
}

TEST(FaultDriver, ContextDroppedWithWorkInFlightIsDeletedAndLosesNoCallback) {
  for (int round = 0; round < rounds; ++round) {
    Log log;
    cl_device_id device = root_device();
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    cl_event event = nullptr;
    EXPECT_CL(clSetContextDestructorCallback(context, Log::write<cl_context>, log.entry('x')));
    EXPECT_CL(clEnqueueMarker(queue, &event));
    EXPECT_CL(clSetEventCallback(event, CL_COMPLETE, Log::write<cl_event, cl_int>, log.entry('x')));
    EXPECT_CL(clReleaseEvent(event));
    EXPECT_CL(clReleaseContext(context));
    EXPECT_CL(clReleaseCommandQueue(queue));
    ASSERT_EQ(log.await(2), "xx");
  }
}

TEST(FaultDriver, DroppedKernelsRunAndAMapShowsTheResultInHostMemory) {
  for (int round = 0; round < rounds; ++round) {
    const Scene scene;
    cl_kernel kernel = scene.kernel("add");
    const cl_uint step = 7;
    EXPECT_CL(clSetKernelArg(kernel, 1, sizeof step, &step));
    for (cl_kernel each : {clCloneKernel(kernel, nullptr), kernel}) {
      EXPECT_CL(clEnqueueNDRangeKernel(scene.queue, each, 1, nullptr, &items, nullptr, 0, nullptr, nullptr));
      EXPECT_CL(clReleaseKernel(each));
    }
    void* mapped = clEnqueueMapBuffer(scene.queue, scene.buffer, CL_TRUE, CL_MAP_READ, 0, sizeof(Data), 0, nullptr,
                                      nullptr, nullptr);
    ASSERT_EQ(mapped, scene.host.data());
    ASSERT_EQ(scene.host.back(), 2 * step);
    EXPECT_CL(clEnqueueUnmapMemObject(scene.queue, scene.buffer, mapped, 0, nullptr, nullptr));
  }
}

TEST(FaultDriver, OutOfOrderQueuesReorderUnlessAWaitListForbidsIt) {
  std::array<std::set<cl_uint>, 2> results;
  for (int round = 0; round < rounds; ++round) {
    const Scene scene(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    const bool ordered = round % 2 == 1;
    cl_event first = scene.fill(1);
    EXPECT_CL(clReleaseEvent(scene.fill(2, ordered ? first : nullptr)));
    EXPECT_CL(clReleaseEvent(first));
    EXPECT_CL(clEnqueueBarrier(scene.queue));
    results[ordered ? 1 : 0].insert(scene.read());
  }
  EXPECT_EQ(results[0], (std::set<cl_uint>{1, 2}));
  EXPECT_EQ(results[1], (std::set<cl_uint>{2}));
}

TEST(FaultDriver, FailedUserEventTerminatesItsWaiters) {
  for (int round = 0; round < rounds; ++round) {
    const Scene scene;
    cl_event gate = clCreateUserEvent(scene.context, nullptr);
    cl_event gated = scene.fill(1, gate);
    EXPECT_CL(clSetUserEventStatus(gate, -1));
    EXPECT_EQ(clSetUserEventStatus(gate, CL_COMPLETE), CL_INVALID_OPERATION);
    EXPECT_EQ(clWaitForEvents(1, &gated), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    ASSERT_EQ(scene.read(), 0U);
    for (cl_event event : {gate, gated}) EXPECT_CL(clReleaseEvent(event));
  }
}

TEST(FaultDriver, TerminationEndsPendingCommandsAndRefusesNewObjects) {
  const auto terminate = EXTENSION(clTerminateContextKHR);
  for (int round = 0; round < rounds; ++round) {
    const Scene scene;
    cl_event gate = clCreateUserEvent(scene.context, nullptr);
    cl_event gated = scene.fill(1, gate);
    EXPECT_CL(terminate(scene.context));
    ASSERT_EQ(status_of(gated), CL_CONTEXT_TERMINATED_KHR);
    cl_int code = CL_SUCCESS;
    EXPECT_EQ(clCreateUserEvent(scene.context, &code), nullptr);
    EXPECT_EQ(code, CL_CONTEXT_TERMINATED_KHR);
    EXPECT_CL(clSetUserEventStatus(gate, CL_COMPLETE));
    for (cl_event event : {gate, gated}) EXPECT_CL(clReleaseEvent(event));
  }
}

TEST(FaultDriver, SemaphoreOrdersADroppedCommandBufferBeforeAnotherQueue) {
  const std::array<cl_properties, 3> binary{CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
  for (int round = 0; round < rounds; ++round) {
    const Scene scene;
    cl_command_queue other = clCreateCommandQueue(scene.context, scene.device, 0, nullptr);
    cl_kernel kernel = scene.kernel("slow_bump");
    auto* semaphore = EXTENSION(clCreateSemaphoreWithPropertiesKHR)(scene.context, binary.data(), nullptr);
    auto* recording = EXTENSION(clCreateCommandBufferKHR)(1, &other, nullptr, nullptr);
    EXPECT_CL(EXTENSION(clCommandNDRangeKernelKHR)(recording, nullptr, nullptr, kernel, 1, nullptr, &items, nullptr, 0,
                                                   nullptr, nullptr, nullptr));
    EXPECT_CL(clReleaseKernel(kernel));
    EXPECT_CL(EXTENSION(clFinalizeCommandBufferKHR)(recording));
    EXPECT_CL(EXTENSION(clEnqueueCommandBufferKHR)(0, nullptr, recording, 0, nullptr, nullptr));
    EXPECT_CL(EXTENSION(clEnqueueSignalSemaphoresKHR)(other, 1, &semaphore, nullptr, 0, nullptr, nullptr));
    EXPECT_CL(EXTENSION(clEnqueueWaitSemaphoresKHR)(scene.queue, 1, &semaphore, nullptr, 0, nullptr, nullptr));
    EXPECT_CL(EXTENSION(clReleaseCommandBufferKHR)(recording));
    EXPECT_CL(EXTENSION(clReleaseSemaphoreKHR)(semaphore));
    EXPECT_CL(clReleaseCommandQueue(other));
    ASSERT_EQ(scene.read(), 1U);
  }
}

TEST(FaultDriver, SvmSurvivesThreadsThatShareAQueue) {
  const Scene scene;
  const auto work = [&] {
    for (cl_uint round = 0; round < rounds; ++round) {
      void* svm = clSVMAlloc(scene.context, 0, sizeof(Data), 0);
      cl_uint seen = 0;
      EXPECT_CL(clEnqueueSVMMemFill(scene.queue, svm, &round, sizeof round, sizeof(Data), 0, nullptr, nullptr));
      EXPECT_CL(clEnqueueSVMMemcpy(scene.queue, CL_TRUE, &seen, svm, sizeof seen, 0, nullptr, nullptr));
      EXPECT_CL(clEnqueueSVMFree(scene.queue, 1, &svm, nullptr, nullptr, 0, nullptr, nullptr));
      ASSERT_EQ(seen, round);
    }
  };
  const std::jthread other(work);
  work();
}

TEST(FaultDriver, FailedBuildCallsItsCallback) {
  const Scene scene;
  const char* source = "#error";
  for (int round = 0; round < rounds; ++round) {
    Log log;
    cl_program program = clCreateProgramWithSource(scene.context, 1, &source, nullptr, nullptr);
    const cl_int code = clBuildProgram(program, 0, nullptr, "", Log::write<cl_program>, log.entry('b'));
    EXPECT_TRUE(code == CL_SUCCESS || code == CL_BUILD_PROGRAM_FAILURE);
    log.await(1);
    cl_build_status status = CL_BUILD_NONE;
    EXPECT_CL(clGetProgramBuildInfo(program, scene.device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status, nullptr));
    ASSERT_EQ(status, CL_BUILD_ERROR);
    EXPECT_CL(clReleaseProgram(program));
  }
}

// Each dies in a fresh process, which reads the switches anew.
void expect_abort(const char* variable, const char* value, void (*scenario)(), const char* message) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH((setenv(variable, value, 1), scenario()), message);
}

TEST(FaultDriverDeathTest, AbortsOnWhatTheApplicationMustNotDo) {
  const auto use_svm = [] { clSVMAlloc(Scene().context, 0, 4, 0); };
  expect_abort("CLLIFE_FAULT", "no-such-fault", use_svm, "unknown name 'no-such-fault'");
  expect_abort("CLLIFE_FAULT_WITHOUT", "svm", use_svm, "clSVMAlloc: needs svm");
  expect_abort("CLLIFE_FAULT_VERSION", "3.0/1.1", [] { clRetainDevice(root_device()); }, "needs OpenCL 1.2");
  const auto release_twice = [] { clReleaseMemObject(Scene().buffer); };
  expect_abort("CLLIFE_FAULT", "", release_twice, "clReleaseMemObject: was given a dropped handle");
}

}  // namespace

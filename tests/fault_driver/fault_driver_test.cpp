// With no fault the driver conforms, whichever liberties it takes. Each scenario is repeated to meet many of them.
#include <set>
#include <thread>

#include "tests/fault_driver/scene.hpp"

namespace cllife::fault_driver {
namespace {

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

TEST(FaultDriver, SystemAndUnifiedMemoryWorkAndABlockingFreeWaits) {
  for (int round = 0; round < rounds; ++round) {
    const Scene scene;
    auto* usm = static_cast<cl_uint*>(
        EXTENSION(clSharedMemAllocINTEL)(scene.context, nullptr, nullptr, sizeof(Data), 0, nullptr));
    const cl_uint seven = 7;
    Data system{};
    EXPECT_EQ(ask<void*>(EXTENSION(clGetMemAllocInfoINTEL), scene.context, usm + 3, CL_MEM_ALLOC_BASE_PTR_INTEL), usm);
    EXPECT_CL(
        EXTENSION(clEnqueueMemFillINTEL)(scene.queue, usm, &seven, sizeof seven, sizeof(Data), 0, nullptr, nullptr));
    EXPECT_CL(clEnqueueSVMMemFill(scene.queue, system.data(), &seven, sizeof seven, sizeof seven, 0, nullptr, nullptr));
    EXPECT_CL(
        EXTENSION(clEnqueueMemcpyINTEL)(scene.queue, CL_FALSE, &system[2], usm + 1, sizeof seven, 0, nullptr, nullptr));
    EXPECT_EQ(EXTENSION(clMemFreeINTEL)(scene.context, usm + 1), CL_INVALID_VALUE);
    EXPECT_CL(EXTENSION(clMemBlockingFreeINTEL)(scene.context, usm));
    ASSERT_EQ(system, (Data{7, 0, 7}));
  }
}

TEST(FaultDriverDeathTest, CrashFaultsNeedTheirOccasion) {
  const auto keep_a_queue = [] {
    clRetainCommandQueue(Scene().queue);
    std::exit(0);
  };
  expect_abort("CLLIFE_FAULT", "crash/exit", keep_a_queue, "");
  expect_pass("CLLIFE_FAULT", "crash/exit", [] { const Scene scene; });
  expect_abort(
      "CLLIFE_FAULT", "crash/last-context",
      [] {
        for (int i = 0; i < 2; ++i) const Scene scene;
      },
      "");
  expect_pass("CLLIFE_FAULT", "crash/last-context", [] {
    const Scene lasting;
    for (int i = 0; i < 2; ++i) const Scene scene;
  });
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
}  // namespace cllife::fault_driver

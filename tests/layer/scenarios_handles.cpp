// References, handles, kernel arguments and leaks.

#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "tests/layer/scenario.hpp"

namespace scenario {

SCENARIO(double_release) {
  cl_mem buffer = w.buffer();
  if (!w.buggy) must(clRetainMemObject(buffer));
  must(clReleaseMemObject(buffer));
  BLAMED(clReleaseMemObject(buffer));
}

SCENARIO(release_of_a_living_parent) {
  cl_mem parent = w.buffer();
  cl_mem slice = sub_buffer(parent);
  must(clReleaseMemObject(parent));
  if (w.buggy) BLAMED(clReleaseMemObject(parent));
  clReleaseMemObject(slice);
}

SCENARIO(release_of_a_query_result) {
  cl_context queried = nullptr;
  must(clGetCommandQueueInfo(w.queue, CL_QUEUE_CONTEXT, sizeof queried, static_cast<void*>(&queried), nullptr));
  if (!w.buggy) must(clRetainContext(queried));
  must(clReleaseContext(queried));
  BLAMED(clReleaseContext(std::exchange(w.context, nullptr)));
}

SCENARIO(retain_of_a_dropped_parent) {
  cl_mem parent = w.buffer();
  cl_mem slice = sub_buffer(parent);
  if (w.buggy) must(clReleaseMemObject(parent));
  must(clGetMemObjectInfo(slice, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof parent, static_cast<void*>(&parent), nullptr));
  if (BLAMED(clRetainMemObject(parent)) == CL_SUCCESS) must(clReleaseMemObject(parent));
  if (!w.buggy) must(clReleaseMemObject(parent));
  must(clReleaseMemObject(slice));
}

SCENARIO(stale_handle_among_new_buffers) {
  cl_mem stale = w.buffer();
  if (w.buggy) must(clReleaseMemObject(stale));
  std::vector<cl_mem> later;
  for (int i = 0; i < 1000; ++i) {
    must(clReleaseMemObject(w.buffer()));
    later.push_back(w.buffer());
  }
  size_t size = 0;
  BLAMED(clGetMemObjectInfo(stale, CL_MEM_SIZE, sizeof size, &size, nullptr));
  if (!w.buggy) later.push_back(stale);
  for (cl_mem buffer : later) must(clReleaseMemObject(buffer));
}

SCENARIO(dropped_event_in_a_wait_list) {
  cl_event event = w.marker();
  must(clFinish(w.queue));
  if (w.buggy) must(clReleaseEvent(event));
  BLAMED(clEnqueueMarkerWithWaitList(w.queue, 1, &event, nullptr));
  if (!w.buggy) must(clReleaseEvent(event));
}

SCENARIO(wrong_kind) {
  cl_mem buffer = w.buffer();
  if (w.buggy) BLAMED(clFlush(reinterpret_cast<cl_command_queue>(buffer)));
  must(clReleaseMemObject(buffer));
}

SCENARIO(dropped_argument_at_the_set) {
  cl_kernel kernel = w.kernel();
  cl_mem buffer = w.buffer();
  if (w.buggy) must(clReleaseMemObject(buffer));
  BLAMED(clSetKernelArg(kernel, 0, sizeof buffer, static_cast<void*>(&buffer)));
  if (!w.buggy) must(clReleaseMemObject(buffer));
  must(clReleaseKernel(kernel));
}

SCENARIO(dropped_argument_at_the_launch) {
  cl_kernel kernel = w.kernel("-w");
  cl_mem parent = w.buffer();
  cl_mem slice = sub_buffer(parent);
  must(clSetKernelArg(kernel, 0, sizeof parent, static_cast<void*>(&parent)));
  must(clReleaseMemObject(parent));
  if (!w.buggy) must(clSetKernelArg(kernel, 0, sizeof slice, static_cast<void*>(&slice)));
  BLAMED(clEnqueueNDRangeKernel(w.queue, kernel, 1, nullptr, &words, nullptr, 0, nullptr, nullptr));
  must(clReleaseKernel(kernel));
  must(clReleaseMemObject(slice));
}

SCENARIO(argument_of_the_wrong_kind) {
  cl_kernel kernel = w.kernel();
  BLAMED(clSetKernelArg(kernel, w.buggy ? 0 : 1, sizeof w.queue, static_cast<void*>(&w.queue)));
  must(clReleaseKernel(kernel));
}

SCENARIO(sampler_as_an_argument) {
  const char* source = "kernel void take(global int* data, sampler_t how) {}";
  cl_program program = clCreateProgramWithSource(w.context, 1, &source, nullptr, nullptr);
  must(clBuildProgram(program, 0, nullptr, "-cl-kernel-arg-info", nullptr, nullptr));
  cl_kernel kernel = clCreateKernel(program, "take", nullptr);
  cl_sampler sampler = clCreateSampler(w.context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST, nullptr);
  BLAMED(clSetKernelArg(kernel, w.buggy ? 0 : 1, sizeof sampler, static_cast<void*>(&sampler)));
  must(clReleaseSampler(sampler));
  must(clReleaseKernel(kernel));
  must(clReleaseProgram(program));
}

SCENARIO(argument_set_by_two_threads) {
  cl_kernel kernel = w.kernel();
  std::mutex mutex;
  const auto set = [&] {
    for (cl_ulong step = 0; step < 100000; ++step) {
      const std::lock_guard lock(mutex);
      must(clSetKernelArg(kernel, 1, sizeof step, &step));
    }
  };
  std::thread other(set);
  set();
  other.join();
  must(clReleaseKernel(kernel));
}

SCENARIO(number_that_equals_a_handle) {
  for (const char* options : {"-w", "-cl-kernel-arg-info"}) {
    cl_kernel kernel = w.kernel(options);
    cl_mem data = w.buffer();
    cl_mem number = w.buffer();
    must(clSetKernelArg(kernel, 0, sizeof data, static_cast<void*>(&data)));
    must(clSetKernelArg(kernel, 1, sizeof number, static_cast<void*>(&number)));
    must(clReleaseMemObject(number));
    w.launch(kernel);
    must(clSetKernelArg(kernel, 1, sizeof number, static_cast<void*>(&number)));
    must(clReleaseMemObject(data));
    must(clReleaseKernel(kernel));
  }
}

SCENARIO(leak_in_a_loop) {
  for (int i = 0; i < 3000; ++i) {
    cl_mem buffer = clCreateBuffer(w.context, 0, bytes, nullptr, nullptr);
    if (i == 0) blame(__LINE__ - 1);
    if (!w.buggy) must(clReleaseMemObject(buffer));
  }
}

SCENARIO(buffer_of_another_context) {
  const World other;
  cl_mem buffer = w.buggy ? other.buffer() : w.buffer();
  int word = 0;
  BLAMED(clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
  must(clReleaseMemObject(buffer));
}

SCENARIO(argument_of_another_context) {
  const World other;
  cl_mem buffer = other.buffer();
  cl_kernel kernel = w.kernel();
  // The second parameter is a number.
  BLAMED(clSetKernelArg(kernel, w.buggy ? 0 : 1, sizeof buffer, static_cast<void*>(&buffer)));
  must(clReleaseKernel(kernel));
  must(clReleaseMemObject(buffer));
}

static void hold(cl_mem buffer) { must(clRetainMemObject(buffer)); }
static void borrow(cl_mem buffer) { hold(buffer); }
static void keep(cl_mem buffer) { hold(buffer); }

SCENARIO(extra_retain) {
  cl_mem buffer = BLAMED(clCreateBuffer(w.context, 0, bytes, nullptr, nullptr));
  for (int i = 0; i < 2000; ++i) {
    borrow(buffer);
    must(clReleaseMemObject(buffer));
  }
  if (w.buggy) keep(buffer);
  must(clReleaseMemObject(buffer));
}

static cl_mem cache(const World& w) { return w.buffer(); }
static cl_mem scratch(const World& w) { return w.buffer(); }
static cl_mem forgotten(const World& w) { return w.buffer(); }

SCENARIO(leaks_through_one_helper) {
  cache(w);
  for (int i = 0; i < 3000; ++i) must(clReleaseMemObject(scratch(w)));
  if (w.buggy) forgotten(w);
}

SCENARIO(leaked_kernel_of_many) {
  cl_program program = w.program();
  must(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  cl_kernel kernels[4];
  BLAMED(clCreateKernelsInProgram(program, 4, kernels, nullptr));
  if (!w.buggy) must(clReleaseKernel(kernels[0]));
  must(clReleaseProgram(program));
}

SCENARIO(leaked_command_buffer) {
  const auto create = reinterpret_cast<clCreateCommandBufferKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(w.platform, "clCreateCommandBufferKHR"));
  const auto release = reinterpret_cast<clReleaseCommandBufferKHR_fn>(
      clGetExtensionFunctionAddressForPlatform(w.platform, "clReleaseCommandBufferKHR"));
  cl_command_buffer_khr commands = BLAMED(create(1, &w.queue, nullptr, nullptr));
  if (!w.buggy) must(release(commands));
}

SCENARIO(released_at_exit) {
  static struct Holder {
    cl_mem buffer;
    ~Holder() { must(clReleaseMemObject(buffer)); }
  } holder{w.buffer()};
  static cl_mem other = w.buffer();
  std::atexit([] { must(clReleaseMemObject(other)); });
}

SCENARIO(handles_of_unknown_origin) {
  // An ICD's objects begin with its own dispatch table, and a call through that passes no layer.
  const auto* driver = *reinterpret_cast<cl_icd_dispatch**>(w.context);
  for (int i = 0; i < 100; ++i) {
    must(clReleaseMemObject(w.buffer()));
    cl_mem unseen = driver->clCreateBuffer(w.context, 0, bytes, nullptr, nullptr);
    must(clRetainMemObject(unseen));
    must(clReleaseMemObject(unseen));
    must(clReleaseMemObject(unseen));
  }
}

SCENARIO(null_arguments) {
  must(clRetainMemObject(nullptr) - CL_INVALID_MEM_OBJECT);
  must(clWaitForEvents(1, nullptr) - CL_INVALID_VALUE);
  must(clCreateBuffer(w.context, 0, 0, nullptr, nullptr) == nullptr ? CL_SUCCESS : CL_INVALID_VALUE);
  cl_mem buffer = w.buffer();
  must(clSetMemObjectDestructorCallback(buffer, nullptr, nullptr) - CL_INVALID_VALUE);
  must(clEnqueueWriteBuffer(w.queue, buffer, CL_FALSE, 0, bytes, nullptr, 0, nullptr, nullptr) - CL_INVALID_VALUE);
  must(clReleaseMemObject(buffer));
  for (int i = 0; i < 3; ++i) must(clReleaseDevice(w.device));
}

SCENARIO(many_threads) {
  cl_mem shared = w.buffer();
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 10000; ++i) {
          must(clRetainMemObject(shared));
          cl_mem own = w.buffer();
          if (i % 100 == 0) {
            int* host = host_words();
            await(w.write(own, host));
            std::free(host);
          }
          must(clReleaseMemObject(own));
          must(clReleaseMemObject(shared));
        }
      });
    }
  }
  must(clReleaseMemObject(shared));
}

}  // namespace scenario

// Prints how many calls a second a driver takes from a plain loop of the calls that the fuzzer makes most.

#include <CL/cl.h>

#include <array>
#include <chrono>
#include <cstdio>

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) return 2;
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  long calls = 0;
  const auto call = [&](auto result) {
    ++calls;
    return result;
  };
  const auto start = std::chrono::steady_clock::now();
  const auto seconds = [&] { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(); };
  while (seconds() < 3) {
    cl_command_queue queue = call(clCreateCommandQueue(context, device, 0, nullptr));
    std::array<std::array<char, 64>, 4> data{};
    for (auto& bytes : data) {
      cl_mem buffer = call(clCreateBuffer(context, CL_MEM_READ_WRITE, 1024, nullptr, nullptr));
      cl_event event = nullptr;
      cl_int status = 0;
      call(clRetainMemObject(buffer));
      call(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes.size(), bytes.data(), 0, nullptr, nullptr));
      call(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, bytes.size(), bytes.data(), 0, nullptr, &event));
      call(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
      call(clReleaseMemObject(buffer));
      call(clReleaseMemObject(buffer));
      if (call(clWaitForEvents(1, &event)) != CL_SUCCESS) return 1;
      call(clReleaseEvent(event));
    }
    call(clFinish(queue));
    call(clReleaseCommandQueue(queue));
  }
  std::printf("%.0f\n", static_cast<double>(calls) / seconds());
}

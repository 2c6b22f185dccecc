// What the driver's tests share.
#pragma once

#include <CL/cl_ext.h>
#include <gtest/gtest.h>

#include <array>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <string>
#include <vector>

namespace cllife::fault_driver {

inline constexpr int rounds = 300;
inline constexpr size_t items = 16;
using Data = std::array<cl_uint, items>;

#define EXPECT_CL(call) EXPECT_EQ(call, CL_SUCCESS)
#define EXTENSION(name) reinterpret_cast<decltype(&(name))>(clGetExtensionFunctionAddressForPlatform(platform(), #name))

inline cl_platform_id platform() {
  setenv("OCL_ICD_VENDORS", FAULT_DRIVER_PATH, 1);
  cl_platform_id found = nullptr;
  EXPECT_CL(clGetPlatformIDs(1, &found, nullptr));
  return found;
}

inline cl_device_id root_device() {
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
  cl_uint read() const { return words().back(); }
  Data words() const {
    Data data{};
    EXPECT_CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data.data(), 0, nullptr, nullptr));
    return data;
  }

  Data host{};
  cl_device_id device = root_device();
  cl_context context;
  cl_command_queue queue;
  cl_mem buffer;
};

inline cl_int status_of(cl_event event) {
  cl_int status = CL_QUEUED;
  EXPECT_CL(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  return status;
}

// `leading` is what the query takes before the size.
template <class T>
T ask(auto query, auto... leading) {
  T answer{};
  EXPECT_CL(query(leading..., sizeof answer, &answer, nullptr));
  return answer;
}

// The code that a function which makes something gives in its last argument.
cl_int code_of(auto create, auto... arguments) {
  cl_int code = CL_SUCCESS;
  create(arguments..., &code);
  return code;
}

// Each dies in a fresh process, which reads the switches anew.
inline void expect_abort(const char* variable, const char* value, void (*scenario)(), const char* message) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH((setenv(variable, value, 1), scenario()), message);
}

// Checks a scenario in such a process.
inline void expect_pass(const char* variable, const char* value, void (*scenario)()) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((setenv(variable, value, 1), scenario(), std::exit(testing::Test::HasFailure())),
              testing::ExitedWithCode(0), "")
      << value;
}

}  // namespace cllife::fault_driver

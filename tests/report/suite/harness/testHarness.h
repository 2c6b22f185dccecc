// As much of the interface of the Khronos conformance suite's harness as an exported test uses, so that such tests can
// be run without the suite. main() runs the one test on the first device.
#pragma once

#include <CL/cl_ext.h>

#include <cstdio>

// Debian's headers lack these.
using clSetMemObjectDestructorAPPLE_fn = decltype(&clSetMemObjectDestructorAPPLE);
using clSVMAllocARM_fn = decltype(&clSVMAllocARM);
using clSVMFreeARM_fn = decltype(&clSVMFreeARM);
using clEnqueueSVMFreeARM_fn = decltype(&clEnqueueSVMFreeARM);

enum test_status { TEST_PASS = 0, TEST_FAIL = 1, TEST_SKIPPED_ITSELF = -100 };

#define log_info printf
#define print_error(code, message) printf("ERROR: %s! (%d)\n", message, code)

int the_test(cl_device_id device);
#define REGISTER_TEST_VERSION(name, version) int the_test(cl_device_id device)

int main() {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS) return 2;
  if (clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) return 2;
  const int result = the_test(device);
  return result == TEST_SKIPPED_ITSELF ? 77 : result;
}

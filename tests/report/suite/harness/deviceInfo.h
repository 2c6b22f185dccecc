#pragma once

#include <CL/cl.h>

#include <cstring>

inline bool is_extension_available(cl_device_id device, const char* name) {
  static char all[65536];
  clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof all, all, nullptr);
  return std::strstr(all, name) != nullptr;
}

// A C program that opens the loader itself, leaks a context, and says whether a shared C++ library has come in.

#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#define CALL(name) ((typeof(name)*)dlsym(loader, #name))

int main(void) {
  void* loader = dlopen("libOpenCL.so.1", RTLD_NOW | RTLD_LOCAL);
  if (dlopen("libstdc++.so.6", RTLD_NOW | RTLD_NOLOAD) != NULL) puts("libstdc++ is loaded");
  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  CALL(clGetPlatformIDs)(1, &platform, NULL);
  CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL);
  printf("blame %d\n", __LINE__ + 1);
  CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
  return dlclose(loader);
}

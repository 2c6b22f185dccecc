// Stands for an installed library that keeps its default context until the process ends.

#include <CL/cl.h>

cl_context default_context(cl_device_id device) {
  static cl_context context;
  if (context == NULL) context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  return context;
}

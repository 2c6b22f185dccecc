#pragma once

/// The functions that the broken layer can break.
// clang-format off
#define CLLIFE_CORE_CALLS(X) \
  X(clCreateContext) X(clReleaseContext) X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clCreateBuffer) \
  X(clRetainMemObject) X(clReleaseMemObject) X(clSetMemObjectDestructorCallback) X(clCreateUserEvent) \
  X(clSetUserEventStatus) X(clSetEventCallback) X(clGetEventInfo) X(clReleaseEvent) X(clEnqueueMarkerWithWaitList) \
  X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clCreateKernel) X(clEnqueueNDRangeKernel) X(clFlush) X(clFinish) \
  X(clWaitForEvents)
// clang-format on

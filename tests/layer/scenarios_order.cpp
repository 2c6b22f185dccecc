// Commands that are ordered, or waited for, in ways that are easy to miss.

#include <unistd.h>

#include <atomic>
#include <thread>

#include "tests/layer/scenario.hpp"

namespace scenario {

SCENARIO(upload_behind_a_very_long_queue) {
  cl_mem buffer = w.buffer();
  int* source = host_words();
  cl_event upload = w.write(buffer, source);
  must(clFlush(w.queue));
  cl_command_queue queue = w.second_queue();
  must(clEnqueueMarkerWithWaitList(queue, 1, &upload, nullptr));
  for (int i = 0; i < 17'000; ++i) must(clEnqueueMarkerWithWaitList(queue, 0, nullptr, nullptr));
  must(clFinish(queue));
  std::free(source);
  must(clReleaseEvent(upload));
  must(clReleaseCommandQueue(queue));
  must(clReleaseMemObject(buffer));
}

SCENARIO(poll_of_an_unflushed_command) {
  cl_event gate = w.gate();
  cl_event event = nullptr;
  must(clEnqueueMarkerWithWaitList(w.queue, 1, &gate, &event));
  if (!w.buggy) must(clFlush(w.queue));
  cl_int status = CL_QUEUED;
  for (int turn = 0; turn < 1000 && status > CL_COMPLETE; ++turn, usleep(100)) {
    if (turn == 2) must(clSetUserEventStatus(gate, CL_COMPLETE));
    BLAMED(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  }
  await(event);
  must(clReleaseEvent(gate));
}

SCENARIO(wait_behind_an_unflushed_queue) {
  cl_command_queue other = w.second_queue();
  cl_event first = w.marker();
  must(clEnqueueMarkerWithWaitList(other, 1, &first, nullptr));
  if (!w.buggy) must(clFlush(w.queue));
  BLAMED(must(clFinish(other)));
  must(clReleaseEvent(first));
  must(clReleaseCommandQueue(other));
}

SCENARIO(looks_at_an_unflushed_command) {
  cl_event gate = w.gate();
  cl_event event = nullptr;
  must(clEnqueueMarkerWithWaitList(w.queue, 1, &gate, &event));
  for (cl_int turn = 0, status = 0; turn < 50; ++turn) {
    must(clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
    must(clReleaseEvent(w.marker()));
  }
  must(clSetUserEventStatus(gate, CL_COMPLETE));
  await(event);
  must(clReleaseEvent(gate));
}

SCENARIO(write_held_back_until_the_unmap) {
  static const int word = 1;
  cl_mem buffer = w.buffer();
  void* at = clEnqueueMapBuffer(w.queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr);
  cl_event gate = w.gate();
  cl_command_queue queue = w.second_queue();
  must(clEnqueueFillBuffer(queue, buffer, &word, sizeof word, 0, bytes, 1, &gate, nullptr));
  must(clEnqueueUnmapMemObject(w.queue, buffer, at, 0, nullptr, nullptr));
  must(clFinish(w.queue));
  must(clSetUserEventStatus(gate, CL_COMPLETE));
  must(clFinish(queue));
  must(clReleaseEvent(gate));
  must(clReleaseCommandQueue(queue));
  must(clReleaseMemObject(buffer));
}

SCENARIO(svm_free_held_back_by_a_barrier) {
  static const int word = 1;
  void* svm = clSVMAlloc(w.context, CL_MEM_READ_WRITE, bytes, 0);
  must(clEnqueueSVMMemFill(w.queue, svm, &word, sizeof word, bytes, 0, nullptr, nullptr));
  cl_event gate = w.gate();
  cl_command_queue queue = w.second_queue();
  must(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
  must(clEnqueueSVMFree(queue, 1, &svm, nullptr, nullptr, 0, nullptr, nullptr));
  must(clFinish(w.queue));
  must(clSetUserEventStatus(gate, CL_COMPLETE));
  must(clFinish(queue));
  must(clReleaseEvent(gate));
  must(clReleaseCommandQueue(queue));
}

SCENARIO(round_trips_on_a_shared_queue) {
  cl_mem first = w.buffer();
  cl_mem second = w.buffer();
  cl_mem other = w.buffer();
  {
    const std::jthread reader([&](const std::stop_token& stop) {
      for (int word = 0; !stop.stop_requested();)
        must(clEnqueueReadBuffer(w.queue, other, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
    });
    for (int round = 1, between = 0; round <= 4000; ++round) {
      must(clEnqueueFillBuffer(w.queue, first, &round, sizeof round, 0, sizeof round, 0, nullptr, nullptr));
      must(clEnqueueReadBuffer(w.queue, first, CL_FALSE, 0, sizeof between, &between, 0, nullptr, nullptr));
      must(clEnqueueWriteBuffer(w.queue, second, CL_FALSE, 0, sizeof between, &between, 0, nullptr, nullptr));
      must(clFinish(w.queue));
    }
  }
  for (cl_mem buffer : {first, second, other}) must(clReleaseMemObject(buffer));
}

SCENARIO(source_made_by_a_running_native_kernel) {
  static int source[words];
  static std::atomic<int> step;
  cl_mem buffer = w.buffer();
  const auto produce = [](void*) {
    for (step = 1; step != 2;) usleep(100);
    source[0] = 42;
  };
  must(clEnqueueNativeKernel(w.queue, produce, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr));
  must(clFlush(w.queue));
  while (step != 1) usleep(100);
  cl_event written = w.write(buffer, source);
  step = 2;
  await(written);
  must(clReleaseMemObject(buffer));
}

SCENARIO(free_after_a_start_time_was_given) {
  cl_command_queue queue = w.second_queue(CL_QUEUE_PROFILING_ENABLE);
  cl_mem buffer = w.buffer();
  int* source = host_words();
  cl_event event = nullptr;
  must(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, source, 0, nullptr, &event));
  must(clFlush(queue));
  for (cl_ulong time = 0; clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof time, &time, nullptr) != 0;)
    usleep(100);
  std::free(source);
  must(clReleaseEvent(event));
  must(clReleaseMemObject(buffer));
  must(clReleaseCommandQueue(queue));
}

}  // namespace scenario

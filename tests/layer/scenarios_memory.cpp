// Host memory and mappings.

#include <sys/mman.h>

#include <array>
#include <atomic>
#include <thread>
#include <vector>

#include "tests/layer/scenario.hpp"

namespace scenario {
namespace {

void fill(const World& w, cl_mem buffer) {
  const int pattern = 1;
  must(clEnqueueFillBuffer(w.queue, buffer, &pattern, sizeof pattern, 0, bytes, 0, nullptr, nullptr));
}

}  // namespace

SCENARIO(host_ptr_freed_in_use) {
  int* host = host_words();
  cl_mem parent = w.buffer(host);
  cl_mem slice = sub_buffer(parent);
  must(clReleaseMemObject(parent));
  fill(w, slice);
  must(clReleaseMemObject(slice));
  w.buggy ? dawdle(w) : must(clFinish(w.queue));
  BLAMED(std::free(host));
}

SCENARIO(host_ptr_freed_before_the_release) {
  int* host = host_words();
  cl_mem buffer = w.buffer(host);
  fill(w, buffer);
  must(clFinish(w.queue));
  if (w.buggy) BLAMED(std::free(host));
  must(clReleaseMemObject(buffer));
  if (!w.buggy) std::free(host);
}

SCENARIO(host_ptr_freed_before_a_use) {
  int* host = host_words();
  cl_mem buffer = w.buffer(host);
  if (w.buggy) BLAMED(std::free(host));
  int word = 0;
  must(clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
  must(clReleaseMemObject(buffer));
  if (!w.buggy) std::free(host);
}

SCENARIO(host_ptr_unmapped_in_use) {
  void* host = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cl_mem buffer = w.buffer(host);
  fill(w, buffer);
  w.buggy ? dawdle(w) : must(clFinish(w.queue));
  must(clReleaseMemObject(buffer));
  BLAMED(munmap(host, 4096));
}

SCENARIO(host_memory_freed_by_destructors) {
  const auto free_data = [](cl_mem, void* data) { std::free(data); };
  int* host = host_words();
  int* source = host_words();
  cl_mem buffer = w.buffer(host);
  must(clSetMemObjectDestructorCallback(buffer, free_data, host));
  must(clSetMemObjectDestructorCallback(buffer, free_data, source));
  must(clReleaseEvent(w.write(buffer, source)));
  must(clReleaseMemObject(buffer));
  dawdle(w);
}

static void read_locally(const World& w, cl_mem buffer) {
  // The far end of the array stays clear of the frames that come later.
  int local[1 << 16];
  BLAMED(clEnqueueReadBuffer(w.queue, buffer, CL_FALSE, 0, bytes, local, 0, nullptr, nullptr));
  w.buggy ? dawdle(w) : must(clFinish(w.queue));
}

SCENARIO(read_into_a_frame_that_returns) {
  cl_mem buffer = w.buffer();
  int outer[words];
  [&] { must(clEnqueueReadBuffer(w.queue, buffer, CL_FALSE, 0, bytes, outer, 0, nullptr, nullptr)); }();
  read_locally(w, buffer);
  must(clFinish(w.queue));
  must(clReleaseMemObject(buffer));
}

SCENARIO(write_only_argument_while_mapped) {
  cl_mem buffer = clCreateBuffer(w.context, w.buggy ? CL_MEM_WRITE_ONLY : CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
  cl_kernel kernel = w.kernel();
  must(clSetKernelArg(kernel, 0, sizeof buffer, static_cast<void*>(&buffer)));
  void* mapped = clEnqueueMapBuffer(w.queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr);
  BLAMED(clEnqueueNDRangeKernel(w.queue, kernel, 1, nullptr, &words, nullptr, 0, nullptr, nullptr));
  must(clEnqueueUnmapMemObject(w.queue, buffer, mapped, 0, nullptr, nullptr));
  must(clReleaseKernel(kernel));
  must(clReleaseMemObject(buffer));
}

SCENARIO(source_remapped) {
  constexpr size_t size = 1 << 20;
  void* source = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cl_mem buffer = w.buffer();
  cl_event written = w.write(buffer, source);
  dawdle(w);
  BLAMED(mremap(source, size, w.buggy ? 2 * size : size / 2, MREMAP_MAYMOVE));
  await(written);
  must(clReleaseMemObject(buffer));
}

SCENARIO(source_reallocated) {
  int* source = host_words();
  cl_mem buffer = w.buffer();
  cl_event written = w.write(buffer, source);
  dawdle(w);
  void* larger = BLAMED(std::realloc(source, w.buggy ? 2 * bytes : PTRDIFF_MAX));
  if ((larger != nullptr) != w.buggy) must(1);
  await(written);
  must(clReleaseMemObject(buffer));
}

SCENARIO(source_inside_a_large_block) {
  auto* block = static_cast<char*>(std::calloc(1, 20'000));
  cl_mem buffer = w.buffer();
  cl_event written = w.write(buffer, block + 12'345);
  w.buggy ? dawdle(w) : must(clFinish(w.queue));
  BLAMED(std::free(block));
  await(written);
  must(clReleaseMemObject(buffer));
}

SCENARIO(source_refilled_late_in_a_long_run) {
  std::vector<char> source(1 << 20);
  cl_mem buffer = clCreateBuffer(w.context, 0, source.size(), nullptr, nullptr);
  for (int turn = 0; turn < 100; ++turn) {
    BLAMED(clEnqueueWriteBuffer(w.queue, buffer, CL_FALSE, 0, source.size(), source.data(), 0, nullptr, nullptr));
    if (w.buggy && turn == 90) std::fill_n(source.begin() + 500'000, 20'000, 1);
    must(clFinish(w.queue));
  }
  must(clReleaseMemObject(buffer));
}

SCENARIO(large_source_negated) {
  std::vector<double> source(1 << 17, 1.0);
  const size_t size = source.size() * sizeof(double);
  cl_mem buffer = clCreateBuffer(w.context, 0, size, nullptr, nullptr);
  BLAMED(clEnqueueWriteBuffer(w.queue, buffer, CL_FALSE, 0, size, source.data(), 0, nullptr, nullptr));
  w.buggy ? dawdle(w) : must(clFinish(w.queue));
  for (double& number : source) number = -number;
  must(clFinish(w.queue));
  must(clReleaseMemObject(buffer));
}

SCENARIO(source_protected_unseen) {
  void* source = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  cl_mem buffer = w.buffer();
  cl_event written = w.write(buffer, source);
  // Whether the driver has read it is not for the layer to find out by crashing.
  for (int turn = 0; turn < 10; ++turn) dawdle(w);
  must(mprotect(source, bytes, PROT_NONE));
  await(written);
  must(clReleaseMemObject(buffer));
}

SCENARIO(overlapping_host_ptrs) {
  std::vector<int> host(2 * words);
  cl_mem from = w.buffer(host.data());
  cl_mem to = w.buffer(&host[w.buggy ? words / 2 : words]);
  BLAMED(clEnqueueCopyBuffer(w.queue, from, to, 0, 0, 4, 0, nullptr, nullptr));
  must(clFinish(w.queue));
  for (cl_mem buffer : {from, to}) must(clReleaseMemObject(buffer));
}

SCENARIO(source_changed_early) {
  std::array<int, words> source{};
  cl_mem buffer = w.buffer();
  must(BLAMED(clEnqueueWriteBuffer(w.queue, buffer, CL_FALSE, 0, bytes, source.data(), 0, nullptr, nullptr)));
  w.buggy ? dawdle(w) : must(clFinish(w.queue));
  source[17] = 1;
  must(clFinish(w.queue));
  must(clReleaseMemObject(buffer));
}

SCENARIO(source_changed_and_then_read_into) {
  std::array<int, words> data{};
  cl_mem buffer = w.buffer();
  must(BLAMED(clEnqueueWriteBuffer(w.queue, buffer, CL_FALSE, 0, bytes, data.data(), 0, nullptr, nullptr)));
  if (w.buggy) data[3] = 1;
  fill(w, buffer);
  must(clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, 0, bytes, data.data(), 0, nullptr, nullptr));
  must(clReleaseMemObject(buffer));
}

SCENARIO(long_run_of_transfers) {
  std::array<int, 2> data{};
  cl_mem buffer = w.buffer();
  for (int i = 0; i < 20000; ++i) {
    must(clEnqueueWriteBuffer(w.queue, buffer, CL_FALSE, 0, sizeof(int), &data[0], 0, nullptr, nullptr));
    must(clEnqueueReadBuffer(w.queue, buffer, CL_FALSE, 0, sizeof(int), &data[1], 0, nullptr, nullptr));
  }
  must(clFinish(w.queue));
  must(clReleaseMemObject(buffer));
}

SCENARIO(rectangle_changed_early) {
  std::array<int, words> source{};
  cl_mem buffer = w.buffer();
  const size_t zero[3]{};
  const size_t region[3]{16, 4, 1};
  blame(__LINE__ + 1);
  clEnqueueWriteBufferRect(w.queue, buffer, CL_FALSE, zero, zero, region, 0, 0, 32, 0, &source, 0, nullptr, nullptr);
  // The second is in a gap between rows.
  source[w.buggy ? 9 : 5] = 1;
  must(clFinish(w.queue));
  must(clReleaseMemObject(buffer));
}

SCENARIO(destination_deleted_early) {
  auto* destination = new int[words];
  cl_mem buffer = w.buffer();
  must(clEnqueueReadBuffer(w.queue, buffer, w.buggy ? CL_FALSE : CL_TRUE, 0, bytes, destination, 0, nullptr, nullptr));
  dawdle(w);
  BLAMED(delete[] destination);
  must(clReleaseMemObject(buffer));
}

SCENARIO(wrong_queue_finished) {
  int* source = host_words();
  cl_mem buffer = w.buffer();
  cl_command_queue other = w.second_queue();
  cl_event written = w.write(buffer, source);
  dawdle(w);
  if (!w.buggy) must(clEnqueueMarkerWithWaitList(other, 1, &written, nullptr));
  must(clFinish(other));
  BLAMED(std::free(source));
  await(written);
  must(clReleaseCommandQueue(other));
  must(clReleaseMemObject(buffer));
}

SCENARIO(out_of_order_queue) {
  int* source = host_words();
  cl_mem buffer = w.buffer();
  cl_mem unrelated = w.buffer();
  cl_command_queue queue = w.second_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  must(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, bytes, source, 0, nullptr, nullptr));
  if (!w.buggy) must(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  int word = 0;
  must(clEnqueueReadBuffer(queue, unrelated, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
  BLAMED(std::free(source));
  must(clFinish(queue));
  must(clReleaseCommandQueue(queue));
  for (cl_mem each : {buffer, unrelated}) must(clReleaseMemObject(each));
}

SCENARIO(every_way_to_synchronize) {
  cl_mem buffer = w.buffer();
  int* source = host_words();
  cl_event polled = w.write(buffer, source);
  must(clFlush(w.queue));
  for (cl_int status = CL_QUEUED; status != CL_COMPLETE;) {
    must(clGetEventInfo(polled, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr));
  }
  ++source[0];
  must(clReleaseEvent(w.write(buffer, source)));
  await(w.marker());
  ++source[0];
  // The device may overwrite a source, in queue order.
  must(clReleaseEvent(w.write(buffer, source)));
  fill(w, buffer);
  must(clEnqueueReadBuffer(w.queue, buffer, CL_FALSE, 0, bytes, source, 0, nullptr, nullptr));
  cl_event last = w.write(buffer, source);
  static std::atomic<bool> freed;
  const auto free_source = [](cl_event, cl_int, void* data) {
    std::free(data);
    freed = true;
  };
  must(clSetEventCallback(last, CL_COMPLETE, free_source, source));
  must(clFlush(w.queue));
  while (!freed) std::this_thread::yield();
  for (cl_event event : {polled, last}) must(clReleaseEvent(event));
  must(clReleaseMemObject(buffer));
}

SCENARIO(transfer_from_a_mapping) {
  cl_mem pinned = w.buffer();
  cl_mem target = w.buffer();
  void* mapped = clEnqueueMapBuffer(w.queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr);
  must(clReleaseEvent(w.write(target, mapped)));
  must(clEnqueueUnmapMemObject(w.queue, pinned, mapped, 0, nullptr, nullptr));
  fill(w, pinned);
  for (cl_mem buffer : {pinned, target}) must(clReleaseMemObject(buffer));
  dawdle(w);
}

SCENARIO(mapped_source_changed_early) {
  cl_mem pinned = w.buffer();
  cl_mem target = w.buffer();
  auto* at = static_cast<int*>(
      clEnqueueMapBuffer(w.queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr));
  at[0] = 0;
  must(BLAMED(clEnqueueWriteBuffer(w.queue, target, CL_FALSE, 0, bytes, at, 0, nullptr, nullptr)));
  if (w.buggy) ++at[0];
  // The device may overwrite it, in queue order.
  fill(w, target);
  must(clEnqueueReadBuffer(w.queue, target, CL_FALSE, 0, bytes, at, 0, nullptr, nullptr));
  must(clReleaseEvent(w.write(target, at)));
  must(clEnqueueUnmapMemObject(w.queue, pinned, at, 0, nullptr, nullptr));
  for (cl_mem buffer : {pinned, target}) must(clReleaseMemObject(buffer));
}

SCENARIO(device_writes_a_mapped_source) {
  cl_mem pinned = w.buffer();
  cl_mem target = w.buffer();
  void* at = clEnqueueMapBuffer(w.queue, pinned, CL_TRUE, CL_MAP_WRITE, 0, bytes, 0, nullptr, nullptr, nullptr);
  cl_mem wrapper = w.buffer(at);
  cl_event gate = w.gate();
  must(clEnqueueMarkerWithWaitList(w.queue, 1, &gate, nullptr));
  fill(w, wrapper);
  void* again = clEnqueueMapBuffer(w.queue, wrapper, CL_FALSE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr);
  cl_event written = w.write(target, again);
  must(clSetUserEventStatus(gate, CL_COMPLETE));
  await(written);
  must(clEnqueueUnmapMemObject(w.queue, wrapper, again, 0, nullptr, nullptr));
  must(clEnqueueUnmapMemObject(w.queue, pinned, at, 0, nullptr, nullptr));
  must(clFinish(w.queue));
  must(clReleaseEvent(gate));
  for (cl_mem buffer : {wrapper, pinned, target}) must(clReleaseMemObject(buffer));
}

SCENARIO(source_changed_and_never_waited_for) {
  static std::array<int, words> source;
  cl_mem buffer = w.buffer();
  cl_command_queue queue = w.second_queue();
  must(BLAMED(clEnqueueWriteBuffer(queue, buffer, w.buggy ? CL_FALSE : CL_TRUE, 0, 4, &source, 0, nullptr, nullptr)));
  ++source[0];
  must(clReleaseCommandQueue(queue));
  must(clReleaseMemObject(buffer));
  dawdle(w);
}

SCENARIO(leaked_mapping) {
  cl_mem buffer = w.buffer();
  void* at = BLAMED(clEnqueueMapBuffer(w.queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr));
  if (!w.buggy) must(clEnqueueUnmapMemObject(w.queue, buffer, at, 0, nullptr, nullptr));
  must(clReleaseMemObject(buffer));
}

SCENARIO(written_while_mapped) {
  cl_mem buffer = w.buffer();
  void* mapped = clEnqueueMapBuffer(w.queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr, nullptr, nullptr);
  int word = 0;
  must(clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
  if (w.buggy) BLAMED(clEnqueueWriteBuffer(w.queue, buffer, CL_TRUE, 0, sizeof word, &word, 0, nullptr, nullptr));
  must(clEnqueueUnmapMemObject(w.queue, buffer, mapped, 0, nullptr, nullptr));
  must(clReleaseMemObject(buffer));
}

static void terminate_a_command(const World& w) {
  cl_event gate = w.gate();
  cl_command_queue queue = w.second_queue();
  cl_event marker = nullptr;
  must(clEnqueueMarkerWithWaitList(queue, 1, &gate, &marker));
  must(clSetUserEventStatus(gate, -1));
  must(clReleaseEvent(marker));
  must(clReleaseEvent(gate));
  must(clReleaseCommandQueue(queue));
}

SCENARIO(written_while_mapped_after_a_termination_elsewhere) {
  terminate_a_command(World());
  written_while_mapped(w);
}

SCENARIO(written_while_mapped_after_a_termination) {
  terminate_a_command(w);
  written_while_mapped(w);
}

}  // namespace scenario

// Times the cheapest OpenCL calls, where a layer's cost shows most. compare.py runs this with and without layers.
//   layer_bench          prints "ROW<tab>THREADS<tab>NANOSECONDS"
//   layer_bench memory   prints the resident kilobytes after each million create and release pairs

#include <CL/cl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <barrier>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <string_view>
#include <thread>
#include <vector>

namespace {

cl_context context;
cl_program program;
cl_command_queue queue;
cl_mem target;
std::array<char, 1 << 20> source_bytes;
/// Not every layer copes with NULL in its place.
thread_local cl_int error;

cl_mem new_buffer() { return clCreateBuffer(context, CL_MEM_READ_WRITE, 64, nullptr, &error); }

void retain_and_release(cl_kernel /*kernel*/, cl_mem buffer) {
  clRetainMemObject(buffer);
  clReleaseMemObject(buffer);
}
void set_argument(cl_kernel kernel, cl_mem buffer) {
  clSetKernelArg(kernel, 0, sizeof buffer, static_cast<void*>(&buffer));
}
void create_and_release(cl_kernel /*kernel*/, cl_mem /*buffer*/) { clReleaseMemObject(new_buffer()); }
/// The source is fingerprinted twice, which is the costliest thing that the layer does.
void write_and_finish(cl_kernel /*kernel*/, cl_mem /*buffer*/) {
  clEnqueueWriteBuffer(queue, target, CL_FALSE, 0, source_bytes.size(), source_bytes.data(), 0, nullptr, nullptr);
  clFinish(queue);
}

void allocate_and_free(cl_kernel /*kernel*/, cl_mem /*buffer*/) {
  void* volatile block = std::malloc(64);
  std::free(block);
}

/// Of the whole process, the driver's threads included. Other work on the machine hardly changes it.
double processor_nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e9 + static_cast<double>(time.tv_nsec);
}

/// The processor time of one step, as the median of several rounds. Each thread has its own objects.
template <auto step>
void time_row(const char* row, int threads, int steps) {
  constexpr size_t rounds = 31;
  std::vector<double> marks;
  std::barrier between(threads, [&]() noexcept { marks.push_back(processor_nanoseconds()); });
  const auto work = [&] {
    // The time depends on where the objects happen to lie, so each round has its own.
    std::vector<std::pair<cl_kernel, cl_mem>> objects(rounds + 1);
    for (auto& pair : objects) pair = {clCreateKernel(program, "nothing", &error), new_buffer()};
    // The first round warms up.
    for (const auto [kernel, buffer] : objects) {
      for (int i = 0; i < steps; ++i) step(kernel, buffer);
      between.arrive_and_wait();
    }
    for (const auto [kernel, buffer] : objects) {
      clReleaseMemObject(buffer);
      clReleaseKernel(kernel);
    }
  };
  {
    std::vector<std::jthread> others(static_cast<size_t>(threads - 1));
    for (auto& other : others) other = std::jthread(work);
    work();
  }
  std::vector<double> times(rounds);
  for (size_t round = 0; round < rounds; ++round) {
    times[round] = (marks[round + 1] - marks[round]) / steps / threads;
  }
  std::ranges::sort(times);
  std::printf("%s\t%d\t%.2f\n", row, threads, times[rounds / 2]);
}

void time_free_among_host_pointers() {
  std::vector<std::pair<void*, cl_mem>> lent(100);
  for (auto& [host, buffer] : lent) {
    host = std::aligned_alloc(128, 256);
    buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, host, &error);
  }
  // On this thread, so that the blocks are neighbours.
  time_row<allocate_and_free>("`malloc` and `free` beside 100 host-pointer buffers", 1, 100'000);
  for (const auto [host, buffer] : lent) {
    clReleaseMemObject(buffer);
    std::free(host);
  }
}

void watch_memory() {
  for (int million = 1; million <= 10; ++million) {
    for (int i = 0; i < 1'000'000; ++i) create_and_release(nullptr, nullptr);
    long pages = 0;
    std::ifstream("/proc/self/statm") >> pages >> pages;
    std::printf("%ld\n", pages * getpagesize() / 1024);
  }
}

}  // namespace

int main(int argc, char** argv) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  clGetPlatformIDs(1, &platform, nullptr);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  const cl_context_properties properties[]{CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  context = clCreateContext(properties, 1, &device, nullptr, nullptr, &error);
  const char* source = "kernel void nothing(global int* data) {}";
  program = clCreateProgramWithSource(context, 1, &source, nullptr, &error);
  if (clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr) != CL_SUCCESS) {
    std::fputs("layer_bench: no driver that can build a kernel\n", stderr);
    return 2;
  }
  if (argc > 1 && std::string_view(argv[1]) == "memory") {
    watch_memory();
  } else {
    for (int threads : {1, 2}) {
      time_row<retain_and_release>("retain and release", threads, 30'000);
      time_row<set_argument>("`clSetKernelArg`", threads, 100'000);
      time_row<create_and_release>("create and release a buffer", threads, 10'000);
    }
    source_bytes.fill(1);
    queue = clCreateCommandQueue(context, device, 0, &error);
    target = clCreateBuffer(context, CL_MEM_READ_WRITE, source_bytes.size(), nullptr, &error);
    time_row<write_and_finish>("write 1 MiB without blocking, and finish", 1, 10);
    clReleaseMemObject(target);
    time_free_among_host_pointers();
    clReleaseCommandQueue(queue);
  }
  clReleaseProgram(program);
  clReleaseContext(context);
}

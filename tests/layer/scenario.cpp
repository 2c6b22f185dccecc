#include "tests/layer/scenario.hpp"

#include <unistd.h>

#include <cstring>

namespace scenario {

World::World() {
  must(clGetPlatformIDs(1, &platform, nullptr));
  must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
  queue = second_queue();
}

World::~World() {
  must(clFinish(queue));
  must(clReleaseCommandQueue(queue));
  if (context != nullptr) must(clReleaseContext(context));
}

cl_mem World::buffer(void* host) const {
  return clCreateBuffer(context, host != nullptr ? CL_MEM_USE_HOST_PTR : CL_MEM_READ_WRITE, bytes, host, nullptr);
}

cl_program World::program() const {
  const char* source = "kernel void bump(global int* data, ulong step) { data[get_global_id(0)] += step; }";
  return clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
}

cl_kernel World::kernel(const char* options) const {
  cl_program built = program();
  must(clBuildProgram(built, 0, nullptr, options, nullptr, nullptr));
  cl_kernel made = clCreateKernel(built, "bump", nullptr);
  must(clReleaseProgram(built));
  const cl_ulong step = 1;
  must(clSetKernelArg(made, 1, sizeof step, &step));
  return made;
}

cl_command_queue World::second_queue(cl_command_queue_properties properties) const {
  return clCreateCommandQueue(context, device, properties, nullptr);
}

cl_event World::gate() const { return clCreateUserEvent(context, nullptr); }

cl_event World::marker() const {
  cl_event event = nullptr;
  must(clEnqueueMarker(queue, &event));
  return event;
}

void World::launch(cl_kernel kernel) const {
  must(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &words, nullptr, 0, nullptr, nullptr));
}

cl_event World::write(cl_mem to, const void* from) const {
  cl_event event = nullptr;
  must(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, bytes, from, 0, nullptr, &event));
  return event;
}

cl_mem sub_buffer(cl_mem parent) {
  const cl_buffer_region region{0, bytes};
  return clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, nullptr);
}

int* host_words() { return static_cast<int*>(std::memset(std::aligned_alloc(bytes, bytes), 0, bytes)); }

void dawdle(const World& w) {
  must(clFlush(w.queue));
  usleep(30'000);
}

void await(cl_event event) {
  must(clWaitForEvents(1, &event));
  must(clReleaseEvent(event));
}

void must(cl_int code) {
  if (code == CL_SUCCESS) return;
  std::fprintf(stderr, "a call failed with %d\n", code);
  _exit(70);
}

void blame(int line) { dprintf(STDOUT_FILENO, "blame %d\n", line); }

std::map<std::string, Body>& all() {
  static std::map<std::string, Body> bodies;
  return bodies;
}

}  // namespace scenario

int main(int argc, char** argv) {
  if (argc != 3 || !scenario::all().contains(argv[1])) return 2;
  scenario::World world;
  world.buggy = std::string(argv[2]) == "buggy";
  scenario::all()[argv[1]](world);
}

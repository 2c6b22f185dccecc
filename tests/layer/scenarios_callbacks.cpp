// Callbacks, user events, versions, and the ways in which a process ends.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/layer/scenario.hpp"

namespace scenario {
namespace {

std::atomic<bool> called;

void await_callback() {
  while (!called) std::this_thread::yield();
}

void CL_CALLBACK on_program(cl_program /*program*/, void* /*data*/) { called = true; }
void CL_CALLBACK on_other_program(cl_program /*program*/, void* /*data*/) {}

/// A mistake that no driver notices.
void misuse(const World& w) {
  cl_mem parent = w.buffer();
  cl_mem slice = sub_buffer(parent);
  must(clReleaseMemObject(parent));
  size_t size = 0;
  if (w.buggy) BLAMED(clGetMemObjectInfo(parent, CL_MEM_SIZE, sizeof size, &size, nullptr));
  must(clReleaseMemObject(slice));
}

}  // namespace

SCENARIO(use_in_own_destructor) {
  cl_mem buffer = w.buffer();
  const auto destructor = [](cl_mem dying, void* world) {
    size_t size = 0;
    if (static_cast<World*>(world)->buggy) BLAMED(clGetMemObjectInfo(dying, CL_MEM_SIZE, sizeof size, &size, nullptr));
    called = true;
  };
  must(clSetMemObjectDestructorCallback(buffer, destructor, &w));
  must(clReleaseMemObject(buffer));
  await_callback();
}

SCENARIO(destructor_of_a_shared_buffer) {
  cl_mem buffer = w.buffer();
  must(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) { called = true; }, nullptr));
  must(clRetainMemObject(buffer));
  must(clReleaseMemObject(buffer));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  must(clReleaseMemObject(buffer));
  await_callback();
}

SCENARIO(blocking_in_a_callback) {
  static cl_command_queue idle = w.second_queue();
  cl_event event = w.marker();
  const auto callback = [](cl_event, cl_int, void* world) {
    BLAMED(static_cast<World*>(world)->buggy ? clFinish(idle) : clFlush(idle));
    called = true;
  };
  must(clSetEventCallback(event, CL_COMPLETE, callback, &w));
  await(event);
  await_callback();
  must(clReleaseCommandQueue(idle));
}

SCENARIO(event_released_by_its_callback) {
  const auto release = [](cl_event event, cl_int, void*) { must(clReleaseEvent(event)); };
  for (int i = 0; i < 20; ++i) must(clSetEventCallback(w.marker(), CL_COMPLETE, release, nullptr));
}

SCENARIO(native_kernel) {
  struct Arguments {
    int value;
    void* memory;
  };
  cl_mem buffer = w.buffer();
  Arguments arguments{42, buffer};
  const void* place = static_cast<void*>(&arguments.memory);
  const auto body = [](void* data) {
    const auto* given = static_cast<Arguments*>(data);
    *static_cast<int*>(given->memory) = given->value;
  };
  must(clEnqueueNativeKernel(w.queue, body, &arguments, sizeof arguments, 1, &buffer, &place, 0, nullptr, nullptr));
  int result = 0;
  must(clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr));
  must(result - 42);
  must(clReleaseMemObject(buffer));
}

SCENARIO(link_with_a_callback) {
  cl_program part = w.program();
  must(clCompileProgram(part, 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
  cl_program whole = BLAMED(clLinkProgram(w.context, 0, nullptr, nullptr, 1, &part, on_program, nullptr, nullptr));
  await_callback();
  must(clReleaseProgram(part));
  if (!w.buggy) must(clReleaseProgram(whole));
}

SCENARIO(one_function_for_build_and_release) {
  cl_program program = w.program();
  must(clBuildProgram(program, 0, nullptr, nullptr, on_program, nullptr));
  await_callback();
  BLAMED(clSetProgramReleaseCallback(program, w.buggy ? on_program : on_other_program, nullptr));
  must(clReleaseProgram(program));
}

SCENARIO(release_behind_a_user_event) {
  cl_mem unrelated = w.buffer();
  cl_event gate = w.gate();
  cl_event behind = nullptr;
  must(clEnqueueMarkerWithWaitList(w.queue, 1, &gate, &behind));
  must(clReleaseEvent(behind));
  if (!w.buggy) must(clSetUserEventStatus(gate, CL_COMPLETE));
  BLAMED(clReleaseMemObject(unrelated));
  if (w.buggy) must(clSetUserEventStatus(gate, CL_COMPLETE));
  must(clReleaseEvent(gate));
}

SCENARIO(copy_of_a_handle_behind_a_user_event) {
  cl_event gate = w.gate();
  must(clEnqueueMarkerWithWaitList(w.queue, 1, &gate, nullptr));
  must(clRetainContext(w.context));
  if (w.buggy) BLAMED(clReleaseContext(w.context));
  must(clSetUserEventStatus(gate, CL_COMPLETE));
  if (!w.buggy) must(clReleaseContext(w.context));
  must(clReleaseEvent(gate));
}

SCENARIO(queue_made_in_a_build_callback) {
  cl_program program = w.program();
  const auto callback = [](cl_program, void* world) {
    const World& w = *static_cast<World*>(world);
    if (w.buggy) must(clReleaseCommandQueue(BLAMED(clCreateCommandQueue(w.context, w.device, 0, nullptr))));
    called = true;
  };
  must(clBuildProgram(program, 0, nullptr, nullptr, callback, &w));
  await_callback();
  must(clReleaseProgram(program));
}

// Through the exported handle the program could have waited for the signal, as with `poll` on a sync file.
SCENARIO(source_reused_after_a_signal) {
  const auto find = [&](const char* name) { return clGetExtensionFunctionAddressForPlatform(w.platform, name); };
  const cl_semaphore_properties_khr exports = w.buggy ? 0 : CL_SEMAPHORE_EXPORT_HANDLE_TYPES_KHR;
  const cl_semaphore_properties_khr properties[]{
      CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, exports, CL_SEMAPHORE_HANDLE_SYNC_FD_KHR, 0, 0};
  cl_semaphore_khr semaphore = reinterpret_cast<clCreateSemaphoreWithPropertiesKHR_fn>(
      find("clCreateSemaphoreWithPropertiesKHR"))(w.context, properties, nullptr);
  static int source[words];
  cl_mem buffer = w.buffer();
  must(clReleaseEvent(w.write(buffer, source)));
  must(reinterpret_cast<clEnqueueSignalSemaphoresKHR_fn>(find("clEnqueueSignalSemaphoresKHR"))(
      w.queue, 1, &semaphore, nullptr, 0, nullptr, nullptr));
  dawdle(w);
  [&] [[gnu::no_sanitize_thread]] { source[0] = 1; }();
  must(clFinish(w.queue));
  must(reinterpret_cast<clReleaseSemaphoreKHR_fn>(find("clReleaseSemaphoreKHR"))(semaphore));
  must(clReleaseMemObject(buffer));
}

SCENARIO(destructor_that_is_not_awaited) {
  cl_mem buffer = w.buffer();
  must(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) {}, nullptr));
  static const int source[words]{};
  await(w.write(buffer, source));
  must(clReleaseMemObject(buffer));
}

SCENARIO(user_event_dropped_unset) {
  must(clReleaseEvent(w.gate()));
  cl_event gate = w.gate();
  must(clEnqueueMarkerWithWaitList(w.queue, 1, &gate, nullptr));
  if (!w.buggy) must(clSetUserEventStatus(gate, CL_COMPLETE));
  BLAMED(clReleaseEvent(gate));
  // The program is about to hang, and ends the wait as a user's time limit would.
  if (w.buggy) kill(getppid(), SIGTERM);
}

SCENARIO(refused_wait_for_a_user_event) {
  cl_mem buffer = w.buffer();
  cl_event gate = w.gate();
  int word = 0;
  if (clEnqueueReadBuffer(w.queue, buffer, CL_TRUE, bytes, sizeof word, &word, 1, &gate, nullptr) == CL_SUCCESS)
    must(1);
  must(clReleaseMemObject(buffer));
  must(clReleaseEvent(gate));
}

SCENARIO(call_newer_than_the_platform) {
  if (w.buggy) BLAMED(clCreateCommandQueueWithProperties(w.context, w.device, nullptr, nullptr));
}

SCENARIO(crash) {
  misuse(w);
  raise(SIGKILL);
}

SCENARIO(deaf_to_sigterm) {
  std::signal(SIGTERM, SIG_IGN);
  misuse(w);
  kill(getppid(), SIGTERM);
  for (;;) pause();
}

SCENARIO(immediate_exit) {
  cl_mem buffer = BLAMED(clCreateBuffer(w.context, 0, bytes, nullptr, nullptr));
  if (!w.buggy) must(clReleaseMemObject(buffer));
  w.~World();
  _exit(0);
}

SCENARIO(exit_in_a_handler_that_blocks_no_signal) {
  struct sigaction action{};
  action.sa_handler = [](int) { _Exit(0); };
  action.sa_flags = SA_NODEFER;
  sigaction(SIGUSR1, &action, nullptr);
  raise(SIGUSR1);
}

SCENARIO(in_a_forked_child_that_is_left_behind) {
  if (fork() != 0) return;
  usleep(1'500'000);
  cl_event event = w.gate();
  must(clReleaseEvent(event));
  if (w.buggy) BLAMED(clRetainEvent(event));
  raise(SIGKILL);
}

SCENARIO(child_that_exits) {
  if (fork() == 0) _exit(0);
  wait(nullptr);
}

SCENARIO(in_a_child_process) {
  const std::string command =
      "/proc/" + std::to_string(getpid()) + "/exe quiet_misuse " + (w.buggy ? "buggy" : "legal");
  must(std::system(command.c_str()));  // NOLINT(bugprone-command-processor): a child from a shell is the scenario.
}

SCENARIO(misuse_after_the_log_is_gone) {
  std::filesystem::remove_all(std::getenv("CLLIFE_WATCH_FOLDER"));
  misuse(w);
}

SCENARIO(quiet_misuse) { misuse(w); }

SCENARIO(late_misuse) {
  usleep(1'500'000);
  misuse(w);
}

SCENARIO(repeated_misuse) {
  for (int i = 0; i < 1500; ++i) misuse(w);
}

}  // namespace scenario

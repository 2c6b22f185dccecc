// Programs that crash, or that never exit.

#include <unistd.h>

#include <array>
#include <csignal>
#include <fstream>
#include <utility>
#include <vector>

#include "tests/layer/scenario.hpp"

extern "C" cl_context default_context(cl_device_id device);

namespace scenario {

// A pool is made once, and a batch of events comes and goes, in both forms.
SCENARIO(endless_loop) {
  for (int i = 0; i < 100; ++i) w.buffer();
  std::vector<cl_event> batch;
  for (int turn = 0; turn < 590; ++turn) {
    cl_event event = nullptr;
    if (turn == 0) blame(__LINE__ + 1);
    must(clEnqueueMarker(w.queue, &event));
    must(w.buggy ? clWaitForEvents(1, &event) : clReleaseEvent(event));
    batch.push_back(w.marker());
    if (batch.size() < 100) continue;
    for (cl_event done : std::exchange(batch, {})) await(done);
  }
  raise(SIGKILL);
}

SCENARIO(endless_retains) {
  for (int turn = 0; turn < 200; ++turn) {
    cl_mem buffer = w.buffer();
    if (turn % 2 == 0) BLAMED(must(clRetainMemObject(buffer)));
    await(w.marker());
    must(clReleaseMemObject(buffer));
  }
  raise(SIGKILL);
}

SCENARIO(endless_maps) {
  cl_mem buffer = w.buffer();
  for (int turn = 0; turn < 200; ++turn) {
    cl_event event = nullptr;
    void* mapped = clEnqueueMapBuffer(w.queue, buffer, CL_TRUE, CL_MAP_READ, 0, bytes, 0, nullptr, &event, nullptr);
    if (!w.buggy) must(clEnqueueUnmapMemObject(w.queue, buffer, mapped, 0, nullptr, nullptr));
    await(event);
  }
  raise(SIGKILL);
}

// It looks enough like an event for the loader to find the driver.
SCENARIO(refused_event_that_was_never_made) {
  cl_event real = w.marker();
  std::array<void*, 64> garbage{*reinterpret_cast<void**>(real)};
  auto* event = w.buggy ? reinterpret_cast<cl_event>(garbage.data()) : real;
  BLAMED(clEnqueueMarkerWithWaitList(w.queue, 1, &event, nullptr));
  await(real);
}

SCENARIO(asks_for_its_objects) {
  cl_mem buffer = w.buffer();
  kill(getppid(), SIGUSR1);
  for (std::string report; !report.contains("growing"); usleep(10'000))
    std::getline(std::ifstream("report.json"), report, '\0');
  must(clReleaseMemObject(buffer));
}

SCENARIO(wait_for_an_event_that_was_never_made) {
  auto* garbage = reinterpret_cast<cl_event>(0x5a5a5a50);
  BLAMED(clWaitForEvents(1, &garbage));
}

SCENARIO(crash_in_a_callback) {
  cl_mem buffer = w.buffer();
  must(clSetMemObjectDestructorCallback(buffer, [](cl_mem, void*) { std::abort(); }, nullptr));
  must(clReleaseMemObject(buffer));
  pause();
}

SCENARIO(one_release) {
  cl_mem buffer = w.buffer();
  BLAMED(clReleaseMemObject(buffer));
}

SCENARIO(context_of_a_library) { default_context(w.device); }

}  // namespace scenario

#pragma once

// Small applications, each in a buggy and a legal form: `layer_scenarios NAME buggy|legal`.

#include <CL/cl_icd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace scenario {

inline constexpr size_t words = 64;
inline constexpr size_t bytes = words * sizeof(int);

/// A context and an in-order queue on the first device, released at the end.
struct World {
  World();
  ~World();
  cl_mem buffer(void* host = nullptr) const;
  /// Of `kernel void bump(global int* data, ulong step)`.
  cl_kernel kernel(const char* options = nullptr) const;
  cl_program program() const;
  cl_command_queue second_queue(cl_command_queue_properties properties = 0) const;
  cl_event gate() const;
  cl_event marker() const;
  void launch(cl_kernel kernel) const;
  /// Non-blocking.
  cl_event write(cl_mem to, const void* from) const;

  bool buggy = false;
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

cl_mem sub_buffer(cl_mem parent);
int* host_words();
/// Gives the driver time to finish, which the program still cannot rely on.
void dawdle(const World& w);
/// Waits for an event and releases it.
void await(cl_event event);
/// Ends the process with status 70 unless the call succeeded.
void must(cl_int code);
/// Prints the line that a finding is expected to name.
void blame(int line);

using Body = void (*)(World&);
std::map<std::string, Body>& all();

}  // namespace scenario

#define SCENARIO(name)                                                    \
  static void name(World& w);                                             \
  static const bool name##_is_listed = all().emplace(#name, name).second; \
  static void name([[maybe_unused]] World& w)

#define BLAMED(...) (scenario::blame(__LINE__), __VA_ARGS__)

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "model/driver.hpp"
#include "model/flags.hpp"

namespace cllife {

enum class Kind : uint8_t {
  none,
  root_device,
  sub_device,
  context,
  queue,
  device_queue,
  buffer,
  sub_buffer,
  image,
  image_view,  ///< An image over a buffer.
  pipe,
  sampler,
  svm,
  program,
  kernel,
  event,
  user_event,
  command_buffer,
  semaphore,
  usm,
  sync_point,
};
using Kinds = Flags<Kind>;

namespace kinds {
inline constexpr Kinds devices{Kind::root_device, Kind::sub_device};
inline constexpr Kinds queues{Kind::queue, Kind::device_queue};
inline constexpr Kinds buffers{Kind::buffer, Kind::sub_buffer};
inline constexpr Kinds images{Kind::image, Kind::image_view};
inline constexpr Kinds memory = buffers | images | Kind::pipe;
inline constexpr Kinds events{Kind::event, Kind::user_event};
/// Whatever has a query for its context.
inline constexpr Kinds attached =
    queues | memory | events | Kinds{Kind::sampler, Kind::program, Kind::kernel, Kind::semaphore};
/// Whatever has a reference count.
inline constexpr Kinds counted = attached | devices | Kinds{Kind::context, Kind::command_buffer};
/// Memory that is named by a pointer.
inline constexpr Kinds allocations{Kind::svm, Kind::usm};
/// Whatever its maker has to release or free.
inline constexpr Kinds owned = (counted | allocations) - Kind::root_device;
}  // namespace kinds

struct KindInfo {
  std::string_view noun;  ///< In messages.
  std::string_view name;  ///< The stem of a generated name.
  std::string_view c_type;
  std::string_view retain;
  std::string_view release;
  std::string_view query;  ///< Its clGet...Info function.
  Version since;           ///< Of its retain, release and count.
};

// clang-format off
inline constexpr auto kind_table = std::to_array<KindInfo>({
    {"nothing", "step", "", "", "", "", {1, 0}},
    {"root device", "root", "cl_device_id", "clRetainDevice", "clReleaseDevice", "clGetDeviceInfo", {1, 2}},
    {"sub-device", "part", "cl_device_id", "clRetainDevice", "clReleaseDevice", "clGetDeviceInfo", {1, 2}},
    {"context", "ctx", "cl_context", "clRetainContext", "clReleaseContext", "clGetContextInfo", {1, 0}},
    {"queue", "q", "cl_command_queue", "clRetainCommandQueue", "clReleaseCommandQueue", "clGetCommandQueueInfo", {1, 0}},
    {"device queue", "dq", "cl_command_queue", "clRetainCommandQueue", "clReleaseCommandQueue", "clGetCommandQueueInfo", {2, 0}},
    {"buffer", "buf", "cl_mem", "clRetainMemObject", "clReleaseMemObject", "clGetMemObjectInfo", {1, 0}},
    {"sub-buffer", "slice", "cl_mem", "clRetainMemObject", "clReleaseMemObject", "clGetMemObjectInfo", {1, 1}},
    {"image", "img", "cl_mem", "clRetainMemObject", "clReleaseMemObject", "clGetMemObjectInfo", {1, 0}},
    {"image over a buffer", "view", "cl_mem", "clRetainMemObject", "clReleaseMemObject", "clGetMemObjectInfo", {1, 2}},
    {"pipe", "tube", "cl_mem", "clRetainMemObject", "clReleaseMemObject", "clGetMemObjectInfo", {2, 0}},
    {"sampler", "smp", "cl_sampler", "clRetainSampler", "clReleaseSampler", "clGetSamplerInfo", {1, 0}},
    {"SVM allocation", "shared", "void*", "", "", "", {1, 2}},
    {"program", "prog", "cl_program", "clRetainProgram", "clReleaseProgram", "clGetProgramInfo", {1, 0}},
    {"kernel", "kern", "cl_kernel", "clRetainKernel", "clReleaseKernel", "clGetKernelInfo", {1, 0}},
    {"event", "ev", "cl_event", "clRetainEvent", "clReleaseEvent", "clGetEventInfo", {1, 0}},
    {"user event", "gate", "cl_event", "clRetainEvent", "clReleaseEvent", "clGetEventInfo", {1, 1}},
    {"command-buffer", "cmds", "cl_command_buffer_khr", "clRetainCommandBufferKHR", "clReleaseCommandBufferKHR", "clGetCommandBufferInfoKHR", {1, 2}},
    {"semaphore", "sem", "cl_semaphore_khr", "clRetainSemaphoreKHR", "clReleaseSemaphoreKHR", "clGetSemaphoreInfoKHR", {1, 2}},
    {"USM allocation", "unified", "void*", "", "", "", {1, 2}},
    {"sync-point", "point", "cl_uint", "", "", "", {1, 2}},
});
// clang-format on
static_assert(kind_table.size() == static_cast<size_t>(Kind::sync_point) + 1);

constexpr const KindInfo& info(Kind kind) { return kind_table[static_cast<size_t>(kind)]; }

}  // namespace cllife

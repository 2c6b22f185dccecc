#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "runner/confinement.hpp"
#include "runner/platform.hpp"
#include "runner/thread_pool.hpp"
#include "runner/trace_buffer.hpp"

namespace cllife {

/// What all runs of one process share: the driver, the trace buffer, host memory and the compiled kernels.
class WorkerContext {
 public:
  /// Opens the platform that CLLIFE_PLATFORM numbers, or the first, with the devices that CLLIFE_DEVICES lists, and
  /// describes it on the trace buffer. Throws std::runtime_error if there is none.
  explicit WorkerContext(TraceBuffer& trace_buffer);

  TraceBuffer& trace_buffer() const { return trace_buffer_; }
  const Platform& platform() const { return platform_; }
  ThreadPool& thread_pool() { return thread_pool_; }

  Schedule schedule() const { return schedule_; }
  /// For the runs that follow, if the system allows it. `processor` is asked only if one is needed.
  void impose(Schedule wanted, const std::function<int()>& processor = sched_getcpu);

  /// Host memory that is not handed out again for thousands of runs. A driver may touch a host pointer until it deletes
  /// the object, which a program need not see.
  uint32_t* host_memory(size_t size);
  /// The kernels as a binary for a root device; empty if the driver gives none.
  std::string_view binary(size_t device);

  /// A context and a built program that are never released. They stand in for those of a program that cannot tell the
  /// difference, and the context keeps a driver from unloading its compiler between runs. Null if they cannot be had.
  cl_context warm_context();
  cl_program warm_program();
  /// Leaves them to a run that went wrong.
  void forget_warm_objects();

 private:
  cl_context create_context(size_t device) const;

  TraceBuffer& trace_buffer_;
  Platform platform_;
  ThreadPool thread_pool_;
  std::optional<Confinement> confinement_;
  Schedule schedule_ = Schedule::parallel;
  std::byte* arena_;
  size_t arena_used_ = 0;
  cl_context context_ = nullptr;
  cl_program program_ = nullptr;
};

}  // namespace cllife

// Kernels, and launches of them, which a queue runs and a command-buffer records.
#pragma once

#include "tests/fault_driver/program.hpp"
#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {

inline constexpr std::size_t local_memory_size = 32768;

// Setting an argument takes no reference.
struct Argument {
  std::optional<std::weak_ptr<Object>> object;
  Ref<Object> wrongly_held;  // For the kernel-arg-not-retained fault.
  void* pointer = nullptr;
  Ref<Allocation> allocation;  // What `pointer` lay in when it was set.
  std::size_t local_size = 0;
  bool set = false;
};

struct Arguments {
  std::array<Argument, 3> values;
  cl_uint step = 1;
  std::map<cl_kernel_exec_info, std::vector<Ref<Allocation>>> indirect;  // From clSetKernelExecInfo.
};

struct Kernel : Kind<cl_kernel, CL_INVALID_KERNEL> {
  ~Kernel() override { std::erase(program->kernels, this); }

  std::size_t local_size() const;

  Ref<Program> program;
  const Signature* signature = nullptr;
  Arguments arguments;
  Ref<Kernel> wrongly_needed;  // A clone's source, for the clone-independent fault.
};

struct Launch {
  Launch(const Queue& queue, cl_kernel handle, cl_uint dimensions, const std::size_t* offset,
         const std::size_t* global_size, const std::size_t* local_size);

  // Adds the kernel's work to what the command already does, and has the command hold the arguments.
  void add_to(Command& command) const;

  Ref<Kernel> kernel;
  Arguments arguments;
  std::size_t first = 0;  // The first work-item's id.
  std::size_t items = 0;
};

}  // namespace cllife::fault_driver

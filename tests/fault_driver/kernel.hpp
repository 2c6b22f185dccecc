// Kernels, and launches of them, which a queue runs and a command-buffer records.
#pragma once

#include "tests/fault_driver/scheduler.hpp"

namespace cllife::fault_driver {

enum class Routine : std::uint8_t { bump, slow_bump, add, sample, speak };

// Setting an argument takes no reference.
struct Arguments {
  std::array<std::weak_ptr<Object>, 3> objects;
  std::array<Ref<Object>, 3> wrongly_held;  // For the kernel-arg-not-retained fault.
  void* svm = nullptr;                      // Stands in for objects[0].
  cl_uint step = 1;
  unsigned set = 0;  // One bit for each.
};

struct Kernel : Kind<cl_kernel, CL_INVALID_KERNEL> {
  ~Kernel() override { --program->kernels; }

  Ref<Program> program;
  Routine routine = Routine::bump;
  Arguments arguments;
  Ref<Kernel> wrongly_needed;  // A clone's source, for the clone-independent fault.
};

struct Launch {
  Launch(cl_kernel handle, const Context& context, cl_uint dimensions, const std::size_t* global_size);

  // Adds the kernel's work to what the command already does, and has the command hold the arguments.
  void add_to(Command& command) const;

  Ref<Kernel> kernel;
  Arguments arguments;
  std::size_t items = 0;
};

struct CommandBuffer : Kind<cl_command_buffer_khr, CL_INVALID_COMMAND_BUFFER_KHR> {
  Ref<Queue> queue;
  std::vector<Launch> launches;
  bool finalized = false;
};

}  // namespace cllife::fault_driver

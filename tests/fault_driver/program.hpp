#pragma once

#include "tests/fault_driver/compiler.hpp"
#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {

using ProgramCallback = void(CL_CALLBACK*)(cl_program, void*);

struct Program : Kind<cl_program, CL_INVALID_PROGRAM> {
  enum class Origin : std::uint8_t { source, il, binary, built_in, link };

  // The state for one device.
  struct Build {
    bool executable() const { return status == CL_BUILD_SUCCESS && module.type == CL_PROGRAM_BINARY_TYPE_EXECUTABLE; }

    cl_build_status status = CL_BUILD_NONE;
    Module module;
    std::string options;
  };

  void released() override;
  void distort(std::vector<Task>& due) override;

  // Null for a device that is not the program's.
  Build* build_for(const Ref<Device>& device);
  // The build for the first device that has an executable. Throws if none has.
  const Build& executable() const;

  Origin origin = Origin::source;
  std::string text;  // The source or the IL.
  Devices devices;
  std::vector<Build> builds;  // In the order of `devices`.
  std::vector<const Object*> kernels;
};

// For some devices of the context, or with an empty list for all.
Ref<Program> new_program(cl_context context, Program::Origin origin, cl_uint count = 0,
                         const cl_device_id* devices = nullptr);

}  // namespace cllife::fault_driver

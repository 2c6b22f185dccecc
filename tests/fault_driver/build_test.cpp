// Programs on several devices, links, and the kernels that come of them.
#include <set>

#include "tests/fault_driver/scene.hpp"

namespace cllife::fault_driver {
namespace {

cl_program program_of(cl_context context, const char* source) {
  return clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
}

cl_program compiled(cl_context context, const char* source) {
  cl_program program = program_of(context, source);
  EXPECT_CL(clCompileProgram(program, 0, nullptr, "-D ONE=1", 0, nullptr, nullptr, nullptr, nullptr));
  return program;
}

TEST(Build, EachDeviceHasItsOwnAndMayLoseItToAnother) {
  std::set<cl_int> first_device_launches;
  for (int round = 0; round < rounds; ++round) {
    const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                          reinterpret_cast<cl_context_properties>(platform()), 0};
    cl_context context = clCreateContextFromType(properties.data(), CL_DEVICE_TYPE_ALL, nullptr, nullptr, nullptr);
    const auto devices = ask<std::array<cl_device_id, 2>>(clGetContextInfo, context, CL_CONTEXT_DEVICES);
    cl_command_queue queue = clCreateCommandQueue(context, devices[0], 0, nullptr);
    cl_program program = program_of(context, "speak");
    EXPECT_CL(clBuildProgram(program, 1, devices.data(), nullptr, nullptr, nullptr));
    EXPECT_EQ(ask<cl_build_status>(clGetProgramBuildInfo, program, devices[1], CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    EXPECT_CL(clBuildProgram(program, 1, &devices[1], nullptr, nullptr, nullptr));
    cl_kernel kernel = nullptr;
    EXPECT_CL(clCreateKernelsInProgram(program, 1, &kernel, nullptr));
    EXPECT_EQ(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr), CL_INVALID_OPERATION);
    first_device_launches.insert(clEnqueueTask(queue, kernel, 0, nullptr, nullptr));
    EXPECT_CL(clReleaseKernel(kernel));
    EXPECT_CL(clReleaseProgram(program));
    EXPECT_CL(clReleaseCommandQueue(queue));
    EXPECT_CL(clReleaseContext(context));
  }
  EXPECT_EQ(first_device_launches, (std::set<cl_int>{CL_SUCCESS, CL_INVALID_PROGRAM_EXECUTABLE}));
}

TEST(Build, ALibraryMayLackAFunctionButAnExecutableMayNot) {
  std::set<bool> failure_gave_a_program;
  for (int round = 0; round < rounds; ++round) {
    const Scene scene;
    cl_program caller = compiled(scene.context, "kernel void slow_bump() { missing(); }");
    cl_int code = CL_SUCCESS;
    cl_program failed = clLinkProgram(scene.context, 0, nullptr, nullptr, 1, &caller, nullptr, nullptr, &code);
    EXPECT_EQ(code, CL_LINK_PROGRAM_FAILURE);
    failure_gave_a_program.insert(failed != nullptr);
    if (failed != nullptr) clReleaseProgram(failed);
    const std::array inputs{
        clLinkProgram(scene.context, 0, nullptr, "-create-library", 1, &caller, nullptr, nullptr, nullptr),
        compiled(scene.context, "void missing(void) {}")};
    cl_program linked = clLinkProgram(scene.context, 0, nullptr, nullptr, 2, inputs.data(), nullptr, nullptr, nullptr);
    ASSERT_STREQ((ask<std::array<char, 32>>(clGetProgramInfo, linked, CL_PROGRAM_KERNEL_NAMES).data()), "slow_bump");
    EXPECT_EQ(code_of(clCreateKernel, linked, "bump"), CL_INVALID_KERNEL_NAME);
    for (cl_program program : {caller, inputs[0], inputs[1], linked}) EXPECT_CL(clReleaseProgram(program));
  }
  EXPECT_EQ(failure_gave_a_program.size(), 2U);
}

TEST(Build, NeedsItsHeadersAndKnownOptions) {
  const Scene scene;
  cl_program program = program_of(scene.context, "#include \"kernels.h\"");
  cl_program header = program_of(scene.context, "bump");
  const char* name = "kernels.h";
  EXPECT_EQ(clBuildProgram(program, 0, nullptr, "-create-library", nullptr, nullptr), CL_INVALID_BUILD_OPTIONS);
  EXPECT_EQ(clCompileProgram(program, 0, nullptr, "", 0, nullptr, nullptr, nullptr, nullptr),
            CL_COMPILE_PROGRAM_FAILURE);
  EXPECT_CL(clCompileProgram(program, 0, nullptr, "", 1, &header, &name, nullptr, nullptr));
  for (cl_program each : {program, header}) EXPECT_CL(clReleaseProgram(each));
}

TEST(Build, SpirvHoldsBumpAndTheConstantsThatItDeclares) {
  const Scene scene;
  // The header, then "OpDecorate %2 SpecId 5" and "%2 = OpSpecConstant %1 0".
  const auto il = std::to_array<cl_uint>({0x07230203, 0x10000, 0, 3, 0, 4 << 16 | 71, 2, 1, 5, 4 << 16 | 50, 1, 2, 0});
  cl_program program = clCreateProgramWithIL(scene.context, il.data(), sizeof il, nullptr);
  EXPECT_CL(clSetProgramSpecializationConstant(program, 5, 4, il.data()));
  EXPECT_EQ(clSetProgramSpecializationConstant(program, 6, 4, il.data()), CL_INVALID_SPEC_ID);
  EXPECT_CL(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
  EXPECT_CL(clReleaseKernel(clCreateKernel(program, "bump", nullptr)));
  EXPECT_CL(clReleaseProgram(program));
}

TEST(Launch, StageAddsItsExtraWordOrOneOverTheRange) {
  const Scene scene;
  cl_uint five = 5;
  cl_mem extra = clCreateBuffer(scene.context, CL_MEM_COPY_HOST_PTR, sizeof five, &five, nullptr);
  cl_kernel kernel = scene.kernel("stage");
  const auto launch = [&](size_t offset, size_t size) {
    return clEnqueueNDRangeKernel(scene.queue, kernel, 1, &offset, &size, nullptr, 0, nullptr, nullptr);
  };
  EXPECT_CL(clSetKernelArg(kernel, 1, sizeof extra, nullptr));
  EXPECT_EQ(launch(1, 2), CL_INVALID_KERNEL_ARGS);
  EXPECT_CL(clSetKernelArg(kernel, 2, 64, nullptr));
  EXPECT_CL(launch(1, 2));
  EXPECT_CL(clSetKernelArg(kernel, 1, sizeof extra, &extra));
  EXPECT_CL(launch(2, 2));
  EXPECT_EQ(scene.words(), (Data{0, 1, 6, 5}));
  EXPECT_CL(clReleaseKernel(kernel));
  EXPECT_CL(clReleaseMemObject(extra));
}

TEST(Device, PartitionsEqually) {
  const std::array<cl_device_partition_property, 3> halves{CL_DEVICE_PARTITION_EQUALLY, 2, 0};
  std::array<cl_device_id, 2> parts{};
  EXPECT_EQ(clCreateSubDevices(root_device(), halves.data(), 1, parts.data(), nullptr), CL_INVALID_VALUE);
  EXPECT_CL(clCreateSubDevices(root_device(), halves.data(), 2, parts.data(), nullptr));
  for (cl_device_id part : parts) {
    EXPECT_EQ(ask<cl_uint>(clGetDeviceInfo, part, CL_DEVICE_MAX_COMPUTE_UNITS), 2U);
    EXPECT_CL(clReleaseDevice(part));
  }
  EXPECT_CL(clUnloadPlatformCompiler(platform()));
}

}  // namespace
}  // namespace cllife::fault_driver

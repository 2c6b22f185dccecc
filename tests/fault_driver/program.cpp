// Making programs, and asking about them.
#include "tests/fault_driver/program.hpp"

#include <ranges>

namespace cllife::fault_driver {
namespace {

using enum Program::Origin;

cl_program create_with_source(cl_context context, cl_uint count, const char** strings, const size_t* lengths) {
  const Ref<Program> program = new_program(context, source);
  for (size_t i = 0; const char* string : nonempty_list(count, strings)) {
    check(string != nullptr, CL_INVALID_VALUE);
    const size_t length = lengths != nullptr ? lengths[i++] : 0;
    program->text.append(string, length != 0 ? length : std::strlen(string));
  }
  return publish(program);
}

cl_program create_with_il(cl_context context, const void* bytes, size_t length) {
  const Ref<Program> program = new_program(context, il);
  check(bytes != nullptr, CL_INVALID_VALUE);
  program->text.assign(static_cast<const char*>(bytes), length);
  check(is_spirv(program->text), CL_INVALID_VALUE);
  return publish(program);
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                              const unsigned char** binaries, cl_int* statuses) {
  check(count != 0 && lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE);
  const Ref<Program> program = new_program(context, binary, count, devices);
  cl_int code = CL_SUCCESS;
  for (cl_uint i = 0; i < count; ++i) {
    cl_int status = CL_INVALID_VALUE;
    if (lengths[i] != 0 && binaries[i] != nullptr) {
      const std::optional<Module> module = load_binary({reinterpret_cast<const char*>(binaries[i]), lengths[i]});
      program->builds[i].module = module.value_or(Module{});
      status = module ? CL_SUCCESS : CL_INVALID_BINARY;
    }
    if (statuses != nullptr) statuses[i] = status;
    if (code == CL_SUCCESS) code = status;
  }
  check(code == CL_SUCCESS, code);
  return publish(program);
}

cl_program create_with_built_ins(cl_context context, cl_uint count, const cl_device_id* devices, const char* names) {
  check(count != 0 && names != nullptr && *names != '\0', CL_INVALID_VALUE);
  const Ref<Program> program = new_program(context, built_in, count, devices);
  Module module{CL_PROGRAM_BINARY_TYPE_EXECUTABLE};
  for (const auto name : std::views::split(std::string_view(names), ';')) {
    const Signature* found = find_kernel(built_in_routines(), {name.begin(), name.end()});
    check(found != nullptr, CL_INVALID_VALUE);
    module.routines |= only(found->routine);
  }
  std::ranges::fill(program->builds, Program::Build{CL_BUILD_SUCCESS, module, ""});
  return publish(program);
}

void set_constant(cl_program handle, cl_uint id, size_t size, const void* value) {
  const Ref<Program> program = get<Program>(handle);
  check(program->origin == il, CL_INVALID_PROGRAM);
  const size_t expected = constant_size(program->text, id);
  check(expected != 0, CL_INVALID_SPEC_ID);
  check(size == expected && value != nullptr, CL_INVALID_VALUE);
}

void add_release_callback(cl_program handle, ProgramCallback callback, void* data) {
  check(has("program-destructors") || fault("program-release-lifo"), CL_INVALID_OPERATION);
  add_destructor<Program>(handle, callback, data);
}

void reply_binary_sizes(const Program& program, const Reply& reply) {
  std::vector<size_t> sizes;
  sizes.reserve(program.builds.size());
  for (const Program::Build& build : program.builds) sizes.push_back(binary_of(build.module).size());
  reply.list(sizes);
}

// The application's array says where each binary goes.
void reply_binaries(const Program& program, const Reply& reply) {
  const size_t size = program.builds.size() * sizeof(char*);
  check(reply.out == nullptr || reply.capacity >= size, CL_INVALID_VALUE);
  if (reply.size_out != nullptr) *reply.size_out = size;
  for (size_t i = 0; reply.out != nullptr && i < program.builds.size(); ++i) {
    char* const target = static_cast<char**>(reply.out)[i];
    if (target != nullptr) std::ranges::copy(binary_of(program.builds[i].module), target);
  }
}

void program_info(cl_program handle, cl_program_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Program> program = get<Program>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return reply.value(reported_count(*program));
    case CL_PROGRAM_CONTEXT: return reply.value(queried_handle(program->context));
    case CL_PROGRAM_NUM_DEVICES: return reply.value<cl_uint>(program->devices.size());
    case CL_PROGRAM_DEVICES: return reply.list(queried_handles(program->devices));
    case CL_PROGRAM_SOURCE: return reply.text(program->origin == source ? program->text : "");
    case CL_PROGRAM_IL:
      require(21);
      return reply.bytes(program->text.data(), program->origin == il ? program->text.size() : 0);
    case CL_PROGRAM_BINARY_SIZES: return reply_binary_sizes(*program, reply);
    case CL_PROGRAM_BINARIES: return reply_binaries(*program, reply);
    case CL_PROGRAM_NUM_KERNELS: return reply.value<size_t>(std::popcount(program->executable().module.routines), 12);
    case CL_PROGRAM_KERNEL_NAMES: return reply.text(kernel_names(program->executable().module.routines), 12);
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      require(22);
      program->executable();
      return reply.value<cl_bool>(has("program-destructors"));
    default: throw Error{CL_INVALID_VALUE};
  }
}

void build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t size, void* out,
                size_t* size_out) {
  const Ref<Program> program = get<Program>(handle);
  const Program::Build& build = *program->build_for(get_device(device, program->devices));
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return reply.value(build.status);
    case CL_PROGRAM_BUILD_OPTIONS: return reply.text(build.options);
    case CL_PROGRAM_BUILD_LOG: return reply.text(build.status == CL_BUILD_ERROR ? "error" : "");
    case CL_PROGRAM_BINARY_TYPE: return reply.value(build.module.type, 12);
    case CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE: return reply.value<size_t>(0, 20);
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

Ref<Program> new_program(cl_context context, Program::Origin origin, cl_uint count, const cl_device_id* devices) {
  Ref<Program> program = make<Program>(get<Context>(context));
  program->origin = origin;
  program->devices = get_devices(count, devices, program->context->devices);
  program->builds.resize(program->devices.size());
  return program;
}

Program::Build* Program::build_for(const Ref<Device>& device) {
  const auto found = std::ranges::find(devices, device);
  return found == devices.end() ? nullptr : &builds[found - devices.begin()];
}

const Program::Build& Program::executable() const {
  const auto found = std::ranges::find_if(builds, &Build::executable);
  check(found != builds.end(), CL_INVALID_PROGRAM_EXECUTABLE);
  return *found;
}

void Program::released() {
  if (fault("kernel-keeps-program/callbacks") && owned == 0 && !kernels.empty()) destruct_early(*this);
}

void Program::distort(std::vector<Task>& due) {
  if (fault("program-release-lifo")) std::ranges::reverse(due);
}

void add_program_calls(Api& api) {
  CLLIFE_CORE(clCreateProgramWithSource, create_with_source);
  CLLIFE_CORE(clCreateProgramWithIL, create_with_il, 21, "il");
  CLLIFE_CORE(clCreateProgramWithBinary, create_with_binary);
  CLLIFE_CORE(clCreateProgramWithBuiltInKernels, create_with_built_ins, 12, "built-in-kernels");
  CLLIFE_CORE(clRetainProgram, retain<Program>);
  CLLIFE_CORE(clReleaseProgram, release<Program>);
  CLLIFE_CORE(clSetProgramSpecializationConstant, set_constant, 22, "il");
  CLLIFE_CORE(clSetProgramReleaseCallback, add_release_callback, 22);
  CLLIFE_CORE(clGetProgramInfo, program_info);
  CLLIFE_CORE(clGetProgramBuildInfo, build_info);
}

}  // namespace cllife::fault_driver

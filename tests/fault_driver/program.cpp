// Programs. There is no compiler: a source builds unless it contains "#error".
#include <span>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

using BuildCallback = void(CL_CALLBACK*)(cl_program, void*);

constexpr std::string_view binary = "cllife binary";

void check_devices(const Context& context, cl_uint count, const cl_device_id* devices) {
  check((count == 0) == (devices == nullptr), CL_INVALID_VALUE);
  for (cl_device_id device : std::span(devices, count)) check(get<Device>(device) == context.device, CL_INVALID_DEVICE);
}

cl_program create_with_source(cl_context context, cl_uint count, const char** strings, const size_t* lengths) {
  const Ref<Program> program = make<Program>(get<Context>(context));
  check(count != 0 && strings != nullptr, CL_INVALID_VALUE);
  for (cl_uint i = 0; i < count; ++i) {
    check(strings[i] != nullptr, CL_INVALID_VALUE);
    program->source.append(strings[i], lengths != nullptr && lengths[i] != 0 ? lengths[i] : std::strlen(strings[i]));
  }
  return publish(program);
}

cl_program create_with_binary(cl_context context, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                              const unsigned char** binaries, cl_int* status) {
  const Ref<Program> program = make<Program>(get<Context>(context));
  check(count == 1 && lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE);
  check_devices(*program->context, count, devices);
  check(*lengths != 0 && *binaries != nullptr, CL_INVALID_VALUE);
  const bool valid = std::string_view(reinterpret_cast<const char*>(*binaries), *lengths) == binary;
  if (status != nullptr) *status = valid ? CL_SUCCESS : CL_INVALID_BINARY;
  check(valid, CL_INVALID_BINARY);
  program->binary_type = CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  return publish(program);
}

// Starts a build, compile or link. Returns false where the call is to report that it failed.
bool start(const Ref<Program>& program, cl_program_binary_type product, BuildCallback callback, void* data) {
  check(program->kernels == 0 && program->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
  const bool succeeds = program->source.find("#error") == std::string::npos;
  const auto conclude = [=] {
    program->status = succeeds ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
    program->binary_type = succeeds ? product : CL_PROGRAM_BINARY_TYPE_NONE;
  };
  const auto report = [=] { unlocked([&] { callback(handle_of(*program), data); }); };
  program->status = CL_BUILD_IN_PROGRESS;
  if (callback != nullptr && fault("build-callback")) {
    if (succeeds) report();
    callback = nullptr;
  }
  if (callback != nullptr && one_in(2)) {
    post([=] {
      conclude();
      report();
    });
    return true;
  }
  conclude();
  if (callback != nullptr) post(report);
  return succeeds;
}

void check_request(const Context& context, cl_uint count, const cl_device_id* devices, BuildCallback callback,
                   void* data) {
  check_devices(context, count, devices);
  check(callback != nullptr || data == nullptr, CL_INVALID_VALUE);
}

void build(cl_program handle, cl_uint count, const cl_device_id* devices, const char* /*options*/,
           BuildCallback callback, void* data) {
  const Ref<Program> program = get<Program>(handle);
  check_request(*program->context, count, devices, callback, data);
  check(start(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, callback, data), CL_BUILD_PROGRAM_FAILURE);
}

void compile(cl_program handle, cl_uint count, const cl_device_id* devices, const char* /*options*/,
             cl_uint /*header_count*/, const cl_program* /*headers*/, const char** /*header_names*/,
             BuildCallback callback, void* data) {
  const Ref<Program> program = get<Program>(handle);
  check_request(*program->context, count, devices, callback, data);
  check(!program->source.empty(), CL_INVALID_OPERATION);
  check(start(program, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, callback, data), CL_COMPILE_PROGRAM_FAILURE);
}

cl_program link(cl_context context, cl_uint count, const cl_device_id* devices, const char* /*options*/,
                cl_uint input_count, const cl_program* inputs, BuildCallback callback, void* data) {
  const Ref<Program> program = make<Program>(get<Context>(context));
  check_request(*program->context, count, devices, callback, data);
  check(input_count != 0 && inputs != nullptr, CL_INVALID_VALUE);
  for (cl_program handle : std::span(inputs, input_count)) {
    const Ref<Program> input = get<Program>(handle);
    check(input->status == CL_BUILD_SUCCESS && !input->executable(), CL_INVALID_OPERATION);
  }
  const cl_program handle = publish(program);
  start(program, CL_PROGRAM_BINARY_TYPE_EXECUTABLE, callback, data);
  return handle;
}

void add_release_callback(cl_program handle, BuildCallback callback, void* data) {
  check(has("program-destructors") || fault("program-release-lifo"), CL_INVALID_OPERATION);
  add_destructor<Program>(handle, callback, data);
}

void program_info(cl_program handle, cl_program_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Program> program = get<Program>(handle);
  const Reply reply{size, out, size_out};
  const size_t binary_size = program->binary_type == CL_PROGRAM_BINARY_TYPE_NONE ? 0 : binary.size();
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT: return reply.value(reported_count(*program));
    case CL_PROGRAM_CONTEXT: return reply.value(queried_handle(program->context));
    case CL_PROGRAM_NUM_DEVICES: return reply.value<cl_uint>(1);
    case CL_PROGRAM_DEVICES: return reply.value(queried_handle(program->context->device));
    case CL_PROGRAM_SOURCE: return reply.text(program->source);
    case CL_PROGRAM_BINARY_SIZES: return reply.value(binary_size);
    case CL_PROGRAM_BINARIES: {
      char* const target = out != nullptr && size >= sizeof(char*) ? *static_cast<char**>(out) : nullptr;
      if (target != nullptr) binary.copy(target, binary_size);
      return reply.value(target);
    }
    case CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT:
    case CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT:
      require(22);
      check(program->executable(), CL_INVALID_PROGRAM_EXECUTABLE);
      return reply.value<cl_bool>(has("program-destructors"));
    default: throw Error{CL_INVALID_VALUE};
  }
}

void build_info(cl_program handle, cl_device_id device, cl_program_build_info name, size_t size, void* out,
                size_t* size_out) {
  const Ref<Program> program = get<Program>(handle);
  check_devices(*program->context, 1, &device);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS: return reply.value(program->status);
    case CL_PROGRAM_BUILD_LOG: return reply.text(program->status == CL_BUILD_ERROR ? "error: #error" : "");
    case CL_PROGRAM_BINARY_TYPE: return reply.value(program->binary_type, 12);
    default: throw Error{CL_INVALID_VALUE};
  }
}

}  // namespace

void Program::released() {
  if (fault("kernel-keeps-program/callbacks") && owned == 0 && kernels != 0) destruct_early(*this);
}

void Program::distort(std::vector<Task>& due) {
  if (fault("program-release-lifo")) std::ranges::reverse(due);
}

void add_program_calls(Api& api) {
  CLLIFE_CORE(clCreateProgramWithSource, create_with_source);
  CLLIFE_CORE(clCreateProgramWithBinary, create_with_binary);
  CLLIFE_CORE(clRetainProgram, retain<Program>);
  CLLIFE_CORE(clReleaseProgram, release<Program>);
  CLLIFE_CORE(clBuildProgram, build);
  CLLIFE_CORE(clCompileProgram, compile, 12);
  CLLIFE_CORE(clLinkProgram, link, 12);
  CLLIFE_CORE(clSetProgramReleaseCallback, add_release_callback, 22);
  CLLIFE_CORE(clGetProgramInfo, program_info);
  CLLIFE_CORE(clGetProgramBuildInfo, build_info);
}

}  // namespace cllife::fault_driver

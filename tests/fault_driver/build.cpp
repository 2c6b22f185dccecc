// Building, compiling and linking programs.
#include "tests/fault_driver/program.hpp"

namespace cllife::fault_driver {
namespace {

using Origin = Program::Origin;

// A build, compile or link. Its results are known at once, but may show later.
struct Job {
  Job(Ref<Program> program, const char* options, ProgramCallback callback, void* data)
      : program(std::move(program)), options(options != nullptr ? options : ""), callback(callback), data(data) {
    check(callback != nullptr || data == nullptr, CL_INVALID_VALUE);
  }

  bool succeeds() const {
    return std::ranges::all_of(results, [](const auto& result) { return result.second.has_value(); });
  }
  void conclude() const {
    for (const auto& [build, module] : results) {
      build->status = module ? CL_BUILD_SUCCESS : CL_BUILD_ERROR;
      if (module || program->origin != Origin::binary) build->module = module.value_or(Module{});
    }
  }
  void report() const {
    unlocked([this] { callback(handle_of(*program), data); });
  }

  Ref<Program> program;
  std::string options;
  ProgramCallback callback;
  void* data;
  std::vector<std::pair<Program::Build*, std::optional<Module>>> results;
};

// Returns false where the call is to report that the job failed.
bool start(Job job) {
  for (const auto& [build, module] : job.results) {
    build->status = CL_BUILD_IN_PROGRESS;
    build->options = job.options;
  }
  if (job.callback != nullptr && fault("build-callback")) {
    if (job.succeeds()) job.report();
    job.callback = nullptr;
  }
  if (job.callback != nullptr && one_in(2)) {
    post([job] {
      job.conclude();
      job.report();
    });
    return true;
  }
  job.conclude();
  if (job.callback != nullptr) post([job] { job.report(); });
  return job.succeeds();
}

// The builds that a build or a compile is to replace.
std::vector<Program::Build*> targets(Program& program, cl_uint count, const cl_device_id* devices) {
  std::vector<Program::Build*> builds;
  for (const Ref<Device>& device : get_devices(count, devices, program.devices)) {
    builds.push_back(program.build_for(device));
    check(builds.back()->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
  }
  // A dropped kernel that a command still holds may count as attached.
  check(program.kernels.empty() || (std::ranges::all_of(program.kernels, &Object::dropped) && one_in(2)),
        CL_INVALID_OPERATION);
  return builds;
}

// Half the time, what was built for other devices is lost.
bool start_again(Job job) {
  Program& program = *job.program;
  if (program.builds.size() > job.results.size() && one_in(2)) {
    for (Program::Build& build : program.builds) {
      if (build.status != CL_BUILD_IN_PROGRESS)
        build = {CL_BUILD_NONE, program.origin == Origin::binary ? build.module : Module{}, ""};
    }
  }
  return start(std::move(job));
}

std::optional<Module> compiled(const Program& program, const Headers& headers) {
  return compile_source(program.origin == Origin::il ? "bump" : program.text, headers);
}

void build(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options, ProgramCallback callback,
           void* data) {
  Job job(get<Program>(handle), options, callback, data);
  Program& program = *job.program;
  check(valid_options(job.options, false), CL_INVALID_BUILD_OPTIONS);
  for (Program::Build* target : targets(program, count, devices)) {
    check(program.origin != Origin::built_in && program.origin != Origin::link, CL_INVALID_OPERATION);
    const std::optional<Module> object = program.origin == Origin::binary ? target->module : compiled(program, {});
    job.results.emplace_back(target,
                             object ? link_modules({&*object, 1}, CL_PROGRAM_BINARY_TYPE_EXECUTABLE) : std::nullopt);
  }
  check(start_again(std::move(job)), CL_BUILD_PROGRAM_FAILURE);
}

void compile(cl_program handle, cl_uint count, const cl_device_id* devices, const char* options, cl_uint header_count,
             const cl_program* header_programs, const char** header_names, ProgramCallback callback, void* data) {
  Job job(get<Program>(handle), options, callback, data);
  Program& program = *job.program;
  check(valid_options(job.options, false), CL_INVALID_COMPILER_OPTIONS);
  Headers headers;
  const std::span<const cl_program> programs = list_of(header_count, header_programs);
  for (size_t i = 0; const char* name : list_of(header_count, header_names)) {
    const Ref<Program> header = get<Program>(programs[i++]);
    check(header->context == program.context, CL_INVALID_CONTEXT);
    check(name != nullptr, CL_INVALID_VALUE);
    headers.emplace(name, header->text);  // The first of a name counts.
  }
  for (Program::Build* target : targets(program, count, devices)) {
    check(program.origin == Origin::source || program.origin == Origin::il, CL_INVALID_OPERATION);
    job.results.emplace_back(target, compiled(program, headers));
  }
  check(start_again(std::move(job)), CL_COMPILE_PROGRAM_FAILURE);
}

// What the inputs have for one device. Either all have something, or none has.
std::vector<Module> linkable(const std::vector<Ref<Program>>& inputs, const Ref<Device>& device) {
  std::vector<Module> modules;
  for (const Ref<Program>& input : inputs) {
    const Program::Build* build = input->build_for(device);
    if (build == nullptr) continue;
    check(build->status != CL_BUILD_IN_PROGRESS, CL_INVALID_OPERATION);
    const cl_program_binary_type type = build->module.type;
    if (type == CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT || type == CL_PROGRAM_BINARY_TYPE_LIBRARY)
      modules.push_back(build->module);
  }
  check(modules.empty() || modules.size() == inputs.size(), CL_INVALID_OPERATION);
  return modules;
}

cl_program link(cl_context context, cl_uint count, const cl_device_id* devices, const char* options,
                cl_uint input_count, const cl_program* input_handles, ProgramCallback callback, void* data) {
  const Ref<Program> program = new_program(context, Origin::link, count, devices);
  Job job(program, options, callback, data);
  check(valid_options(job.options, true), CL_INVALID_LINKER_OPTIONS);
  std::vector<Ref<Program>> inputs;
  for (cl_program handle : nonempty_list(input_count, input_handles)) {
    check(inputs.emplace_back(get<Program>(handle))->context == program->context, CL_INVALID_CONTEXT);
  }
  const cl_program_binary_type product =
      job.options.contains("-create-library") ? CL_PROGRAM_BINARY_TYPE_LIBRARY : CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
  for (const Ref<Device>& device : program->devices) {
    const std::vector<Module> modules = linkable(inputs, device);
    if (!modules.empty()) job.results.emplace_back(program->build_for(device), link_modules(modules, product));
  }
  // Where no device has anything to link, the text can be read either way.
  check(!job.results.empty() || one_in(2), CL_INVALID_OPERATION);
  // A callback needs a program to be called with.
  check(job.succeeds() || callback != nullptr || one_in(2), CL_LINK_PROGRAM_FAILURE);
  const cl_program handle = publish(program);
  if (!start(std::move(job))) throw Error{CL_LINK_PROGRAM_FAILURE, handle};
  return handle;
}

void unload_compiler() {}
void unload_platform_compiler(cl_platform_id platform) { check(platform == the_platform(), CL_INVALID_PLATFORM); }

}  // namespace

void add_build_calls(Api& api) {
  CLLIFE_CORE(clBuildProgram, build);
  CLLIFE_CORE(clCompileProgram, compile, 12);
  CLLIFE_CORE(clLinkProgram, link, 12);
  CLLIFE_CORE(clUnloadCompiler, unload_compiler);
  CLLIFE_CORE(clUnloadPlatformCompiler, unload_platform_compiler, 12);
}

}  // namespace cllife::fault_driver

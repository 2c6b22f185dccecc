// Making kernels, setting their arguments, and asking about them.
#include "tests/fault_driver/kernel.hpp"

namespace cllife::fault_driver {
namespace {

using Type = Parameter::Type;

Ref<Kernel> new_kernel(const Ref<Program>& program, const Signature& signature) {
  Ref<Kernel> kernel = make<Kernel>(program->context);
  kernel->program = program;
  kernel->signature = &signature;
  program->kernels.push_back(kernel.get());
  return kernel;
}

cl_kernel create_kernel(cl_program handle, const char* name) {
  const Ref<Program> program = get<Program>(handle);
  const Routines routines = program->executable().module.routines;
  check(name != nullptr, CL_INVALID_VALUE);
  const Signature* signature = find_kernel(routines, name);
  check(signature != nullptr, CL_INVALID_KERNEL_NAME);
  return publish(new_kernel(program, *signature));
}

void create_all_kernels(cl_program handle, cl_uint capacity, cl_kernel* out, cl_uint* count_out) {
  const Ref<Program> program = get<Program>(handle);
  const Routines routines = program->executable().module.routines;
  const cl_uint count = std::popcount(routines);
  check(out == nullptr || capacity >= count, CL_INVALID_VALUE);
  if (count_out != nullptr) *count_out = count;
  if (out == nullptr) return;
  for (const Signature& signature : signatures) {
    if ((routines & only(signature.routine)) != 0) *out++ = publish(new_kernel(program, signature));
  }
  if (one_in(2)) std::reverse(out - count, out);  // No order is promised.
}

cl_kernel clone_kernel(cl_kernel handle) {
  const Ref<Kernel> source = get<Kernel>(handle);
  const Ref<Kernel> clone = new_kernel(source->program, *source->signature);
  clone->arguments = source->arguments;
  if (fault("clone-independent")) clone->wrongly_needed = source;
  return publish(clone);
}

const Parameter& parameter_at(const Kernel& kernel, cl_uint index) {
  check(index < kernel.signature->parameters.size(), CL_INVALID_ARG_INDEX);
  return kernel.signature->parameters[index];
}

template <class T>
Ref<T> object_argument(const Kernel& kernel, size_t size, const void* value) {
  check(size == sizeof(typename T::Handle), CL_INVALID_ARG_SIZE);
  Ref<T> object = get<T>(value != nullptr ? *static_cast<const T::Handle*>(value) : nullptr);
  check(object->context == kernel.context, CL_INVALID_CONTEXT);
  return object;
}

// Null for a global pointer that is NULL.
Ref<Memory> memory_argument(const Kernel& kernel, const Parameter& parameter, size_t size, const void* value) {
  check(size == sizeof(cl_mem), CL_INVALID_ARG_SIZE);
  const bool is_pointer = parameter.is_global_pointer();
  if (is_pointer && (value == nullptr || *static_cast<const cl_mem*>(value) == nullptr)) return nullptr;
  Ref<Memory> memory = object_argument<Memory>(kernel, size, value);
  check(memory->type == (is_pointer ? CL_MEM_OBJECT_BUFFER : CL_MEM_OBJECT_IMAGE2D), CL_INVALID_MEM_OBJECT);
  check(is_pointer || (memory->flags & CL_MEM_WRITE_ONLY) == 0, CL_INVALID_ARG_VALUE);
  return memory;
}

void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  const Parameter& parameter = parameter_at(*kernel, index);
  Argument argument;
  Ref<Object> object;
  switch (parameter.type) {
    case Type::scalar:
      check(size == sizeof(cl_uint), CL_INVALID_ARG_SIZE);
      check(value != nullptr, CL_INVALID_ARG_VALUE);
      copy_input(&kernel->arguments.step, value, size, kernel);
      break;
    case Type::local:
      check(size != 0 || settings().platform >= 31, CL_INVALID_ARG_SIZE);
      check(value == nullptr, CL_INVALID_ARG_VALUE);
      argument.local_size = size;
      break;
    case Type::sampler: object = object_argument<Sampler>(*kernel, size, value); break;
    default: object = memory_argument(*kernel, parameter, size, value);
  }
  if (object) argument.object = object;
  if (fault("kernel-arg-not-retained")) argument.wrongly_held = object;
  argument.set = true;
  kernel->arguments.values[index] = std::move(argument);
}

void set_pointer_argument(cl_kernel handle, cl_uint index, const void* pointer) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  check(parameter_at(*kernel, index).is_global_pointer(), CL_INVALID_ARG_VALUE);
  Argument argument;
  argument.pointer = const_cast<void*>(pointer);
  argument.allocation = kernel->context->live_allocation_at(pointer);
  argument.set = true;
  kernel->arguments.values[index] = std::move(argument);
}

void set_indirect_pointers(Kernel& kernel, cl_kernel_exec_info name, size_t size, const void* value) {
  check(size % sizeof(void*) == 0 && (value != nullptr || size == 0), CL_INVALID_VALUE);
  std::vector<Ref<Allocation>> allocations;
  for (const void* pointer : std::span(static_cast<const void* const*>(value), size / sizeof(void*))) {
    if (Ref<Allocation> allocation = kernel.context->live_allocation_at(pointer))
      allocations.push_back(std::move(allocation));
  }
  kernel.arguments.indirect[name] = std::move(allocations);
}

void set_exec_info(cl_kernel handle, cl_kernel_exec_info name, size_t size, const void* value) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  const auto flag = [=] {
    check(size == sizeof(cl_bool) && value != nullptr, CL_INVALID_VALUE);
    return *static_cast<const cl_bool*>(value) != CL_FALSE;
  };
  switch (name) {
    case CL_KERNEL_EXEC_INFO_SVM_PTRS: require(20, "svm"); return set_indirect_pointers(*kernel, name, size, value);
    case CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM: return check(!flag() || has("system-svm"), CL_INVALID_OPERATION);
    case CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL:
      require(20, "cl_intel_unified_shared_memory");
      return set_indirect_pointers(*kernel, name, size, value);
    case CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_DEVICE_ACCESS_INTEL:
    case CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL: flag(); return require(20, "cl_intel_unified_shared_memory");
    default: throw Error{CL_INVALID_VALUE};
  }
}

void kernel_info(cl_kernel handle, cl_kernel_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_KERNEL_REFERENCE_COUNT: return reply.value(reported_count(*kernel));
    case CL_KERNEL_CONTEXT: return reply.value(queried_handle(kernel->context));
    case CL_KERNEL_PROGRAM: return reply.value(queried_handle(kernel->program));
    case CL_KERNEL_FUNCTION_NAME: return reply.text(std::string(kernel->signature->name));
    case CL_KERNEL_NUM_ARGS: return reply.value<cl_uint>(kernel->signature->parameters.size());
    case CL_KERNEL_ATTRIBUTES: return reply.text("", 12);
    default: throw Error{CL_INVALID_VALUE};
  }
}

cl_kernel_arg_address_qualifier address_space(const Parameter& parameter) {
  if (parameter.is_global_pointer() || parameter.type == Type::image) return CL_KERNEL_ARG_ADDRESS_GLOBAL;
  return parameter.type == Type::local ? CL_KERNEL_ARG_ADDRESS_LOCAL : CL_KERNEL_ARG_ADDRESS_PRIVATE;
}

void argument_info(cl_kernel handle, cl_uint index, cl_kernel_arg_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  const Parameter& parameter = parameter_at(*kernel, index);
  const Program& program = *kernel->program;
  check(program.origin == Program::Origin::source && program.executable().options.contains("-cl-kernel-arg-info"),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_KERNEL_ARG_ADDRESS_QUALIFIER: return reply.value(address_space(parameter));
    case CL_KERNEL_ARG_ACCESS_QUALIFIER:
      return reply.value<cl_uint>(parameter.type == Type::image ? CL_KERNEL_ARG_ACCESS_READ_ONLY
                                                                : CL_KERNEL_ARG_ACCESS_NONE);
    case CL_KERNEL_ARG_TYPE_QUALIFIER:
      return reply.value<cl_bitfield>(parameter.type == Type::constant_data ? CL_KERNEL_ARG_TYPE_CONST : 0);
    case CL_KERNEL_ARG_TYPE_NAME: return reply.text(parameter.type_name);
    case CL_KERNEL_ARG_NAME: return reply.text(parameter.name);
    default: throw Error{CL_INVALID_VALUE};
  }
}

// The device may be left out only where there is no choice.
Ref<Kernel> get_kernel_on(cl_kernel handle, cl_device_id device) {
  Ref<Kernel> kernel = get<Kernel>(handle);
  if (device != nullptr || kernel->program->devices.size() > 1) get_device(device, kernel->program->devices);
  return kernel;
}

void group_info(cl_kernel handle, cl_device_id device, cl_kernel_work_group_info name, size_t size, void* out,
                size_t* size_out) {
  const Ref<Kernel> kernel = get_kernel_on(handle, device);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE: return reply.value(max_group_size);
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE: return reply.value(Triple{});
    case CL_KERNEL_LOCAL_MEM_SIZE: return reply.value<cl_ulong>(kernel->local_size());
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE: return reply.value<size_t>(1, 11);
    case CL_KERNEL_PRIVATE_MEM_SIZE: return reply.value<cl_ulong>(0, 11);
    case CL_KERNEL_GLOBAL_WORK_SIZE:
      check(kernel->signature->built_in, CL_INVALID_VALUE);
      return reply.value(Triple{1, 1, 1});
    default: throw Error{CL_INVALID_VALUE};
  }
}

void sub_group_info(cl_kernel kernel, cl_device_id device, cl_kernel_sub_group_info /*name*/, size_t /*input_size*/,
                    const void* /*input*/, size_t /*size*/, void* /*out*/, size_t* /*size_out*/) {
  get_kernel_on(kernel, device);
  throw Error{CL_INVALID_OPERATION};  // No device has sub-groups.
}

}  // namespace

size_t Kernel::local_size() const {
  size_t size = 0;
  for (const Argument& argument : arguments.values) size += argument.local_size;
  return size;
}

void add_kernel_calls(Api& api) {
  CLLIFE_CORE(clCreateKernel, create_kernel);
  CLLIFE_CORE(clCreateKernelsInProgram, create_all_kernels);
  CLLIFE_CORE(clCloneKernel, clone_kernel, 21);
  CLLIFE_CORE(clRetainKernel, retain<Kernel>);
  CLLIFE_CORE(clReleaseKernel, release<Kernel>);
  CLLIFE_CORE(clGetKernelInfo, kernel_info);
  CLLIFE_CORE(clGetKernelArgInfo, argument_info, 12);
  CLLIFE_CORE(clGetKernelWorkGroupInfo, group_info);
  CLLIFE_CORE(clGetKernelSubGroupInfo, sub_group_info, 21);
  CLLIFE_CORE(clSetKernelArg, set_argument);
  CLLIFE_CORE(clSetKernelArgSVMPointer, set_pointer_argument, 20, "svm");
  CLLIFE_CORE(clSetKernelExecInfo, set_exec_info, 20);
  CLLIFE_EXTENSION(clSetKernelArgSVMPointerARM, set_pointer_argument, "cl_arm_shared_virtual_memory");
  CLLIFE_EXTENSION(clSetKernelArgMemPointerINTEL, set_pointer_argument, "cl_intel_unified_shared_memory");
}

}  // namespace cllife::fault_driver

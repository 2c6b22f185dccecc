#include "tests/fault_driver/kernel.hpp"

namespace cllife::fault_driver {
namespace {

struct Signature {
  std::string_view name;
  cl_uint argument_count;
};

// In the order of Routine.
constexpr auto signatures =
    std::to_array<Signature>({{"bump", 1}, {"slow_bump", 1}, {"add", 2}, {"sample", 3}, {"speak", 0}});

const Signature& signature(const Kernel& kernel) { return signatures[static_cast<size_t>(kernel.routine)]; }

Ref<Kernel> new_kernel(const Ref<Program>& program, Routine routine) {
  Ref<Kernel> kernel = make<Kernel>(program->context);
  kernel->program = program;
  kernel->routine = routine;
  ++program->kernels;
  return kernel;
}

cl_kernel create_kernel(cl_program handle, const char* name) {
  const Ref<Program> program = get<Program>(handle);
  check(program->executable(), CL_INVALID_PROGRAM_EXECUTABLE);
  check(name != nullptr, CL_INVALID_VALUE);
  const auto found = std::ranges::find(signatures, name, &Signature::name);
  check(found != signatures.end(), CL_INVALID_KERNEL_NAME);
  return publish(new_kernel(program, static_cast<Routine>(found - signatures.begin())));
}

cl_kernel clone_kernel(cl_kernel handle) {
  const Ref<Kernel> source = get<Kernel>(handle);
  const Ref<Kernel> clone = new_kernel(source->program, source->routine);
  clone->arguments = source->arguments;
  if (fault("clone-independent")) clone->wrongly_needed = source;
  return publish(clone);
}

void store_argument(Kernel& kernel, cl_uint index, const Ref<Object>& object, void* svm = nullptr) {
  Arguments& arguments = kernel.arguments;
  arguments.objects[index] = object;
  if (fault("kernel-arg-not-retained")) arguments.wrongly_held[index] = object;
  if (index == 0) arguments.svm = svm;
  arguments.set |= 1U << index;
}

template <class T>
Ref<T> object_argument(size_t size, const void* value) {
  check(size == sizeof(typename T::Handle), CL_INVALID_ARG_SIZE);
  check(value != nullptr, CL_INVALID_ARG_VALUE);
  return get<T>(*static_cast<const T::Handle*>(value));
}

void set_argument(cl_kernel handle, cl_uint index, size_t size, const void* value) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  check(index < signature(*kernel).argument_count, CL_INVALID_ARG_INDEX);
  if (index == 2) return store_argument(*kernel, index, object_argument<Sampler>(size, value));
  if (index == 1 && kernel->routine == Routine::add) {
    check(size == sizeof(cl_uint), CL_INVALID_ARG_SIZE);
    check(value != nullptr, CL_INVALID_ARG_VALUE);
    copy_input(&kernel->arguments.step, value, size, kernel);
    return store_argument(*kernel, index, nullptr);
  }
  // A global pointer may be NULL.
  if (index == 0 && size == sizeof(cl_mem) && (value == nullptr || *static_cast<const cl_mem*>(value) == nullptr)) {
    return store_argument(*kernel, index, nullptr);
  }
  const Ref<Memory> memory = object_argument<Memory>(size, value);
  check(memory->is_image() == (index == 1), CL_INVALID_MEM_OBJECT);
  store_argument(*kernel, index, memory);
}

void set_svm_argument(cl_kernel handle, cl_uint index, const void* pointer) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  check(index == 0 && signature(*kernel).argument_count != 0, CL_INVALID_ARG_INDEX);
  store_argument(*kernel, index, nullptr, const_cast<void*>(pointer));
}

void kernel_info(cl_kernel handle, cl_kernel_info name, size_t size, void* out, size_t* size_out) {
  const Ref<Kernel> kernel = get<Kernel>(handle);
  const Reply reply{size, out, size_out};
  switch (name) {
    case CL_KERNEL_REFERENCE_COUNT: return reply.value(reported_count(*kernel));
    case CL_KERNEL_CONTEXT: return reply.value(queried_handle(kernel->context));
    case CL_KERNEL_PROGRAM: return reply.value(queried_handle(kernel->program));
    case CL_KERNEL_FUNCTION_NAME: return reply.text(std::string(signature(*kernel).name));
    case CL_KERNEL_NUM_ARGS: return reply.value(signature(*kernel).argument_count);
    default: throw Error{CL_INVALID_VALUE};
  }
}

void enqueue_kernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* /*offset*/,
                    const size_t* global_size, const size_t* /*local_size*/, cl_uint wait_count,
                    const cl_event* wait_list, cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_NDRANGE_KERNEL, wait_count, wait_list);
  const Launch launch(kernel, *command->queue->context, dimensions, global_size);
  command->use(launch.kernel);
  launch.add_to(*command);
  enqueue(command, event);
}

void enqueue_native(cl_command_queue queue, void(CL_CALLBACK* function)(void*), void* args, size_t size, cl_uint count,
                    const cl_mem* buffers, const void** places, cl_uint wait_count, const cl_event* wait_list,
                    cl_event* event) {
  const Ref<Command> command = new_command(queue, CL_COMMAND_NATIVE_KERNEL, wait_count, wait_list);
  check(function != nullptr && (args == nullptr) == (size == 0) && (args != nullptr || count == 0), CL_INVALID_VALUE);
  check((count == 0) == (buffers == nullptr) && (count == 0) == (places == nullptr), CL_INVALID_VALUE);
  const auto* const first = static_cast<const std::byte*>(args);
  std::vector<std::byte> block(first, first + size);
  for (cl_uint i = 0; i < count; ++i) {
    const Ref<Memory> buffer = get<Memory>(buffers[i]);
    command->use(buffer);
    std::memcpy(&block.at(static_cast<const std::byte*>(places[i]) - first), &buffer->data, sizeof(void*));
  }
  command->host_step = [function, block = std::move(block)]() mutable {
    const auto call = [&] { function(block.empty() ? nullptr : block.data()); };
    unlocked(call);
    if (fault("host-function-is-command")) unlocked(call);
  };
  enqueue(command, event);
}

void append(Task& steps, Task next) {
  if (steps) {
    next = [first = std::move(steps), second = std::move(next)] {
      first();
      second();
    };
  }
  steps = std::move(next);
}

template <class T>
const T& use_argument(Command& command, const std::weak_ptr<Object>& argument) {
  const Ref<Object> object = argument.lock();
  if (!object || object->dropped()) illegal("a kernel argument is NULL or has been dropped");
  command.use(object);
  return static_cast<const T&>(*object);
}

void argument_info(cl_kernel /*kernel*/, cl_uint /*index*/, cl_kernel_arg_info /*name*/, size_t /*size*/,
                   void* /*value*/, size_t* /*size_out*/) {
  throw Error{CL_KERNEL_ARG_INFO_NOT_AVAILABLE};
}

}  // namespace

Launch::Launch(cl_kernel handle, const Context& context, cl_uint dimensions, const size_t* global_size)
    : kernel(get<Kernel>(handle)), arguments(kernel->arguments) {
  check(!fault("kernel-keeps-program") || !kernel->program->dropped(), CL_INVALID_KERNEL);
  check(!kernel->wrongly_needed || !kernel->wrongly_needed->dropped(), CL_INVALID_KERNEL);
  check(kernel->context.get() == &context, CL_INVALID_CONTEXT);
  check(arguments.set + 1 == 1U << signature(*kernel).argument_count, CL_INVALID_KERNEL_ARGS);
  if (dimensions != 1 || global_size == nullptr) illegal("only launches of one dimension are implemented");
  items = *global_size;
}

void Launch::add_to(Command& command) const {
  const Context& context = *kernel->context;
  if (kernel->routine == Routine::speak) {
    if (context.print == nullptr) return;
    return append(command.host_step, [&context] {
      constexpr std::string_view line = "cllife\n";
      unlocked([&] { context.print(line.begin(), line.size(), 1, context.user_data); });
    });
  }
  if (kernel->routine == Routine::slow_bump) append(command.host_step, pause_briefly);

  void* target = arguments.svm;
  const Ref<std::byte> allocation = context.svm_at(target);
  if (target == nullptr) {
    const auto& buffer = use_argument<Memory>(command, arguments.objects[0]);
    if (buffer.size < items * sizeof(cl_uint)) illegal("the buffer is too small for the launch");
    target = buffer.data;
  } else if (!allocation) {
    illegal("an SVM argument has been freed");
  }
  const std::byte* pixel = nullptr;
  if (kernel->routine == Routine::sample) {
    pixel = use_argument<Memory>(command, arguments.objects[1]).data;
    use_argument<Sampler>(command, arguments.objects[2]);
  }
  append(command.effect,
         [data = std::span(static_cast<cl_uint*>(target), items), allocation, pixel, step = arguments.step] {
           cl_uint sampled = 0;
           if (pixel != nullptr) std::memcpy(&sampled, pixel, sizeof sampled);
           for (cl_uint& value : data) value = pixel != nullptr ? sampled : value + step;
         });
}

void add_kernel_calls(Api& api) {
  CLLIFE_CORE(clCreateKernel, create_kernel);
  CLLIFE_CORE(clCloneKernel, clone_kernel, 21);
  CLLIFE_CORE(clRetainKernel, retain<Kernel>);
  CLLIFE_CORE(clReleaseKernel, release<Kernel>);
  CLLIFE_CORE(clGetKernelInfo, kernel_info);
  CLLIFE_CORE(clGetKernelArgInfo, argument_info, 12);
  CLLIFE_CORE(clSetKernelArg, set_argument);
  CLLIFE_CORE(clSetKernelArgSVMPointer, set_svm_argument, 20, "svm");
  CLLIFE_EXTENSION(clSetKernelArgSVMPointerARM, set_svm_argument, "cl_arm_shared_virtual_memory");
  CLLIFE_CORE(clEnqueueNDRangeKernel, enqueue_kernel);
  CLLIFE_CORE(clEnqueueNativeKernel, enqueue_native, 10, "native-kernels");
}

}  // namespace cllife::fault_driver

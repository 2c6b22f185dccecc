// Running kernels and native kernels.
#include "tests/fault_driver/command_buffer.hpp"

namespace cllife::fault_driver {
namespace {

void check_groups(std::span<const size_t> global_size, const size_t* local_size) {
  size_t group = 1;
  for (size_t i = 0; i < global_size.size(); ++i) {
    check(local_size[i] <= max_group_size, CL_INVALID_WORK_ITEM_SIZE);
    group *= local_size[i];
    check(group != 0 && group <= max_group_size && global_size[i] % local_size[i] == 0, CL_INVALID_WORK_GROUP_SIZE);
  }
}

template <class T>
const T& use_object(Command& command, const Argument& argument) {
  const Ref<Object> object = argument.object->lock();
  if (!object || object->dropped()) illegal("a kernel argument has been dropped");
  command.use(object);
  return static_cast<const T&>(*object);
}

// What a global pointer points to, or null. The kernel needs so many words, and no buffer with a `forbidden` flag.
std::byte* use_words(Command& command, const Argument& argument, size_t words, cl_mem_flags forbidden) {
  if (argument.object) {
    const auto& buffer = use_object<Memory>(command, argument);
    if (buffer.size / sizeof(cl_uint) < words) illegal("the buffer is too small for the launch");
    if ((buffer.flags & forbidden) != 0) illegal("the kernel does what the buffer's flags rule out");
    return buffer.data;
  }
  if (argument.pointer == nullptr) return nullptr;
  if (argument.allocation && argument.allocation->freed) illegal("an SVM argument has been freed");
  const Ref<Allocation> allocation = command.use_shared_pointer(argument.pointer, words * sizeof(cl_uint));
  if (allocation && allocation->type == CL_MEM_TYPE_DEVICE_INTEL) {
    const Device* device = command.queue->device.get();
    while (device != nullptr && device != allocation->device.get()) device = device->parent.get();
    if (device == nullptr) illegal("an argument is another device's allocation");
  }
  return static_cast<std::byte*>(argument.pointer);
}

cl_uint word_at(const std::byte* place) {
  cl_uint word = 0;
  std::memcpy(&word, place, sizeof word);
  return word;
}

void launch_range(Command& command, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                  const size_t* global_size, const size_t* local_size) {
  const Launch launch(*command.queue, kernel, dimensions, offset, global_size, local_size);
  command.use(launch.kernel);
  launch.add_to(command);
}

void launch_task(Command& command, cl_kernel kernel) {
  const size_t one = 1;
  launch_range(command, kernel, 1, nullptr, &one, &one);
}

void record_range(Recorded& recorded, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                  const size_t* global_size, const size_t* local_size) {
  recorded.launch.emplace(*recorded.queue, kernel, dimensions, offset, global_size, local_size);
}

void launch_native(Work& work, void(CL_CALLBACK* function)(void*), void* args, size_t size, cl_uint count,
                   const cl_mem* buffers, const void** places) {
  check(function != nullptr && (args == nullptr) == (size == 0) && (args != nullptr || count == 0), CL_INVALID_VALUE);
  const auto* const first = static_cast<const std::byte*>(args);
  std::vector<std::byte> block(first, first + size);
  const std::span<const cl_mem> handles = list_of(count, buffers);
  for (size_t i = 0; const void* place : list_of(count, places)) {
    const Ref<Memory> buffer = get<Memory>(handles[i++]);
    check(buffer->type == CL_MEM_OBJECT_BUFFER, CL_INVALID_MEM_OBJECT);
    if (buffer->context != work.queue->context)
      illegal("was given another context's buffer, for which no error is named");
    work.use(buffer);
    std::memcpy(&block.at(static_cast<const std::byte*>(place) - first), &buffer->data, sizeof(void*));
  }
  work.host_step = [function, block = std::move(block)]() mutable {
    const auto call = [&] { function(block.empty() ? nullptr : block.data()); };
    unlocked(call);
    if (fault("host-function-is-command")) unlocked(call);
  };
}

}  // namespace

Launch::Launch(const Queue& queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
               const size_t* global_size, const size_t* local_size)
    : kernel(get<Kernel>(handle)), arguments(kernel->arguments) {
  check(!fault("kernel-keeps-program") || !kernel->program->dropped(), CL_INVALID_KERNEL);
  check(!kernel->wrongly_needed || !kernel->wrongly_needed->dropped(), CL_INVALID_KERNEL);
  check(kernel->context == queue.context, CL_INVALID_CONTEXT);
  const Program::Build* build = kernel->program->build_for(queue.device);
  check(build != nullptr && build->executable(), CL_INVALID_PROGRAM_EXECUTABLE);
  check(std::ranges::all_of(std::span(arguments.values).first(kernel->signature->parameters.size()), &Argument::set),
        CL_INVALID_KERNEL_ARGS);
  check(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  check(offset == nullptr || version() >= 11, CL_INVALID_GLOBAL_OFFSET);
  check(kernel->local_size() <= local_memory_size, CL_OUT_OF_RESOURCES);
  if (kernel->signature->built_in) illegal("launches a built-in kernel");
  const std::span<const size_t> sizes(global_size, global_size != nullptr ? dimensions : 0);
  if (sizes.empty() || std::ranges::min(sizes) == 0) {
    check(version() >= 21, CL_INVALID_GLOBAL_WORK_SIZE);
    return;
  }
  if (local_size != nullptr) check_groups(sizes, local_size);
  first = offset != nullptr ? *offset : 0;
  items = sizes[0];
  check(fits(first, items, SIZE_MAX), CL_INVALID_GLOBAL_OFFSET);
  if (std::ranges::any_of(sizes.subspan(1), [](size_t size) { return size > 1; }))
    illegal("work-items would race for one word");
}

void Launch::add_to(Command& command) const {
  if (items == 0) return;
  for (const auto& [name, allocations] : arguments.indirect) {
    for (const Ref<Allocation>& allocation : allocations) command.use_allocation(allocation);
  }
  const Routine routine = kernel->signature->routine;
  if (routine == Routine::speak) {
    const Context& context = *kernel->context;
    if (context.print == nullptr) return;
    return append(command.host_step, [&context] {
      constexpr std::string_view line = "cllife\n";
      unlocked([&] { context.print(line.begin(), line.size(), 1, context.user_data); });
    });
  }
  if (routine == Routine::slow_bump) append(command.host_step, pause_briefly);

  const bool replaces = routine == Routine::sample;
  const auto& [data_argument, second, third] = arguments.values;
  std::byte* const data =
      use_words(command, data_argument, first + items, CL_MEM_READ_ONLY | (replaces ? 0 : CL_MEM_WRITE_ONLY));
  if (data == nullptr) illegal("the kernel's data is NULL");
  const std::byte* operand = nullptr;  // Takes the place of the step.
  if (routine == Routine::stage) operand = use_words(command, second, 1, CL_MEM_WRITE_ONLY);
  if (routine == Routine::sample) {
    operand = use_object<Memory>(command, second).data;
    use_object<Sampler>(command, third);
  }
  append(command.effect, [words = std::span(reinterpret_cast<cl_uint*>(data) + first, items), operand, replaces,
                          step = arguments.step] {
    const cl_uint amount = operand != nullptr ? word_at(operand) : step;
    for (cl_uint& word : words) word = replaces ? amount : word + amount;
  });
}

void add_launch_calls(Api& api) {
  CLLIFE_CORE(clEnqueueNDRangeKernel, enqueued<CL_COMMAND_NDRANGE_KERNEL, launch_range>);
  CLLIFE_CORE(clEnqueueTask, enqueued<CL_COMMAND_TASK, launch_task>);
  CLLIFE_CORE(clEnqueueNativeKernel, enqueued<CL_COMMAND_NATIVE_KERNEL, launch_native>, 10, "native-kernels");
  add_recording<"clCommandNDRangeKernelKHR", record_range>(api, true);
}

}  // namespace cllife::fault_driver

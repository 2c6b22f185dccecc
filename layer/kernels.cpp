#include "layer/kernels.hpp"

#include <fmt/format.h>

#include "layer/driver.hpp"
#include "layer/host_memory.hpp"
#include "layer/lock.hpp"

namespace cllife::layer {
namespace {

using Type = Argument::Type;

cl_kernel handle_of(const Object& kernel) { return static_cast<cl_kernel>(const_cast<void*>(kernel.handle.load())); }

std::string name_of(const Object& kernel) {
  return ask_text(below.clGetKernelInfo, CL_KERNEL_FUNCTION_NAME, handle_of(kernel));
}

Type declared_type(const Object& kernel, cl_uint index) {
  if (kernel.home.version < Version{1, 2}) return Type::unknown;
  const auto space = ask<cl_uint>(below.clGetKernelArgInfo, CL_KERNEL_ARG_ADDRESS_QUALIFIER, handle_of(kernel), index);
  const std::string type = ask_text(below.clGetKernelArgInfo, CL_KERNEL_ARG_TYPE_NAME, handle_of(kernel), index);
  if (space == 0) return Type::unknown;
  if (type == "sampler_t") return Type::sampler;
  if (type == "queue_t") return Type::queue;
  const bool image = type.starts_with("image1d_") || type.starts_with("image2d_") || type == "image3d_t";
  return space == CL_KERNEL_ARG_ADDRESS_PRIVATE && !image ? Type::number : Type::memory;
}

/// Without argument information, a buffer argument shows by taking NULL. That is tried on a kernel of the layer's own.
/// The application may have dropped the program, which its kernel keeps alive. A clone would be proper, but crashes
/// PoCL.
Type probed_type(const Object& kernel, cl_uint index) {
  auto* program = ask<cl_program>(below.clGetKernelInfo, CL_KERNEL_PROGRAM, handle_of(kernel));
  cl_kernel probe = below.clCreateKernel(program, name_of(kernel).c_str(), nullptr);
  if (probe == nullptr) return Type::unknown;
  const cl_int code = below.clSetKernelArg(probe, index, sizeof(cl_mem), nullptr);
  below.clReleaseKernel(probe);
  return code == CL_SUCCESS ? Type::memory : Type::not_buffer;
}

/// What the argument takes, given that its value is or was the handle of that kind of object. None for a number.
Kinds kinds_taken(const Object& kernel, cl_uint index, Argument& argument, Kind given, bool may_probe = true) {
  constexpr Kinds opaque = kinds::images | Kinds{Kind::pipe, Kind::sampler, Kind::device_queue};
  if (argument.type == Type::unasked) argument.type = declared_type(kernel, index);
  if (argument.type == Type::unknown && may_probe) argument.type = probed_type(kernel, index);
  switch (argument.type) {
    case Type::number: return {};
    case Type::not_buffer: return opaque & given;
    case Type::memory: return kinds::memory;
    case Type::sampler: return Kind::sampler;
    case Type::queue: return kinds::queues;
    default: return (opaque | kinds::buffers) & given;
  }
}

Argument* argument_to_set(InterceptedCall& call, cl_uint index) {
  call.slot = index;
  const auto arguments = call.owned(0) != nullptr ? call.owned(0)->as<Arguments>() : nullptr;
  if (!arguments || index >= arguments->slots.size()) return nullptr;
  if (const auto broken = obligation::change_kernel(arguments->being_changed.exchange(true))) {
    report({.rule = *broken,
            .function = call.name(),
            .message = fmt::format("{} while another thread sets an argument of the same kernel", call.name()),
            .subject = subject_of(*call.owned(0))});
  }
  call.changing = {arguments, &arguments->being_changed};
  return &arguments->slots[index];
}

/// An object that was stale when it was set has been reported, and is not reported again at each launch.
void name_on_success(InterceptedCall& call, Argument& argument, Object* named) {
  if (named != nullptr && named->owned <= 0) named = nullptr;
  call.add(named);
  call.then = [&argument, named](InterceptedCall& done) { argument.name(named, done.site()); };
}

/// Adds an argument to a command's accesses, or gives the finding for one that is gone.
std::optional<Fault> use_argument(InterceptedCall& call, const Argument& argument) {
  if (argument.kind == Kind::none) return std::nullopt;
  Object* object = argument.object.get();
  const obligation::Ownership state = object != nullptr ? object->ownership() : obligation::Ownership{argument.kind};
  const auto broken =
      kinds::allocations.has(argument.kind) ? obligation::use_svm(state) : obligation::launch_with(state);
  if (!broken) {
    if ((kinds::memory | kinds::allocations).has(argument.kind)) {
      const bool writes = object->write_only || (kinds::images.has(argument.kind) && argument.write_only == true);
      call.accesses.push_back({object, writes ? Access::Sort::may_write : Access::Sort::may_read});
    }
    return std::nullopt;
  }
  return Fault{.rule = *broken,
               .function = call.name(),
               .message = "",
               .subject = object != nullptr ? subject_of(*object) : Subject{info(argument.kind).noun},
               .premise = object != nullptr && kinds::allocations.has(argument.kind) ? freed_premise(*object)
                                                                                     : Verdict::violation,
               .related_label = "set as the argument",
               .related = argument.set};
}

template <typename Element>
std::vector<Element> copy_of(const std::vector<Element>& guarded, const Object& owner) {
  const Lock lock(mutex_of(owner.home.context));
  return guarded;
}

}  // namespace

void note_kernel(Object& kernel, const Object* original) {
  const auto arguments = std::make_shared<Arguments>();
  if (const auto source = original != nullptr ? original->as<Arguments>() : nullptr) {
    const Lock lock(mutex_of(original->home.context));
    arguments->slots = source->slots;
    arguments->indirect = source->indirect;
  } else {
    arguments->slots.resize(ask<cl_uint>(below.clGetKernelInfo, CL_KERNEL_NUM_ARGS, handle_of(kernel)));
  }
  kernel.detail = arguments;
}

void set_argument(InterceptedCall& call, cl_uint index, size_t size, const void* value) {
  Argument* argument = argument_to_set(call, index);
  if (argument == nullptr) return;
  Object* named = named_by(size, value);
  const bool is_foreign = named != nullptr && named->home.context != call.home().context;
  if (named != nullptr && (is_foreign || obligation::use(named->ownership(), kinds::memory))) {
    const bool is_odd =
        is_foreign || obligation::use(named->ownership(), {Kind::sampler, Kind::device_queue}).has_value();
    const Kinds taken = kinds_taken(*call.owned(0), index, *argument, named->kind, is_odd);
    if (taken.empty() || !call.judge(*named, taken)) named = nullptr;
  }
  if (named != nullptr) {
    call.row = named->kind == Kind::sampler     ? Call::set_sampler
               : kinds::images.has(named->kind) ? Call::set_image
                                                : Call::set_buffer;
  }
  name_on_success(call, *argument, named);
}

void set_svm_argument(InterceptedCall& call, cl_uint index, const void* pointer, bool only_svm) {
  Argument* argument = argument_to_set(call, index);
  if (argument == nullptr) return;
  Object* allocation = svm_at(pointer, only_svm);
  if (allocation != nullptr) call.judge(*allocation, kinds::allocations);
  if (allocation == nullptr && pointer != nullptr) note_system_svm();
  name_on_success(call, *argument, allocation);
}

void set_indirect_svm(InterceptedCall& call, std::span<void* const> pointers) {
  const auto arguments = call.owned(0) != nullptr ? call.owned(0)->as<Arguments>() : nullptr;
  if (!arguments) return;
  std::vector<Argument> allocations;
  for (const void* pointer : pointers) {
    Object* allocation = svm_at(pointer, false);
    if (allocation != nullptr && allocation->owned > 0) allocations.emplace_back().name(allocation, call.site());
  }
  const Lock lock(mutex_of(call.home().context));
  arguments->indirect = std::move(allocations);
}

void launch(InterceptedCall& call, size_t n) {
  const Object* kernel = call.owned(n);
  const auto arguments = kernel != nullptr ? kernel->as<Arguments>() : nullptr;
  if (!arguments) return;
  for (cl_uint index = 0; index < arguments->slots.size(); ++index) {
    Argument& argument = arguments->slots[index];
    if (argument.type == Type::number && !kinds::allocations.has(argument.kind)) continue;
    if (kinds::images.has(argument.kind) && !argument.write_only) {
      argument.write_only = kernel->home.version >= Version{1, 2} &&
                            ask<cl_uint>(below.clGetKernelArgInfo, CL_KERNEL_ARG_ACCESS_QUALIFIER, handle_of(*kernel),
                                         index) == CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    }
    auto fault = use_argument(call, argument);
    if (!fault ||
        (!kinds::allocations.has(argument.kind) && kinds_taken(*kernel, index, argument, argument.kind).empty()))
      continue;
    fault->message =
        fmt::format("{} launches {}, whose argument {} ({}) has been {}", call.name(), name_of(*kernel), index,
                    fault->subject.noun, kinds::allocations.has(argument.kind) ? "freed" : "released");
    if (unseen_arguments) fault->premise = Verdict::note;
    report(*fault);
  }
  for (const Argument& listed : copy_of(arguments->indirect, *kernel)) {
    auto fault = use_argument(call, listed);
    if (!fault) {
      call.accesses.back().sort = Access::Sort::holds;
      continue;
    }
    fault->message =
        fmt::format("{} launches {}, whose exec info lists SVM that has been freed", call.name(), name_of(*kernel));
    fault->related_label = "listed";
    // The kernel need not follow the pointer.
    fault->premise = std::max(fault->premise, Verdict::suspect);
    report(*fault);
  }
}

void record(InterceptedCall& call, const std::shared_ptr<Recording>& recording) {
  if (call.is(Effect::runs_kernel)) launch(call, 2);
  call.then = [recording](InterceptedCall& done) {
    const Lock lock(mutex_of(done.home().context));
    for (const Access access : done.accesses) recording->arguments.emplace_back().name(access.object, done.site());
    for (Object* operand : {done.owned(2), done.owned(3)}) {
      if (operand == nullptr) continue;
      if (kinds::allocations.has(operand->kind)) {
        recording->arguments.emplace_back().name(operand, done.site());
      } else {
        recording->held.emplace_back(operand);
      }
    }
  };
}

void submit(InterceptedCall& call, const Object& command_buffer) {
  const auto recording = command_buffer.as<Recording>();
  if (!recording) return;
  if (call.object(0) == &command_buffer) {
    call.queue = recording->queue;
    call.add_first(recording->queue_object.get());
    if (call.owned(0) == nullptr) cut_trace("the program submits a command-buffer after it has released the queue");
  }
  for (const Ref& held : copy_of(recording->held, command_buffer)) {
    Object* object = held.get();
    if (object != nullptr && object->owned > 0) {
      if (kinds::memory.has(object->kind)) call.accesses.push_back({object, Access::Sort::holds});
    } else if (command_buffer.home.revision >= revision::holds_objects) {
      call.options |= Option::holding;
    } else {
      cut_trace(
          "the program relies on a command-buffer to hold an object, which this driver's revision does not promise");
    }
  }
  for (const Argument& argument : copy_of(recording->arguments, command_buffer)) {
    auto fault = use_argument(call, argument);
    // The application may have replaced the argument, with a function that the layer does not know.
    if (!fault || unseen_calls) continue;
    fault->message =
        fmt::format("{} runs a recorded command whose argument ({}) is gone", call.name(), fault->subject.noun);
    report(*fault);
  }
  // Its kernels need not run together.
  for (Access& access : call.accesses) access.sort = Access::Sort::holds;
}

}  // namespace cllife::layer

// Whether the objects of a statement are in the state that its call needs, so that it has no reason to fail.

#include <CL/cl_ext.h>

#include "model/machine.hpp"
#include "model/payload.hpp"
#include "model/refusal.hpp"

namespace cllife {

class Machine::Validity {
 public:
  Validity(const Machine& machine, const Step& step)
      : machine_(machine),
        nodes_(machine.nodes_),
        program_(machine.program_),
        step_(step),
        op_(step.op),
        first_(op_.args[0]),
        second_(op_.args[1]) {
    if (step.spoil == Spoil::wrong_state) wanted_error_ = op_.row().state_error;
    if (step.spoil == Spoil::other_device) wanted_error_ = CL_INVALID_DEVICE;
  }

  std::optional<Rejection> judge() && {
    const bool terminated =
        step_.context != Id::none && step_.context != step_.id && nodes_[step_.context].terminated_by != Id::none;
    require(!terminated || (step_.spoil == Spoil::none &&
                            (op_.is(Effect::outlasts_termination) || op_.is(Effect::query) || op_.is(Effect::host))),
            "{} may have been terminated", step_.context);
    if (op_.args[2] != Id::none || op_.kind() == Kind::context) distinct_operands();
    devices();
    for (size_t i = 0; i < op_.operands().size(); ++i) {
      if ((kinds::memory | kinds::allocations).has(program_.kind(op_.args[i]))) memory(i);
    }
    if (program_.kind(first_) == Kind::program || program_.kind(second_) == Kind::program) programs();
    if (program_.kind(first_) == Kind::kernel) kernel();
    if (op_.is(Effect::runs_kernel)) launch();
    if (op_.is(Effect::unmaps)) unmap();
    if (op_.arg(Role::change) != Id::none && program_.kind(first_) == Kind::command_buffer) recording();
    if (op_.is(Effect::submits)) submit();
    if (op_.is(Effect::remaps)) remap();
    particular();
    require(wanted_error_ == 0 || has_wanted_error_, "nothing is sure to be wrong with it, so it need not be refused");
    return rejection_;
  }

 private:
  /// `error` is what the call returns if it is not `valid`, where that is so under every schedule.
  void require(bool valid, std::string_view cause, Id object = Id::none, int32_t error = 0) {
    if (valid) return;
    if (error != 0 && error == wanted_error_) {
      has_wanted_error_ = true;
    } else if (!rejection_) {
      rejection_ = Rejection{Rule::valid_call, cause, object};
    }
  }
  void obey(obligation::Broken rule, std::string_view cause, Id object) {
    if (rule && !rejection_) rejection_ = Rejection{*rule, cause, object};
  }
  bool exists(const auto& wanted) const { return std::ranges::any_of(program_.ops, wanted); }
  bool has_one_device(Id context) const { return program_[context].args[1] == Id::none; }

  void distinct_operands() {
    const std::span<const Id> operands = op_.operands();
    for (size_t i = 1; i < operands.size() && !op_.row().numbers.has(Number::from); ++i)
      require(std::ranges::count(operands.first(i), operands[i]) == 0, "{} is named twice", operands[i]);
  }

  void devices() {
    if (step_.context == Id::none || step_.context == step_.id) return;
    const bool device_named = second_ != Id::none && op_.row().parameters[1].kinds == kinds::devices;
    if (device_named) {
      const IdList members = program_.devices(step_.context);
      // Whether a part of one of a context's devices is associated with it is not clear.
      const bool related = std::ranges::any_of(
          members, [&](Id member) { return program_.root_index(member) == program_.root_index(second_); });
      require(std::ranges::any_of(members, [&](Id member) { return program_.same_device(member, second_); }),
              "{} is not a device of this context", second_, related ? 0 : CL_INVALID_DEVICE);
    }
    if (op_.kind() == Kind::usm || op_.kind() == Kind::semaphore ||
        (op_.call == Call::device_of && !kinds::queues.has(program_.kind(first_))))
      require(has_one_device(step_.context), "{} has several devices", step_.context);
    if (op_.row().needs.capabilities.has(Capability::built_in_kernels)) {
      require(has_one_device(step_.context) && program_.root_index(program_.device(op_)) == 0,
              "{} has another device than the first", step_.context);
    }
  }

  void memory(size_t operand) {
    const Id object = op_.args[operand];
    const CallInfo& row = op_.row();
    const Parameter& parameter = row.parameters[operand];
    const Options options = program_.memory_options(object);
    if (kinds::allocations.has(nodes_[object].kind)) {
      const Allocator made_by = program_[object].row().allocator;
      const bool fits = row.allocator == Allocator::none ? made_by != Allocator::arm : made_by == row.allocator;
      require(fits, "{} is from another family of allocation calls", object);
    }
    if (op_.is(Effect::needs_migratable))
      require(program_[object].is(Effect::makes_migratable), "{} is no shared allocation", object);
    if (parameter.base || (row.numbers.has(Number::offset) && parameter.role != Role::use))
      require(op_.offset_in(operand) + op_.span() <= program_.extent(object), "the range is not within {}", object);

    const bool host_reads = op_.is(Effect::to_host) || (op_.is(Effect::maps) && !op_.has(Option::invalidate));
    const bool host_writes = op_.is(Effect::from_host) || op_.maps_for_writing();
    require(!(host_reads && options.meets({Option::host_write_only, Option::host_no_access})) &&
                !(host_writes && options.meets({Option::host_read_only, Option::host_no_access})),
            "the flags of {} keep the host from that", object, CL_INVALID_OPERATION);
    if (row.sets == KernelParameter::data || op_.intent() == Intent::native_kernel)
      require(!options.meets(access_options), "a kernel may not both read and write {}", object);
    if (row.sets == KernelParameter::image || row.sets == KernelParameter::extra)
      require(!options.has(Option::write_only) && !options.meets(image_options), "the kernel cannot read {}", object);

    if (op_.kind() == Kind::image_view) {
      require(!options.has(Option::use_host_ptr) && program_.storage(object) == object,
              "the host memory of {} may not be aligned as an image needs", object);
    }
    if (parameter.base && nodes_[object].kind == Kind::svm) {
      if (exists([&](const Op& other) { return other.call == op_.call && other.args[1] == object; }))
        obey(Rule::no_host_ptr_alias, "{} has had a buffer over it", object);
    }
    // One region serves both images of a copy.
    if (operand == 2 && kinds::images.has(program_.kind(second_)) && kinds::images.has(nodes_[object].kind)) {
      const bool alike = nodes_[second_].kind == nodes_[object].kind &&
                         (program_[second_].options & image_options) == (program_[object].options & image_options);
      require(alike || op_[Number::size] == payload::cell, "{} is an image of another type", object);
    }
  }

  void unmap() {
    const Op& map = program_[second_];
    if (nodes_[second_].unmapped_by != Id::none) obey(Rule::map_discipline, "{} has been unmapped before", second_);
    // The pointer is not to be used before then, and handing it to an unmap may count as a use.
    if (!step_.view.done.has(second_)) obey(Rule::map_discipline, "map {} may not be complete", second_);
    require(program_.same_device(program_.device(map), program_.device(op_)), "{} was mapped on another device",
            second_);
  }

  bool is_over(Id build) const {
    return (program_[build].has(Option::notify) ? step_.view.done : step_.view.returned).has(build);
  }
  bool makes_executable(Id build) const {
    return program_[build].call != Call::compile && !program_[build].has(Option::library);
  }
  /// Its builds are over, and the last has left an executable, or else something to link.
  bool is_built(Id program, bool executable) const {
    const IdList& builds = nodes_[program].builds;
    return !builds.empty() && std::ranges::all_of(builds, [&](Id build) { return is_over(build); }) &&
           makes_executable(builds.back()) == executable;
  }
  bool is_built_for(Id program, Id device) const {
    const auto is_it = [&](Id member) { return program_.same_device(member, device); };
    if (std::ranges::none_of(program_.devices(nodes_[program].context), is_it)) return false;
    for (Id build : nodes_[program].builds | std::views::reverse) {
      const Id only = program_[build].call == Call::build ? program_[build].args[1] : Id::none;
      if (!makes_executable(build)) break;
      if (!machine_.follows_kernels(program, build) && (only == Id::none || program_.same_device(only, device)))
        return true;
      // A later build for other devices may have undone it, and another error would then apply.
      if (step_.spoil != Spoil::none) break;
    }
    return false;
  }
  bool has_source(Id program) const { return program_[program].row().passes(Pass::source); }
  bool is_il(Id program) const { return program_[program].row().passes(Pass::il); }
  /// It holds all the kernels, or was linked from one that does.
  bool has_all_kernels(Id program) const {
    return !program_[program].options.meets(source_options) && !is_il(program) && !program_.is_unsound(program);
  }
  /// Every call that builds it, or relies on how it was built, has returned.
  bool is_left_alone(Id program) const {
    for (Id use : nodes_[program].uses - step_.view.returned) {
      const Op& other = program_[use];
      if (other.call != Call::retain && other.call != Call::release && !other.is(Effect::query)) return false;
    }
    for (Id use : nodes_[program].uses) {
      if (program_[use].is(Effect::build) && !is_over(use)) return false;
    }
    return true;
  }

  void programs() {
    if (op_.is(Effect::build) && op_.kind() == Kind::none) build();
    if (op_.row().creates == Kind::program || op_.row().transient == Kind::program) link();
    if (op_.kind() == Kind::kernel || op_.row().transient == Kind::kernel) create_kernels();
    if (op_.call == Call::rebuild)
      require(program_.parent(second_) == first_, "{} is a kernel of another program", second_);
    if (op_.row().needs.capabilities.has(Capability::il))
      require(is_il(first_) && is_left_alone(first_), "{} is not from SPIR-V, or may be building", first_);
  }

  void build() {
    require(program_[first_].call != Call::link, "{} was linked, and cannot be built", first_);
    require(is_left_alone(first_), "another call may still be building or using {}", first_);
    if (op_.call == Call::compile || op_.has(Option::arg_info)) require(has_source(first_), "{} has no source", first_);
    if (op_.call == Call::compile && second_ != Id::none)
      require(program_[second_].has(Option::helper) && second_ != first_, "{} is no header; make it a helper", second_);
    if (step_.spoil != Spoil::none) {
      require(!program_.is_unsound(first_) && !machine_.follows_kernels(first_, step_.id),
              "a build of {} may fail for another reason", first_);
    }
    if (!machine_.follows_kernels(first_, step_.id)) return;
    // The driver may refuse it, and so it must leave the program as it is.
    require(op_.call == Call::build && !op_.has(Option::notify), "{} has had kernels, so only a plain build may follow",
            first_);
    for (Id kernel : nodes_[first_].needed_by & machine_.objects(Kind::kernel)) {
      if (program_.parent(kernel) == first_)
        require(machine_.dropped(kernel, step_.view), "kernel {} may still be attached", kernel);
    }
  }

  void link() {
    const bool fails = op_.is(Effect::may_fail);
    require(is_built(second_, false), "{} may not be compiled yet", second_);
    if (fails)
      return require(program_[second_].has(Option::unresolved), "{} lacks nothing; make it unresolved", second_);
    if (program_[second_].has(Option::unresolved)) obey(Rule::failed_link, "{} cannot be linked", second_);
    require(has_all_kernels(second_), "{} does not hold the kernels", second_);
    if (const Id other = op_.args[2]; other != Id::none)
      require(program_[other].has(Option::helper) && is_built(other, false), "{} is no compiled helper", other);
  }

  void create_kernels() {
    const bool transient = op_.kind() == Kind::none;
    const bool built_in = program_[first_].row().passes(Pass::built_in_name);
    if (transient && built_in && step_.spoil == Spoil::none)
      return require(is_left_alone(first_), "another call may still be building {}", first_);
    // A driver may take a binary as built.
    const bool never_built = nodes_[first_].builds.empty() && has_source(first_);
    require(is_built(first_, true) && !program_.is_unsound(first_), "{} may not be built yet", first_,
            never_built ? CL_INVALID_PROGRAM_EXECUTABLE : 0);
    const bool holds_it = transient ? step_.spoil == Spoil::none : is_il(first_) && !op_.options.meets(kernel_options);
    require(has_all_kernels(first_) || holds_it, "{} does not hold that kernel", first_);
    if (op_.has(Option::speak))
      require(program_[step_.context].has(Option::printf), "{} has no printf callback", step_.context);
  }

  payload::KernelSource source_of(Id kernel) const {
    return payload::kernel(program_[program_.original(kernel)].options);
  }

  void kernel() {
    // Each sort of pointer has a list of its own, and the model keeps one.
    if (const Id listed = nodes_[first_].kernel_args.back();
        op_.row().sets == KernelParameter::indirect && listed != Id::none)
      require(nodes_[listed].kind == nodes_[second_].kind, "{} is listed, which is another sort of memory", listed);
    if (op_.is(Effect::sets_argument))
      require(source_of(first_).parameters.at(op_.slot) == op_.row().sets, "{} has no such parameter", first_);
    if (op_.is(Effect::query) && op_.row().may_return == CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
      require(source_of(first_).parameters[0] != KernelParameter::none, "{} has no parameter", first_);
    if (op_.is(Effect::names_device))
      require(is_built_for(program_.parent(first_), program_.device(op_)), "{} is not built for that device", first_);
  }

  void launch() {
    const KernelArguments& arguments = nodes_[second_].kernel_args;
    const auto parameters = source_of(second_).parameters;
    for (size_t slot = 0; slot < arguments.size(); ++slot) {
      const bool needed =
          parameters.at(slot) != KernelParameter::none && parameters.at(slot) != KernelParameter::indirect;
      require(!needed || arguments[slot] != Id::none, "{} has arguments that are not set", second_,
              CL_INVALID_KERNEL_ARGS);
    }
    require(is_built_for(program_.parent(second_), program_.device(op_)), "{} is not built for that device", second_);
    if (arguments[0] != Id::none)
      require(op_[Number::offset] + op_.span() <= program_.extent(arguments[0]), "the range is not within {}",
              arguments[0]);
    require(!op_.has(Option::empty) || !op_.waits.empty(), "with no wait list, an empty launch may run at any time");
    if (!op_.is(Effect::records)) return;
    // Only memory objects are certain to be supported.
    const bool has_pointer =
        std::ranges::any_of(arguments, [&](Id id) { return kinds::allocations.has(program_.kind(id)); });
    require(!has_pointer && parameters[0] != KernelParameter::none, "{} prints, or takes a pointer", second_);
  }

  void recording() {
    require(nodes_[first_].finalized_by == Id::none, "{} has been finalized", first_, CL_INVALID_OPERATION);
    for (Id point : op_.waits) require(program_[point].args[0] == first_, "{} is of another command-buffer", point);
  }

  void submit() {
    const Id own = program_.parent(second_);
    const auto properties = [&](Id queue) { return program_[queue].options - Option::no_errcode; };
    require(
        properties(own) == properties(first_) && program_.same_device(program_.device(own), program_.device(first_)),
        "{} was made for another sort of queue", second_);
    require(nodes_[second_].finalized_by != Id::none, "{} is not finalized", second_, CL_INVALID_OPERATION);
    if (program_[second_].has(Option::simultaneous)) return;
    const Id pending = machine_.pending_user(second_, op_.has(Option::pending) ? step_.before : step_.view);
    require(pending == Id::none, "its last submission {} may still be pending", pending);
  }

  void remap() {
    const bool launches =
        std::ranges::any_of(nodes_[second_].recorded, [&](Id id) { return program_[id].is(Effect::runs_kernel); });
    require(!launches || program_.same_device(program_.device(first_), program_.device(second_)),
            "the kernels of {} may not be built for that device", second_);
  }

  /// What only one call needs.
  void particular() {
    if (op_.kind() == Kind::command_buffer)
      require(!program_[first_].has(Option::out_of_order), "{} is out of order, which need not be supported", first_);
    if (op_.kind() == Kind::context) {
      // The printf callback gets the error callback's user data, and there can be none without that callback.
      require(op_.has(Option::notify) || !op_.has(Option::printf), "printf needs notify too");
    }
    if (op_.row().creates == Kind::sub_device || op_.row().transient == Kind::sub_device) {
      require(program_.kind(first_) != Kind::sub_device || program_[first_].has(Option::wide),
              "{} has only one compute unit; make it wide", first_);
    }
    // With no default queue, no answer is specified.
    if (program_.kind(second_) == Kind::device_queue) {
      require(program_[second_].has(Option::as_default) &&
                  program_.same_device(program_.device(second_), program_.device(op_)),
              "{} is not the default queue of this device", second_);
    }
    switch (op_.call) {
      case Call::device:
        return require(!exists([&](const Op& other) { return other.call == op_.call && other.numbers == op_.numbers; }),
                       "this root device already has a name");
      case Call::device_queue:
        return require(!exists([&](const Op& other) { return other.call == op_.call && other.args[0] == first_; }),
                       "{} has had a device queue, and a device need not offer two", first_);
      case Call::set:
      case Call::fail: return require(nodes_[first_].set_by == Id::none, "{} is set twice", first_);
      case Call::set_again: return require(machine_.is_set(first_, step_.view), "{} may not have been set yet", first_);
      case Call::set_running: return require(nodes_[first_].set_by == Id::none, "{} may have been set", first_);
      case Call::free_host:
      case Call::ask_free:
        require(program_[first_].has(Option::use_host_ptr) && nodes_[first_].host_freed_by == Id::none,
                "{} has no host memory to free", first_);
        if (op_.call == Call::ask_free) return;
        return obey(obligation::free_host_memory(machine_.borrower(first_, step_.view)),
                    "no destructor of {} is known to have begun", first_);
      case Call::signal:
      case Call::wait_semaphore: {
        const Id last = nodes_[second_].last_turn;
        const bool signalled = last != Id::none && program_[last].call == Call::signal;
        return require(
            signalled == (op_.call == Call::wait_semaphore) && (last == Id::none || step_.before.done.has(last)),
            "signals and waits on {} must take turns", second_);
      }
      case Call::terminate:
        for (Id id : nodes_.ids()) require(step_.view.returned.has(id), "{} may race with the termination", id);
        return require(program_[first_].has(Option::terminable), "{} is not terminable", first_);
      case Call::marker_terminated:
        return require(step_.view.returned.has(nodes_[step_.context].terminated_by), "{} may not be terminated yet",
                       step_.context);
      default: return;
    }
  }

  const Machine& machine_;
  const ById<Node>& nodes_;
  const Program& program_;
  const Step& step_;
  const Op& op_;
  Id first_;
  Id second_;
  int32_t wanted_error_ = 0;  ///< For which the call is to be refused.
  bool has_wanted_error_ = false;
  std::optional<Rejection> rejection_;
};

std::optional<Rejection> Machine::judge_state(const Step& step) const { return Validity(*this, step).judge(); }

}  // namespace cllife

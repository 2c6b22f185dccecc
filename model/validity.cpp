// Whether the objects of a statement are in the state that its call needs, so that it has no reason to fail.

#include "model/machine.hpp"
#include "model/payload.hpp"

namespace cllife {
namespace {

std::optional<Breach> invalid_unless(bool valid, std::string_view cause, Id object = Id::none) {
  return valid ? std::nullopt : std::optional(Breach{Rule::valid_call, cause, object});
}

bool survives_termination(const Op& op) {
  switch (op.call) {
    case Call::retain:
    case Call::release:
    case Call::on_complete:
    case Call::on_destroy_memory:
    case Call::set:
    case Call::wait:
    case Call::svm_free:
    case Call::svm_free_arm:
    case Call::marker_terminated: return true;
    default: return op.is(Trait::query) || op.is(Trait::host);
  }
}

}  // namespace

std::optional<Breach> Machine::judge_state(const Step& step) const {
  const Op& op = step.op;
  const Id subject = op.args[0];
  const bool terminated =
      step.context != Id::none && step.context != step.id && nodes_[step.context].settled_by != Id::none;
  if (terminated && !survives_termination(op))
    return Breach{Rule::valid_call, "{} may have been terminated", step.context};
  const auto exists = [&](auto wanted) { return std::ranges::any_of(program_.ops, wanted); };
  if (program_.kind(op.args[1]) == Kind::svm) {
    const bool arm = program_[op.args[1]].call == Call::svm_arm;
    if (arm != op.row().needs.capabilities.has(Capability::arm_svm)) {
      return Breach{Rule::valid_call, "{} is from the other family of SVM calls", op.args[1]};
    }
  }
  switch (op.call) {
    case Call::context:
      // The printf callback gets the error callback's user data, and there can be none without that callback.
      return invalid_unless(op.has(Option::notify) || !op.has(Option::printf), "printf needs notify too");
    case Call::device:
      return invalid_unless(!exists([](const Op& other) { return other.call == Call::device; }),
                            "the root device already has a name");
    case Call::sub_device:
      return invalid_unless(program_.kind(subject) != Kind::sub_device || program_[subject].has(Option::wide),
                            "{} has only one compute unit; make it wide", subject);
    case Call::image_view:
      return invalid_unless(!program_[op.args[1]].has(Option::use_host_ptr),
                            "the host memory of {} may not be aligned as an image needs", op.args[1]);
    case Call::device_queue:
      return invalid_unless(!exists([&](const Op& other) { return other.call == op.call && other.args[0] == subject; }),
                            "{} has had a device queue, and a device need not offer two", subject);
    case Call::default_queue_of:  // With no default queue, no answer is specified.
    case Call::default_queue_again:
      return invalid_unless(program_[op.args[1]].has(Option::as_default), "{} is not the default queue", op.args[1]);
    case Call::set:
    case Call::fail: return invalid_unless(nodes_[subject].settled_by == Id::none, "{} is set twice", subject);
    case Call::set_again: return invalid_unless(is_set(subject, step.view), "{} may not have been set yet", subject);
    case Call::set_running:
      return invalid_unless(nodes_[subject].settled_by == Id::none, "{} may have been set", subject);
    case Call::free_host:
    case Call::ask_free:
      if (!program_[subject].has(Option::use_host_ptr) || nodes_[subject].settled_by != Id::none) {
        return Breach{Rule::valid_call, "{} has no host memory to free", subject};
      }
      if (const auto rule = obligation::free_host_memory(borrower(subject, step.view));
          rule && op.call == Call::free_host) {
        return Breach{*rule, "no destructor of {} is known to have begun", subject};
      }
      return std::nullopt;
    default: break;
  }
  if (auto breach = judge_program_state(step)) return breach;
  if (auto breach = judge_kernel_state(step)) return breach;
  return judge_extension_state(step);
}

bool Machine::built(Id program, Call by, const Past& view) const {
  const Id build = nodes_[program].settled_by;
  return build != Id::none && program_[build].call == by && !program_[program].has(Option::broken) &&
         (program_[build].has(Option::notify) ? view.done : view.returned).has(build);
}

std::optional<Breach> Machine::judge_program_state(const Step& step) const {
  const Op& op = step.op;
  const auto [first, second, third] = op.args;
  switch (op.call) {
    case Call::program:
      if (op.has(Option::unresolved)) return Breach{Rule::failed_link, "this program cannot be linked"};
      return std::nullopt;
    case Call::compile:
      if (program_[first].call != Call::program) return Breach{Rule::valid_call, "{} has no source", first};
      [[fallthrough]];
    case Call::build: return invalid_unless(nodes_[first].settled_by == Id::none, "{} has been built before", first);
    case Call::link:
      return invalid_unless(built(second, Call::compile, step.view), "{} may not be compiled yet", second);
    case Call::kernel:
      if (op.has(Option::speak) && !program_[step.context].has(Option::printf)) {
        return Breach{Rule::valid_call, "{} has no printf callback", step.context};
      }
      return invalid_unless(built(first, Call::build, step.view) || built(first, Call::link, step.view),
                            "{} may not be built yet", first);
    case Call::rebuild:
      return invalid_unless(program_.parent(second) == first, "{} is a kernel of another program", second);
    default: return std::nullopt;
  }
}

std::optional<Breach> Machine::judge_kernel_state(const Step& step) const {
  const Op& op = step.op;
  const auto options = [&](Id kernel) { return program_[program_.original(kernel)].options; };
  const auto takes = [&](bool does) { return invalid_unless(does, "{} has no such parameter", op.args[0]); };
  switch (op.call) {
    case Call::set_buffer:
    case Call::set_svm: return takes(!options(op.args[0]).has(Option::speak));
    case Call::set_value: return takes(options(op.args[0]).has(Option::add));
    case Call::set_image:
    case Call::set_sampler: return takes(options(op.args[0]).has(Option::sample));
    case Call::record:
    case Call::launch: {
      const auto& arguments = nodes_[op.args[1]].kernel_args;
      const auto set = std::ranges::count_if(arguments, [](Id argument) { return argument != Id::none; });
      return invalid_unless(set == payload::kernel(options(op.args[1])).parameters, "{} has arguments that are not set",
                            op.args[1]);
    }
    default: return std::nullopt;
  }
}

std::optional<Breach> Machine::judge_extension_state(const Step& step) const {
  const Op& op = step.op;
  const auto [first, second, third] = op.args;
  switch (op.call) {
    case Call::command_buffer:
      return invalid_unless(!program_[first].has(Option::out_of_order),
                            "{} is out of order, which need not be supported", first);
    case Call::record:
      // Two recorded commands would need sync-points, and only buffers are certain to be supported.
      if (nodes_[first].kernel != Id::none || program_.kind(nodes_[second].kernel_args[0]) == Kind::svm ||
          program_[program_.original(second)].has(Option::speak)) {
        return Breach{Rule::valid_call, "{} takes one kernel, which works on a buffer", first};
      }
      [[fallthrough]];
    case Call::finalize: return invalid_unless(nodes_[first].settled_by == Id::none, "{} has been finalized", first);
    case Call::submit:
      if (program_.parent(second) != first) return Breach{Rule::valid_call, "{} was made for another queue", second};
      return invalid_unless(nodes_[second].settled_by != Id::none && pending_user(second, step.view) == Id::none,
                            "{} is not finalized, or may still be pending", second);
    case Call::signal:
    case Call::wait_semaphore: {
      const Id last = nodes_[second].settled_by;
      const bool signalled = last != Id::none && program_[last].call == Call::signal;
      return invalid_unless(
          signalled == (op.call == Call::wait_semaphore) && (last == Id::none || step.before.done.has(last)),
          "signals and waits on {} must take turns", second);
    }
    case Call::terminate:
      for (Id id : nodes_.ids()) {
        if (!step.view.returned.has(id)) return Breach{Rule::valid_call, "{} may race with the termination", id};
      }
      return invalid_unless(program_[first].has(Option::terminable), "{} is not terminable", first);
    case Call::marker_terminated:
      return invalid_unless(step.view.returned.has(nodes_[step.context].settled_by), "{} may not be terminated yet",
                            step.context);
    default: return std::nullopt;
  }
}

}  // namespace cllife

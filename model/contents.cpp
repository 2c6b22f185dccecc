// Which commands touch which memory, whether they are ordered, and what they leave there.

#include "model/machine.hpp"
#include "model/payload.hpp"

namespace cllife {

void Machine::list_accesses(Step& step) const {
  const Op& op = step.op;
  if (!op.is(Trait::command)) return;
  for (size_t i = 1; i < op.args.size() && op.args[i] != Id::none; ++i) {
    const Role role = op.row().parameters[i].role;
    if (role == Role::read || role == Role::write || role == Role::update) {
      step.accesses.push_back({step.id, op.args[i], role != Role::read || op.has(Option::for_writing)});
    }
  }
  if (step.kernel_user == Id::none) return;
  const auto [data, image, sampler] = nodes_[step.kernel_user].kernel_args;
  if (data != Id::none) step.accesses.push_back({step.id, data, true});
  if (program_.kind(image) == Kind::image) step.accesses.push_back({step.id, image, false});
}

std::optional<Breach> Machine::judge_accesses(const Step& step) const {
  const Op& op = step.op;
  if (op.call == Call::unmap) {
    const Id map = op.args[1];
    if (nodes_[map].settled_by != Id::none) return Breach{Rule::map_discipline, "{} has been unmapped before", map};
    // The pointer is not to be used before then, and handing it to an unmap may count as a use.
    if (!step.view.done.has(map)) return Breach{Rule::map_discipline, "map {} may not be complete", map};
  }
  if (step.accesses.size() == 2 &&
      program_.storage(step.accesses[0].object) == program_.storage(step.accesses[1].object)) {
    return Breach{Rule::no_data_race, "source and destination both lie in {}",
                  program_.storage(step.accesses[0].object)};
  }
  for (const Access& access : step.accesses) {
    for (const Access& earlier : nodes_[program_.storage(access.object)].accesses) {
      const Op& other = program_[earlier.command];
      if (other.call == Call::map) {
        if (step.before.done.has(nodes_[earlier.command].settled_by)) continue;
        if (const auto rule = obligation::access_while_mapped(access.writes, earlier.writes)) {
          return Breach{*rule, "the mapping {} may still be live", earlier.command};
        }
        if (op.call == Call::map)
          return Breach{Rule::duplicate_map_pointer, "{} maps the same memory", earlier.command};
      } else if ((access.writes || earlier.writes) && !step.before.done.has(earlier.command)) {
        // An in-order queue orders racing enqueues, though not in a way that can be told in advance.
        const bool queued = other.args[0] == op.args[0] && !program_[op.args[0]].has(Option::out_of_order);
        if (!queued || op.call == Call::map) {
          return Breach{Rule::no_data_race, "command {} may touch the same memory at the same time", earlier.command};
        }
      }
    }
  }
  return std::nullopt;
}

std::optional<uint32_t>& Machine::contents(Id object) {
  return nodes_[program_.storage(object)].contents[program_[object].has(Option::upper) ? 1 : 0];
}

void Machine::apply_accesses(const Step& step) {
  const Op& op = step.op;
  Node& node = nodes_[step.id];
  const uint32_t value = payload::value_of(step.id);
  if (op.has(Option::use_host_ptr) || op.has(Option::copy_host_ptr)) node.contents = {value, value};
  for (const Access& access : step.accesses) {
    auto& accesses = nodes_[program_.storage(access.object)].accesses;
    scrambled_ |= std::ranges::any_of(accesses, [&](const Access& earlier) {
      return (access.writes || earlier.writes) && !node.before.done.has(earlier.command);
    });
    accesses.push_back(access);
  }
  if (!op.is(Trait::command)) return;

  const auto add = [&](Id object, uint32_t amount) {
    if (object != Id::none && contents(object)) *contents(object) += amount;
  };
  const Id source = op.arg(Role::read);
  if (const Id target = op.arg(Role::write); target != Id::none) {
    contents(target) = source == Id::none ? value : contents(source);
  } else if (source != Id::none) {
    node.expected = contents(source);
  } else if (op.call == Call::native) {
    add(op.args[1], 1);
  } else if (op.call == Call::unmap) {
    const Op& map = program_[op.args[1]];
    if (map.has(Option::for_writing)) contents(map.args[1]) = value;
  } else if (step.kernel_user != Id::none) {
    const auto [data, second, sampler] = nodes_[step.kernel_user].kernel_args;
    if (data != Id::none && program_.kind(second) == Kind::image) {
      contents(data) = contents(second);
    } else {
      add(data, second == Id::none ? 1 : payload::value_of(second));
    }
  }
}

obligation::Borrower Machine::borrower(Id storage, const Past& view) const {
  obligation::Borrower state;
  state.destructor_entered = std::ranges::any_of(nodes_[storage].callbacks, [&](Id callback) {
    return program_[callback].intent() == Intent::memory_destructor && view.done.has(callback);
  });
  for (Id id : nodes_[storage].needed_by& objects(kinds::memory)) state.owned |= !dropped(id, view);
  state.in_use = pending_user(storage, view) != Id::none;
  return state;
}

}  // namespace cllife

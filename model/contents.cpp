// Which commands touch which memory, whether they are ordered, and what they leave there.

#include "model/machine.hpp"
#include "model/payload.hpp"

namespace cllife {
namespace {

/// The cells of `size` bytes at `offset` in an object, or every other cell from there. Those past the end are left out.
uint64_t cells_of(const Listing& listing, Id object, size_t offset, size_t size, bool strided = false) {
  const size_t end = std::min<size_t>((listing.start(object) + listing.extent(object)) / payload::cell, 64);
  uint64_t cells = 0;
  size_t cell = (listing.start(object) + offset) / payload::cell;
  for (size_t left = size / payload::cell; left > 0 && cell < end; --left, cell += strided ? 2 : 1)
    cells |= uint64_t{1} << cell;
  return cells;
}

uint64_t all_cells(const Listing& listing, Id object) { return cells_of(listing, object, 0, listing.extent(object)); }

/// Calls `visit` with the number of each cell, in order.
template <typename Visit>
void each_cell(uint64_t cells, const Visit& visit) {
  for (; cells != 0; cells &= cells - 1) visit(static_cast<size_t>(std::countr_zero(cells)));
}

}  // namespace

void Machine::list_accesses(const Op& op, const KernelArguments& arguments, Id command, Accesses& accesses) const {
  const bool ranged = op.row().numbers.has(Number::offset);
  for (size_t i = 1; i < op.operands().size(); ++i) {
    const Role role = op.role(i);
    if (role != Role::read && role != Role::write && role != Role::update) continue;
    const Id object = op.args[i];
    accesses.push_back({command, object, role != Role::read || op.maps_for_writing(),
                        ranged ? cells_of(program_, object, op.offset_in(i), op[Number::size], op.is(Effect::strided))
                               : all_cells(program_, object)});
  }
  if (!op.is(Effect::runs_kernel)) return;
  for (size_t slot = 0; slot < arguments.size(); ++slot) {
    const Id object = arguments[slot];
    if (!(kinds::memory | kinds::allocations).has(program_.kind(object))) continue;
    // A driver may move the SVM that a kernel is said to reach.
    const bool indirect = slot + 1 == kernel_slots;
    accesses.push_back(
        {command, object, slot == 0 || indirect,
         cells_of(program_, object, slot == 0 ? op[Number::offset] : 0, slot == 0 ? op[Number::size] : payload::cell)});
  }
}

std::optional<Rejection> Machine::judge_access(const Step& step, const Access& access, const Access& earlier) const {
  const Op& op = step.op;
  const Op& other = program_[earlier.command];
  // Drivers may move whole objects, so ranges keep only sub-buffers apart.
  if (nodes_[access.object].kind == Kind::sub_buffer && nodes_[earlier.object].kind == Kind::sub_buffer &&
      (all_cells(program_, access.object) & all_cells(program_, earlier.object)) == 0)
    return std::nullopt;
  if (other.is(Effect::maps)) {
    if (step.before.done.has(nodes_[earlier.command].unmapped_by)) return std::nullopt;
    const bool apart = op.is(Effect::maps) && kinds::buffers.has(nodes_[access.object].kind) &&
                       access.object == earlier.object && (access.cells & earlier.cells) == 0 &&
                       nodes_[earlier.command].unmapped_by == Id::none && step.before.done.has(earlier.command);
    if (apart && !access.writes && !earlier.writes) return std::nullopt;
    if (const auto rule = obligation::access_while_mapped(access.writes, earlier.writes))
      return Rejection{*rule, "the mapping {} may still be live", earlier.command};
    if (op.is(Effect::maps)) return Rejection{Rule::duplicate_map_pointer, "{} maps the same memory", earlier.command};
    // The text says what a command may do with a mapped memory object, but not with mapped SVM.
    if (program_.kind(program_.storage(access.object)) == Kind::svm)
      return Rejection{Rule::map_discipline, "the mapping {} may still be live", earlier.command};
  } else if ((access.writes || earlier.writes ||
              (op.is(Effect::maps) && program_.kind(program_.storage(access.object)) == Kind::svm)) &&
             !step.before.done.has(earlier.command)) {
    // An in-order queue orders racing enqueues, though not in a way that can be told in advance.
    const bool queued =
        op.is(Effect::command) && other.args[0] == op.args[0] && !program_[op.args[0]].has(Option::out_of_order);
    if (!queued || op.is(Effect::maps))
      return Rejection{Rule::no_data_race, "command {} may touch the same memory at the same time", earlier.command};
  }
  return std::nullopt;
}

std::optional<Rejection> Machine::judge_aliases(const Step& step) const {
  const Op& op = step.op;
  const auto storage = [&](const Access& access) { return program_.storage(access.object); };
  for (size_t i = 0; i < step.accesses.size() && !op.is(Effect::submits); ++i) {
    for (const Access& first : std::span(step.accesses).first(i)) {
      const Access& second = step.accesses[i];
      const bool within_one = op.row().numbers.has(Number::from) && !op.is(Effect::strided) &&
                              first.object == second.object && (first.cells & second.cells) == 0;
      if (storage(first) == storage(second) && !within_one)
        return Rejection{Rule::no_data_race, "two of the objects that it touches lie in {}", storage(first)};
    }
  }
  return std::nullopt;
}

std::optional<Rejection> Machine::judge_accesses(const Step& step) const {
  const Op& op = step.op;
  const auto storage = [&](const Access& access) { return program_.storage(access.object); };
  Accesses recorded;
  for (Id earlier : op.is(Effect::records) ? nodes_[op.args[0]].recorded : IdList())
    list_accesses(program_[earlier], nodes_[earlier].kernel_args, earlier, recorded);
  for (const Access& access : step.accesses) {
    for (const Access& earlier : op.is(Effect::records) ? recorded : nodes_[storage(access)].accesses) {
      if (storage(earlier) != storage(access)) continue;
      if (auto rejection = judge_access(step, access, earlier)) return rejection;
    }
  }
  return std::nullopt;
}

void Machine::apply_accesses(const Step& step) {
  const Op& op = step.op;
  Node& node = nodes_[step.id];
  if (op.host_size() != 0 && op.kind() != Kind::none && !op.is(Effect::command) && !op.is(Effect::records))
    node.contents.assign(op[Number::size] / payload::cell, payload::value_of(step.id));
  if (!op.is(Effect::command)) return;
  for (const Access& access : step.accesses) {
    Accesses& accesses = nodes_[program_.storage(access.object)].accesses;
    scrambled_ |= std::ranges::any_of(accesses, [&](const Access& earlier) {
      return earlier.command != step.id && (access.writes || earlier.writes) && (access.cells & earlier.cells) != 0 &&
             !node.before.done.has(earlier.command);
    });
    accesses.push_back(access);
  }
  if (!op.is(Effect::submits)) return run(step.id);
  for (Id recorded : nodes_[op.args[1]].recorded) run(recorded);
}

/// Changes the contents as a command, or a recorded one, does.
void Machine::run(Id command) {
  const Op& op = program_[command];
  const Op& toucher = op.is(Effect::unmaps) ? program_[op.args[1]] : op;
  const KernelArguments& arguments = nodes_[command].kernel_args;
  Accesses accesses;
  list_accesses(toucher, arguments, command, accesses);
  if (accesses.empty()) return;
  const auto values = [&](const Access& access) {
    const auto& contents = nodes_[program_.storage(access.object)].contents;
    absl::InlinedVector<uint32_t, 4> found;
    each_cell(access.cells,
              [&](size_t cell) { found.push_back(cell < contents.size() ? contents[cell] : payload::unknown); });
    return found;
  };
  // `next` gives a cell's new value from its old one and its position in the range.
  const auto change = [&](const Access& access, const auto& next) {
    auto& contents = nodes_[program_.storage(access.object)].contents;
    contents.resize(std::max<size_t>(contents.size(), std::bit_width(access.cells)), payload::unknown);
    size_t position = 0;
    each_cell(access.cells, [&](size_t cell) { contents[cell] = next(contents[cell], position++); });
  };
  const auto fill = [&](const Access& access, uint32_t value) {
    change(access, [=](uint32_t, size_t) { return value; });
  };
  const auto add = [&](const Access& access, uint32_t amount) {
    change(access, [=](uint32_t old, size_t) {
      return old == payload::unknown || amount == payload::unknown ? payload::unknown : old + amount;
    });
  };
  const auto first_of = [&](const Access& access) {
    return access.cells == 0 ? payload::unknown : values(access).front();
  };

  const Access& target = accesses.front();
  if (op.is(Effect::unmaps)) {
    if (toucher.maps_for_writing()) fill(target, payload::value_of(command));
  } else if (op.is(Effect::runs_kernel)) {
    const Kind second = program_.kind(arguments[1]);
    if (arguments[0] == Id::none || op.has(Option::empty)) return;
    // A task changes one word of its cell.
    if (!op.row().numbers.has(Number::size)) return fill(target, payload::unknown);
    if (second == Kind::image) return fill(target, first_of(accesses[1]));
    if (kinds::buffers.has(second)) return add(target, first_of(accesses[1]));
    const bool by_value = arguments[1] != Id::none && program_[arguments[1]].row().sets == KernelParameter::value;
    add(target, by_value ? payload::value_of(arguments[1]) : 1);
  } else if (op.intent() == Intent::native_kernel) {
    add({command, target.object, true, cells_of(program_, target.object, 0, payload::cell)}, 1);
  } else if (op.has(Option::undefined)) {
    for (const Access& access : accesses) fill(access, payload::unknown);
  } else if (op.arg(Role::write) != Id::none && op.arg(Role::read) != Id::none) {
    const auto source = values(target);
    change(accesses[1],
           [&](uint32_t, size_t position) { return position < source.size() ? source[position] : payload::unknown; });
  } else if (op.arg(Role::write) != Id::none) {
    fill(target, payload::value_of(command));
  } else if (op.arg(Role::read) != Id::none && !op.has(Option::invalidate)) {
    nodes_[command].expected = values(target);
  }
}

obligation::Borrower Machine::borrower(Id storage, const HappensBefore& view) const {
  obligation::Borrower state;
  state.destructor_entered = std::ranges::any_of(nodes_[storage].callbacks, [&](Id callback) {
    return program_[callback].intent() == Intent::memory_destructor && view.done.has(callback);
  });
  for (Id id : nodes_[storage].needed_by& objects(kinds::memory)) state.owned |= !dropped(id, view);
  state.in_use = pending_user(storage, view) != Id::none;
  return state;
}

}  // namespace cllife

#include "minimize/shrink.hpp"

#include <set>

#include "fuzz/builder.hpp"
#include "model/payload.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

/// The first description that makes a kind of object is its plainest.
Call plainest_maker(Kind kind) { return std::ranges::find(call_table, kind, &CallInfo::creates)->call; }

/// Calls that do less, to try in place of one. The simplest command is a marker.
absl::InlinedVector<Op, 4> plainer_calls(const Program& program, Id id) {
  const Op& op = program[id];
  absl::InlinedVector<Op, 4> plainer;
  const CallInfo& row = op.form();
  const auto offer = [&](Call call, Id first, Id second = Id::none) -> Op& {
    Op other(call, first, second);
    other.block = op.block;
    other.options =
        op.options & (other.is(Effect::may_event) ? other.row().options | Option::event : other.row().options);
    if (other.is(Effect::wait_list)) other.waits = op.waits;
    for (Number number : other.row().numbers & row.numbers) {
      if (op[number] != op.usual(number)) other.set(number, op[number]);
    }
    return plainer.emplace_back(other.with(op.spoil));
  };
  const Id subject = op.args[0];
  if (row.is(Effect::command) && row.call != Call::marker) offer(Call::marker, subject);
  if (row.is(Effect::command) && row.is(Effect::fence) && row.call != Call::barrier) offer(Call::barrier, subject);
  // A command also reaches a buffer through an image, a kernel or a command-buffer.
  for (Id object : row.is(Effect::command) && row.call != Call::read ? IdRange{0, index(id)} : IdRange{}) {
    if (!kinds::buffers.has(program.kind(object))) continue;
    offer(Call::read, subject, object);
    if (row.call != Call::write && op.spoil == Spoil::none) offer(Call::write, subject, object);
  }
  const Kind kind = row.creates == Kind::image || row.creates == Kind::pipe ? Kind::buffer : row.creates;
  for (Kind made : Kinds{row.creates, kind} - Kinds{Kind::none, Kind::program}) {
    const Call plainest = plainest_maker(made);
    if (plainest != row.call) offer(plainest, subject, info(plainest).parameters[1].exists() ? op.args[1] : Id::none);
  }
  // A binary stays, since it is much quicker to build.
  if (row.creates == Kind::program && !row.is(Effect::build) && row.call != Call::program_binary)
    offer(Call::program, subject);
  if (row.is(Effect::records) && !row.is(Effect::fence))
    offer(*find_call("record_barrier", program, no_operands), subject);
  if (row.is(Effect::command) && row.is(Effect::runs_kernel) && row.call != Call::launch)
    offer(Call::launch, subject, op.args[1]);
  if (op.call == Call::on_submitted || op.call == Call::on_running) offer(Call::on_complete, subject);
  if (op.call == Call::release && program.kind(subject) == Kind::queue) offer(Call::flush, subject);
  if (op.call == Call::poll) offer(Call::wait, Id::none).waits = {subject};
  const Id event = op.waits.empty() ? subject : op.waits.front();
  if (program.in_callback(op) && kinds::events.has(program.kind(event))) offer(Call::status, event);
  if (op.kind() == Kind::event) offer(Call::user_event, program.context(subject));
  return plainer;
}

uint64_t rank(const Op& op) {
  switch (op.form().call) {
    case Call::context:
    case Call::user_event:
    case Call::queue:
    case Call::program:
    case Call::program_binary:
    case Call::buffer:
    case Call::on_complete:
    case Call::status:
    case Call::flush:
    case Call::wait: return 0;
    case Call::marker: return 1;
    case Call::read: return 2;
    case Call::barrier:
    case Call::write: return 3;
    case Call::record: return 5;
    default:
      if (op.form().creates != Kind::none && op.form().call == plainest_maker(op.form().creates)) return 3;
      return op.form().call < Call::unnamed || op.form().is(Effect::fence) ? 4 : 5;
  }
}

std::optional<Machine> if_simpler(Machine plan, const Program& before) {
  return complexity(plan.program()) < complexity(before) ? std::optional(std::move(plan)) : std::nullopt;
}

class Steps {
 public:
  Steps(const Program& program, Support support) : program_(program), support_(support) {}

  std::vector<Shrink> all() && {
    const size_t size = program_.ops.size();
    for (size_t chunk = std::bit_floor(size); chunk >= 1; chunk /= 2) {
      for (size_t end = size; end > 0 && chunk < size; end -= std::min(end, chunk))
        remove(end - std::min(end, chunk), end);
    }
    offer([](Program& program, ById<char>&) {
      for (Op& op : program.ops) {
        for (Number number : op.form().numbers& Flags<Number>{Number::size, Number::offset, Number::from}) {
          if (!op.has(Option::image_3d)) op.set(number, op.usual(number));
        }
      }
    });
    Options present;
    for (const Op& op : program_.ops) present = present | (op.options - Option::event);
    if (present.size() > 1) keep_options({});
    for (Option option : present.size() > 2 ? present : Options()) keep_options(option);
    for (Id id : program_.ids()) restructure(id);
    for (Id id : program_.ids()) simplify(id);
    return std::move(steps_);
  }

 private:
  /// `edit` changes a copy of the program, and marks what to leave out.
  template <typename Edit>
  void offer(const Edit& edit) {
    steps_.emplace_back([&program = program_, support = support_, edit]() -> std::optional<Machine> {
      Program edited = program;
      ById<char> left_out(program.ops.size());
      edit(edited, left_out);
      return if_simpler(rebuild(edited, support, left_out), program);
    });
  }

  void remove(size_t first, size_t last) {
    offer([=](Program&, ById<char>& left_out) { std::fill(left_out.data() + first, left_out.data() + last, 1); });
  }

  void keep_options(Options kept) {
    offer([=](Program& program, ById<char>&) {
      for (Op& op : program.ops) op.options = op.options & (kept | Option::event);
    });
  }

  void replace(Id id, const Op& op) {
    offer([=](Program& program, ById<char>&) { program.ops[id] = op; });
  }

  /// Everything that names `id` names `other` instead.
  void merge(Id id, Id other) {
    offer([=](Program& program, ById<char>& left_out) {
      for (Op& op : program.ops) {
        std::ranges::replace(op.args, id, other);
        std::ranges::replace(op.waits, id, other);
      }
      left_out[id] = 1;
    });
  }

  /// A buffer takes the place of an image or of shared memory, and each command on it becomes the one with the same
  /// verb. For a view that is the buffer under it, which those commands reach in any case.
  void replace_by_buffer(Id memory) {
    offer([=](Program& program, ById<char>&) {
      const Id buffer = program.kind(memory) == Kind::image_view ? program.parent(memory) : memory;
      for (Id id : program.ops.ids(memory)) {
        Op& op = program.ops[id];
        if (id != buffer && (op.spoil != Spoil::none || !std::ranges::contains(op.args, memory))) continue;
        std::ranges::replace(op.args, memory, buffer);
        const std::optional<Call> call = id == memory ? Call::buffer : find_call(op.row().verb, program, op.args);
        if (!call) continue;
        const bool usual_size = op[Number::size] == op.usual(Number::size);
        op.call = *call;
        op.options = op.options & (op.row().options | Option::event);
        if (usual_size) op.set(Number::size, op.usual(Number::size));
      }
    });
  }

  /// A thread's statements come before the threads that it raced with. Left in their place, they give the other order.
  void hoist(Id thread) {
    Id first = thread;
    for (size_t position = index(thread); position-- > 0;) {
      const Op& earlier = program_[id_at(position)];
      if (earlier.block != Id::none) continue;
      if (earlier.call != Call::thread) break;
      first = id_at(position);
    }
    if (first == thread) return;
    steps_.emplace_back([&program = program_, support = support_, thread, first] {
      Builder builder(support);
      Builder::Renaming renaming(program.ops.size(), Id::none);
      Id end = id_at(index(thread) + 1);
      while (end != program.ops.next_id() && program[end].block != Id::none) end = id_at(index(end) + 1);
      for (const IdRange part : {IdRange{0, index(first)}, IdRange{index(thread) + 1, index(end)},
                                 IdRange{index(first), index(thread)}, program.ops.ids(end)}) {
        for (Id id : part) {
          Op op = program[id];
          if (op.block == thread) op.block = Id::none;
          renaming[id] = builder.copy(op, renaming);
        }
      }
      return if_simpler(std::move(builder).finish(), program);
    });
  }

  void restructure(Id id) {
    const Op& op = program_[id];
    if ((kinds::images | kinds::allocations).has(op.kind())) replace_by_buffer(id);
    if (op.takes_block()) {
      offer([=](Program& program, ById<char>& left_out) {
        for (Op& inner : program.ops) {
          if (inner.block == id) inner.block = program[id].block;
        }
        left_out[id] = static_cast<char>(program[id].call == Call::thread);
      });
    }
    if (op.call == Call::thread) hoist(id);
    if (op.call == Call::retain) {
      offer([=](Program& program, ById<char>& left_out) {
        const auto undoes = [&](const Op& other) {
          return other.call == Call::release && other.args[0] == program[id].args[0];
        };
        const auto release = std::find_if(program.ops.begin() + index(id), program.ops.end(), undoes);
        left_out[id] = 1;
        if (release != program.ops.end()) left_out[id_at(static_cast<size_t>(release - program.ops.begin()))] = 1;
      });
    }
    if (op.kind() == Kind::none) return;
    for (Id from : op.operands()) {
      const bool alike = info(program_.kind(from)).c_type == info(op.kind()).c_type;
      if (alike) merge(id, from);
    }
    if (op.call == Call::device) merge(id, Id::none);
    if (op.is(Effect::command) && !op.waits.empty()) merge(id, op.waits.front());
    int offers = 0;
    for (Id other : IdRange{0, index(id)}) {
      if (program_.kind(other) == op.kind() && offers++ < 3) merge(id, other);
    }
  }

  void simplify(Id id) {
    const Op& op = program_[id];
    const auto changed = [&](auto change) {
      Op other = op;
      change(other);
      replace(id, other);
    };
    for (const Op& plainer : plainer_calls(program_, id)) replace(id, plainer);
    if (op.spoil != Spoil::none) replace(id, op.with(Spoil::none));
    for (Option option : op.options) changed([&](Op& other) { other.options = other.options - option; });
    // It may be there only to give the object its contents.
    if (op.has(Option::use_host_ptr))
      changed([](Op& other) { other.options = (other.options - Option::use_host_ptr) | Option::copy_host_ptr; });
    for (Number number : op.form().numbers - Number::name) {
      if (op[number] == op.usual(number)) continue;
      changed([&](Op& other) { other.set(number, op.usual(number)); });
      changed([&](Op& other) { other.set(number, op[number] / 2 / payload::cell * payload::cell); });
    }
    if (op.waits.size() > 2) changed([](Op& other) { other.waits.resize(other.waits.size() / 2); });
    for (size_t i = 0; i < op.waits.size(); ++i)
      changed([&](Op& other) { other.waits.erase(other.waits.begin() + i); });
    for (size_t i = 0; i < op.args.size(); ++i) {
      if (op.args[i] == Id::none || !op.form().parameters[i].optional) continue;
      changed([&](Op& other) {
        std::ranges::fill(std::shift_left(other.args.begin() + i, other.args.end(), 1), other.args.end(), Id::none);
      });
    }
  }

  const Program& program_;
  Support support_;
  std::vector<Shrink> steps_;
};

}  // namespace

uint64_t complexity(const Program& program) {
  uint64_t total = 0;
  for (const Op& op : program.ops) {
    if (op.clean_up) continue;
    // Any statement outweighs its options, and any of those the size of its numbers.
    constexpr uint64_t part = 256;
    total += part * (64 + 4 * rank(op) + static_cast<uint64_t>(op.options.size()) + op.waits.size() +
                     static_cast<uint64_t>(op.block != Id::none) + static_cast<uint64_t>(op.spoil != Spoil::none) +
                     static_cast<uint64_t>(op.has(Option::use_host_ptr)) + op.operands().size());
    for (Number number : op.form().numbers - Number::name) {
      if (op[number] != op.usual(number)) total += 1 + op[number] / payload::cell;
    }
  }
  return total;
}

std::vector<Schedule> with_fewer_changes(Schedule schedule) {
  constexpr uint16_t sparsest = 1024;
  std::vector<Schedule> steps;
  while (schedule.one_in != 0) {
    schedule.one_in = schedule.one_in < sparsest ? 2 * schedule.one_in : 0;
    steps.push_back(schedule);
  }
  return steps;
}

std::vector<Shrink> shrinks(const Program& program, Support support) { return Steps(program, support).all(); }

Machine slice(const Machine& plan, const IdList& statements) {
  const Program& program = plan.program();
  ById<char> needed(program.ops.size());
  for (Id statement : statements) needed[statement] = 1;
  for (size_t position = index(std::ranges::max(statements)) + 1; position-- > 0;) {
    const Id id = id_at(position);
    const Op& op = program[id];
    const bool prepares = op.is(Effect::build) || op.arg(Role::change) != Id::none;
    const bool sets_up = prepares && (op.kind() == Kind::none || op.is(Effect::records)) && needed[op.args[0]] != 0;
    if (needed[id] == 0 && !sets_up) continue;
    needed[id] = 1;
    if (op.block != Id::none) needed[op.block] = 1;
    op.each_named([&](Id named) { needed[named] = 1; });
  }
  for (char& mark : needed) mark = static_cast<char>(mark == 0);
  return rebuild(program, plan.support(), needed);
}

std::vector<Machine> slices_beside(const Machine& plan, Id culprit) {
  const Program& program = plan.program();
  // The clean-up of a slice makes that call again, and at the right time.
  if (culprit != Id::none && program[culprit].clean_up) culprit = program[culprit].subject();
  std::vector<Machine> parts;
  for (Id id : program.ids()) {
    if (!program[id].clean_up) parts.push_back(slice(plan, {id, culprit == Id::none ? id : culprit}));
  }
  std::ranges::stable_sort(parts, {}, [](const Machine& part) { return complexity(part.program()); });
  return parts;
}

Machine shrink(Machine plan, const std::function<bool(const Machine&)>& fails, const std::function<bool()>& give_up) {
  std::set<size_t> tried;
  // After a success the search goes on from the same place in the list, since what came before has just failed.
  size_t position = 0;
  for (bool progress = true; progress && !give_up();) {
    progress = false;
    const Program program = plan.written();
    const std::vector<Shrink> steps = shrinks(program, plan.support());
    for (size_t left = steps.size(); left > 0 && !progress && !give_up(); --left, ++position) {
      position %= steps.size();
      std::optional<Machine> smaller = steps[position]();
      if (!smaller || !tried.insert(std::hash<std::string>{}(to_text(smaller->written()))).second || !fails(*smaller))
        continue;
      // Once much has gone, large steps are worth trying again.
      if (complexity(smaller->program()) < complexity(program) * 3 / 4) position = 0;
      plan = std::move(*smaller);
      progress = true;
    }
    position -= static_cast<size_t>(progress);
  }
  return plan;
}

}  // namespace cllife

// Runs of statements that a bug often needs together, and that chance alone would seldom give.

#include "fuzz/generator.hpp"
#include "model/clean_up.hpp"
#include "model/text.hpp"

namespace cllife {

void Generator::fill_block(Id callback) {
  const Op op = program()[callback];
  const Id subject = op.args[0];
  if (op.is(Effect::build) && !random_.one_in(3)) add(callback, Op(Call::build_status, subject));
  if (op.intent() == Intent::memory_destructor && random_.one_in(2)) add(callback, Op(Call::free_host, subject));
  if (!topics_.has(Topic::bodies) || random_.one_in(3)) return;
  const Id outer = std::exchange(focus_, subject);
  for (size_t count = random_.between(1, 4); count > 0; --count) {
    constexpr std::array typical{Call::release, Call::release, Call::status, Call::marker,
                                 Call::set,     Call::flush,   Call::retain};
    if (random_.one_in(2)) {
      attempt(random_.pick(typical), callback);
    } else {
      extend(callback);
    }
  }
  focus_ = outer;
}

/// Threads that do the same thing to the same object, several times over, are the likeliest to collide.
void Generator::race() {
  if (builder_.size() >= largest_generated) return;
  const Id outer =
      std::exchange(focus_, obtain(random_.one_in(2) ? kinds::buffers : kinds::counted, Id::none, Id::none));
  const Id first = add(Id::none, Op(Call::thread));
  const bool alike = !random_.one_in(3);
  const auto fill = [&](Id thread) {
    for (size_t count = random_.between(1, 4); count > 0; --count) {
      const Id made = random_.one_in(4) ? attempt(Call::retain, thread) : attempt(random_.pick(deck_), thread);
      if (made == Id::none || random_.one_in(3)) continue;
      add(thread, release_of(program(), program()[made].call == Call::retain ? program()[made].args[0] : made));
    }
  };
  if (first != Id::none) fill(first);
  const Id end = program().ops.next_id();
  // A window of a few instructions is hit only by threads that keep at one short thing.
  const size_t length = first == Id::none ? 1 : std::max<size_t>(index(end) - index(first) - 1, 1);
  const size_t rounds = !alike ? 1 : length <= 2 && random_.one_in(2) ? 24 / length : random_.between(1, 5);
  const auto repeat = [&](Id thread) {
    Builder::Renaming renaming(index(end));
    for (Id id : renaming.ids()) renaming[id] = id;
    renaming[first] = thread;
    for (Id id : renaming.ids(id_at(index(first) + 1))) {
      renaming[id] = builder_.size() < largest_generated ? builder_.copy(program()[id], renaming) : Id::none;
    }
  };
  const size_t threads = first == Id::none ? 0 : random_.one_in(4) ? random_.between(3, max_threads) : 2;
  for (size_t position = 0; position < threads; ++position) {
    const Id thread = position == 0 ? first : add(Id::none, Op(Call::thread));
    if (thread == Id::none) break;
    if (!alike && position != 0) fill(thread);
    for (size_t round = position == 0 ? 1 : 0; alike && round < rounds; ++round) repeat(thread);
  }
  focus_ = outer;
}

/// Each command waits for the one before it, whatever its queue.
void Generator::chain(Id block) {
  Id last = obtain(kinds::events, Id::none, block);
  for (size_t left = random_.between(5, 40); left > 0 && last != Id::none && builder_.size() < largest_generated;
       --left) {
    Op link(Call::marker, pick(Kind::queue, machine()[last].context, block));
    link.block = block;
    link.options = Option::event;
    link.waits = {last};
    const Id added = insist(link);
    if (random_.one_in(2)) add(block, Op(Call::release, last));
    last = added;
  }
}

void Generator::read_back(Id queue, Id runner, Id block) {
  Id target = machine()[runner].kernel_args[0];
  for (Id recorded : machine()[runner].recorded)
    target = program()[recorded].is(Effect::runs_kernel) ? machine()[recorded].kernel_args[0]
                                                         : program()[recorded].arg(Role::write);
  if (target == Id::none) return;
  Op read(*find_call("read", program(), {queue, target, Id::none, Id::none}), queue, target);
  if (form_error(program(), read) != nullptr) return;
  if (topics_.has(Topic::ranges)) read.set(Number::size, program().extent(target));
  add(block, read);
}

void Generator::run_and_read(Op command, Id block) {
  command.block = block;
  if (form_error(program(), command) != nullptr) return;
  prepare(command);
  if (insist(command) != Id::none) read_back(command.args[0], command.args[1], block);
}

/// Drops what a statement has just put to use, and looks at what comes of that.
void Generator::drop_under(Id statement) {
  const Op op = program()[statement];
  const Id used = op.args[1];
  if (!kinds::counted.has(program().kind(used))) return;
  if (op.is(Effect::command) && op.is(Effect::runs_kernel) && random_.one_in(topics_.has(Topic::builds) ? 2 : 64)) {
    const Id source = program().parent(used);
    if (add(op.block, Op(Call::release, used)) != Id::none) attempt(Call::build, op.block, source);
    read_back(op.args[0], used, op.block);
  } else if (op.is(Effect::runs_kernel) && random_.one_in(4)) {
    disturb_argument(used, op.block);
    if (op.is(Effect::command)) read_back(op.args[0], statement, op.block);
  } else if (op.is(Effect::command) && random_.one_in(op.is(Effect::submits) ? 2 : 12)) {
    if (!op.is(Effect::submits) || random_.one_in(2)) add(op.block, Op(Call::release, used));
    read_back(op.args[0], used, op.block);
  } else if (op.is(Effect::remaps) && !random_.one_in(4)) {
    if (random_.one_in(2)) add(op.block, Op(Call::release, used));
    run_and_read(Op(Call::submit, op.args[0], statement), op.block);
  } else if (op.is(Effect::sets_argument) && kinds::memory.has(program().kind(used)) &&
             topics_.has(Topic::destructors) && random_.one_in(3)) {
    Op wait(Call::await, add(op.block, Op(Call::on_destroy_memory, used)));
    wait.block = op.block;
    insist(wait);
  }
}

/// What a refused call keeps shows only in a destructor that never comes.
void Generator::watch_refused(Id statement) {
  const Op op = program()[statement];
  IdList named(op.operands().begin(), op.operands().end());
  if (op.form().is(Effect::runs_kernel)) named.push_back(machine()[op.args[1]].kernel_args[0]);
  for (Id object : named) {
    if (kinds::memory.has(program().kind(object)) && machine()[object].callbacks.empty())
      add(op.block, Op(Call::on_destroy_memory, object));
  }
  const Id context = machine()[statement].context;
  // A context with a destructor needs a program of its own, which is costly.
  const bool has_program = !machine().objects(Kind::program).empty();
  if (context != Id::none && machine()[context].callbacks.empty() && random_.one_in(has_program ? 8 : 2))
    add(op.block, Op(Call::on_destroy_context, context));
}

/// Only a launch shows what arguments a clone has.
void Generator::run_clone(Id clone) {
  const Id block = program()[clone].block;
  const Id further = random_.one_in(3) ? add(block, Op(Call::clone, clone)) : Id::none;
  const Id queue = obtain(Kind::queue, machine()[clone].context, block);
  run_and_read(Op(Call::launch, queue, further != Id::none ? further : clone), block);
}

/// Puts to use something that leans on an object that has just been dropped.
void Generator::lean_on(Id dropped, Id block) {
  IdSet leaning = machine()[dropped].needed_by;
  for (Id kernel : machine().objects(Kind::kernel)) {
    if (program()[kernel].args[0] == dropped) leaning.add(kernel);
  }
  const Id survivor = pick_among(leaning & machine().owned(), block, [](Id) { return true; });
  if (survivor == Id::none) return;
  focus_ = survivor;
  for (int draws = 0; draws < 16; ++draws) {
    const CallInfo& row = info(random_.pick(deck_));
    const auto takes_it = [&](const Parameter& parameter) {
      return parameter.kinds.has(program().kind(survivor)) && parameter.role != Role::release &&
             parameter.role != Role::mention && parameter.role != Role::mapping;
    };
    if (std::ranges::any_of(row.parameters, takes_it) && attempt(row.call, block, survivor) != Id::none) return;
  }
}

void Generator::extend(Id block, uint32_t draw) {
  const Call call = deck_[uint64_t{draw} * deck_.size() >> 32];
  if (call == Call::thread) {
    if (block == Id::none) race();
    return;
  }
  if (call == Call::barrier && depth_ == 0 && random_.one_in(16)) return chain(block);
  const Id added = attempt(call, block, Id::none, topics_.has(Topic::refusals) && random_.one_in(4));
  if (added == Id::none) return;
  if (program()[added].spoil != Spoil::none) return watch_refused(added);
  drop_under(added);
  if (call == Call::clone && random_.one_in(2)) run_clone(added);
  if (block == Id::none) focus_ = program().kind(added) != Kind::none ? added : program()[added].args[0];
  const Id subject = program()[added].args[0];
  if (call == Call::release && !machine().owned().has(subject) && depth_ == 0 && random_.one_in(2))
    lean_on(subject, block);
}

Machine generate(Random& random, Support support, Filter* filter) {
  Builder builder(support, filter);
  Generator generator(builder, random, random_topics(random));
  const size_t wanted = random.between(8, 56);
  for (size_t tries = 0; tries < 3 * wanted && builder.size() < wanted; ++tries) generator.extend(Id::none);
  return std::move(builder).finish();
}

Machine generate_racing(Random& random, Support support, Filter* filter) {
  Builder builder(support, filter);
  Generator generator(builder, random, random_topics(random) | Topic::threads);
  for (size_t races = random.between(1, 4); races > 0; --races) {
    for (size_t tries = random.between(1, 6); tries > 0; --tries) generator.extend(Id::none);
    generator.race();
  }
  return std::move(builder).finish();
}

Machine generate_exiting(Random& random, Support support, Filter* filter) {
  std::vector<Machine> plans;
  for (size_t count = random.between(1, 2); count > 0; --count) {
    plans.push_back(generate(random, support, filter));
    // With no context left, a driver may take this for a sign to shut down.
    if (random.one_in(4)) plans.emplace_back(support).step(Op(*find_call("unload_compiler", {}, no_operands)));
  }
  Program program = concatenate(plans).written();
  if (random.one_in(2)) {
    const auto lets_go = [](const Op& op) {
      return op.block == Id::none && op.arg(Role::release) != Id::none && !op.is(Effect::command);
    };
    while (!program.ops.empty() && (lets_go(program.ops.back()) || program.ops.back().call == Call::await) &&
           !random.one_in(16))
      program.ops.pop_back();
  }
  program.ops.emplace_back(Call::exit);
  return rebuild(program, support, {}, filter);
}

}  // namespace cllife

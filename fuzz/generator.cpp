#include "fuzz/generator.hpp"

#include "model/payload.hpp"

namespace cllife {
namespace {

/// The calls that make an object, and two that give an event.
const std::vector<CallInfo>& creators() {
  static const std::vector<CallInfo> rows = [] {
    std::vector<CallInfo> found;
    std::ranges::copy_if(call_table, std::back_inserter(found), [](const CallInfo& row) {
      return !row.is(Trait::host) && (row.creates != Kind::none || row.call == Call::write || row.call == Call::marker);
    });
    return found;
  }();
  return rows;
}

}  // namespace

Topics random_topics(Random& random) {
  Topics topics{Topic::core};
  const size_t odds = random.between(2, 4);
  for (size_t topic = 0; topic < static_cast<size_t>(Topic::never); ++topic) {
    if (random.one_in(odds)) topics |= static_cast<Topic>(topic);
  }
  if (random.one_in(2)) topics = topics - Topic::failures;
  if (topics.has(Topic::failures)) topics |= Topic::gates;
  if (topics.has(Topic::bodies) && random.one_in(2)) topics |= Topic::event_callbacks;
  return random.one_in(400) ? topics | Topic::builds | Topic::kernels : topics - Topic::builds;
}

Generator::Generator(Builder& builder, Random& random, Topics topics)
    : builder_(builder), random_(random), topics_(topics) {
  for (const CallInfo& row : call_table) {
    if (!topics.has(row.topic) || !machine().support().covers(row.needs)) continue;
    deck_.insert(deck_.end(), row.topic == Topic::core ? (row.weight + 1) / 2 : row.weight, row.call);
  }
}

template <typename Wanted>
Id Generator::pick_among(const IdSet& ids, Id owner, const Wanted& wanted) {
  absl::InlinedVector<Id, 32> candidates;
  for (Id id : ids& machine().view_in(owner).returned) {
    if (wanted(id)) candidates.push_back(id);
  }
  if (candidates.empty()) return Id::none;
  if (random_.one_in(2) && std::ranges::count(candidates, focus_) != 0) return focus_;
  return random_.one_in(3) ? candidates.back() : random_.pick(candidates);
}

Id Generator::pick(Kinds kinds, Id context, Id owner) {
  return pick_among(machine().objects(kinds), owner, [&](Id id) {
    const Machine::Node& node = machine()[id];
    const bool usable = !node.references.empty() || node.kind == Kind::root_device ||
                        (node.dropping_callback != Id::none && node.settled_by == Id::none);
    return usable && (context == Id::none || node.context == context || kinds::devices.has(node.kind));
  });
}

Id Generator::add(Id owner, Op op) {
  op.owner = owner;
  return builder_.add(op);
}

/// An object of one of those kinds: mostly one that there is, else a new one.
Id Generator::obtain(Kinds kinds, Id context, Id owner) {
  const Id existing = pick(kinds, context, owner);
  if (existing != Id::none && (kinds.has(Kind::context) || !random_.one_in(kinds.has(Kind::queue) ? 24 : 8)))
    return existing;
  if (kinds == Kind::context && context != Id::none) return Id::none;
  if (kinds == Kind::program && !topics_.has(Topic::builds))
    return existing != Id::none ? existing : built_program(context, owner);

  absl::InlinedVector<Call, 32> makers;
  for (const CallInfo& row : creators()) {
    const bool makes = kinds.has(row.creates == Kind::none ? Kind::event : row.creates);
    const bool on_topic = topics_.has(row.topic) || kinds.size() == 1;
    if (makes && on_topic && machine().support().covers(row.needs)) makers.push_back(row.call);
  }
  const Id made = makers.empty() ? Id::none : attempt(random_.pick(makers), owner, context);
  return kinds.has(program().kind(made)) ? made : existing;
}

Id Generator::built_program(Id context, Id owner) {
  const Id made = add(owner, Op(Call::program_binary, obtain(Kind::context, context, owner)));
  // A plain build lets the runner's warm program stand in, which is many times quicker.
  if (made != Id::none && random_.one_in(24)) insist_on(Call::build, owner, made);
  if (made != Id::none && machine()[made].settled_by == Id::none) add(owner, Op(Call::build, made));
  return made;
}

Options Generator::random_options(const CallInfo& row) {
  Options options;
  for (Option option : row.options - Option::unresolved) {
    size_t odds = 3;
    if (option == Option::no_errcode || option == Option::profiling) odds = 8;
    if (option == Option::sample) odds = 5;
    if (option == Option::notify || option == Option::as_default) odds = 2;
    const bool special = option == Option::terminable || option == Option::printf || option == Option::speak;
    if (special && !topics_.has(Topic::extensions)) continue;
    if (row.call == Call::context && option == Option::notify &&
        !topics_.meets({Topic::destructors, Topic::extensions}))
      continue;
    if (!random_.one_in(odds) || !machine().support().covers(info(option).needs)) continue;
    for (Options group : {host_ptr_options, kernel_options}) {
      if (group.has(option) && options.meets(group)) odds = 0;
    }
    if (odds != 0) options |= option;
  }
  if (options.has(Option::printf)) options |= Option::notify;
  if (row.is(Trait::needs_event) || (row.is(Trait::may_event) && !random_.one_in(3))) options |= Option::event;
  return options;
}

bool Generator::choose_arguments(Op& op, Id subject) {
  Id context = subject == Id::none ? Id::none : machine()[subject].context;
  switch (op.call) {
    case Call::await:
      op.args[0] = pick_among(machine().unawaited() - machine().commands(), op.owner, [](Id) { return true; });
      return true;
    case Call::free_host:
      op.args[0] = pick_among(machine().objects(kinds::memory), op.owner, [&](Id id) {
        return program()[id].has(Option::use_host_ptr) && !machine()[id].callbacks.empty();
      });
      return true;
    case Call::unmap:
      op.args[1] = pick_among(machine().commands(), op.owner, [&](Id id) {
        return program()[id].call == Call::map && machine()[id].settled_by == Id::none;
      });
      if (op.args[1] != Id::none) op.args[0] = pick(Kind::queue, machine()[op.args[1]].context, op.owner);
      return true;
    case Call::submit:
    case Call::rebuild:
      op.args[1] = obtain(op.row().parameters[1].kinds, context, op.owner);
      if (op.args[1] != Id::none) op.args[0] = program().parent(op.args[1]);
      return true;
    default: break;
  }
  for (size_t i = 0; i < op.args.size() && op.row().parameters[i].exists(); ++i) {
    const Parameter& parameter = op.row().parameters[i];
    const bool device = parameter.kinds == kinds::devices;
    if (parameter.optional && (device ? !topics_.has(Topic::devices) || random_.one_in(4) : random_.one_in(4))) break;
    Id& argument = op.args[i];
    if (i == 0 && parameter.kinds.has(program().kind(subject))) {
      argument = subject;
    } else if (parameter.role == Role::release || op.is(Trait::query) || op.call == Call::sub_device) {
      argument = pick(parameter.kinds, context, op.owner);
    } else {
      argument = obtain(parameter.kinds, context, op.owner);
    }
    if (argument == Id::none) return parameter.optional;
    context = machine()[argument].context;
  }
  // Early drops of what everything else needs make for short programs, and these two are costly to replace.
  const Kinds precious{Kind::context, Kind::program};
  return op.call != Call::release || !precious.has(program().kind(op.args[0])) || random_.one_in(4);
}

void Generator::choose_waits(Op& op) {
  if (!op.is(Trait::wait_list)) return;
  size_t count =
      op.call == Call::wait || random_.one_in(topics_.has(Topic::gates) ? 2 : 3) ? 1 + random_.below(5) / 3 : 0;
  if (count != 0 && random_.one_in(40)) count = random_.between(3, 40);
  Id context = op.args[0] == Id::none ? Id::none : machine()[op.args[0]].context;
  while (count-- > 0) {
    const bool gate = topics_.has(Topic::gates) && op.call != Call::wait && op.waits.size() < 2 && random_.one_in(2);
    const Id event = gate ? obtain(Kind::user_event, context, op.owner) : pick(kinds::events, context, op.owner);
    if (event == Id::none) return;
    context = machine()[event].context;
    op.waits.push_back(event);
  }
}

/// Brings the arguments into the state that the call needs.
void Generator::prepare(const Op& op) {
  const auto [first, second, third] = op.args;
  if (op.call == Call::kernel && machine()[first].settled_by == Id::none) insist_on(Call::build, op.owner, first);
  if (op.call == Call::link && machine()[second].settled_by == Id::none) insist_on(Call::compile, op.owner, second);
  if (op.call == Call::submit && machine()[second].settled_by == Id::none) {
    attempt(Call::record, op.owner, second);
    add(op.owner, Op(Call::finalize, second));
  }
  if (op.call != Call::launch && op.call != Call::record) return;
  const Options options = program()[program().original(second)].options;
  const std::array setters{topics_.has(Topic::svm) && random_.one_in(3) ? Call::set_svm : Call::set_buffer,
                           options.has(Option::add) ? Call::set_value : Call::set_image, Call::set_sampler};
  for (size_t slot = 0; slot < payload::kernel(options).parameters; ++slot) {
    const Id argument = machine()[second].kernel_args[slot];
    const bool usable =
        argument != Id::none && (program().kind(argument) == Kind::none || !machine()[argument].references.empty());
    if (!usable) attempt(setters[slot], op.owner, second);
  }
}

void Generator::insist_on(Call build, Id owner, Id program) {
  const Id made = attempt(build, owner, program);
  if (made != Id::none && builder_.program()[made].has(Option::notify)) add(owner, Op(Call::await, made));
}

bool Generator::remedy(Op& op, const Breach& breach) {
  const Id object = breach.object;
  if (object == Id::none) return false;
  const Op culprit = program()[object];
  const auto then = [&](const Op& first) { return add(op.owner, first) != Id::none; };
  if (breach.rule == Rule::flush_for_progress) {
    // Any release of a queue flushes it too.
    const Id queue = culprit.args[0];
    return random_.one_in(op.call == Call::poll ? 2 : 6)
               ? then(Op(Call::retain, queue)) && then(Op(Call::release, queue))
               : then(Op(Call::flush, queue));
  }
  if (culprit.call == Call::user_event && machine()[object].settled_by == Id::none) {
    return random_.one_in(2) &&
           then(Op(topics_.has(Topic::failures) && random_.one_in(2) ? Call::fail : Call::set, object));
  }
  if (op.call == Call::await && breach.rule == Rule::no_wait_cycle) return then(Op(Call::release, object));
  if (!culprit.is(Trait::command) || breach.rule == Rule::no_use_after_drop || breach.rule == Rule::valid_call)
    return false;
  if (op.is(Trait::command) && op.call != Call::unmap && culprit.has(Option::event) &&
      std::ranges::count(op.waits, object) == 0) {
    op.waits.push_back(object);
    return true;
  }
  return !machine().view_in(op.owner).done.has(object) && then(Op(Call::finish, culprit.args[0]));
}

Id Generator::insist(Op op) {
  for (int tries = 0; tries < 8; ++tries) {
    const Id added = builder_.add(op);
    if (added != Id::none || !builder_.breach() || !remedy(op, Breach(*builder_.breach()))) return added;
  }
  return Id::none;
}

/// `subject` is the first argument, or else names the context to work in.
Id Generator::attempt(Call call, Id owner, Id subject) {
  constexpr int deepest = 8;
  if (depth_ > deepest || builder_.size() >= largest_generated) return Id::none;
  Op op(call);
  op.owner = owner;
  op.options = random_options(op.row());
  if (program().in_callback(op)) {
    if (op.is(Trait::blocks) || op.is(Trait::heavy)) return Id::none;
    op.options = op.options - Option::blocking;
  }
  ++depth_;
  Id added = Id::none;
  if (choose_arguments(op, subject) && (op.call == Call::wait || form_error(program(), op) == nullptr)) {
    prepare(op);
    choose_waits(op);
    added = insist(op);
    if (added != Id::none && op.takes_block()) fill_block(added);
  }
  --depth_;
  return added;
}

void Generator::fill_block(Id callback) {
  const Op op = program()[callback];
  const Id subject = op.args[0];
  if (op.is(Trait::build) && !random_.one_in(3)) add(callback, Op(Call::build_status, subject));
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
  const Id outer =
      std::exchange(focus_, obtain(random_.one_in(2) ? kinds::buffers : kinds::counted, Id::none, Id::none));
  const Id first = add(Id::none, Op(Call::thread));
  const bool alike = !random_.one_in(3);
  const auto fill = [&](Id thread) {
    for (size_t count = random_.between(1, 4); count > 0; --count) {
      const Id made = random_.one_in(4) ? attempt(Call::retain, thread) : attempt(random_.pick(deck_), thread);
      if (made == Id::none || random_.one_in(3)) continue;
      add(thread, Op(Call::release, program()[made].call == Call::retain ? program()[made].args[0] : made));
    }
  };
  if (first != Id::none) fill(first);
  const Id end = program().ops.next_id();
  const size_t rounds = alike ? random_.between(1, 5) : 1;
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

/// Drops what a statement has just put to use, and looks at what comes of that.
void Generator::drop_under(Id statement) {
  const Op op = program()[statement];
  const Id used = op.args[1];
  if (!kinds::counted.has(program().kind(used))) return;
  if (op.is(Trait::command) && random_.one_in(op.call == Call::submit ? 2 : 12)) {
    const Op read(Call::read, op.args[0], machine()[used].kernel_args[0]);
    add(op.owner, Op(Call::release, used));
    add(op.owner, read);
  } else if ((op.call == Call::set_buffer || op.call == Call::set_image) && topics_.has(Topic::destructors) &&
             random_.one_in(3)) {
    Op wait(Call::await, add(op.owner, Op(Call::on_destroy_memory, used)));
    wait.owner = op.owner;
    insist(wait);
  }
}

/// Only a launch shows what arguments a clone has.
void Generator::run_clone(Id clone) {
  const Id owner = program()[clone].owner;
  const Id further = random_.one_in(3) ? add(owner, Op(Call::clone, clone)) : Id::none;
  Op launch(Call::launch, obtain(Kind::queue, machine()[clone].context, owner), further != Id::none ? further : clone);
  launch.owner = owner;
  if (form_error(program(), launch) != nullptr) return;
  prepare(launch);
  if (insist(launch) != Id::none) add(owner, Op(Call::read, launch.args[0], machine()[launch.args[1]].kernel_args[0]));
}

/// Puts to use something that leans on an object that has just been dropped.
void Generator::lean_on(Id dropped, Id owner) {
  IdSet leaning = machine()[dropped].needed_by;
  for (Id kernel : machine().objects(Kind::kernel)) {
    if (program()[kernel].args[0] == dropped) leaning.add(kernel);
  }
  const Id survivor = pick_among(leaning & machine().owned(), owner, [](Id) { return true; });
  if (survivor == Id::none) return;
  focus_ = survivor;
  for (int draws = 0; draws < 16; ++draws) {
    const CallInfo& row = info(random_.pick(deck_));
    const auto takes_it = [&](const Parameter& parameter) {
      return parameter.kinds.has(program().kind(survivor)) && parameter.role != Role::release &&
             parameter.role != Role::mention;
    };
    if (std::ranges::any_of(row.parameters, takes_it) && attempt(row.call, owner, survivor) != Id::none) return;
  }
}

void Generator::extend(Id owner) {
  const Call call = random_.pick(deck_);
  if (call == Call::thread) {
    if (owner == Id::none && builder_.size() < largest_generated) race();
    return;
  }
  const Id added = attempt(call, owner);
  if (added == Id::none) return;
  drop_under(added);
  if (call == Call::clone && random_.one_in(2)) run_clone(added);
  if (owner == Id::none) focus_ = program().kind(added) != Kind::none ? added : program()[added].args[0];
  const Id subject = program()[added].args[0];
  if (call == Call::release && !machine().owned().has(subject) && depth_ == 0 && random_.one_in(2))
    lean_on(subject, owner);
}

Machine generate(Random& random, Support support, Lookout* lookout) {
  Builder builder(support, lookout);
  Generator generator(builder, random, random_topics(random));
  const size_t wanted = random.between(8, 56);
  for (size_t tries = 0; tries < 3 * wanted && builder.size() < wanted; ++tries) generator.extend(Id::none);
  return std::move(builder).finish();
}

}  // namespace cllife

// One random statement, with whatever it needs first. All that is known of a call here comes from its description.

#include "fuzz/generator.hpp"

#include <map>

#include "model/payload.hpp"
#include "model/refusal.hpp"

namespace cllife {
namespace {

/// Those that the generator may choose.
std::vector<Call> calls_where(const auto& wanted) {
  std::vector<Call> calls;
  for (const CallInfo& row : call_table) {
    if (row.weight != 0 && wanted(row)) calls.push_back(row.call);
  }
  return calls;
}

std::span<const Call> makers_of(Kinds kinds) {
  thread_local std::map<uint64_t, std::vector<Call>> known;
  const auto [place, fresh] = known.try_emplace(kinds.bits());
  if (fresh) {
    place->second = calls_where([&](const CallInfo& row) {
      return row.creates != Kind::none
                 ? kinds.has(row.creates)
                 : kinds.has(Kind::event) && (row.call == Call::write || row.call == Call::marker);
    });
  }
  return place->second;
}

std::span<const Call> setters_of(KernelParameter parameter) {
  thread_local std::map<KernelParameter, std::vector<Call>> known;
  const auto [place, fresh] = known.try_emplace(parameter);
  if (fresh) place->second = calls_where([&](const CallInfo& row) { return row.sets == parameter; });
  return place->second;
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
  return random.one_in(200) ? topics | Topic::builds | Topic::kernels : topics - Topic::builds;
}

void choose_range(Op& op, const Machine& machine, Random& random) {
  const Listing& listing = machine.program();
  const CallInfo& row = op.form();
  const auto target = [&](size_t position) {
    const Id object = op.args[position];
    return row.is(Effect::runs_kernel) && position == 1 ? machine[object].kernel_args[0] : object;
  };
  const auto is_ranged = [&](size_t position) {
    return (kinds::memory | kinds::allocations).has(listing.kind(target(position))) &&
           row.parameters[position].role != Role::mention;
  };
  size_t most = payload::max_size / payload::cell;
  for (size_t i = 0; i < op.operands().size(); ++i) {
    if (is_ranged(i)) most = std::min(most, listing.extent(target(i)) / payload::cell);
  }
  if (row.is(Effect::strided)) most = (most + 1) / 2;
  // A driver may compile a kernel anew for each size of its range.
  if (row.is(Effect::runs_kernel)) most = std::min<size_t>(most, 2);
  if (row.numbers.has(Number::size)) {
    const size_t cells =
        random.one_in(4) ? most : random.between(1, random.one_in(2) ? most : std::min<size_t>(most, 4));
    op.set(Number::size, std::max<size_t>(cells, op.has(Option::image_3d) ? 2 : 1) * payload::cell);
  }
  for (size_t i = 0; i < op.operands().size() && row.numbers.has(Number::offset); ++i) {
    if (!is_ranged(i) || listing.extent(target(i)) < op.span()) continue;
    const size_t step = row.creates == Kind::sub_buffer ? payload::alignment : payload::cell;
    const size_t places = (listing.extent(target(i)) - op.span()) / step + 1;
    const bool source = row.parameters[i].role == Role::read && row.numbers.has(Number::from);
    op.set(source ? Number::from : Number::offset,
           step * random.below(random.one_in(2) ? places : std::min<size_t>(places, 3)));
  }
}

Op spoiled(Op op, const Listing& listing, Random& random) {
  for (int tries = 0; tries < 24; ++tries) {
    Op other = op.with(static_cast<Spoil>(random.between(1, spoil_words.size() - 1)));
    other.options = other.options - unspoilable_options;
    if (!refusal_errors(listing, other).empty()) return other;
  }
  return op;
}

Generator::Generator(Builder& builder, Random& random, Topics topics)
    : builder_(builder), random_(random), topics_(topics) {
  const Focus* focus = builder.filter() != nullptr ? &builder.filter()->avoidance().focus : nullptr;
  if (focus != nullptr) topics_ = focus->narrow(topics);
  for (const CallInfo& row : call_table) {
    if (!topics_.has(row.topic) || !machine().support().covers(row.needs)) continue;
    deck_.insert(deck_.end(), row.topic == Topic::core ? (row.weight + 1) / 2 : row.weight, row.call);
  }
  if (focus == nullptr || focus->only.calls.none()) return;
  // What a search is aimed at makes up half of its tries.
  const auto is_aim = [&](Call call) { return focus->only.calls[std::to_underlying(call)]; };
  const std::vector<Call> aims(std::from_range, deck_ | std::views::filter(is_aim));
  for (size_t left = aims.empty() ? 0 : deck_.size() - aims.size(); left > aims.size(); --left)
    deck_.push_back(random.pick(aims));
}

Id Generator::pick(Kinds kinds, Id context, Id block) {
  return pick_among(machine().objects(kinds), block, [&](Id id) {
    const Machine::Node& node = machine()[id];
    const bool usable = !node.references.empty() || node.kind == Kind::root_device ||
                        (node.dropping_callback != Id::none && node.set_by == Id::none);
    return usable && (context == Id::none || node.context == context || kinds::devices.has(node.kind));
  });
}

Id Generator::add(Id block, Op op) {
  op.block = block;
  return builder_.add(op);
}

std::optional<Call> Generator::choose_call(std::span<const Call> calls, bool off_topic_too) {
  std::optional<Call> chosen;
  for (bool on_topic : {true, false}) {
    size_t total = 0;
    for (Call call : calls) {
      const CallInfo& row = info(call);
      if (topics_.has(row.topic) != on_topic || !machine().support().covers(row.needs)) continue;
      total += row.weight;
      if (random_.below(total) < row.weight) chosen = call;
    }
    if (chosen || !off_topic_too) break;
  }
  return chosen;
}

/// An object of one of those kinds: mostly one that there is, else a new one.
Id Generator::obtain(Kinds kinds, Id context, Id block) {
  const Id existing = pick(kinds, context, block);
  if (existing != Id::none && (kinds.has(Kind::context) || !random_.one_in(kinds.has(Kind::queue) ? 24 : 8)))
    return existing;
  if (kinds == Kind::context && context != Id::none) return Id::none;
  if (kinds == Kind::program && !topics_.has(Topic::builds))
    return existing != Id::none ? existing : built_program(context, block);

  const auto maker = choose_call(makers_of(kinds), existing == Id::none || kinds.size() == 1);
  const Id made = maker ? attempt(*maker, block, context) : Id::none;
  return kinds.has(program().kind(made)) ? made : existing;
}

Id Generator::built_program(Id context, Id block) {
  const Id made = add(block, Op(Call::program_binary, obtain(Kind::context, context, block)));
  // A plain build lets the runner's warm program stand in, which is many times quicker.
  if (made != Id::none && (random_.one_in(24) || program()[machine()[made].context].args[1] != Id::none))
    insist_on(Call::build, block, made);
  if (made != Id::none && machine()[made].builds.empty()) add(block, Op(Call::build, made));
  return made;
}

Options Generator::random_options(const CallInfo& row) {
  Options options = row.always;
  for (Option option : row.options) {
    const OptionInfo& described = info(option);
    if (!topics_.has(described.topic) || !random_.one_in(described.odds) ||
        !machine().support().covers(described.needs))
      continue;
    // A context with a callback cannot be stood in for.
    if (row.creates == Kind::context && option == Option::notify &&
        !topics_.meets({Topic::destructors, Topic::extensions}))
      continue;
    const auto is_taken = [&](Options group) { return group.has(option) && options.meets(group); };
    if (std::ranges::none_of(exclusive_options, is_taken)) options |= option;
  }
  if (options.has(Option::printf)) options |= Option::notify;
  if (row.is(Effect::needs_event) || (row.is(Effect::may_event) && !random_.one_in(row.is(Effect::records) ? 8 : 3)))
    options |= Option::event;
  return options;
}

/// Within a context it is one of that context's.
Id Generator::choose_device(const Op& op, size_t position, Id context) {
  if (context != Id::none) {
    const IdList members = program().devices(context);
    return members.size() > 1 || (topics_.has(Topic::devices) && random_.one_in(4)) ? random_.pick(members) : Id::none;
  }
  if (!topics_.has(Topic::devices) || random_.one_in(position == 0 ? 4 : 2) || (position > 1 && random_.one_in(2)))
    return Id::none;
  if (op.kind() != Kind::context) return pick(kinds::devices, Id::none, op.block);
  Id device = obtain(kinds::devices, Id::none, op.block);
  if (std::ranges::contains(op.args, device))
    device = attempt(random_.one_in(2) ? Call::device : Call::sub_device, op.block);
  return device;
}

Id Generator::choose_operand(const Op& op, size_t position, Id context) {
  const Parameter& parameter = op.row().parameters[position];
  if (parameter.kinds == kinds::devices && parameter.optional) return choose_device(op, position, context);
  if (parameter.optional && random_.one_in(position == 1 && op.is(Effect::command) ? 4 : 2)) return Id::none;
  if (parameter.role == Role::mapping) {
    return pick_among(machine().commands(), op.block, [&](Id id) {
      return program()[id].is(Effect::maps) && machine()[id].unmapped_by == Id::none &&
             parameter.kinds.has(program().kind(program()[id].args[1]));
    });
  }
  if (op.is(Effect::build) ? parameter.optional : op.row().transient == Kind::program && position == 1) {
    Op source(Call::program, context);
    source.options = parameter.optional ? Option::helper : Option::unresolved;
    return add(op.block, source);
  }
  if (op.is(Effect::records) && position == 0 && random_.one_in(2)) {
    const Id open = pick_among(machine().objects(parameter.kinds) & machine().owned(), op.block,
                               [&](Id id) { return machine()[id].finalized_by == Id::none; });
    if (open != Id::none) return open;
  }
  // Most queries ask about something that would be there anyway.
  const bool only_existing = parameter.role == Role::release || (op.is(Effect::query) && parameter.kinds.size() > 2);
  Id chosen = only_existing ? pick(parameter.kinds, context, op.block) : obtain(parameter.kinds, context, op.block);
  // Few calls take one object twice, and those only with ranges that lie apart.
  if (chosen != Id::none && std::ranges::contains(op.args, chosen) &&
      (!topics_.has(Topic::ranges) || !op.row().numbers.has(Number::from))) {
    const auto maker = choose_call(makers_of(program().kind(chosen)));
    chosen = maker && !parameter.optional ? attempt(*maker, op.block, context) : Id::none;
  }
  return chosen;
}

bool Generator::choose_operands(Op& op, Id subject) {
  Id context = subject == Id::none ? Id::none : machine()[subject].context;
  const auto& parameters = op.row().parameters;
  if (op.call == Call::await) {
    op.args[0] = pick_among(machine().unawaited() - machine().commands(), op.block, [](Id) { return true; });
    return true;
  }
  if (op.call == Call::free_host) {
    op.args[0] = pick_among(machine().objects(kinds::memory), op.block, [&](Id id) {
      return program()[id].has(Option::use_host_ptr) && !machine()[id].callbacks.empty();
    });
    return true;
  }
  // These belong with what their second operand was made from, or made on.
  if (op.is(Effect::unmaps) || op.is(Effect::submits) || op.call == Call::rebuild) {
    op.args[1] = choose_operand(op, 1, context);
    if (op.args[1] == Id::none) return false;
    const bool other_queue = op.is(Effect::command) && random_.one_in(4);
    op.args[0] =
        other_queue ? pick(Kind::queue, machine()[op.args[1]].context, op.block) : program().parent(op.args[1]);
    return true;
  }
  for (size_t i = 0; i < op.args.size() && parameters[i].exists(); ++i) {
    const bool given = i == 0 && parameters[i].kinds.has(program().kind(subject));
    op.args[i] = given ? subject : choose_operand(op, i, op.kind() == Kind::context ? Id::none : context);
    if (op.args[i] == Id::none) return parameters[i].optional;
    if (machine()[op.args[i]].context != Id::none) context = machine()[op.args[i]].context;
  }
  // Early drops of what everything else needs make for short programs, and these two are costly to replace.
  const Kinds precious{Kind::context, Kind::program};
  return op.call != Call::release || !precious.has(program().kind(op.args[0])) || random_.one_in(4);
}

bool Generator::choose_numbers(Op& op) {
  const CallInfo& row = op.row();
  if (row.numbers.has(Number::index)) op.set(Number::index, random_.below(machine().support().devices));
  if (row.numbers.has(Number::name)) {
    const std::span<const QueryName> names = query_names(op.call, program().kind(op.args[0]));
    if (names.empty()) return false;
    op.set(Number::name, random_.pick(names).value);
  }
  if (op.has(Option::image_3d)) op.set(Number::size, 2 * payload::cell);
  if (row.creates == Kind::sub_buffer && program().extent(op.args[0]) > payload::alignment && random_.one_in(3))
    op.set(Number::offset, payload::alignment);
  return true;
}

void Generator::choose_waits(Op& op) {
  const CallInfo& row = op.form();
  if (!row.is(Effect::wait_list)) return;
  if (row.is(Effect::records)) {
    for (Id earlier : machine()[op.args[0]].recorded) {
      if (program().kind(earlier) == Kind::sync_point && program()[earlier].args[0] == op.args[0] && random_.one_in(3))
        op.waits.push_back(earlier);
    }
    return;
  }
  size_t count =
      row.is(Effect::needs_waits) || op.has(Option::empty) || random_.one_in(topics_.has(Topic::gates) ? 2 : 3)
          ? 1 + random_.below(5) / 3
          : 0;
  if (count != 0 && random_.one_in(40)) count = random_.between(3, random_.one_in(8) ? 300 : 40);
  Id context = op.args[0] == Id::none ? Id::none : machine()[op.args[0]].context;
  while (count-- > 0) {
    const bool gate = topics_.has(Topic::gates) && row.is(Effect::command) && op.waits.size() < 2 && random_.one_in(2);
    const Id event = gate ? obtain(Kind::user_event, context, op.block) : pick(kinds::events, context, op.block);
    if (event == Id::none) return;
    context = machine()[event].context;
    op.waits.push_back(event);
  }
}

void Generator::misplace(Op& op) {
  if (op.spoil == Spoil::other_device) {
    op.args[1] = attempt(Call::device, op.block);
    if (op.args[1] == Id::none) op.args[1] = pick(Kind::root_device, Id::none, op.block);
  }
  if (op.spoil != Spoil::other_context || op.subject() == Id::none) return;
  const Id own = machine()[op.subject()].context;
  Id other =
      pick_among(machine().objects(Kind::context) & machine().owned(), op.block, [&](Id id) { return id != own; });
  if (other == Id::none) other = add(op.block, Op(Call::context));
  if (other == Id::none) return;
  const size_t position = random_.between(1, 2);
  const Kind kind = program().kind(op.args[position]);
  if (kinds::memory.has(kind) && (op.form().is(Effect::records) || random_.one_in(2))) {
    op.args[position] = obtain(kind, other, op.block);
  } else if (!op.form().is(Effect::records)) {
    const Id event = add(op.block, Op(Call::user_event, other));
    if (op.form().is(Effect::blocks) || random_.one_in(2)) add(op.block, Op(Call::set, event));
    op.waits.push_back(event);
  }
}

void Generator::set_arguments(Id kernel, Id block) {
  const auto parameters = payload::kernel(program()[program().original(kernel)].options).parameters;
  for (size_t slot = 0; slot < parameters.size(); ++slot) {
    const KernelParameter wanted = parameters.at(slot);
    const Id argument = machine()[kernel].kernel_args[slot];
    const bool usable = argument == Id::none
                            ? wanted == KernelParameter::none || wanted == KernelParameter::indirect
                            : program().kind(argument) == Kind::none || !machine()[argument].references.empty();
    if (usable) continue;
    if (const auto setter = choose_call(setters_of(wanted))) attempt(*setter, block, kernel);
  }
}

/// Drops or replaces an argument of a kernel that has just been enqueued or recorded with it.
void Generator::disturb_argument(Id kernel, Id block) {
  const auto parameters = payload::kernel(program()[program().original(kernel)].options).parameters;
  const auto used = static_cast<size_t>(std::ranges::find(parameters, KernelParameter::none) - parameters.begin());
  const size_t slot = random_.below(std::max<size_t>(used, 1));
  const Id argument = machine()[kernel].kernel_args[slot];
  if (kinds::counted.has(program().kind(argument)) && random_.one_in(2)) {
    add(block, Op(Call::release, argument));
  } else if (const auto setter = choose_call(setters_of(parameters.at(slot)))) {
    attempt(*setter, block, kernel);
  }
}

/// Brings the operands into the state that the call needs.
void Generator::prepare(const Op& op) {
  const CallInfo& row = op.form();
  const auto is_unbuilt = [&](Id id) { return program().kind(id) == Kind::program && machine()[id].builds.empty(); };
  if ((row.creates == Kind::kernel || row.transient == Kind::kernel) && is_unbuilt(op.args[0]))
    insist_on(Call::build, op.block, op.args[0]);
  for (Id input :
       row.creates == Kind::program || row.transient == Kind::program ? op.operands() : std::span<const Id>()) {
    if (is_unbuilt(input)) insist_on(Call::compile, op.block, input);
  }
  if (row.is(Effect::runs_kernel)) set_arguments(op.args[1], op.block);
  if (!row.effects.meets({Effect::submits, Effect::remaps}) || machine()[op.args[1]].finalized_by != Id::none) return;
  for (size_t count = random_.below(5); count > 0; --count) {
    static const std::vector<Call> recorders =
        calls_where([](const CallInfo& other) { return other.is(Effect::records); });
    const auto records = choose_call(recorders);
    const Id recorded = attempt(*records, op.block, op.args[1]);
    const Id named = recorded == Id::none ? Id::none : program()[recorded].args[1];
    if (named != Id::none && program()[op.args[1]].has(Option::holding) && random_.one_in(4))
      add(op.block, Op(Call::release, named));
    if (named != Id::none && program()[recorded].is(Effect::runs_kernel) && random_.one_in(2))
      disturb_argument(named, op.block);
  }
  if (row.is(Effect::submits) || !random_.one_in(4)) add(op.block, Op(Call::finalize, op.args[1]));
}

void Generator::insist_on(Call build, Id block, Id program) {
  const IdList devices = builder_.program().devices(machine()[program].context);
  if (build == Call::build && devices.size() > 1 && random_.one_in(2)) {
    for (Id device : devices) add(block, Op(build, program, device));
    return;
  }
  const Id made = attempt(build, block, program);
  if (made != Id::none && builder_.program()[made].has(Option::notify)) add(block, Op(Call::await, made));
}

bool Generator::remedy(Op& op, const Rejection& rejection) {
  const Id object = rejection.object;
  if (object == Id::none) return false;
  const Op culprit = program()[object];
  const auto then = [&](const Op& first) { return add(op.block, first) != Id::none; };
  if (rejection.rule == Rule::flush_for_progress) {
    // The last release of a queue flushes it too.
    const Id queue = culprit.args[0];
    const bool by_release = queue != op.args[0] && random_.one_in(op.call == Call::poll ? 2 : 6);
    return then(Op(by_release ? Call::release : Call::flush, queue));
  }
  if (culprit.call == Call::user_event && machine()[object].set_by == Id::none) {
    return random_.one_in(2) &&
           then(Op(topics_.has(Topic::failures) && random_.one_in(2) ? Call::fail : Call::set, object));
  }
  if (op.call == Call::await && rejection.rule == Rule::no_wait_cycle) return then(Op(Call::release, object));
  const bool submits_again = op.is(Effect::submits) && culprit.is(Effect::submits);
  if (!(culprit.is(Effect::command) || culprit.is(Effect::records)) || rejection.rule == Rule::no_use_after_drop ||
      (rejection.rule == Rule::valid_call && !submits_again))
    return false;
  const bool waits_help =
      !op.is(Effect::unmaps) && (!submits_again || op.has(Option::pending) || rejection.rule != Rule::valid_call);
  if (op.is(Effect::may_event) && waits_help && culprit.has(Option::event) &&
      std::ranges::count(op.waits, object) == 0) {
    op.waits.push_back(object);
    return true;
  }
  return !machine().view_in(op.block).done.has(object) && then(Op(Call::finish, culprit.args[0]));
}

Id Generator::insist(Op op) {
  for (int tries = 0; tries < 8; ++tries) {
    const Id added = builder_.add(op);
    if (added != Id::none || !builder_.rejection() || !remedy(op, Rejection(*builder_.rejection()))) return added;
  }
  return Id::none;
}

/// `subject` is the first operand, or else names the context to work in.
Id Generator::attempt(Call call, Id block, Id subject, bool to_refuse) {
  constexpr int deepest = 8;
  if (depth_ > deepest || builder_.size() >= largest_generated) return Id::none;
  Op op(call);
  op.block = block;
  op.options = random_options(op.row());
  if (program().in_callback(op)) {
    if (op.is(Effect::blocks) || op.is(Effect::heavy)) return Id::none;
    op.options = op.options - Option::blocking;
  }
  ++depth_;
  Id added = Id::none;
  if (choose_operands(op, subject) && choose_numbers(op) &&
      (op.is(Effect::needs_waits) || form_error(program(), op) == nullptr)) {
    if (to_refuse) op = spoiled(op, program(), random_);
    if (op.spoil != Spoil::wrong_state) prepare(op);
    if (op.spoil == Spoil::wrong_state && op.role(0) == Role::change) add(block, Op(Call::finalize, op.args[0]));
    if (topics_.has(Topic::ranges) && !op.form().numbers.empty() && !random_.one_in(3))
      choose_range(op, machine(), random_);
    choose_waits(op);
    misplace(op);
    added = insist(op);
    if (added != Id::none && op.takes_block()) fill_block(added);
  }
  --depth_;
  return added;
}

}  // namespace cllife

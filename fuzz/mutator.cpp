#include "fuzz/generator.hpp"
#include "model/payload.hpp"

namespace cllife {
namespace {

/// What makes a driver compile, which only a run with Topic::builds may do.
bool is_costly(const Op& op) { return op.form().topic == Topic::builds && op.form().call != Call::build; }

/// Copies one program into a builder, a statement at a time.
class Stream {
 public:
  Stream(const Program& source, Builder& builder, bool costly)
      : source_(source), builder_(builder), renaming_(source.ops.size(), Id::none), costly_(costly) {}

  bool done() const { return next_ == source_.ops.next_id(); }
  const Op& peek() const { return source_[next_]; }
  /// The block that the next statement goes to.
  Id block() const { return done() || peek().block == Id::none ? Id::none : renaming_[peek().block]; }
  /// The next statement is the first of a statement of the main program, and no thread of a race has gone before.
  bool at_boundary() const { return done() || (peek().block == Id::none && peek().call != Call::thread); }

  void take(const Op& op) {
    cached((is_costly(op) && !costly_) || builder_.size() >= largest_generated ? Id::none
                                                                               : builder_.copy(op, renaming_));
  }
  void take() { take(peek()); }
  /// Uses `substitute` wherever the next statement is named.
  void cached(Id substitute) {
    renaming_[next_] = substitute;
    next_ = id_at(index(next_) + 1);
  }
  void repeat_last(size_t count) {
    Builder::Renaming again = renaming_;
    for (Id id : IdRange{index(next_) - static_cast<uint32_t>(std::min<size_t>(count, index(next_))), index(next_)}) {
      const Id copy = renaming_[id] == Id::none ? Id::none : builder_.copy(source_[id], again);
      if (copy != Id::none) again[id] = copy;
    }
  }
  Id position() const { return next_; }

 private:
  const Program& source_;
  Builder& builder_;
  Builder::Renaming renaming_;
  bool costly_;
  Id next_{0};
};

/// The same call with one option, number, operand or awaited event changed, or spoiled in another way.
Op tweak(const Program& program, Id id, Random& random) {
  Op op = program[id];
  if (index(id) == 0) return op;
  const auto earlier = [&](Kinds kinds) {
    for (int tries = 0; tries < 12; ++tries) {
      const Id other = id_at(random.below(index(id)));
      if (kinds.has(program.kind(other))) return other;
    }
    return Id::none;
  };
  const size_t choice = random.below(6);
  if (choice == 4 && op.form().numbers.meets({Number::size, Number::offset})) {
    const auto number = random.pick(std::array{Number::size, Number::offset, Number::from});
    op.set(number, random.one_in(2) ? op[number] + payload::cell : op[number] / 2 / payload::cell * payload::cell);
  } else if (choice == 5 && random.one_in(2)) {
    op = op.spoil == Spoil::none ? spoiled(op, program, random) : op.with(Spoil::none);
  } else if (choice == 0 && op.is(Effect::wait_list)) {
    if (const Id event = earlier(kinds::events); event != Id::none) op.waits.push_back(event);
  } else if (choice == 1 && !op.row().options.empty()) {
    absl::InlinedVector<Option, 8> options;
    for (Option option : op.row().options) options.push_back(option);
    op.options = Options::from_bits(op.options.bits() ^ Options(random.pick(options)).bits());
  } else if (choice == 2 && op.intent() == Intent::event_status) {
    op.call = random.pick(std::array{Call::on_submitted, Call::on_running, Call::on_complete});
  } else if (choice == 2 && (op.call == Call::set || op.call == Call::fail)) {
    op.call = op.call == Call::set ? Call::fail : Call::set;
  } else if (const size_t slot = random.below(2); op.args[slot] != Id::none) {
    if (const Id other = earlier(op.form().parameters[slot].kinds); other != Id::none) op.args[slot] = other;
  }
  return op;
}

}  // namespace

Machine mutate(const Program& program, Random& random, Support support, Filter* filter) {
  Topics topics = random_topics(random);
  const bool costly = topics.has(Topic::builds);
  if (random.one_in(2)) {
    for (const Op& op : program.ops) topics |= op.form().topic;
    if (!costly) topics = topics - Topic::builds;
  }
  Builder builder(support, filter);
  Generator generator(builder, random, topics);
  Stream stream(program, builder, costly);
  const size_t spacing = std::max<size_t>(program.ops.size() / random.between(1, 4), 2);
  const bool crowded = program.ops.size() > largest_generated / 2;
  const auto insert = [&](Id block) {
    for (size_t count = random.between(1, 5); count > 0; --count) generator.extend(block);
  };
  while (!stream.done()) {
    if (!random.one_in(spacing)) {
      stream.take();
      continue;
    }
    switch (random.below(crowded ? 9 : 6)) {
      case 0: stream.take(tweak(program, stream.position(), random)); break;
      case 1: stream.repeat_last(random.between(1, 4)); break;
      case 2: {
        stream.take();
        const Id last = id_at(std::max<size_t>(builder.size(), 1) - 1);
        insert(builder.size() != 0 && builder.program()[last].takes_block() ? last : stream.block());
        break;
      }
      case 3:
      case 4: insert(stream.block()); break;
      default:
        for (size_t count = random.between(1, crowded ? 8 : 2); count > 0 && !stream.done(); --count)
          stream.cached(Id::none);
    }
  }
  if (builder.size() < 8 || random.one_in(2)) insert(Id::none);
  return std::move(builder).finish();
}

Machine cross_over(const Program& first, const Program& second, Random& random, Support support, Filter* filter) {
  Builder builder(support, filter);
  Stream ours(first, builder, false);
  Stream theirs(second, builder, false);
  const auto shared_object = [&](Kind kind) {
    for (Id id : builder.program().ids()) {
      const Machine::Node& node = builder.machine()[id];
      if (node.kind == kind && !node.references.empty() && (kind == Kind::context || random.one_in(2))) return id;
    }
    return Id::none;
  };
  const size_t wanted = random.between(24, 64);
  while ((!ours.done() || !theirs.done()) && builder.size() < wanted) {
    Stream& stream = theirs.done() || (!ours.done() && (builder.size() == 0 || random.one_in(2))) ? ours : theirs;
    for (size_t count = random.between(1, 8); !stream.done() && (count > 0 || !stream.at_boundary());
         count -= std::min<size_t>(count, 1)) {
      const Kinds shareable{Kind::context, Kind::queue, Kind::buffer, Kind::user_event};
      const Id existing =
          shareable.has(stream.peek().kind()) && &stream == &theirs ? shared_object(stream.peek().kind()) : Id::none;
      if (existing != Id::none) {
        stream.cached(existing);
      } else {
        stream.take();
      }
    }
  }
  return std::move(builder).finish();
}

}  // namespace cllife

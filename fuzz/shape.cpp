#include "fuzz/shape.hpp"

#include "model/text.hpp"

namespace cllife {
namespace {

bool is_any_use(const Listing& pattern, const Op& op) { return op.call == Call::status && pattern.in_callback(op); }

bool stands_for(const Listing& pattern, const Op& wanted, const CallInfo& row) {
  if (wanted.form().call == row.call) return true;
  switch (wanted.form().call) {
    case Call::marker: return row.is(Effect::command);
    case Call::read: return row.is(Effect::command) && row.parameters[1].kinds == kinds::buffers;
    case Call::buffer: return row.creates == Kind::buffer || row.creates == Kind::sub_buffer;
    case Call::context:
    case Call::queue:
    case Call::image:
    case Call::sampler: return row.creates == wanted.form().creates;
    case Call::launch: return row.is(Effect::command) && row.is(Effect::runs_kernel);
    case Call::program: return row.call == Call::program_binary;
    case Call::kernel: return row.call == Call::clone;
    default:
      if (wanted.form().is(Effect::records) && wanted.form().is(Effect::fence)) return row.is(Effect::records);
      return is_any_use(pattern, wanted) && !row.is(Effect::host);
  }
}

/// A kernel cannot run without its arguments, so the only `set_arg` of a parameter, with an object that nothing else
/// names, says nothing. `named` is how often each statement is named.
bool is_forced(const Listing& pattern, const Op& op, const ById<int>& named) {
  if (!op.is(Effect::sets_argument) || op.row().sets == KernelParameter::indirect ||
      op.row().sets == KernelParameter::extra)
    return false;
  const auto sets_it = [&](const Op& other) {
    return other.is(Effect::sets_argument) && other.args[0] == op.args[0] && other.slot == op.slot;
  };
  const auto runs = [&](const Op& other) {
    return &other > &op && other.form().is(Effect::runs_kernel) && other.args[1] == op.args[0];
  };
  const bool plain = op.args[1] == Id::none || (named[op.args[1]] == 1 && pattern[op.args[1]].options.empty() &&
                                                !(kinds::allocations | Kind::sub_buffer).has(pattern.kind(op.args[1])));
  return plain && op.block == Id::none && std::ranges::count_if(pattern.ops, sets_it) == 1 &&
         std::ranges::any_of(pattern.ops, runs);
}

}  // namespace

// It works backwards, since a statement names its objects, and so decides most of what comes before it.
class Shape::Matcher {
 public:
  Matcher(const Parts& shape, const Listing& plan, Id id, const Op& op)
      : shape_(shape),
        pattern_(shape.pattern),
        plan_(plan),
        last_(id),
        last_op_(op),
        bound_(pattern_.ops.size(), Id::none) {}

  bool matches() { return bind(shape_.actions.back(), last_) && match_list(shape_.actions.size(), last_, 0); }

  Id last_written() const {
    Id last{0};
    for (Id id : bound_) {
      if (id != Id::none && !at(id).clean_up) last = std::max(last, id);
    }
    return last;
  }

 private:
  static constexpr int most_work = 4000;

  const Op& at(Id id) const { return id == last_ ? last_op_ : plan_[id]; }

  bool fits(Id wanted, const Op& op) const {
    const Op& pattern = pattern_[wanted];
    return shape_.fitting[wanted][static_cast<size_t>(op.form().call)] &&
           (op.spoil == pattern.spoil || is_any_use(pattern_, pattern));
  }

  static bool has_numbers(const Op& pattern, const Op& op) {
    for (Number number : pattern.form().numbers) {
      const bool exact = number == Number::name || number == Number::index;
      if (pattern[number] != pattern.usual(number) &&
          (exact ? op[number] != pattern[number] : op[number] == op.usual(number)))
        return false;
    }
    return true;
  }

  /// A shape that ends in a release has it because the clean-up would release newer objects first. So a clean-up that
  /// does just that is no match.
  bool is_plain_clean_up() const {
    if (!last_op_.clean_up || last_op_.call != Call::release || shape_.outliving.empty()) return false;
    return std::ranges::all_of(shape_.outliving, [&](Id wanted) {
      const Id object = bound_[index(wanted)];
      int owned = 1;
      for (const Op& op : std::span(plan_.ops).first(index(last_)))
        owned += static_cast<int>(op.arg(Role::retain) == object) - static_cast<int>(op.arg(Role::release) == object);
      return object == Id::none || owned == 0;
    });
  }

  /// Matches the first `actions` actions, with statements before `end`.
  bool match(size_t actions, Id end) {
    if (actions == 0) return !is_plain_clean_up();
    const Id wanted = shape_.actions[actions - 1];
    if (const Id id = bound_[index(wanted)]; id != Id::none) return id < end && match_list(actions, id, 0);
    for (size_t position = index(end); position-- > 0;) {
      const Id id = id_at(position);
      if (fits(wanted, plan_[id]) && attempt(wanted, id, actions, id, 0)) return true;
    }
    return false;
  }

  /// Finds the events of an action, from `position` on, anywhere among those of statement `id`.
  bool match_list(size_t actions, Id id, size_t position) {
    const Op& action = pattern_[shape_.actions[actions - 1]];
    const bool any_use = is_any_use(pattern_, action);
    const std::span<const Id> events = any_use ? std::span(action.args).first(1) : std::span(action.waits);
    if (position == events.size()) return match(actions - 1, id);
    absl::InlinedVector<Id, 8> tried;
    const auto fits = [&](Id event) {
      if (std::ranges::count(tried, event) != 0) return false;
      tried.push_back(event);
      const Id bound = bound_[index(events[position])];
      return (bound == Id::none || bound == event) && attempt(events[position], event, actions, id, position + 1);
    };
    return (any_use && fits(at(id).args[0])) || std::ranges::any_of(at(id).waits, fits);
  }

  /// Binds one statement and goes on with `match_list`, or leaves all as it was.
  bool attempt(Id wanted, Id candidate, size_t actions, Id id, size_t position) {
    const size_t mark = trail_.size();
    if (++work_ <= most_work && bind(wanted, candidate) && match_list(actions, id, position)) return true;
    for (; trail_.size() > mark; trail_.pop_back()) bound_[index(trail_.back())] = Id::none;
    return false;
  }

  bool bind(Id wanted, Id id) {
    if (wanted == Id::none) return true;
    if (id == Id::none) return false;
    if (bound_[index(wanted)] != Id::none) return bound_[index(wanted)] == id;
    const Op& pattern = pattern_[wanted];
    const bool cloned = pattern.call == Call::kernel && at(id).call == Call::clone;
    const Op& op = cloned ? plan_[plan_.original(at(id).args[0])] : at(id);
    if (!fits(wanted, op) || !op.options.covers(pattern.options) || !has_numbers(pattern, op) ||
        (op.waits.empty() && !pattern.waits.empty()) || std::ranges::count(bound_, id) != 0)
      return false;
    bound_[index(wanted)] = id;
    trail_.push_back(wanted);
    if (!bind(pattern.block, op.block)) return false;
    const Id subject = pattern.form().call == Call::buffer ? plan_.context(op.args[0]) : op.args[0];
    return is_any_use(pattern_, pattern) || (bind(pattern.args[0], subject) && bind(pattern.args[1], op.args[1]) &&
                                             bind(pattern.args[2], op.args[2]) && bind(pattern.args[3], op.args[3]));
  }

  const Parts& shape_;
  const Program& pattern_;
  const Listing& plan_;
  Id last_;
  const Op& last_op_;
  absl::InlinedVector<Id, 32> bound_;
  absl::InlinedVector<Id, 32> trail_;
  int work_ = 0;
};

Shape::Parts::Parts(Program program) : pattern(std::move(program)), text(to_text(pattern)) {
  ById<int> named(pattern.ops.size());
  for (const Op& op : pattern.ops) op.each_named([&](Id id) { ++named[id]; });
  for (Id id : pattern.ids()) {
    const Op& op = pattern[id];
    Calls& calls = fitting.emplace_back();
    for (const CallInfo& row : call_table) calls[static_cast<size_t>(row.call)] = stands_for(pattern, op, row);
    if (is_forced(pattern, op, named)) continue;
    if (op.kind() == Kind::none || op.is(Effect::command) || op.is(Effect::records) || named[id] == 0)
      actions.push_back(id);
    if (calls.count() == 1) needs.add(op);
  }
  if (actions.empty()) return;
  const Op& last = pattern[actions.back()];
  last_calls = last.spoil == Spoil::none ? fitting[actions.back()] : Calls().set(std::to_underlying(Call::spoiled));
  if (last.call != Call::release) return;
  const Id released = last.args[0];
  for (Id id : pattern.ops.ids(id_at(index(released) + 1))) {
    const auto releases_it = [&](const Op& op) { return op.arg(Role::release) == id; };
    const bool leans_on_it =
        pattern.parent(id) == released || pattern.context(id) == released || pattern.device(id) == released;
    if (kinds::counted.has(pattern.kind(id)) && leans_on_it && std::ranges::none_of(pattern.ops, releases_it))
      outliving.push_back(id);
  }
}

Id Shape::ends_at(const Listing& plan, Id id, const Op& op) const {
  if (!may_end_with(op.call)) return Id::none;
  Matcher matcher(*parts_, plan, id, op);
  return matcher.matches() ? matcher.last_written() : Id::none;
}

bool contains_any(const Listing& plan, std::span<const Shape> shapes) {
  Ingredients present;
  for (Id id : plan.ids()) {
    present.add(plan[id]);
    for (const Shape& shape : shapes) {
      if (present.covers(shape.needs()) && shape.ends_at(plan, id, plan[id]) != Id::none) return true;
    }
  }
  return false;
}

}  // namespace cllife

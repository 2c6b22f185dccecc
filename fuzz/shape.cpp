#include "fuzz/shape.hpp"

#include <fmt/format.h>

#include <sstream>

#include "fuzz/builder.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

bool stands_for(const Op& pattern, const Op& op) {
  if (!op.options.covers(pattern.options)) return false;
  if (pattern.call == op.call) return true;
  switch (pattern.call) {
    case Call::marker: return op.is(Trait::command);
    case Call::read: return op.is(Trait::command) && op.row().parameters[1].kinds == kinds::buffers;
    case Call::buffer: return op.call == Call::sub_buffer;
    case Call::queue: return op.call == Call::queue_with_properties;
    case Call::program: return op.call == Call::program_binary;
    default: return false;
  }
}

}  // namespace

class Shape::Matcher {
 public:
  Matcher(const Shape& shape, const Program& plan)
      : shape_(shape), pattern_(shape.pattern_), plan_(plan), bound_(pattern_.ops.size(), Id::none) {}

  /// Matches the actions from `action` on, with statements from `from` on.
  bool match(size_t action, Id from) {
    if (action == shape_.actions_.size()) return true;
    const Id wanted = shape_.actions_[action];
    for (Id id : plan_.ops.ids(from)) {
      if (!stands_for(pattern_[wanted], plan_[id])) continue;
      if (++work_ > most_work) return false;
      const size_t mark = trail_.size();
      if (bind(wanted, id) && match_waits(action, id, 0)) return true;
      undo(mark);
    }
    return false;
  }

  Id last_written() const {
    Id last{0};
    for (Id id : bound_) {
      if (id != Id::none && !plan_[id].clean_up) last = std::max(last, id);
    }
    return last;
  }

 private:
  static constexpr int most_work = 4000;

  bool match_waits(size_t action, Id id, size_t position) {
    const IdList& waits = pattern_[shape_.actions_[action]].waits;
    if (position == waits.size()) return match(action + 1, id_at(index(id) + 1));
    return std::ranges::any_of(plan_[id].waits, [&](Id event) {
      const size_t mark = trail_.size();
      if (++work_ <= most_work && bind(waits[position], event) && match_waits(action, id, position + 1)) return true;
      undo(mark);
      return false;
    });
  }

  bool bind(Id wanted, Id id) {
    if (wanted == Id::none) return true;
    if (id == Id::none) return false;
    if (bound_[wanted] != Id::none) return bound_[wanted] == id;
    const Op& pattern = pattern_[wanted];
    const Op& op = plan_[id];
    if (!stands_for(pattern, op) || std::ranges::count(bound_, id) != 0) return false;
    bound_[wanted] = id;
    trail_.push_back(wanted);
    const Id subject = pattern.call == Call::buffer ? plan_.context(id) : op.args[0];
    return bind(pattern.owner, op.owner) && bind(pattern.args[0], subject) && bind(pattern.args[1], op.args[1]) &&
           bind(pattern.args[2], op.args[2]);
  }

  void undo(size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) bound_[trail_.back()] = Id::none;
  }

  const Shape& shape_;
  const Program& pattern_;
  const Program& plan_;
  ById<Id> bound_;
  absl::InlinedVector<Id, 32> trail_;
  int work_ = 0;
};

Shape::Shape(Program pattern) : pattern_(std::move(pattern)) {
  ById<char> named(pattern_.ops.size());
  for (const Op& op : pattern_.ops) op.each_named([&](Id id) { named[id] = 1; });
  for (Id id : pattern_.ids()) {
    const Op& op = pattern_[id];
    if (op.kind() == Kind::none || op.is(Trait::command) || named[id] == 0) actions_.push_back(id);
    const bool general =
        op.call == Call::marker || op.call == Call::read || op.call == Call::queue || op.call == Call::program;
    if (!general) calls_.set(static_cast<size_t>(op.call));
  }
}

Id Shape::find_in(const Program& plan, const Calls& present) const {
  if (actions_.empty() || (calls_ & ~present).any()) return Id::none;
  Matcher matcher(*this, plan);
  return matcher.match(0, Id{0}) ? matcher.last_written() : Id::none;
}

Id find_any(const Program& plan, std::span<const Shape> shapes) {
  Shape::Calls present;
  for (const Op& op : plan.ops) present.set(static_cast<size_t>(op.call));
  for (const Shape& shape : shapes) {
    if (const Id found = shape.find_in(plan, present); found != Id::none) return found;
  }
  return Id::none;
}

Machine avoid(Machine plan, std::span<const Shape> shapes) {
  for (Id found = find_any(plan.program(), shapes); found != Id::none; found = find_any(plan.program(), shapes)) {
    const Program written = plan.written();
    ById<char> left_out(written.ops.size());
    left_out[found] = 1;
    plan = rebuild(written, plan.support(), left_out);
  }
  return plan;
}

Gist gist(const Program& program) {
  // A bit for each call, for each sort of callback with a call in it or a release in it, and for each kind.
  Gist traits;
  const auto bit = [](Call call) { return static_cast<size_t>(call); };
  ById<char> listed(program.ops.size());
  ById<char> failed(program.ops.size());
  for (Id id : program.ids()) {
    const Op& op = program[id];
    if (op.call == Call::fail) failed[op.args[0]] = 1;
    if (op.call == Call::fail && listed[op.args[0]] != 0) traits.set(bit(Call::fail));
    for (Id event : op.is(Trait::command) ? op.waits : IdList()) {
      listed[event] = 1;
      if (failed[event] != 0) traits.set(call_count + bit(Call::fail));
    }
    if (program.in_callback(op) && !op.is(Trait::host) && op.call != Call::flush) {
      traits.set((op.call == Call::release ? 2 : 1) * call_count + bit(program[op.owner].call));
    }
    const Kinds ordinary{Kind::none,  Kind::context,    Kind::queue,       Kind::buffer,
                         Kind::event, Kind::user_event, Kind::root_device, Kind::program};
    if (!ordinary.has(op.kind())) traits.set(3 * call_count + static_cast<size_t>(op.kind()));
    const bool particular =
        op.is(Trait::command) && op.call != Call::marker && !op.is(Trait::to_host) && op.row().verb != "write";
    if (particular || op.row().refused() || op.call == Call::thread) traits.set(bit(op.call));
  }
  return traits;
}

void Avoidance::damp(std::span<const Program> ways, uint64_t sightings) {
  constexpr uint64_t most_odds = 256;
  if (ways.empty() || (ways.size() < 2 && sightings < 4)) return;
  Gist common = gist(ways.front());
  for (const Program& way : ways) common &= gist(way);
  if (common.any())
    dampers.push_back(
        {common, static_cast<uint32_t>(std::min(sightings << std::min<size_t>(ways.size(), 16), most_odds))});
}

bool Avoidance::damps(const Program& plan, Random& random) const {
  if (dampers.empty()) return false;
  const Gist traits = gist(plan);
  return std::ranges::any_of(
      dampers, [&](const Damper& damper) { return covers(traits, damper.gist) && !random.one_in(damper.odds); });
}

std::string to_text(const Avoidance& avoidance) {
  std::string text;
  for (const Shape& shape : avoidance.shapes) text += to_text(shape.pattern()) + '\f';
  for (const Damper& damper : avoidance.dampers) text += fmt::format("{} {}\f", damper.gist.to_string(), damper.odds);
  return text;
}

Avoidance parse_avoidance(std::string_view text) {
  Avoidance avoidance;
  std::istringstream parts{std::string(text)};
  for (std::string part; std::getline(parts, part, '\f');) {
    if (part.starts_with("life")) {
      avoidance.shapes.emplace_back(parse_program(part));
    } else {
      Damper& damper = avoidance.dampers.emplace_back();
      std::istringstream(part) >> damper.gist >> damper.odds;
    }
  }
  return avoidance;
}

}  // namespace cllife

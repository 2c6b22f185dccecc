#include "fuzz/avoidance.hpp"

#include <fmt/format.h>

#include <sstream>

#include "model/text.hpp"

namespace cllife {
namespace {

std::vector<Shape> parse_shapes(std::string_view text, char separator, std::span<const Shape> earlier) {
  std::vector<Shape> shapes;
  for (const auto& part : text | std::views::split(separator) | std::views::drop(1)) {
    const bool same = shapes.size() < earlier.size() && earlier[shapes.size()].text() == std::string_view(part);
    shapes.push_back(same ? earlier[shapes.size()] : Shape(parse_program(std::string_view(part))));
  }
  return shapes;
}

}  // namespace

std::string to_text(const Avoidance& avoidance) {
  std::string text = fmt::format("{} {:d}", avoidance.shape_odds, avoidance.focus.races);
  for (const auto& [calls, functions, topics] : {avoidance.focus.only, avoidance.focus.without})
    text += fmt::format(" {} {} {}", calls.to_string(), functions.to_string(), topics.bits());
  for (const auto& [first, second, odds] : avoidance.throttles) text += fmt::format(" {} {} {}", first, second, odds);
  for (const Shape& shape : avoidance.shapes) text += '\f' + shape.text();
  for (const Shape& shape : avoidance.leaks) text += '\v' + shape.text();
  return text;
}

Avoidance parse_avoidance(std::string_view text, const Avoidance& earlier) {
  Avoidance avoidance;
  avoidance.leaks = parse_shapes(text, '\v', earlier.leaks);
  text = text.substr(0, text.find('\v'));
  avoidance.shapes = parse_shapes(text, '\f', earlier.shapes);
  std::istringstream numbers(std::string(text.substr(0, text.find('\f'))));
  numbers >> avoidance.shape_odds >> avoidance.focus.races;
  for (Focus::Selection* selection : {&avoidance.focus.only, &avoidance.focus.without}) {
    uint64_t topics = 0;
    numbers >> selection->calls >> selection->functions >> topics;
    selection->topics = Topics::from_bits(topics);
  }
  for (Throttle one{}; numbers >> one.first >> one.second >> one.odds;) avoidance.throttles.push_back(one);
  return avoidance;
}

Filter::Filter(Avoidance avoidance) : avoidance_(std::move(avoidance)) {
  for (const Throttle& throttle : avoidance_.throttles) in_throttle_.set(throttle.first).set(throttle.second);
  for (size_t position = 0; position < avoidance_.shapes.size(); ++position) {
    for (const CallInfo& row : call_table) {
      if (avoidance_.shapes[position].may_end_with(row.call))
        ending_with_[static_cast<size_t>(row.call)].push_back({avoidance_.shapes[position].needs(), position});
    }
  }
}

void Filter::draw(Random& random) {
  holding_.clear();
  for (const Throttle& throttle : avoidance_.throttles) {
    if (!random.one_in(throttle.odds)) holding_.push_back(throttle);
  }
  shapes_hold_ = avoidance_.shape_odds == 0 || !random.one_in(avoidance_.shape_odds);
}

void Filter::start() {
  seen_ = Id{0};
  present_ = {};
  features_.clear();
}

void Filter::catch_up(const Program& program) {
  if (seen_ == program.ops.next_id() || program[seen_].clean_up) return;
  present_.add(program[seen_]);
  features_.append_range(added_);
  seen_ = id_at(index(seen_) + 1);
}

Id Filter::match(const Program& program, Id id, const Op& op) const {
  if (!shapes_hold_) return Id::none;
  Ingredients present = present_;
  present.add(op);
  for (const auto& [needs, shape] : ending_with_[static_cast<size_t>(op.call)]) {
    if (!present.covers(needs)) continue;
    if (const Id found = avoidance_.shapes[shape].ends_at(program, id, op); found != Id::none) return found;
  }
  return Id::none;
}

bool Filter::is_throttled() const {
  const auto has = [&](Feature one) {
    return std::ranges::contains(added_, one) || std::ranges::contains(features_, one);
  };
  return !added_.empty() && std::ranges::any_of(holding_, [&](const Throttle& throttle) {
    return (std::ranges::contains(added_, throttle.first) && has(throttle.second)) ||
           (std::ranges::contains(added_, throttle.second) && has(throttle.first));
  });
}

bool Filter::stops(const Program& program, const Op& next) {
  const Id id = program.ops.next_id();
  catch_up(program);
  added_.clear();
  if (!holding_.empty()) {
    for (Feature one : features(program, id, next)) {
      if (in_throttle_[one] && !std::ranges::contains(features_, one)) added_.push_back(one);
    }
  }
  // Where a call fails though it is valid, it mostly fails as well with an argument spoiled.
  return avoidance_.focus.forbids(program, next) || is_throttled() || match(program, id, next) != Id::none ||
         (next.spoil != Spoil::none && match(program, id, next.with(Spoil::none)) != Id::none);
}

Id Filter::stops_clean_up(const Program& plan) {
  catch_up(plan);
  for (Id id : plan.ops.ids(seen_)) {
    // What cannot be cleaned up is not made.
    if (const Id subject = plan[id].subject(); avoidance_.focus.forbids(plan, plan[id]) && !plan[subject].clean_up)
      return subject;
    if (const Id found = match(plan, id, plan[id]); found != Id::none) return found;
    present_.add(plan[id]);
  }
  return Id::none;
}

}  // namespace cllife

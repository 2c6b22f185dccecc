#include "fuzz/avoidance.hpp"

#include <fmt/format.h>

#include <sstream>

#include "model/text.hpp"

namespace cllife {

void Avoidance::throttle(std::span<const Program> ways, uint64_t occurrences) {
  constexpr uint64_t most_odds = 256;
  if (ways.empty() || (ways.size() < 2 && occurrences < 4)) return;
  std::vector<FeatureSet> feature_sets;
  FeatureSet common = FeatureSet().set();
  for (const Program& way : ways) common &= feature_sets.emplace_back(features(way));
  const auto shared_by = [&](const FeatureSet& part) {
    return part.none()
               ? 0
               : std::ranges::count_if(feature_sets, [&](const FeatureSet& whole) { return covers(whole, part); });
  };
  // Ways with nothing common to all may still fall into groups.
  while (!feature_sets.empty()) {
    const FeatureSet part = common.any() ? common : std::ranges::max(feature_sets, {}, shared_by);
    const auto alike = static_cast<size_t>(shared_by(part));
    if (alike < std::min<size_t>(ways.size(), 2)) return;
    const auto odds = static_cast<uint32_t>(std::min(occurrences << std::min<size_t>(alike, 16), most_odds));
    // Two throttles for one feature set would multiply.
    const auto same = std::ranges::find(throttles, part, &Throttle::features);
    Throttle& throttle = same != throttles.end() ? *same : throttles.emplace_back(Throttle{part, odds});
    throttle.odds = std::max(throttle.odds, odds);
    std::erase_if(feature_sets, [&](const FeatureSet& whole) { return covers(whole, part); });
  }
}

std::string to_text(const Avoidance& avoidance) {
  std::string text;
  for (const Shape& shape : avoidance.shapes) text += to_text(shape.pattern()) + '\f';
  for (const Throttle& throttle : avoidance.throttles)
    text += fmt::format("{} {}\f", throttle.features.to_string(), throttle.odds);
  return text;
}

Avoidance parse_avoidance(std::string_view text) {
  Avoidance avoidance;
  std::istringstream parts{std::string(text)};
  for (std::string part; std::getline(parts, part, '\f');) {
    if (part.starts_with("life")) {
      avoidance.shapes.emplace_back(parse_program(part));
    } else {
      Throttle& throttle = avoidance.throttles.emplace_back();
      std::istringstream(part) >> throttle.features >> throttle.odds;
    }
  }
  return avoidance;
}

Filter::Filter(Avoidance avoidance) : avoidance_(std::move(avoidance)) {
  for (size_t position = 0; position < avoidance_.shapes.size(); ++position) {
    for (const CallInfo& row : call_table) {
      if (avoidance_.shapes[position].may_end_with(row.call))
        ending_with_[static_cast<size_t>(row.call)].push_back({avoidance_.shapes[position].needs(), position});
    }
  }
}

void Filter::draw(Random& random) {
  throttled_.clear();
  for (const Throttle& throttle : avoidance_.throttles) {
    if (!random.one_in(throttle.odds)) throttled_.push_back(throttle.features);
  }
}

void Filter::start() {
  seen_ = Id{0};
  present_ = {};
  features_.reset();
}

void Filter::catch_up(const Program& program) {
  if (seen_ == program.ops.next_id() || program[seen_].clean_up) return;
  present_.add(program[seen_]);
  features_ = grown_;
  seen_ = id_at(index(seen_) + 1);
}

Id Filter::match(const Program& program, Id id, const Op& op) const {
  Ingredients present = present_;
  present.add(op);
  for (const auto& [needs, shape] : ending_with_[static_cast<size_t>(op.call)]) {
    if (!present.covers(needs)) continue;
    if (const Id found = avoidance_.shapes[shape].ends_at(program, id, op); found != Id::none) return found;
  }
  return Id::none;
}

bool Filter::stops(const Program& program, const Op& next) {
  const Id id = program.ops.next_id();
  catch_up(program);
  grown_ = throttled_.empty() ? features_ : features_ | features(program, id, next);
  if (grown_ != features_ &&
      std::ranges::any_of(throttled_, [&](const FeatureSet& part) { return covers(grown_, part); }))
    return true;
  return match(program, id, next) != Id::none;
}

Id Filter::stops_clean_up(const Program& plan) {
  catch_up(plan);
  for (Id id : plan.ops.ids(seen_)) {
    if (const Id found = match(plan, id, plan[id]); found != Id::none) return found;
    present_.add(plan[id]);
  }
  return Id::none;
}

}  // namespace cllife

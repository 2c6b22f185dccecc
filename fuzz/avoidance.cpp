#include "fuzz/avoidance.hpp"

#include <fmt/format.h>

#include <sstream>

#include "model/text.hpp"

namespace cllife {

void Avoidance::damp(std::span<const Program> ways, uint64_t sightings) {
  constexpr uint64_t most_odds = 256;
  if (ways.empty() || (ways.size() < 2 && sightings < 4)) return;
  std::vector<Gist> gists;
  Gist common = Gist().set();
  for (const Program& way : ways) common &= gists.emplace_back(gist(way));
  const auto shared_by = [&](const Gist& part) {
    return part.none() ? 0 : std::ranges::count_if(gists, [&](const Gist& whole) { return covers(whole, part); });
  };
  // Ways with nothing common to all may still fall into groups.
  while (!gists.empty()) {
    const Gist part = common.any() ? common : std::ranges::max(gists, {}, shared_by);
    const auto alike = static_cast<size_t>(shared_by(part));
    if (alike < std::min<size_t>(ways.size(), 2)) return;
    const auto odds = static_cast<uint32_t>(std::min(sightings << std::min<size_t>(alike, 16), most_odds));
    // Two dampers for one gist would multiply.
    const auto same = std::ranges::find(dampers, part, &Damper::gist);
    Damper& damper = same != dampers.end() ? *same : dampers.emplace_back(Damper{part, odds});
    damper.odds = std::max(damper.odds, odds);
    std::erase_if(gists, [&](const Gist& whole) { return covers(whole, part); });
  }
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

Lookout::Lookout(Avoidance avoidance) : avoidance_(std::move(avoidance)) {
  for (size_t position = 0; position < avoidance_.shapes.size(); ++position) {
    for (const CallInfo& row : call_table) {
      if (avoidance_.shapes[position].may_end_with(row.call))
        ending_with_[static_cast<size_t>(row.call)].push_back({avoidance_.shapes[position].needs(), position});
    }
  }
}

void Lookout::draw(Random& random) {
  damped_.clear();
  for (const Damper& damper : avoidance_.dampers) {
    if (!random.one_in(damper.odds)) damped_.push_back(damper.gist);
  }
}

void Lookout::start() {
  seen_ = Id{0};
  present_ = {};
  gist_.reset();
}

void Lookout::catch_up(const Program& program) {
  if (seen_ == program.ops.next_id() || program[seen_].clean_up) return;
  present_.add(program[seen_]);
  gist_ = grown_;
  seen_ = id_at(index(seen_) + 1);
}

Id Lookout::match(const Program& program, Id id, const Op& op) const {
  Ingredients present = present_;
  present.add(op);
  for (const auto& [needs, shape] : ending_with_[static_cast<size_t>(op.call)]) {
    if (!present.covers(needs)) continue;
    if (const Id found = avoidance_.shapes[shape].ends_at(program, id, op); found != Id::none) return found;
  }
  return Id::none;
}

bool Lookout::stops(const Program& program, const Op& next) {
  const Id id = program.ops.next_id();
  catch_up(program);
  grown_ = damped_.empty() ? gist_ : gist_ | gist(program, id, next);
  if (grown_ != gist_ && std::ranges::any_of(damped_, [&](const Gist& part) { return covers(grown_, part); }))
    return true;
  return match(program, id, next) != Id::none;
}

Id Lookout::stops_clean_up(const Program& plan) {
  catch_up(plan);
  for (Id id : plan.ops.ids(seen_)) {
    if (const Id found = match(plan, id, plan[id]); found != Id::none) return found;
    present_.add(plan[id]);
  }
  return Id::none;
}

}  // namespace cllife

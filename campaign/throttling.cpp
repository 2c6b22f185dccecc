#include "campaign/throttling.hpp"

#include <cmath>

#include "fuzz/generator.hpp"

namespace cllife {

Throttling::Throttling(Support support, const Focus& focus, unsigned jobs)
    : support_(support), focus_(focus), tolerated_(tolerated_share * jobs) {}

void Throttling::pass_time(double now) {
  excess_ = std::max(excess_ - tolerated_ * std::max(now - clock_, 0.0), -longest_debt * tolerated_);
  clock_ = std::max(now, clock_);
  // Where a guess was right, the failure comes back once a step has been undone. The pace is such that one failure of
  // each kind in that time is half of what is tolerated.
  double cost = 0;
  for (const Kind& kind : kinds_ | std::views::values) cost += kind.throttles.empty() ? 0 : kind.seconds;
  if (clock_ - eased_at_ < std::clamp(2 * cost / tolerated_ / std::log2(step), 1.0, 20.0)) return;
  eased_at_ = clock_;
  for (Kind& kind : kinds_ | std::views::values) {
    for (Throttle& throttle : kind.throttles) throttle.odds /= 2;
    std::erase_if(kind.throttles, [](const Throttle& throttle) { return throttle.odds < 2; });
  }
}

double Throttling::score(const Failures& failures, Feature first, Feature second) {
  const auto all = static_cast<double>(failures.size());
  const auto count = static_cast<double>(std::ranges::count_if(failures, [&](const std::vector<Feature>& features) {
    return std::ranges::binary_search(features, first) && std::ranges::binary_search(features, second);
  }));
  const double usual = static_cast<double>((sample_[first] & sample_[second]).count() + 1) / (sample_size + 2);
  const double share = count / all;
  if (count < std::min(all, 2.0) || share <= usual) return 0;
  return count * std::log(share / usual) + (share < 1 ? (all - count) * std::log((1 - share) / (1 - usual)) : 0);
}

bool Throttling::tighten(std::vector<Throttle>& throttles, const Failures& failures) {
  if (sample_.empty()) {
    Random random(1);
    Filter filter({.focus = focus_});
    for (size_t i = 0; i < sample_size; ++i) {
      const Machine plan = (focus_.races ? generate_racing : generate)(random, support_, &filter);
      for (Feature feature : features(plan.program())) sample_[feature].set(i);
    }
  }
  std::vector<std::pair<double, Feature>> singles;
  for (Feature feature : failures.back()) singles.emplace_back(score(failures, feature, feature), feature);
  std::ranges::sort(singles, std::greater());
  constexpr size_t most_paired = 32;
  singles.resize(std::min(singles.size(), most_paired));
  if (singles.empty()) return false;

  Throttle best{singles.front().second, singles.front().second, 1};
  double most = singles.front().first;
  // Among so many pairs, some are shared by chance.
  constexpr double handicap = 3;
  for (size_t second = 1; second < singles.size(); ++second) {
    for (size_t first = 0; first < second; ++first) {
      const auto [low, high] = std::minmax(singles[first].second, singles[second].second);
      if (const double value = score(failures, low, high) - handicap; value > most)
        std::tie(best, most) = std::pair(Throttle{low, high, 1}, value);
    }
  }
  // Two or three failures are too few to blame a common feature as a whole.
  if (most < (failures.size() == 1 ? 3 : 7)) return false;
  auto same = std::ranges::find_if(
      throttles, [&](const Throttle& one) { return one.first == best.first && one.second == best.second; });
  if (same == throttles.end()) same = throttles.insert(same, best);
  same->odds = std::min(step * same->odds, most_odds);
  return true;
}

void Throttling::charge(const std::string& kind, std::vector<Feature> features, std::vector<Feature> culprit,
                        double seconds, double now) {
  const std::scoped_lock lock(mutex_);
  pass_time(now);
  excess_ = std::min(excess_ + seconds, longest_debt * tolerated_);
  constexpr size_t most_kept = 12;
  auto& [failures, throttles, cost] = kinds_[kind];
  cost = seconds;
  if (failures.size() == most_kept) failures.pop_front();
  failures.push_back(std::move(features));
  std::ranges::sort(culprit);
  if (excess_ > 0 && (failures.size() == 1 || !tighten(throttles, failures))) tighten(throttles, {culprit});
}

void Throttling::forget(const std::string& kind) {
  const std::scoped_lock lock(mutex_);
  kinds_.erase(kind);
}

std::vector<Throttle> Throttling::throttles(double now) {
  const std::scoped_lock lock(mutex_);
  pass_time(now);
  // Where kinds agree on a feature, the tightest counts, since together they would all but exclude it.
  std::map<std::pair<Feature, Feature>, Throttle> tightest;
  for (const Throttle& throttle :
       kinds_ | std::views::values | std::views::transform(&Kind::throttles) | std::views::join) {
    Throttle& kept = tightest.try_emplace({throttle.first, throttle.second}, throttle).first->second;
    kept.odds = std::max(kept.odds, throttle.odds);
  }
  return {std::from_range, tightest | std::views::values};
}

}  // namespace cllife

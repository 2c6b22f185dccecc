#include "campaign/throttling.hpp"

#include <cmath>

#include "fuzz/generator.hpp"

namespace cllife {

Throttling::Throttling(Support support, const Focus& focus, unsigned jobs)
    : support_(support), focus_(focus), tolerated_(tolerated_share * jobs) {}

bool Throttling::Waste::has(const Throttle& pair) const {
  return std::ranges::binary_search(features, pair.first) && std::ranges::binary_search(features, pair.second);
}

void Throttling::pass_time(double now) {
  excess_ -= tolerated_ * std::max(now - clock_, 0.0);
  clock_ = std::max(now, clock_);
  // A wrong guess, or one that a shape has made needless, fades away.
  constexpr double quiet_seconds = 10;
  if (excess_ > -quiet_seconds * tolerated_) return;
  for (Throttle& throttle : throttles_) throttle.odds /= 2;
  std::erase_if(throttles_, [](const Throttle& throttle) { return throttle.odds < 2; });
  excess_ = 0;
}

/// The relative entropy of the two shares.
double Throttling::score(const Throttle& pair) {
  double all = 0;
  double covered = 0;
  int count = 0;
  for (const Waste& waste : wastes_) {
    all += waste.seconds;
    if (!waste.has(pair)) continue;
    covered += waste.seconds;
    ++count;
  }
  // Two programs have much in common by chance.
  constexpr int least_count = 3;
  const double usual =
      static_cast<double>((sample_[pair.first] & sample_[pair.second]).count() + 1) / (sample_size + 2);
  const double share = covered / all;
  if (count < least_count || share <= usual) return 0;
  return share * std::log(share / usual) + (share < 1 ? (1 - share) * std::log((1 - share) / (1 - usual)) : 0);
}

bool Throttling::tighten() {
  if (sample_.empty()) {
    Random random(1);
    Filter filter({.focus = focus_});
    for (size_t i = 0; i < sample_size; ++i) {
      for (Feature feature : features(generate(random, support_, &filter).program())) sample_[feature].set(i);
    }
  }
  std::map<Feature, int> counts;
  for (const Waste& waste : wastes_) {
    for (Feature feature : waste.features) ++counts[feature];
  }
  std::vector<std::pair<double, Feature>> singles;
  for (const auto& [feature, count] : counts) {
    if (const double value = count > 1 ? score({feature, feature, 0}) : 0; value > 0)
      singles.emplace_back(value, feature);
  }
  std::ranges::sort(singles, std::greater());
  constexpr size_t most_paired = 24;
  singles.resize(std::min(singles.size(), most_paired));

  Throttle best{};
  double most = 0;
  for (size_t second = 0; second < singles.size(); ++second) {
    for (size_t first = second + 1; first-- > 0;) {
      const auto [low, high] = std::minmax(singles[first].second, singles[second].second);
      if (const double value = score({low, high, 0}); value > most)
        std::tie(best, most) = std::pair(Throttle{low, high, 1}, value);
    }
  }
  if (most == 0) return false;
  auto same = std::ranges::find_if(
      throttles_, [&](const Throttle& one) { return one.first == best.first && one.second == best.second; });
  if (same == throttles_.end()) same = throttles_.insert(same, best);
  same->odds = std::min(8 * same->odds, most_odds);
  std::erase_if(wastes_, [&](const Waste& waste) {
    if (waste.has(best)) excess_ = std::max(excess_ - waste.seconds, 0.0);
    return waste.has(best);
  });
  return true;
}

void Throttling::charge(std::vector<Feature> features, double seconds, double now) {
  const std::scoped_lock lock(mutex_);
  pass_time(now);
  excess_ += seconds;
  constexpr size_t most_wastes = 48;
  constexpr size_t least_wastes = 12;
  if (wastes_.size() == most_wastes) wastes_.pop_front();
  wastes_.push_back({std::move(features), seconds});
  while (excess_ > 0 && wastes_.size() >= least_wastes && tighten()) {
  }
}

std::vector<Throttle> Throttling::throttles(double now) {
  const std::scoped_lock lock(mutex_);
  pass_time(now);
  return throttles_;
}

}  // namespace cllife

#include "campaign/throttling.hpp"

#include <cmath>

#include "fuzz/generator.hpp"

namespace cllife {

Throttling::Throttling(Support support, const Focus& focus, unsigned jobs)
    : support_(support), focus_(focus), tolerated_(tolerated_share * jobs) {}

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

bool Throttling::tighten(const Failures& failures) {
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
      throttles_, [&](const Throttle& one) { return one.first == best.first && one.second == best.second; });
  if (same == throttles_.end()) same = throttles_.insert(same, best);
  same->odds = std::min(step * same->odds, most_odds);
  return true;
}

void Throttling::charge(const std::string& kind, std::vector<Feature> features, std::vector<Feature> culprit,
                        double seconds, double now) {
  const std::scoped_lock lock(mutex_);
  pass_time(now);
  // What was lost long ago is not made up for.
  constexpr double longest_debt = 4;
  excess_ = std::min(excess_ + seconds, longest_debt * tolerated_);
  constexpr size_t most_kept = 12;
  Failures& failures = failures_[kind];
  if (failures.size() == most_kept) failures.pop_front();
  failures.push_back(std::move(features));
  std::ranges::sort(culprit);
  if (excess_ > 0 && (failures.size() == 1 || !tighten(failures))) tighten({culprit});
}

std::vector<Throttle> Throttling::throttles(double now) {
  const std::scoped_lock lock(mutex_);
  pass_time(now);
  return throttles_;
}

}  // namespace cllife

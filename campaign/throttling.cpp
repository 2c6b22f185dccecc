#include "campaign/throttling.hpp"

#include <cmath>

#include "fuzz/generator.hpp"

namespace cllife {
namespace {

ptrdiff_t count_with(const std::deque<std::vector<Feature>>& failures, Feature first, Feature second) {
  return std::ranges::count_if(failures, [&](const std::vector<Feature>& features) {
    return std::ranges::binary_search(features, first) && std::ranges::binary_search(features, second);
  });
}

}  // namespace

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

double Throttling::usual_share(Feature first, Feature second) {
  if (sample_.empty()) {
    Random random(1);
    Filter filter({.focus = focus_});
    for (size_t i = 0; i < sample_size; ++i) {
      const Machine plan = (focus_.races ? generate_racing : generate)(random, support_, &filter);
      for (Feature feature : features(plan.program())) sample_[feature].set(i);
    }
  }
  return static_cast<double>((sample_[first] & sample_[second]).count() + 1) / (sample_size + 2);
}

double Throttling::score(const Failures& failures, Feature first, Feature second) {
  const auto all = static_cast<double>(failures.size());
  const auto count = static_cast<double>(count_with(failures, first, second));
  const double usual = usual_share(first, second);
  const double share = count / all;
  if (count < std::min(all, 2.0) || share <= usual) return 0;
  return count * std::log(share / usual) + (share < 1 ? (all - count) * std::log((1 - share) / (1 - usual)) : 0);
}

std::optional<Throttle> Throttling::over_represented(const Failures& failures) {
  std::vector<std::pair<double, Feature>> singles;
  for (Feature feature : failures.back()) singles.emplace_back(score(failures, feature, feature), feature);
  std::ranges::sort(singles, std::greater());
  constexpr size_t most_paired = 32;
  singles.resize(std::min(singles.size(), most_paired));
  if (singles.empty()) return std::nullopt;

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
  return most < (failures.size() == 1 ? 3 : 7) ? std::nullopt : std::optional(best);
}

std::optional<Throttle> Throttling::shared_by_culprits(const Kind& kind) {
  // A common call, such as a wait, is more likely where a failure shows than what has caused it.
  constexpr double common = 0.2;
  std::optional<Throttle> best;
  std::pair<ptrdiff_t, double> most{2, -common};
  for (Feature feature : kind.culprits.back()) {
    const std::pair evidence(count_with(kind.culprits, feature, feature), -usual_share(feature, feature));
    // No throttle holds back a call of the clean-up.
    if (evidence.second < -common || evidence < most || !std::ranges::binary_search(kind.failures.back(), feature))
      continue;
    most = evidence;
    best = {feature, feature, 1};
  }
  return best;
}

void Throttling::charge(const std::string& name, std::vector<Feature> features, std::vector<Feature> culprit,
                        double seconds, double now) {
  const std::scoped_lock lock(mutex_);
  pass_time(now);
  excess_ = std::min(excess_ + seconds, longest_debt * tolerated_);
  constexpr size_t most_kept = 12;
  Kind& kind = kinds_[name];
  kind.seconds = seconds;
  if (kind.failures.size() == most_kept) {
    kind.failures.pop_front();
    kind.culprits.pop_front();
  }
  std::ranges::sort(culprit);
  kind.failures.push_back(std::move(features));
  kind.culprits.push_back(culprit);
  if (excess_ <= 0) return;

  std::optional<Throttle> guess = shared_by_culprits(kind);
  if (!guess && kind.failures.size() > 1) guess = over_represented(kind.failures);
  if (!guess) guess = over_represented({culprit});
  if (!guess) return;
  auto same = std::ranges::find_if(
      kind.throttles, [&](const Throttle& one) { return one.first == guess->first && one.second == guess->second; });
  if (same == kind.throttles.end()) same = kind.throttles.insert(same, *guess);
  same->odds = std::min(step * same->odds, most_odds);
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

#pragma once

#include <bitset>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "fuzz/avoidance.hpp"

namespace cllife {

/// Learns which features, and pairs of features, cost a search time that brings nothing new, and thins them out until
/// that is a small share of its time. It never excludes one, and keeps easing off, so that a wrong guess fades. It is
/// thread-safe.
class Throttling {
 public:
  /// A feature is over-represented against ordinary programs or, for a search for races, against those that are
  /// mostly threads.
  Throttling(Support support, const Focus& focus, unsigned jobs);

  /// A failure of the kind `name`, in a program with these features, has cost `seconds`. `culprit` has the features of
  /// the call in which it showed. `now` is the campaign's clock.
  void charge(const std::string& name, std::vector<Feature> features, std::vector<Feature> culprit, double seconds,
              double now);
  /// A failure of this kind now has a shape, which avoids it exactly. What was guessed from that kind is taken back.
  void forget(const std::string& kind);
  std::vector<Throttle> throttles(double now);

  static constexpr double tolerated_share = 0.06;
  static constexpr uint32_t step = 32;
  static constexpr uint32_t most_odds = 32768;

 private:
  /// The features of the latest programs that failed in one way, the newest last.
  using Failures = std::deque<std::vector<Feature>>;
  static constexpr size_t sample_size = 1024;
  /// Seconds after which what was lost or saved is not made up for.
  static constexpr double longest_debt = 4;

  struct Kind {
    Failures failures;
    Failures culprits;  ///< One for each of those.
    std::vector<Throttle> throttles;
    double seconds = 0;  ///< What its last failure cost.
  };

  void pass_time(double now);
  /// Of ordinary programs, those that have both features.
  double usual_share(Feature first, Feature second);
  /// How unlikely it is that so many of the failures have both features by chance, as a logarithm.
  double score(const Failures& failures, Feature first, Feature second);
  /// A feature or pair of the newest failure. None if the failures have nothing rare in common.
  std::optional<Throttle> over_represented(const Failures& failures);
  /// The feature of the newest culprit that most other culprits have too. Failures with several causes, or whose
  /// programs are long, show a trigger there much sooner than in their programs as a whole.
  std::optional<Throttle> shared_by_culprits(const Kind& kind);

  Support support_;
  Focus focus_;
  double tolerated_;  ///< Seconds of waste for each second.
  std::mutex mutex_;
  std::map<Feature, std::bitset<sample_size>> sample_;  ///< Which of some generated programs have each feature.
  std::map<std::string, Kind> kinds_;
  double excess_ = 0;  ///< Waste beyond what is tolerated; negative for what is left of that.
  double clock_ = 0;
  double eased_at_ = 0;
};

}  // namespace cllife

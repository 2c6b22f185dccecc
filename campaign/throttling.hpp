#pragma once

#include <bitset>
#include <deque>
#include <map>
#include <mutex>

#include "fuzz/avoidance.hpp"

namespace cllife {

/// Learns which features, and pairs of features, cost a search time that brings nothing new, and thins them out until
/// that is a small share of its time. It never excludes one, and eases off while little is wasted. It is thread-safe.
class Throttling {
 public:
  Throttling(Support support, const Focus& focus, unsigned jobs);

  /// A program with these features has cost `seconds`. `now` is the campaign's clock.
  void charge(std::vector<Feature> features, double seconds, double now);
  std::vector<Throttle> throttles(double now);

  static constexpr double tolerated_share = 0.12;
  static constexpr uint32_t most_odds = 4096;

 private:
  struct Waste {
    std::vector<Feature> features;
    double seconds;
    bool has(const Throttle& pair) const;
  };
  static constexpr size_t sample_size = 1024;

  void pass_time(double now);
  /// How much more of the waste has both features than of the programs that are generated.
  double score(const Throttle& pair);
  bool tighten();

  Support support_;
  Focus focus_;
  double tolerated_;  ///< Seconds of waste for each second.
  std::mutex mutex_;
  std::map<Feature, std::bitset<sample_size>> sample_;  ///< Which of some generated programs have each feature.
  std::deque<Waste> wastes_;                            ///< The latest that no throttle has answered.
  std::vector<Throttle> throttles_;
  double excess_ = 0;  ///< Waste beyond what is tolerated; negative for what is left of that.
  double clock_ = 0;
};

}  // namespace cllife

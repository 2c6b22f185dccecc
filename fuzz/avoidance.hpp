#pragma once

#include <string>

#include "fuzz/feature_set.hpp"
#include "fuzz/random.hpp"
#include "fuzz/shape.hpp"

namespace cllife {

/// Some causes have more shapes than can ever be listed. Once several are known, only one program in `odds` may have
/// their feature set.
struct Throttle {
  FeatureSet features;
  uint32_t odds;
};

/// What a search stays clear of.
struct Avoidance {
  std::vector<Shape> shapes;
  std::vector<Throttle> throttles;

  /// Adds a throttle for one cause, if it keeps coming up.
  void throttle(std::span<const Program> ways, uint64_t occurrences);
};

/// For passing to a worker.
std::string to_text(const Avoidance& avoidance);
Avoidance parse_avoidance(std::string_view text);

/// Watches one program at a time as it grows, and stops the statement that would complete what is to be avoided.
class Filter {
 public:
  explicit Filter(Avoidance avoidance);

  /// Draws which throttles hold from now on.
  void draw(Random& random);
  /// What follows is about another program.
  void start();
  /// It must be asked about each statement before that is added.
  bool stops(const Program& program, const Op& next);
  /// A written statement without which the clean-up of `plan` would not complete a shape; none if it completes none.
  Id stops_clean_up(const Program& plan);
  const Avoidance& avoidance() const { return avoidance_; }

 private:
  void catch_up(const Program& program);
  Id match(const Program& program, Id id, const Op& op) const;

  Avoidance avoidance_;
  struct Pattern {
    Ingredients needs;
    size_t shape;  ///< Its position.
  };
  std::array<std::vector<Pattern>, max_calls> ending_with_;
  std::vector<FeatureSet> throttled_;
  Id seen_{0};
  Ingredients present_;
  FeatureSet features_;
  FeatureSet grown_;  ///< With the statement that it was last asked about.
};

}  // namespace cllife

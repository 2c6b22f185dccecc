#pragma once

#include <bitset>
#include <string>

#include "fuzz/features.hpp"
#include "fuzz/focus.hpp"
#include "fuzz/random.hpp"
#include "fuzz/shape.hpp"

namespace cllife {

/// Only one program in `odds` may have both features, which may be the same one.
struct Throttle {
  Feature first;
  Feature second;
  uint32_t odds;
};

/// What a search spends little on. That excuses nothing: a failure is known only by its signature.
struct Avoidance {
  std::vector<Shape> shapes = {};
  std::vector<Throttle> throttles = {};
  /// One program in so many may have the shapes; with 0, none.
  uint32_t shape_odds = 0;
  Focus focus = {};
  /// A leak costs nothing to run into, so these are only spared the leak check.
  std::vector<Shape> leaks = {};
};

/// For passing to a worker.
std::string to_text(const Avoidance& avoidance);
/// It is quicker if `earlier` begins with the same shapes.
Avoidance parse_avoidance(std::string_view text, const Avoidance& earlier = {});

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
  /// A written statement without which the clean-up of `plan` would not be stopped; none if it is not.
  Id stops_clean_up(const Program& plan);
  const Avoidance& avoidance() const { return avoidance_; }

 private:
  void catch_up(const Program& program);
  Id match(const Program& program, Id id, const Op& op) const;
  bool is_throttled() const;

  Avoidance avoidance_;
  struct Pattern {
    Ingredients needs;
    size_t shape;  ///< Its position.
  };
  std::array<std::vector<Pattern>, max_calls> ending_with_;
  std::vector<Throttle> holding_;
  std::bitset<feature_count> in_throttle_;
  bool shapes_hold_ = true;
  Id seen_{0};
  Ingredients present_;
  std::vector<Feature> features_;  ///< Of the program so far, those that a throttle names.
  std::vector<Feature> added_;     ///< Likewise, of the statement that it was last asked about.
};

}  // namespace cllife

#pragma once

#include <bitset>
#include <span>
#include <string>

#include "fuzz/random.hpp"
#include "model/machine.hpp"

namespace cllife {

/// A minimized program, as a pattern. A program contains it if it makes the same calls on the same objects in the same
/// order, whatever else it does. Since shrinking has tried the simpler forms, `marker` stands for any command, `read`
/// for any on a buffer and `buffer` for a sub-buffer too, and an option that is absent may be present.
class Shape {
 public:
  explicit Shape(Program pattern);

  using Calls = std::bitset<call_count>;
  Id find_in(const Program& plan, const Calls& present) const;
  const Program& pattern() const { return pattern_; }

 private:
  class Matcher;

  Program pattern_;
  std::vector<Id> actions_;  ///< Statements whose order matters. The others only make objects for these.
  Calls calls_;              ///< That a program must have.
};

/// `plan` with statements left out until it contains none of the shapes.
Machine avoid(Machine plan, std::span<const Shape> shapes);
/// The last written statement of a match in `plan`, whose clean-up counts as part of it; none if no shape matches.
Id find_any(const Program& plan, std::span<const Shape> shapes);
inline bool contains_any(const Program& plan, std::span<const Shape> shapes) {
  return find_any(plan, shapes) != Id::none;
}

/// What a minimized program does, without how it sets the scene or looks at the result. Findings that share this and
/// their symptom are taken to have one cause.
using Gist = std::bitset<3 * call_count + kind_table.size()>;
Gist gist(const Program& program);
inline bool covers(const Gist& whole, const Gist& part) { return (part & ~whole).none(); }

/// Some causes have more shapes than can ever be listed. Once several are known, only one in `odds` of the programs
/// that have their gist is run.
struct Damper {
  Gist gist;
  uint32_t odds;
};

/// What a search stays clear of.
struct Avoidance {
  std::vector<Shape> shapes;
  std::vector<Damper> dampers;

  /// Adds a damper for one cause, if it keeps coming up.
  void damp(std::span<const Program> ways, uint64_t sightings);
  bool damps(const Program& plan, Random& random) const;
};

/// For passing to a worker.
std::string to_text(const Avoidance& avoidance);
Avoidance parse_avoidance(std::string_view text);

}  // namespace cllife

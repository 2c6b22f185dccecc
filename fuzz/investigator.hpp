#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <span>

#include "fuzz/shape.hpp"
#include "oracle/case.hpp"
#include "runner/runner.hpp"

namespace cllife {

/// A failure of one program, as one run showed it.
struct Sighting {
  Machine plan;
  Trace trace;
  Finding finding;
  size_t runs = 1;                         ///< How many it took under its schedule, in one process.
  Schedule schedule = Schedule::parallel;  ///< All further work on it keeps to this.
};

/// Settles doubts in fresh processes: reproduces a failure, minimizes it, and measures how often it shows.
class Investigator {
 public:
  /// Work is cut short, keeping what it has, once `give_up` says so.
  Investigator(Target target, std::function<bool()> give_up)
      : runner_(std::move(target)), give_up_(std::move(give_up)) {}

  /// Repeats `plan` in a fresh process, up to `runs` times, until it accuses the driver: of `symptom`, unless that is
  /// empty. Without `only`, it tries both schedules.
  std::optional<Sighting> reproduce(const Machine& plan, const std::string& symptom, size_t runs,
                                    Birth birth = Birth::forked, std::optional<Schedule> only = {});
  /// The smallest program that has the same symptom. It stays clear of `others`, so as not to turn into another bug.
  Sighting minimize(Sighting sighting, std::span<const Shape> others = {},
                    std::chrono::seconds limit = std::chrono::seconds(12));
  /// A race with the clean-up often stands for a fault that shows every time if one object is dropped sooner.
  std::optional<Sighting> sharpen(const Sighting& flaky);
  /// Writes out as much of the clean-up as the failure needs, and runs the result in fresh processes. None for a hang
  /// that more patience cures.
  std::optional<Case> confirm(const Sighting& minimal);

  bool gave_up() const { return give_up_(); }
  const Driver& driver() const { return runner_.target().driver; }
  Support support() const { return driver().support; }

  static constexpr size_t most_runs = 3000;

 private:
  std::optional<Sighting> repeat(const Machine& plan, const std::string& symptom, size_t runs,
                                 std::optional<Schedule> only, bool patient = false);
  Sighting spell_out(const Sighting& minimal);

  Runner runner_;
  std::function<bool()> give_up_;
};

/// Whether the trace alone proves the finding, so that it stands even if it never shows again. A crash or wrong data
/// may be an earlier program's doing, and a hang may be the machine's.
bool proves_itself(const Finding& finding);

/// The case of a sighting that could not be reproduced in `runs` processes.
Case unreproduced(const Sighting& sighting, size_t runs);

}  // namespace cllife

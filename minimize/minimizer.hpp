#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <optional>
#include <span>

#include "fuzz/shape.hpp"
#include "oracle/reproducer.hpp"
#include "runner/runner.hpp"

namespace cllife {

/// A failure of one program, as one run showed it.
struct Failure {
  Machine plan;  ///< With the schedule that showed it, to which all further work keeps as far as it can.
  Trace trace;
  Finding finding;
  size_t runs = 1;  ///< How many it took under that sort of schedule, in one process.
};

/// A finding, and what the process that made the accusation showed of it.
struct Confirmed {
  Reproducer item;
  Diagnostics diagnostics = {};
};

/// What a run must show to count. What is empty may be anything.
struct Wanted {
  std::string symptom = {};
  std::string crash_signature = {};

  static Wanted again(const Finding& finding, const Trace& trace);
  static Wanted again(const Failure& failure) { return again(failure.finding, failure.trace); }
  bool operator==(const Wanted&) const = default;
};

/// Whether an earlier failure is still there.
struct Retest {
  enum class Is : uint8_t {
    there,
    gone,       ///< Every run went to its end, and was clean.
    blocked,    ///< A run failed in another way, or sooner, or could not be judged.
    not_tried,  ///< The program cannot run on this driver, or there was no time.
  };
  Is is;
  std::string why = {};  ///< If it is neither there nor gone.
  std::optional<Failure> seen = {};
  Diagnostics diagnostics = {};
};

/// How many processes measure the rate of a failure.
enum class Care : uint8_t {
  least,  ///< Two. How often a known bug shows is no news.
  quick,  ///< Three, if it shows in each at once; else ten.
  full,   ///< Ten.
};

/// None for text that is no legal program for such a driver.
std::optional<Machine> admitted(std::string_view text, Support support);
/// The statements of a trace, with a blank in the place of each that was never entered.
Listing part_that_ran(const Trace& trace);

/// Settles candidates in fresh processes: reproduces a failure, minimizes it, and measures how often it shows.
class Minimizer {
 public:
  using Seconds = std::chrono::duration<double>;
  using Clock = std::chrono::steady_clock;

  /// Work is cut short, keeping what it has, once `give_up` says so.
  Minimizer(Target target, std::function<bool()> give_up)
      : forked_(target), spawned_(std::move(target)), give_up_(std::move(give_up)) {}

  /// Repeats `plan` in a fresh process, up to `runs` times, until it accuses the driver. It starts with the plan's
  /// schedule, and gives half the runs to others.
  std::optional<Failure> reproduce(const Machine& plan, const Wanted& wanted, size_t runs, Birth birth = Birth::forked);
  /// Runs `program` up to `runs` times in one fresh process; a spawned one gets the full deadline. A failure is the
  /// earlier one if it has its symptom and comes no sooner: than in `earlier`, or without that, than the last
  /// statement.
  Retest retest(const Program& program, const std::string& symptom, size_t runs, Birth birth,
                const Trace* earlier = nullptr);
  /// The smallest program that has the same symptom, and for a crash the same signature. It stays clear of `others`, so
  /// as not to turn into another bug.
  Failure minimize(Failure failure, std::span<const Shape> others = {}, Seconds limit = usual_limit);
  /// A race with the clean-up often stands for a fault that shows every time if one object is dropped sooner.
  std::optional<Failure> sharpen(const Failure& flaky);
  /// Writes out as much of the clean-up as the failure needs, and runs the result in fresh processes. None for a hang
  /// that more patience cures.
  std::optional<Confirmed> confirm(const Failure& minimal, Care care = Care::full);

  /// Why a run of the last `reproduce` was not clean, though it did not show what was wanted; empty if all were.
  const std::string& blocked_by() const { return blocked_by_; }
  /// Whether that was a log which makes no sense.
  bool is_damaged() const { return damaged_; }
  bool gave_up() const { return give_up_(); }
  const Driver& driver() const { return target().driver; }
  const Target& target() const { return forked_.target(); }
  Support support() const { return driver().support; }

  static constexpr size_t most_runs = 3000;
  static constexpr Seconds usual_limit{12};

 private:
  class Reduction;

  /// Enough runs to see again, nearly for certain, what took `runs` to see.
  static size_t enough_for(size_t runs) { return runs <= 1 ? 2 : std::clamp<size_t>(5 * runs, 30, most_runs); }

  void restart(Birth birth, Heap heap = Heap::poisoned);
  /// One run. A sanitizer's report that is not the wanted one does not end it, if the sanitizer can go on.
  Trace run(const Machine& plan, const Wanted& wanted, Schedule schedule, bool patient, bool checks_heap);
  /// Under `schedule_of_repeat` for `wanted_schedule`.
  std::optional<Failure> repeat(const Machine& plan, const Wanted& wanted, size_t runs, Schedule wanted_schedule,
                                bool patient = false);
  std::optional<Failure> afresh(const Machine& plan, const Wanted& wanted, size_t runs, Schedule schedule);
  Failure spell_out(const Failure& minimal);

  // Two, so that a spawned worker does not cost the fork server of the forked ones.
  Runner forked_;
  Runner spawned_;
  Runner* runner_ = &spawned_;
  std::map<std::string, std::string> reports_;  ///< The cause of each sanitizer's report so far, with its signature.
  std::string blocked_by_;
  bool damaged_ = false;
  std::function<bool()> give_up_;
};

/// Why a trace that accuses nobody is still no pass; empty if it is one. A program that an open question has kept from
/// its end has passed as far as the specification can tell.
std::string why_unjudged(const Trace& trace, const Judgement& judgement);

/// Whether the trace alone proves the finding, so that it stands even if it never shows again. A crash or wrong data
/// may be an earlier program's doing, and a hang may be the machine's.
bool proves_itself(const Finding& finding);

/// The case of a failure that could not be reproduced in `runs` processes.
Reproducer unreproduced(const Failure& failure, size_t runs);

}  // namespace cllife

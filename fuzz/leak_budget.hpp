#pragma once

#include <atomic>

namespace cllife {

/// A leak check is dozens of runs, and minimizing a leak hundreds of checks. This keeps a driver that leaks in many
/// ways from using up the search. Workers share it; all zeros is its start.
class LeakBudget {
 public:
  /// After so many seconds of search, and for a program that takes so many to run.
  bool affords(double searching, double one_run = 0) const {
    constexpr double fewest_repeats = 6;
    const double found = found_;
    return spent_ + fewest_repeats * one_run <= (searching + head_start) / 8 && found * found <= 8 * searching;
  }
  void charge(double seconds, bool found) {
    spent_ += seconds;
    found_ += static_cast<unsigned>(found);
  }
  double spent() const { return spent_; }

 private:
  static constexpr double head_start = 1;
  std::atomic<double> spent_;
  std::atomic<unsigned> found_;
};

}  // namespace cllife

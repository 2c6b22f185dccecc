#pragma once

#include <array>
#include <atomic>
#include <string>

#include "model/trace.hpp"

namespace cllife {

/// Which OpenCL functions work at all. One that never does keeps much from being tested, though it breaks no rule.
/// Workers share it; all zeros is its start.
class FunctionHealth {
 public:
  void add(const Trace& trace);
  bool has_worked(std::string_view function) const;
  /// About a function that has only ever failed for lack of resources; empty if there is none.
  std::string complaint() const;

 private:
  struct Counts {
    std::atomic<bool> worked;
    std::atomic<uint32_t> starved;
  };
  /// Calls `visit` with the function's name and the counts of each call that was made.
  template <typename Visit>
  void each(const Visit& visit) const;

  std::array<std::array<Counts, kind_table.size()>, max_calls> counts_;  ///< By the kind of the first argument.
};

}  // namespace cllife

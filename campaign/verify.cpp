#include "campaign/verify.hpp"

#include <cmath>

namespace cllife {
namespace {

/// Enough to miss less than once in a hundred, with a rate that is somewhat worse than the one that was measured.
size_t processes_for(const Reproducer& item) {
  if (!item.flaky()) return 2;
  const double rate =
      std::max(static_cast<double>(item.hits), 1.0) / static_cast<double>(std::max(item.runs, item.hits) + 4);
  return std::min<size_t>(static_cast<size_t>(std::ceil(std::log(0.01) / std::log(1 - rate))), 40);
}

}  // namespace

Retest verify_finding(const Reproducer& item, Minimizer& minimizer) {
  using enum Retest::Is;
  const std::string& symptom = item.finding.symptom;
  // A race in one build may be a plain failure in another, and the reverse.
  const size_t runs = item.flaky() ? Minimizer::most_runs : 300;
  Retest result{gone};
  for (size_t left = item.hits == 0 ? 5 : processes_for(item); left > 0; --left) {
    Retest again = minimizer.retest(item.plan.written(), symptom, runs, Birth::spawned, &item.trace);
    if (again.is == there || again.is == not_tried) return again;
    if (again.is == blocked && std::exchange(result, std::move(again)).is == blocked) return result;
  }
  // A fix may have missed another way to the same failure.
  for (const Program& shape : item.shapes | std::views::drop(1) | std::views::take(8)) {
    Retest again = minimizer.retest(shape, symptom, runs / 10, Birth::spawned);
    if (again.is == there && Wanted::again(*again.seen) == Wanted::again(item.finding, item.trace)) return again;
  }
  if (result.is == gone && item.hits == 0) return {not_tried, "it was never reproduced, so a clean run says nothing"};
  return result;
}

}  // namespace cllife

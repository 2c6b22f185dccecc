#pragma once

#include <functional>
#include <set>

#include "known/known_bugs.hpp"
#include "report/summary.hpp"

namespace cllife {

/// The known bugs of one campaign, with what their shapes do on its driver.
class KnownList {
 public:
  /// Whether an OpenCL function has been seen to succeed in this campaign.
  using Works = std::function<bool(const std::string&)>;

  KnownList(std::vector<KnownBug> bugs, Support support, Works works);

  /// Whether so many programs contain a shape that avoiding it would leave little to search.
  bool is_broad(const Shape& shape) const;

  /// Runs each bug once more. One that has gone, or has given way to another failure, is not avoided. Those that
  /// compile a kernel take far longer, so they come last, and only within `limit`.
  void recheck(Minimizer& minimizer, Minimizer::Seconds limit);
  /// The signatures that the shapes of the known crashes give, which takes a process for each.
  using Crashes = std::vector<std::pair<size_t, std::string>>;
  Crashes run_crashes(Minimizer& minimizer) const;
  void learn(const Crashes& crashes);

  /// The position of the bug that lists exactly this signature.
  std::optional<size_t> listing(const std::string& signature) const;
  /// Counts a failure whose signature needs no minimizing, if that is known.
  bool counts(const Finding& finding, const Trace& trace);
  /// The id of the bug that a finding is; empty if it is news.
  std::string identify(const Bucket& bucket) const;
  const Avoidance& avoidance() const { return avoidance_; }
  std::vector<KnownStatus> statuses(const std::vector<Bucket>& buckets) const;

 private:
  struct State {
    bool gone = false;
    uint64_t sightings = 0;  ///< Those that no bucket counts.
    std::set<std::string> crash_signatures;
  };

  void recheck(KnownBug& bug, State& state, std::span<const Shape> shapes, Minimizer& minimizer);
  bool works_elsewhere(const Finding& finding, const Trace& trace) const;
  bool gave(size_t position, const Bucket& bucket) const;

  std::vector<KnownBug> bugs_;
  std::vector<State> states_;
  Works works_;
  std::vector<Program> sample_;  ///< Of what a search generates.
  Avoidance avoidance_;
};

}  // namespace cllife

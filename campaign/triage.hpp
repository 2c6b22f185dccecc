#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "campaign/causes.hpp"
#include "campaign/doubt.hpp"
#include "campaign/folder.hpp"
#include "fuzz/investigator.hpp"
#include "fuzz/known.hpp"

namespace cllife {

/// Turns doubts into findings, one for each cause, and keeps the list of shapes to avoid. It is thread-safe.
class Triage {
 public:
  Triage(const Folder& folder, std::vector<KnownBug> known, std::function<void(const Entry&)> announce);

  /// Runs the known bugs, and what the folder already holds, once more. What no longer shows is not avoided.
  void recheck(Investigator& investigator);
  /// `now` is the campaign's clock. Gives false if the work was cut short, so that the doubt is still open.
  bool settle(const Doubt& doubt, Investigator& investigator, double now);

  Avoidance avoidance() const;
  /// Copies its findings and known bugs into `summary`.
  void describe(Summary& summary) const;
  /// Brings the counts in the findings' own files up to date.
  void save_counts() const;

  size_t size() const;
  uint64_t inconclusive() const { return inconclusive_; }
  bool has_rule(Rule rule) const;

 private:
  struct Known {
    KnownBug bug;
    bool reproduces = true;
    std::vector<Cause> causes = {};
    uint64_t sightings = 0;
  };

  std::string known_id(const Case& item) const;
  bool recognizes(const Sighting& seen);
  bool knows_the_place(const Sighting& seen);
  bool worth_a_look(const Sighting& seen);
  bool joins_known_cause(const Sighting& minimal, const std::vector<Program>& shapes);
  void file(Case item, double now, double took);
  /// A shape that does not always fail is avoided only if that leaves most programs alone.
  void avoid(const Program& shape, bool flaky);
  void avoid(const Case& item);

  const Folder& folder_;
  Support support_;
  std::function<void(const Entry&)> announce_;
  mutable std::mutex mutex_;
  std::vector<Known> known_;
  std::vector<Entry> entries_;
  Avoidance known_avoidance_;
  std::vector<Shape> avoided_;                ///< Of the entries.
  std::map<std::string, uint64_t> elusive_;   ///< How often each kind of doubt has come and not been reproduced.
  std::map<std::string, uint64_t> revisits_;  ///< How often each has come in a place that was known.
  std::atomic<uint64_t> inconclusive_ = 0;
};

}  // namespace cllife

#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>

#include "campaign/candidate.hpp"
#include "campaign/folder.hpp"
#include "campaign/known_list.hpp"

namespace cllife {

/// Turns candidates into findings, one for each signature, and keeps the list of shapes to avoid. It is thread-safe.
class Triage {
 public:
  Triage(const Folder& folder, KnownList known, std::function<void(const Bucket&)> announce);

  /// Runs the known bugs, and what the folder already holds, once more. What no longer shows is not avoided.
  /// `limit` is that of KnownList::recheck.
  void recheck(Minimizer& minimizer, Minimizer::Seconds limit);
  /// Counts a candidate if it needs no minimizing: it is a finding already, has a known signature, or is of a kind
  /// that keeps failing to reproduce.
  bool counts(const Candidate& candidate);
  struct Settled {
    bool done;                            ///< False if the work was cut short, and the candidate may be news.
    std::vector<Feature> wasted_on = {};  ///< If it brought nothing new, the features that led to it.
    std::string known = {};               ///< The id of the known bug that it was, if any.
    bool is_new_finding = false;          ///< New to this campaign, and with a shape.
    std::string damage = {};              ///< If it is not done because the driver keeps damaging the log, how.
  };
  /// `now` is the campaign's clock, and `share` the time that is left for each kind of candidate that waits.
  Settled settle(const Candidate& candidate, Minimizer& minimizer, double now, Minimizer::Seconds share);
  /// Those of its program; and of the one before, if such failures have been seen to be an earlier program's doing.
  std::vector<Feature> features_to_blame(const Candidate& candidate) const;

  /// To avoid.
  std::vector<Shape> shapes() const;
  /// Not to look for again.
  std::vector<Shape> leaks() const;
  /// The causes of the sanitizers' reports that have a finding.
  std::vector<std::string> reports() const;
  /// Copies its findings and known bugs into `summary`.
  void describe(Summary& summary);
  /// Brings the counts in the findings' own files up to date.
  void save_counts() const;

  size_t size() const;
  uint64_t inconclusive() const { return inconclusive_; }
  bool has_rule(Rule rule) const;

 private:
  void recheck(Bucket& bucket, Minimizer& minimizer);
  /// The finding that would take a failure with no minimizing, if any.
  Bucket* bucket_for(const Failure& seen);
  bool counts(const Failure& seen);
  /// Adds the shapes to the finding with their signature, if there is one. True unless they would make a better report.
  bool joins_bucket(const Failure& minimal, const std::vector<Program>& shapes);
  bool is_known(const Failure& minimal, const std::vector<Program>& shapes) const;
  /// Gives the id of the known bug that it is, if any.
  std::string file(Bucket bucket, Minimizer& minimizer);
  /// A shape that does not always fail is avoided only if that leaves most programs alone.
  void avoid(const Program& shape, bool flaky);
  void avoid(const Reproducer& item);

  const Folder& folder_;
  std::function<void(const Bucket&)> announce_;
  mutable std::mutex mutex_;
  KnownList known_;
  std::once_flag ran_known_crashes_;
  std::vector<Bucket> buckets_;
  std::vector<Shape> avoided_;     ///< Of the buckets.
  std::set<std::string> delayed_;  ///< The kinds of candidate that their own program alone did not give again.
  std::map<std::string, uint64_t> elusive_;     ///< How often each kind of candidate has come and not been reproduced.
  std::map<std::string, std::string> reports_;  ///< The signature of each sanitizer's report, by its cause.
  std::atomic<uint64_t> inconclusive_ = 0;
};

}  // namespace cllife

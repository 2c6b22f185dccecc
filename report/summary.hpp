#pragma once

// What a campaign has found and counted.

#include <map>
#include <set>
#include <string>
#include <vector>

#include "oracle/reproducer.hpp"
#include "support/diagnostics.hpp"

namespace cllife {

/// A finding of a campaign.
struct Bucket {
  std::string name;
  Reproducer item;
  std::string known = {};      ///< The id of the known bug that it is.
  uint64_t occurrences = 1;    ///< How often the search ran into it.
  double found_at = 0;         ///< Seconds of search.
  double minimized_in = 0;     ///< Seconds, confirmation included.
  bool perhaps_fixed = false;  ///< It is from an earlier run, and its program has since run cleanly to its end.
  std::string signature = {};
  std::string title = {};
  Diagnostics diagnostics = {};

  bool is_new() const { return known.empty() && !perhaps_fixed && accuses(item.finding.verdict); }
  std::string_view state() const {
    return perhaps_fixed ? "perhaps fixed" : is_new() ? "new" : known.empty() ? "noted" : "known";
  }
};

struct KnownStatus {
  std::string id;
  std::string title;
  std::string link;
  bool reproduces;
  uint64_t occurrences = 0;  ///< Of the findings that are this bug.
};

struct Sample {
  double seconds;
  uint64_t executions;
  uint32_t states;
  uint32_t findings;
  uint32_t edges = 0;
};

struct Counters {
  uint64_t executions = 0;
  uint64_t calls = 0;
  uint64_t restarts = 0;
  uint64_t notes = 0;
  uint64_t inconclusive = 0;
  uint64_t cross_checked = 0;
  double seconds = 0;
  /// Seconds, summed over jobs, that did not go to restarts, candidates or compiling.
  double searching = 0;
  RuleCounts tested{};
  std::map<std::string, uint64_t> functions = {};  ///< How often each OpenCL function was called.

  /// Calls `visit` with the name and the member of each single number.
  template <typename Visit>
  static void each(const Visit& visit) {
    visit("executions", &Counters::executions);
    visit("calls", &Counters::calls);
    visit("seconds", &Counters::seconds);
    visit("searching", &Counters::searching);
    visit("restarts", &Counters::restarts);
    visit("notes", &Counters::notes);
    visit("inconclusive", &Counters::inconclusive);
    visit("cross_checked", &Counters::cross_checked);
  }
};

/// One `cllife fuzz`. Its id tells whether two folders, which may be copies or merges of each other, share it.
struct Run : Counters {
  std::string id = {};
  std::string driver = {};
};

/// The counters of a campaign, which are the sums over its runs.
struct Totals : Counters {
  uint32_t states = 0;
  uint32_t edges = 0;  ///< Of an instrumented driver, those that the last run reached.
  /// For each of its source files, the edges that were reached, and all that are known.
  std::map<std::string, std::pair<uint32_t, uint32_t>> edges_by_file = {};
  std::vector<Sample> progress = {};
  std::vector<Run> runs = {};
  std::set<std::string> showed_before = {};  ///< The names of the findings that stood when the last run began.

  /// Of two views of one run, the later counts. False if this one is no later.
  bool add(const Run& run);
};

/// Findings that a reader treats alike.
struct Group {
  std::string_view heading;
  bool fails;                               ///< The job.
  std::vector<const Bucket*> buckets = {};  ///< Those with one signature are side by side.
};

struct Summary {
  Driver driver;
  uint64_t seed = 0;
  Totals totals = {};
  std::vector<Bucket> buckets = {};
  std::vector<KnownStatus> known = {};
  /// Why the last run does not vouch for the driver, even with no new finding; empty if it does.
  std::string too_little = {};

  /// The name of the driver, and of any other whose campaign was merged in.
  std::string drivers() const;
  bool is_new_since_last_run(const Bucket& bucket) const {
    return bucket.is_new() && !totals.showed_before.contains(bucket.name);
  }
  /// Those that are not empty, the most urgent first.
  std::vector<Group> groups() const;
  /// The outcome in a sentence or two.
  std::string headline() const;
};

/// The calls that a driver cannot make, each with what it lacks.
std::vector<std::pair<std::string, std::string>> skipped_calls(Support support);

/// The OpenCL functions that a campaign has not called, each with the reason.
std::vector<std::pair<std::string, std::string>> never_called(const Summary& summary);

/// The OpenCL functions of the written part, in source order.
std::vector<std::string> calls_of(const Reproducer& item);

}  // namespace cllife

#pragma once

// The files that a finding or a campaign is written to.

#include <string>
#include <vector>

#include "oracle/case.hpp"

namespace cllife {

/// A C program that shows the finding with no part of cllife.
std::string to_c(const Case& item);
/// An issue for a tracker, in Markdown.
std::string to_issue(const Case& item);

/// A finding of a campaign.
struct Entry {
  std::string name;
  Case item;
  std::string known = {};      ///< The id of the known bug that it is.
  uint64_t sightings = 1;      ///< How often the search ran into it.
  double found_at = 0;         ///< Seconds of search.
  double minimized_in = 0;     ///< Seconds, confirmation included.
  bool perhaps_fixed = false;  ///< It is from an earlier run, and did not show again.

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
  uint64_t sightings = 0;  ///< In this run, in shapes that are not listed and were not minimized.
};

struct Sample {
  double seconds;
  uint64_t executions;
  uint32_t states;
  uint32_t findings;
};

/// A campaign that was merged into another.
struct Source {
  std::string driver;
  uint64_t calls;
  double seconds;
  bool operator==(const Source&) const = default;
};

/// The counters of a campaign, over all its runs.
struct Totals {
  uint64_t executions = 0;
  uint64_t calls = 0;
  double seconds = 0;
  uint32_t states = 0;
  uint64_t restarts = 0;
  uint64_t notes = 0;
  uint64_t inconclusive = 0;
  uint64_t cross_checked = 0;
  /// Seconds, summed over jobs, that did not go to restarts, doubts or compiling.
  double searching = 0;
  RuleCounts tested{};
  std::vector<Sample> progress = {};
  std::vector<Source> sources = {};
};

struct Summary {
  Driver driver;
  uint64_t seed = 0;
  Totals totals = {};
  std::vector<Entry> entries = {};
  std::vector<KnownStatus> known = {};

  /// The name of the driver, and of any other whose campaign was merged in.
  std::string drivers() const;
};

/// The calls that a driver cannot make, each with what it lacks.
std::vector<std::pair<std::string, std::string>> skipped_calls(Support support);

std::string to_json(const Entry& entry);
std::string to_json(const Summary& summary);
/// The reverse, as far as the JSON goes: `entry.item` needs its program and its trace from their own files. Both throw
/// InputError.
void from_json(std::string_view text, Entry& entry);
Totals totals_from_json(std::string_view text);

std::string to_html(const Summary& summary);
std::string to_junit(const Summary& summary);

/// An SVG: a lane for each thread, a bar for each object's life, and the offending moments.
std::string to_timeline(const Case& item);
/// A self-contained page in the style of the report.
std::string html_page(std::string_view title, std::string_view body);

}  // namespace cllife

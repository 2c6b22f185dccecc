#pragma once

#include <atomic>
#include <functional>
#include <optional>

#include "campaign/folder.hpp"
#include "runner/drivers.hpp"

namespace cllife {

inline constexpr unsigned most_jobs = 256;

struct CampaignOptions {
  fs::path out = "out";
  double seconds = 60;
  unsigned jobs = 1;
  uint64_t seed = 1;
  bool fresh = false;
  bool blind = false;  ///< No feedback and no corpus: every program is generated anew.
  std::vector<fs::path> known = {};
  std::vector<std::string> only = {};  ///< See `Focus`.
  std::vector<std::string> without = {};
  int64_t programs = INT64_MAX;    ///< Stop after so many.
  std::optional<Rule> until = {};  ///< Stop at the first new finding under this rule.
  double worker_seconds = 120;     ///< A worker is then replaced, before its own corpus grows large.
};

struct Progress {
  double seconds_left;  ///< Negative while the last findings are minimized.
  double programs_a_second;
  uint32_t states;
  size_t findings;
};

struct CampaignWatcher {
  std::function<void(const Progress&)> progress = [](const Progress&) {};
  /// It may be called on any thread.
  std::function<void(const Bucket&)> found = [](const Bucket&) {};
  Warn warn = {};
  std::function<bool()> interrupted = [] { return false; };
};

/// Supervises libFuzzer workers, and turns what stops them into findings. It never loads a driver.
Summary run_campaign(const Target& target, const CampaignOptions& options, const CampaignWatcher& watcher = {});

/// Joins campaigns: their corpora, their counts, and their findings, one for each signature and driver. A source that
/// is no campaign is left out, unless all are.
Summary merge_campaigns(const std::vector<fs::path>& sources, const fs::path& out, const Warn& warn = {});

/// The findings of `places`, each a campaign's folder or a finding's. Throws InputError for one that is neither.
std::vector<Bucket> findings_in(const std::vector<fs::path>& places, const Warn& warn = {});
/// Adds a finding to those of other campaigns. `apart`: they share no run, so their occurrences are not the same ones.
void merge_finding(std::vector<Bucket>& buckets, Bucket bucket, bool apart);

}  // namespace cllife

#pragma once

#include "campaign/campaign.hpp"
#include "campaign/candidate.hpp"
#include "fuzz/states.hpp"

namespace cllife {

inline constexpr size_t most_program_bytes = 16384;

/// One libFuzzer worker after another, from one fork server. That ends with the thread that first calls `search`.
class Job {
 public:
  Job(const Target& target, const CampaignOptions& options, fs::path corpus, const Shared<SharedStatistics>& statistics,
      uint64_t seed);

  struct Outcome {
    std::optional<Candidate> candidate = {};
    bool restarts = false;  ///< The candidate has cost the worker its life.
    std::string cut = {};   ///< Why the worker died through no fault of the driver's, if it did.
  };
  /// Runs a worker until it has a candidate, is due to be replaced, or `stop` says so. That is the last worker again if
  /// its failing program ran to its end. `reports` are the sanitizers' reports that it may go past.
  Outcome search(const Avoidance& avoidance, const std::vector<std::string>& reports,
                 const std::function<bool()>& stop);
  void end() { worker_.reset(); }
  const TraceBuffer& trace_buffer() const { return *trace_buffer_; }

 private:
  std::string seed_files();
  void start();
  std::string_view recent(size_t back) const;
  Outcome outcome_of(Process::Event event);

  const Target& target_;
  const CampaignOptions& options_;
  fs::path corpus_;
  const Shared<SharedStatistics>& statistics_;
  Random random_;
  std::vector<std::string> unsampled_;  ///< Of the corpus as it was last listed.
  Shared<TraceBuffer> trace_buffer_;
  std::optional<Process> worker_;
  std::chrono::steady_clock::time_point born_;
  bool goes_on_ = false;
  uint64_t last_runs_ = UINT64_MAX;  ///< How many programs the last worker ran.
};

}  // namespace cllife

#pragma once

// Reads the layer's log: gives its findings names and lines, folds their repeats and leaves out the suppressed.

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "model/trace.hpp"
#include "watch/suppressions.hpp"
#include "watch/symbols.hpp"

namespace cllife::watch {

/// A process that loaded the layer.
struct Process {
  std::string id;
  int pid = 0;
  std::string program;
  bool ended = false;     ///< It came to an orderly end, at which its leaks were judged.
  std::string unchecked;  ///< Why its frees were not seen, if they were not.
  std::optional<Driver> driver;
  std::string cut_cause;
  Stamp cut_at = Stamp::never;
};

class Collector {
 public:
  explicit Collector(Suppressions suppressions) : suppressions_(std::move(suppressions)) {}

  /// Takes whole lines of the log.
  void feed(std::string_view lines);
  /// Takes a finding that its process could not report.
  void add(Finding finding);
  /// The call, the stack and the process of a finding, from the text of a site.
  Finding finding_at(std::string_view site, const Process& process);
  /// From the text of a wire::Tally's sample, if there is one.
  void add_history(Finding& leak, std::string_view sample);

  const std::vector<Finding>& findings() const { return findings_; }
  const std::vector<Process>& processes() const { return processes_; }
  uint64_t suppressed() const { return suppressed_; }
  Suppressions& suppressions() { return suppressions_; }

 private:
  /// A finding as one process counts it.
  struct Source {
    std::optional<size_t> folded_into;  ///< None if it is suppressed.
    uint64_t count = 0;
    bool is_known = false;
  };

  void take(const nlohmann::json& line);
  std::optional<Finding> finding_of(const nlohmann::json& line, const Process& process);
  std::optional<size_t> fold(Finding finding);
  std::vector<Step> history_of(const nlohmann::json& steps);
  Stack stack_of(const nlohmann::json& addresses);

  Suppressions suppressions_;
  Symbols symbols_;
  std::vector<Process> processes_;
  std::map<std::string, size_t> process_by_id_;
  std::vector<Finding> findings_;
  std::map<std::string, size_t> finding_by_key_;
  std::map<std::pair<std::string, size_t>, Source> sources_;
  uint64_t suppressed_ = 0;
};

}  // namespace cllife::watch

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

  /// Takes the next part of the log, which may end in mid-line.
  void feed(std::string_view text);

  const std::vector<Finding>& findings() const { return findings_; }
  const std::vector<Process>& processes() const { return processes_; }
  uint64_t suppressed() const { return suppressed_; }

 private:
  /// A finding as one process counts it.
  struct Source {
    std::optional<size_t> folded_into;  ///< None if it is suppressed.
    uint64_t count = 0;
  };

  void take(const nlohmann::json& line);
  std::optional<size_t> fold(const nlohmann::json& line, const Process& process);
  Stack stack_of(const nlohmann::json& addresses);

  Suppressions suppressions_;
  Symbols symbols_;
  std::string unfinished_;
  std::vector<Process> processes_;
  std::map<std::string, size_t> process_by_id_;
  std::vector<Finding> findings_;
  std::map<std::string, size_t> finding_by_key_;
  std::map<std::pair<std::string, size_t>, Source> sources_;
  std::map<std::string, bool> always_suppressed_;  ///< By rule and innermost frames, of findings with whole stacks.
  uint64_t suppressed_ = 0;
};

}  // namespace cllife::watch

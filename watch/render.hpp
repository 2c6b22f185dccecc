#pragma once

#include <span>
#include <string>

#include "watch/finding.hpp"

namespace cllife::watch {

/// For a terminal, with no control character from the application's names in it.
std::string to_text(const Finding& finding);

/// The site of a stack, on one line.
std::string place_of(const Stack& stack);
/// As in "SIGSEGV".
std::string signal_name(int signal);
/// The largest sites of one process.
std::string to_text(std::span<const LiveObjects> live);

/// What a report says beside its findings.
struct Coverage {
  size_t processes = 0;  ///< That loaded the layer.
  uint64_t suppressed = 0;
  std::vector<std::string> unchecked;
  std::vector<std::string> unused_suppressions;
  std::vector<LiveObjects> live;  ///< Process by process.
};

std::string to_summary(std::span<const Finding> findings, const Coverage& coverage);
std::string to_json(std::span<const Finding> findings, const Coverage& coverage);
std::string to_sarif(std::span<const Finding> findings, const Coverage& coverage);

}  // namespace cllife::watch

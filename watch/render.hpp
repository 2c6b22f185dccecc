#pragma once

#include <span>
#include <string>

#include "watch/finding.hpp"

namespace cllife::watch {

/// For a terminal, with no control character from the application's names in it.
std::string to_text(const Finding& finding);

/// What a report says beside its findings.
struct Coverage {
  size_t processes = 0;  ///< That loaded the layer.
  uint64_t suppressed = 0;
  std::vector<std::string> unchecked;
};

std::string to_summary(std::span<const Finding> findings, const Coverage& coverage);
std::string to_json(std::span<const Finding> findings, const Coverage& coverage);
std::string to_sarif(std::span<const Finding> findings, const Coverage& coverage);

}  // namespace cllife::watch

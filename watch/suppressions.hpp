#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "watch/finding.hpp"

namespace cllife::watch {

/// Findings that the user does not want to see. docs/watch.md describes the file.
class Suppressions {
 public:
  /// Throws InputError.
  static Suppressions parse(std::string_view text);
  static Suppressions read(const std::string& path);

  /// Also notes which lines have matched.
  bool cover(const Finding& finding);
  /// The lines that have matched nothing, as "line 3: no-leak f".
  std::vector<std::string> unused() const;

 private:
  struct Entry {
    std::optional<Rule> rule;           ///< None for all.
    std::vector<std::string> patterns;  ///< Innermost first.
    std::string written;
    bool used = false;
  };
  std::vector<Entry> entries_;
};

/// A file that suppresses these findings, and as little else as it can.
std::string to_suppressions(std::span<const Finding> findings);

}  // namespace cllife::watch

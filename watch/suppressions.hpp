#pragma once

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

  bool cover(const Finding& finding) const;

 private:
  struct Entry {
    std::optional<Rule> rule;  ///< None for all.
    std::string pattern;
  };
  std::vector<Entry> entries_;
};

}  // namespace cllife::watch

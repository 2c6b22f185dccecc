#pragma once

#include <string>
#include <vector>

#include "fuzz/avoidance.hpp"
#include "oracle/finding.hpp"
#include "support/files.hpp"

namespace cllife {

inline constexpr int known_bugs_format = 1;

/// A driver's bug that is not news. docs/formats.md describes the file.
struct KnownBug {
  std::string id;
  std::string title;
  std::string link;
  std::string driver;     ///< Part of the platform's name.
  std::vector<int> from;  ///< Versions, both inclusive; empty for no bound.
  std::vector<int> to;
  Rule rule;
  std::string symptom;  ///< Empty for any.
  bool flaky = false;
  std::vector<Shape> shapes;  ///< Never empty, so that no entry can stand for a whole rule.

  bool applies_to(const Driver& driver) const;
  /// `plan` includes its clean-up.
  bool explains(const Finding& finding, const Listing& plan) const;
};

/// Throws InputError.
std::vector<KnownBug> parse_known_bugs(std::string_view toml);
/// The entries for `driver` in `files`, and with `shipped` in cllife's own.
std::vector<KnownBug> load_known_bugs(const Driver& driver, bool shipped, const std::vector<fs::path>& files = {});

const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Finding& finding, const Listing& plan);
void add_to(Avoidance& avoidance, const KnownBug& bug);
Avoidance avoidance_of(const std::vector<KnownBug>& bugs);

}  // namespace cllife

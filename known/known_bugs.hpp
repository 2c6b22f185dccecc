#pragma once

#include <string>
#include <vector>

#include "fuzz/avoidance.hpp"
#include "minimize/minimizer.hpp"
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
  // Never all empty, so that no entry stands for a whole rule unless it says so.
  std::vector<Shape> shapes = {};
  std::vector<std::string> signatures = {};
  std::vector<std::string> patterns = {};  ///< Signatures in which * stands for any text.

  bool applies_to(const Driver& driver) const;
  bool lists(Rule broken, std::string_view signature) const;
  bool has_symptom_of(const Finding& finding) const;
  /// Whether it has the finding's rule and symptom, and `program` contains one of its shapes. That says which bug a
  /// finding is only if the program is minimal.
  bool has_shape_of(const Finding& finding, const Listing& program) const;
};

/// An entry of a known-bugs file, with an empty line before it.
std::string to_toml(const KnownBug& bug);
/// The first run of dotted numbers: {3, 1} of "3.1+debian", {21, 10} of "Oclgrind 21.10".
std::vector<int> version_numbers(std::string_view text);

/// Throws InputError.
std::vector<KnownBug> parse_known_bugs(std::string_view toml);
/// The entries for `driver` in `files`, and with `shipped` in cllife's own.
std::vector<KnownBug> load_known_bugs(const Driver& driver, bool shipped, const std::vector<fs::path>& files = {});

/// The known bug that a failure is, if any. Where that takes minimizing, `minimizer` does it.
const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Failure& failure, Minimizer& minimizer);
/// The same for a program that has been minimized, and whose failure has `signature`.
const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Finding& finding, const Trace& trace,
                           std::string_view signature);
/// The same with no driver at hand. A shape then stands for a crash only if its entry lists no signature.
const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Finding& finding, const Trace& trace);

Avoidance avoidance_of(const std::vector<KnownBug>& bugs);

}  // namespace cllife

#pragma once

#include <map>
#include <string>
#include <vector>

#include "known/known_bugs.hpp"
#include "litmus/suite.hpp"
#include "runner/runner.hpp"

namespace cllife {

inline constexpr int survey_format = 1;

/// What one litmus program did on one driver.
struct Cell {
  enum class Is : uint8_t { conforms, noted, known, fails, inconclusive, skipped };
  Is is = Is::conforms;
  std::map<std::string, uint32_t> outcomes = {};  ///< How often each was seen. For a skipped program, why.
  uint32_t accusing = 0;                          ///< Runs.
  std::string known = {};                         ///< The id of the known bug.
  std::string explanation = {};                   ///< Of a failure, for a terminal. It is not saved.

  uint32_t runs() const;
};
inline constexpr auto cell_words =
    std::to_array<std::string_view>({"conforms", "noted", "known", "fails", "inconclusive", "skipped"});

/// The litmus programs on one driver.
struct Survey {
  std::string driver;
  std::string device;
  std::map<std::string, Cell> cells = {};  ///< By the program's name.
  std::string broken = {};                 ///< About a function that never worked.

  /// Why it does not vouch for the driver, even if nothing fails; empty if it does.
  std::string too_little() const;
};

struct SurveyOptions {
  uint32_t runs =
      10;  ///< Of each program; one with threads gets twenty times as many, and one that builds or is a probe fewer.
  bool probes = true;
  std::vector<KnownBug> known = {};
};

Survey survey(const Target& target, const std::vector<Litmus>& suite, const SurveyOptions& options);

/// What a run shows about the claims and the shown statements of its program, in a few words.
std::string outcome_of(const Program& program, const Trace& trace, const Judgement& judgement);

std::string to_json(const std::vector<Survey>& surveys);
/// Throws InputError.
std::vector<Survey> surveys_from_json(std::string_view text);

}  // namespace cllife

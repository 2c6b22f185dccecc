#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "model/rules.hpp"
#include "model/trace.hpp"
#include "oracle/moment.hpp"

namespace cllife {

/// One link of a finding's chain.
struct Reason {
  std::string text;
  std::string basis;  ///< A line of the program, a citation, or "inferred".
};

/// Something that a program can see for itself, with no oracle.
struct Term {
  enum class Of : uint8_t {
    constant,
    moment,  ///< Its position in time; one that never comes is last.
    code,
    answer,
    handle,
    root_handle,
    callback_status,
    callback_handle,
    callback_count,
    data,  ///< `stage` is unused, and `value` is the Check.
  };
  Of of = Of::constant;
  Id op = Id::none;
  int64_t value = 0;
  Stage stage = Stage::entered;
  size_t cell = 0;  ///< Of data.

  static Term constant(int64_t value) { return {Of::constant, Id::none, value}; }
  static Term data(Id op, Check check, size_t cell) {
    return {Of::data, op, static_cast<int64_t>(check), Stage::entered, cell};
  }
  static Term at(Moment moment) { return {Of::moment, moment.op(), 0, moment.stage()}; }
  bool operator==(const Term&) const = default;
};

struct Evidence {
  enum class Is : uint8_t { equal, unequal, less, greater };
  Term left;
  Is is;
  Term right;
};

struct Finding {
  Rule rule;
  Verdict verdict;
  /// What went wrong, in words that do not depend on the program. Shrinking keeps it, while `rule` may sharpen as
  /// irrelevant releases go.
  std::string symptom;
  std::string expected;
  std::string observed;
  std::vector<Reason> reasons = {};
  /// The fault shows where all of these hold. None for a crash, a hang or a callback that never comes.
  std::vector<Evidence> evidence = {};
  Id culprit = Id::none;
  Stamp stamp = Stamp::never;  ///< When it showed.

  bool is_obstacle() const { return accuses(verdict) || (verdict == Verdict::note && evidence.empty()); }
};

/// For each rule, how often a driver had the chance to break it.
using RuleCounts = std::array<uint64_t, rule_count>;

struct Judgement {
  std::vector<Finding> findings;  ///< Accusations first, then by time.
  RuleCounts tested{};

  /// An accusation, or else a hang that is only a note. A search has to find its way around either.
  const Finding* obstacle() const {
    const auto found = std::ranges::find_if(findings, &Finding::is_obstacle);
    return found == findings.end() ? nullptr : &*found;
  }
  /// Null if there is none.
  const Finding* with_symptom(std::string_view symptom) const {
    const auto found = std::ranges::find(findings, symptom, &Finding::symptom);
    return found == findings.end() ? nullptr : &*found;
  }
  const Finding* accusation() const {
    return !findings.empty() && accuses(findings.front().verdict) ? &findings.front() : nullptr;
  }
};

}  // namespace cllife

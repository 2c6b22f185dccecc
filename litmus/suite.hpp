#pragma once

#include <string>
#include <vector>

#include "model/program.hpp"
#include "support/files.hpp"

namespace cllife {

/// A tiny program that is named for its scenario and carries its verdict.
struct Litmus {
  std::string name;  ///< Its file's, or its whole path if another has the same.
  std::string text;
  Program program;
  fs::path file = {};
  /// What the model says to each claim that is wrong. `program` has these as `allow`, so that a run reports their
  /// order.
  std::vector<std::string> wrong_claims = {};

  /// The rules and questions that it is about, a probe's own included.
  std::vector<Rule> subjects() const;
};

/// The .life files among and in `places`, or cllife's own if there are none. Throws InputError for a program that is
/// malformed, illegal without saying so, or legal though it says otherwise.
std::vector<Litmus> load_suite(const std::vector<fs::path>& places = {});

}  // namespace cllife

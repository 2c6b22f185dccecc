#pragma once

#include <string>
#include <vector>

#include "model/machine.hpp"
#include "oracle/finding.hpp"

namespace cllife {

/// A finding with everything that a report needs.
struct Reproducer {
  Machine plan;  ///< The reproducer, as it reads from its text, so that lines in `finding` are lines of that text.
  Trace trace;
  Finding finding;
  size_t hits = 0;  ///< Of `runs` fresh processes.
  size_t runs = 0;
  bool race = false;                 ///< It does not show on every first run.
  bool needs_poison = false;         ///< It shows only when freed memory is overwritten.
  std::vector<Program> shapes = {};  ///< The minimal programs with this cause.

  bool flaky() const { return race || hits < runs; }
};

}  // namespace cllife

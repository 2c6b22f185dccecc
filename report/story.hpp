#pragma once

// A finding in plain sentences, for a reader who knows OpenCL and not cllife. They are text, to be escaped.

#include <string>
#include <vector>

#include "oracle/reproducer.hpp"

namespace cllife {

struct Citation {
  std::string section;
  std::string url;
  std::string says;
};

struct Story {
  std::string does;  ///< What the program does, with the state that its objects are in.
  std::string expected;
  std::string observed;
  std::string conditions;  ///< What else it takes to show; may be empty.
  std::vector<Citation> citations;
  std::vector<std::string> answers;  ///< What a vendor could say against a suspect.
};

Story story_of(const Reproducer& item);

/// False for a crash or a hang, whose reasons say no more than its story.
inline bool has_a_chain(const Finding& finding) { return info(finding.rule).group != RuleGroup::failure; }

/// The calls of the program as C, a line for each, with no scaffolding. Each starts with its line in repro.life.
std::string to_excerpt(const Reproducer& item);

/// As in "CL_INVALID_VALUE or CL_MEM_COPY_OVERLAP": what a call that has to be refused may return.
std::string errors_due(const Listing& listing, const Op& op);

}  // namespace cllife

#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "model/rules.hpp"

namespace cllife::watch {

struct Frame {
  std::string function;  ///< Empty where it is not known, like `file`.
  std::string file;
  unsigned line = 0;
  std::string module;
  uint64_t offset = 0;  ///< Python's frames have no module and no offset.

  bool is_python() const { return module.empty() && offset == 0; }
  /// Whether it is in the author's own source, and not in an installed header, library or package.
  bool is_own() const;
  /// As in "libfoo.so+0x1a2b".
  std::string address() const;
};

/// Innermost first.
using Stack = std::vector<Frame>;

/// The frame that the author is to look at: the first in their own source. Null for an empty stack.
const Frame* site_of(const Stack& stack);

/// What one site did to an object's count, in all.
struct Step {
  int64_t change = 0;
  Stack stack;
};

/// A broken application rule, with all its repeats.
struct Finding {
  Rule rule = Rule::no_leak;
  Verdict verdict = Verdict::violation;
  std::string call;
  std::string message;
  std::string kind;    ///< Of the object.
  std::string handle;  ///< Of the first repeat's object.
  std::string program;
  int pid = 0;
  uint64_t count = 0;
  Stack stack;
  Stack created;
  Stack released;
  std::string related_label;
  Stack related;
  uint64_t bytes = 0;  ///< Of all that is leaked.
  int owned = 0;       ///< The references that a leaked object has left.
  std::vector<Step> history;

  /// Its own stack, unless that has none of the author's lines and the creation has. So it is when a test framework's
  /// frame lets go of what a test made.
  const Stack& blamed() const {
    return std::ranges::none_of(stack, &Frame::is_own) && std::ranges::any_of(created, &Frame::is_own) ? created
                                                                                                       : stack;
  }
};

/// Whether some finding has the verdict of that name, or a stronger. Any other word, such as "none", is never reached.
inline bool any_reaches(const std::vector<Finding>& findings, std::string_view verdict) {
  for (Verdict bar : {Verdict::violation, Verdict::suspect, Verdict::note}) {
    if (to_string(bar) == verdict)
      return std::ranges::any_of(findings, [&](const Finding& finding) { return finding.verdict <= bar; });
  }
  return false;
}

/// The live objects of one site, in the form of the leak that they would be.
struct LiveObjects {
  Finding objects;
  bool growing = false;
};

}  // namespace cllife::watch

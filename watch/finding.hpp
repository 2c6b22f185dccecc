#pragma once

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
  uint64_t offset = 0;
};

/// Innermost first.
using Stack = std::vector<Frame>;

/// The frame that the author is to look at: the first with a source file that is not an installed header. Null for an
/// empty stack.
const Frame* site_of(const Stack& stack);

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
};

}  // namespace cllife::watch

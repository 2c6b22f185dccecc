#pragma once

#include <string>
#include <vector>

namespace cllife::watch {

/// An empty path asks for no such file.
struct Request {
  std::vector<std::string> command;
  std::string json;
  std::string sarif;
  std::string trace;
  std::string suppressions;
  bool stacks = false;
};

struct Result {
  bool judged = false;   ///< Some process loaded the layer.
  bool accused = false;  ///< There is a violation or a suspect that is not suppressed.
  int command_status = 0;
};

/// Runs a command under the layer, prints each finding to the standard error as it is made, and writes the files.
Result watch(const Request& request);

}  // namespace cllife::watch

#pragma once

#include <string>
#include <vector>

#include "support/spawn.hpp"
#include "watch/channel.hpp"

namespace cllife::watch {

/// An empty path asks for no such file.
struct Request {
  std::vector<std::string> command;
  std::string json;
  std::string sarif;
  std::string trace;
  std::string suppressions;
  std::string new_suppressions;
  std::string fail_on = "suspect";  ///< The weakest verdict that fails, or "none".
  bool stop = false;                ///< For a debugger, at each new finding that fails.
};

struct Result {
  bool judged = false;   ///< Some process reported, none was seen to use a driver without, and none lost its records.
  bool accused = false;  ///< There is a finding that fails and is not suppressed.
  int command_status = 0;
};

/// What puts a process under the layer, and has it report to the channel.
Environment variables_for(const Request& request, const Channel& channel);

/// Runs a command under the layer, prints each finding to the standard error as it is made, and writes the files.
Result watch(const Request& request);

}  // namespace cllife::watch

#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace cllife::watch {

/// How a command ended.
struct Outcome {
  int status = 0;  ///< As a shell gives it: 128 and the signal for one that was killed.
  int signal = 0;  ///< That killed it, if one did.
};

/// Runs a command with `variables` added to its environment, and adopts the processes that it leaves behind. Calls
/// `poll` many times a second; once the command itself has ended, `poll` says whether any of the others is worth
/// waiting for. One that has the layer always is.
///
/// A signal to end this process goes to them instead, and they are killed if they outlast it by a few seconds.
/// Throws InputError if the command cannot be started.
Outcome run_family(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
                   const std::function<bool()>& poll);

}  // namespace cllife::watch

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

struct Observer {
  /// Called many times a second. Once the command itself has ended, it says whether any of the others is worth waiting
  /// for. One that has the layer always is.
  std::function<bool()> poll;
  /// A signal has come to end the processes, or SIGUSR1 to ask about them.
  std::function<void(int signal)> signalled;
  /// For the command and for those that it left behind.
  std::function<void(int pid, int signal)> killed;
};

/// Runs a command with `variables` added to its environment, and adopts the processes that it leaves behind.
///
/// A signal to end this process goes to them instead, and they are killed if they outlast it by a few seconds.
/// Throws InputError if the command cannot be started.
Outcome run_process_tree(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
                         const Observer& observer);

}  // namespace cllife::watch

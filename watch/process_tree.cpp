#include "watch/process_tree.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>
#include <set>
#include <utility>

#include "layer/wire.hpp"
#include "model/error.hpp"
#include "support/spawn.hpp"

namespace cllife::watch {
namespace {

using Clock = std::chrono::steady_clock;
using namespace std::chrono_literals;

/// For a process that was left behind to load the layer.
constexpr auto time_to_show_up = 1s;
constexpr auto time_to_end = 3s;
constexpr timespec poll_interval{0, 10'000'000};

pid_t start(const std::vector<std::string>& command, const Environment& variables, const sigset_t& mask) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error = spawn(child, command, variables, attributes);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw InputError(fmt::format("cannot run {}: {}", command.front(), std::strerror(error)));
  return child;
}

/// Their ids cannot go to other processes before this one has waited for them.
std::set<pid_t> children() {
  std::set<pid_t> found;
  std::error_code ignored;
  for (const auto& process : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = static_cast<pid_t>(std::strtol(process.path().filename().c_str(), nullptr, 10));
    siginfo_t state;
    if (pid > 0 && waitid(P_PID, static_cast<id_t>(pid), &state, WEXITED | WNOHANG | WNOWAIT) == 0) found.insert(pid);
  }
  return found;
}

/// The child of a fork has the layer from its parent, and need not have written to the log yet.
bool has_the_layer(pid_t process) {
  std::ifstream maps(fmt::format("/proc/{}/maps", process));
  for (std::string line; std::getline(maps, line);) {
    if (line.ends_with(wire::layer_name)) return true;
  }
  return false;
}

/// Holds back the signals that `run_process_tree` waits for. One that the caller's own parent had it ignore stays
/// ignored.
struct HeldSignals {
  HeldSignals() {
    sigemptyset(&held);
    for (int number : {SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1}) {
      struct sigaction action{};
      if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held, number);
    }
    std::signal(SIGCHLD, SIG_DFL);
    sigaddset(&held, SIGCHLD);
    sigprocmask(SIG_BLOCK, &held, &before);
  }

  sigset_t held;
  sigset_t before;
};

}  // namespace

Outcome run_process_tree(const std::vector<std::string>& command, const std::map<std::string, std::string>& variables,
                         const Observer& observer) {
  // They stay held afterwards, so that a second signal cannot cost the report.
  const HeldSignals signals;
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t leader = start(command, variables, signals.before);
  std::signal(SIGPIPE, SIG_IGN);

  std::optional<Outcome> outcome;
  Clock::time_point ended;
  Clock::time_point deadline;
  int ending_signal = 0;
  bool seemed_over = false;
  std::set<pid_t> told;
  for (;;) {
    int status = 0;
    pid_t reaped = 0;
    while ((reaped = waitpid(-1, &status, WNOHANG)) > 0) {
      if (WIFSIGNALED(status)) observer.killed(reaped, WTERMSIG(status));
      if (reaped != leader) continue;
      outcome = WIFSIGNALED(status) ? Outcome{128 + WTERMSIG(status), WTERMSIG(status)} : Outcome{WEXITSTATUS(status)};
      ended = Clock::now();
    }
    const bool worth_waiting = observer.poll();
    if (reaped < 0) return outcome.value_or(Outcome{});
    if (ending_signal != 0) {
      const bool is_late = Clock::now() > deadline;
      for (pid_t child : children()) {
        if (told.insert(child).second || is_late) kill(child, is_late ? SIGKILL : ending_signal);
      }
    } else {
      const bool seems_over = outcome && !worth_waiting && Clock::now() > ended + time_to_show_up &&
                              std::ranges::none_of(children(), has_the_layer);
      // A child that has died since the poll has no layer any more, so it takes another round to be reaped and read.
      if (std::exchange(seemed_over, seems_over) && seems_over) return *outcome;
    }
    siginfo_t signal{};
    const int number = sigtimedwait(&signals.held, &signal, &poll_interval);
    if (number <= 0 || number == SIGCHLD) continue;
    observer.signalled(number);
    // The terminal has sent its own to the command too, which may well carry on, as an interpreter does.
    const bool is_keyboard = signal.si_code == SI_KERNEL && number != SIGHUP && !outcome;
    if (number != SIGUSR1 && !is_keyboard && ending_signal == 0) {
      ending_signal = number;
      deadline = Clock::now() + time_to_end;
    }
  }
}

}  // namespace cllife::watch

#pragma once

// What can be said of a process that is still running, or that never came to judge its own leaks.

#include "watch/collector.hpp"
#include "watch/ledger.hpp"

namespace cllife::watch {

/// Its live objects by site, the most first, without those whose leak would be suppressed.
std::vector<LiveObjects> live_objects(Collector& collector, const Process& process, const Snapshot& snapshot);

/// Adds a finding for each site that keeps growing.
void judge_growth(Collector& collector, const Process& process, const Snapshot& snapshot);

struct Death {
  int signal = 0;                  ///< 0 if it is not known.
  std::vector<std::string> calls;  ///< That it was in, with their sites.
  /// It crashed inside this function, and nothing shows that to be the program's fault.
  std::string crashed_in;
};

/// Adds a finding for the call that a process crashed in. `signal` is what killed it, or 0 if that is not known.
Death judge_death(Collector& collector, const Process& process, const Snapshot& snapshot, int signal);

}  // namespace cllife::watch

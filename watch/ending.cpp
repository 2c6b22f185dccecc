#include "watch/ending.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "watch/render.hpp"

namespace cllife::watch {
namespace {

Finding leak_of(Collector& collector, const Process& process, const Population& population) {
  Finding leak = collector.finding_at(population.site, process);
  leak.rule = Rule::no_leak;
  leak.verdict = Verdict::suspect;
  leak.kind = population.kind == Kind::none ? "mapping" : info(population.kind).noun;
  leak.count = population.count;
  leak.bytes = population.bytes;
  leak.created = leak.stack;
  leak.message = fmt::format("the number of live {}s made by {} keeps growing", leak.kind, leak.call);
  return leak;
}

}  // namespace

std::vector<LiveObjects> live_objects(Collector& collector, const Process& process, const Snapshot& snapshot) {
  std::vector<LiveObjects> live;
  for (const Population& population : snapshot.live) {
    Finding leak = leak_of(collector, process, population);
    if (!collector.suppressions().cover(leak))
      live.push_back({std::move(leak), population.keeps_growing(snapshot.taken)});
  }
  std::ranges::stable_sort(live, std::greater(),
                           [](const LiveObjects& site) { return std::pair(site.objects.count, site.objects.bytes); });
  return live;
}

void judge_growth(Collector& collector, const Process& process, const Snapshot& snapshot) {
  for (const Population& population : snapshot.live) {
    if (!population.keeps_growing(snapshot.taken)) continue;
    Finding leak = leak_of(collector, process, population);
    collector.add_history(leak, population.sample);
    collector.add(std::move(leak));
  }
}

Death judge_death(Collector& collector, const Process& process, const Snapshot& snapshot, int signal) {
  Death death{.signal = signal != 0 ? signal : snapshot.crash, .calls = {}, .crashed_in = {}};
  const bool crashed = std::ranges::contains(wire::crash_signals, death.signal);
  for (const OpenCall& call : snapshot.calls) {
    Finding finding = collector.finding_at(call.site, process);
    if (finding.call.empty()) continue;
    death.calls.push_back(fmt::format("{} at {}", finding.call, place_of(finding.stack)));
    // Where the program has a handler of its own, the layer cannot tell which thread has crashed.
    const bool is_the_place = crashed && (call.crashed || (snapshot.crash == 0 && snapshot.calls.size() == 1));
    // A handler may also turn a crash into an exit, as a sanitizer's does.
    const bool blames_handle =
        call.stranger != 0 && (is_the_place || (death.signal == 0 && snapshot.calls.size() == 1));
    if (!is_the_place && !blames_handle) continue;
    finding.count = 1;
    finding.rule = blames_handle ? Rule::handle_kind : Rule::crash;
    finding.verdict = blames_handle ? Verdict::suspect : Verdict::note;
    finding.message =
        fmt::format("the process died{} in {}", crashed ? " of " + signal_name(death.signal) : "", finding.call);
    if (blames_handle) {
      finding.kind = "handle";
      finding.handle = fmt::format("{:#x}", call.stranger);
      finding.message +=
          fmt::format(", which was given a handle ({}) that was never made, or was released long ago", finding.handle);
    } else {
      death.crashed_in = finding.call;
      // Its cause has been named already.
      const auto explains = [&](const Finding& earlier) {
        return earlier.pid == process.pid && accuses(earlier.verdict);
      };
      if (std::ranges::any_of(collector.findings(), explains)) continue;
    }
    collector.add(std::move(finding));
  }
  return death;
}

}  // namespace cllife::watch

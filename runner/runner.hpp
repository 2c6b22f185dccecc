#pragma once

#include <optional>

#include "model/machine.hpp"
#include "runner/drivers.hpp"

namespace cllife {

/// Whether freed memory is overwritten, which makes a driver's use after free show.
enum class Heap : uint8_t { poisoned, plain };
Environment with_heap(Environment environment, Heap heap);

/// A forked worker starts several times sooner. No driver promises to survive a fork, so what one shows is only a
/// candidate.
enum class Birth : uint8_t { spawned, forked };

void tolerate(TraceBuffer& trace_buffer, const std::vector<std::string>& causes);

/// A trace of `plan` on `driver`, with no records yet.
Trace blank_trace(const Machine& plan, const Driver& driver);

/// Runs programs on a driver in a worker process, which it replaces as needed. It never loads a driver itself.
class Runner {
 public:
  explicit Runner(Target target) : target_(std::move(target)) {}

  /// `plan` must have been admitted with this driver's support. Throws std::runtime_error if no worker will start.
  /// With any schedule it takes the plan's own, and failing that, the parallel one. `stop` cuts the run short.
  Trace run(const Machine& plan, Patience patience, Schedule schedule = Schedule::any,
            LeakCheck leak_check = LeakCheck::none, const std::function<bool()>& stop = {});
  /// Of the last run.
  Diagnostics diagnostics() const { return worker_ ? worker_->diagnostics() : Diagnostics(); }
  /// The causes of sanitizers' reports that are not to end a run, as far as the sanitizer can go on.
  void tolerate(const std::vector<std::string>& causes) { cllife::tolerate(*trace_buffer_, causes); }
  /// The next run gets a new process.
  void restart(Birth birth = Birth::spawned, Heap heap = Heap::poisoned);
  /// The next run is the first of its process.
  bool fresh() const { return !alive_; }
  const TraceBuffer& trace_buffer() const { return *trace_buffer_; }
  const Target& target() const { return target_; }

 private:
  void start();

  Target target_;
  Shared<TraceBuffer> trace_buffer_;
  std::optional<Process> worker_;
  Heap heap_ = Heap::poisoned;
  Birth birth_ = Birth::spawned;
  bool alive_ = false;
  size_t runs_ = 0;
};

}  // namespace cllife

#include "runner/runner.hpp"

#include <fmt/format.h>

#include "model/payload.hpp"
#include "model/text.hpp"
#include "support/files.hpp"

namespace cllife {

Environment with_heap(Environment environment, Heap heap) {
  if (heap == Heap::plain) return environment;
  // Of two settings of one tunable, the last counts.
  const std::string tunables = variable("GLIBC_TUNABLES");
  environment["GLIBC_TUNABLES"] = fmt::format("{}{}{}", tunables, tunables.empty() ? "" : ":", payload::poisoned_heap);
  // AddressSanitizer replaces glibc's heap, and does not see a driver that was built without it.
  environment["ASAN_OPTIONS"] += ":max_free_fill_size=4096:free_fill_byte=165";
  return environment;
}

void tolerate(TraceBuffer& trace_buffer, const std::vector<std::string>& causes) {
  std::string lines;
  for (const std::string& cause : causes) lines += fmt::format("SUMMARY: {}\n", cause);
  trace_buffer.tolerated.set(lines);
}

Trace blank_trace(const Machine& plan, const Driver& driver) {
  Trace trace;
  static_cast<Listing&>(trace) = plan.program();
  trace.driver = driver;
  trace.question = plan.program().probe;
  trace.origin = trace.question ? Origin::probe : Origin::program;
  return trace;
}

void Runner::restart(Birth birth, Heap heap) {
  if (birth == Birth::spawned || birth != birth_ || heap != heap_) worker_.reset();
  alive_ = false;
  birth_ = birth;
  heap_ = heap;
}

void Runner::start() {
  if (!worker_ || !worker_->renew()) {
    std::vector<std::string> command{part_path("cllife-worker")};
    if (birth_ == Birth::forked) command.emplace_back("--fork-server");
    worker_.reset();
    worker_.emplace(command, with_heap(target_.environment, heap_), trace_buffer_);
  }
  runs_ = 0;
  alive_ = worker_->watch([] { return Patience::full(true); }) == Process::Event::replied;
  if (alive_) return;
  const std::string cause = worker_->cause_of_death();
  worker_.reset();
  throw std::runtime_error(fmt::format("{} did not start: {}", target_.driver.title(), cause));
}

Trace Runner::run(const Machine& plan, Patience patience, Schedule schedule, LeakCheck leak_check,
                  const std::function<bool()>& stop) {
  // Host memory is handed out once in a worker's life, so that nothing that a driver does late can meet another run.
  constexpr size_t most_runs = 4000;
  const bool alone = plan.program().probe.has_value();
  if (!alive_ || alone || runs_ >= most_runs) start();
  ++runs_;

  // Names are left out, which bounds the size of the text.
  Program request = plan.written();
  request.names.clear();
  trace_buffer_->request.set(to_text(request));
  trace_buffer_->schedule = schedule != Schedule::any ? schedule : schedule_of_repeat(plan.schedule(), 0);
  trace_buffer_->leak_check = leak_check;
  trace_buffer_->clear_trace();
  worker_->ask();
  const Process::Event event = worker_->watch([&] { return patience; }, stop);

  Trace trace = blank_trace(plan, target_.driver);
  trace.root_device = trace_buffer_->root_device;
  record_ending(trace, *trace_buffer_, event, *worker_);
  // A program that exits is complete too, but has taken its worker with it.
  alive_ = !alone && event == Process::Event::replied && trace.ending == Ending::complete;
  return trace;
}

}  // namespace cllife

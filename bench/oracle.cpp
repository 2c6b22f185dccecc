// cllife-bench-oracle RECORDS FILE [broken]: writes a long trace, and prints how many records a second are judged in
// memory.

#include <fmt/format.h>

#include <chrono>
#include <fstream>

#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace {

using namespace cllife;

/// An application that streams buffers through one queue. If `broken`, one destructor comes before its release.
Trace long_trace(size_t records, bool broken) {
  Trace trace;
  trace.origin = Origin::application;
  trace.driver.support = Support::everything();
  const auto make = [&](Op op) {
    const Id id = trace.ops.next_id();
    trace.records.push_back({.tag = Tag::call, .op = id});
    trace.records.push_back(
        {.tag = Tag::ret,
         .op = id,
         .value = op.kind() == Kind::none ? 0 : 4096 + 16 * (index(id) % 1000) + 8 * uint64_t{index(id) < 2}});
    trace.ops.push_back(std::move(op));
    return id;
  };
  const Id context = make(Op(Call::context));
  const Id queue = make(Op(Call::queue, context));
  while (trace.records.size() < records) {
    const Id buffer = make(Op(Call::buffer, context));
    const uint64_t handle = trace.records.back().value;
    const Id destructor = make(Op(Call::on_destroy_memory, buffer));
    make(Op(Call::write, queue, buffer));
    Op read(Call::read, queue, buffer);
    read.options = Option::event;
    Op wait(Call::wait);
    wait.waits = {make(read)};
    make(wait);
    make(Op(Call::release, wait.waits.front()));
    const bool early = broken && trace.records.size() > records / 2 && std::exchange(broken, false);
    if (!early) make(Op(Call::release, buffer));
    for (Tag tag : {Tag::callback, Tag::callback_end})
      trace.records.push_back({.tag = tag, .intent = Intent::memory_destructor, .op = destructor, .value = handle});
    if (early) make(Op(Call::release, buffer));
  }
  return trace;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc < 3) return 2;
  const Trace trace = long_trace(std::stoul(argv[1]), argc > 3);
  std::ofstream out(argv[2]);
  write_trace(trace, out);
  const auto start = std::chrono::steady_clock::now();
  const size_t findings = judge(trace).findings.size();
  fmt::print("{:.0f}\n", static_cast<double>(trace.records.size()) /
                             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  return findings == static_cast<size_t>(argc > 3) ? 0 : 1;
} catch (const std::exception&) {
  return 2;
}

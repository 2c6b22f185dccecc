#pragma once

#include <atomic>
#include <chrono>
#include <optional>

#include "model/machine.hpp"
#include "runner/worker_context.hpp"

namespace cllife {

enum class Purpose : uint8_t {
  test,
  /// The worker context's warm objects stand in where the program cannot tell, and a slow native kernel mostly lasts
  /// just long enough for the host to get through the statements that follow.
  search,
  repeat,       ///< Only to see what the heap does. It is not counted, and a slow native kernel takes no time.
  warm_repeat,  ///< The same, with the warm objects of a search.
};

/// One run of one program, in this process, logged to the worker context's trace buffer. Only one may exist at a time.
class Executor {
 public:
  Executor(WorkerContext& worker_context, const Machine& plan, Purpose purpose);
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Returns when the last statement has, and no callback of this run is running. Later callbacks are ignored.
  void run();

  /// Runs the `at_exit` blocks of a program that has called `exit`.
  static void run_exit_blocks();

  /// A callback's user data: a number that names the run and the statement, so that it cannot dangle.
  void* token(Id id) const;
  /// What every callback does. `memory` is a native kernel's buffer.
  static void called_back(void* token, Intent intent, cl_int status, const void* handle, uint32_t* memory = nullptr);

 private:
  enum class Delivery : uint8_t { pending, running, over, never };

  /// What a run knows about one operation. It is indexed by identity, never by handle, so nothing in it can be taken
  /// for a later object's.
  struct Slot {
    std::atomic<void*> handle = nullptr;  ///< Atomic for the sake of probes, which may race.
    uint32_t* host = nullptr;             ///< Its host memory.
    uint32_t* mapped = nullptr;
    Id end = Id::none;  ///< Of its block.
    bool stands_in = false;
    std::atomic<Delivery> callback = Delivery::pending;
    std::atomic<int64_t> units = -1;  ///< Of a sub-device, `partitionable_units` once it has been asked.
  };

  struct Result {
    cl_int code = CL_SUCCESS;
    uint64_t value = 0;
  };

  // executor.cpp
  void choose_cached_objects();
  void run_block(Id block);
  Id run_threads(Id first);
  void run_statement(Id id);
  Result host_action(Id id);
  bool may_go_on(Id id, Result result) const;
  void abandon(std::string_view why);
  void log(Record record);
  void prepare_host_memory(Id id);
  /// `expected` has a value for each cell.
  void check(Check what, Id subject, const uint32_t* memory, std::span<const uint32_t> expected);
  void check_poison(Check what, Id subject);
  void check_map_pointer(Id map);
  /// Counts a call of the function behind `described`, and has `make` make it.
  auto call(Call described, Kind subject, const auto& make) {
    const size_t function = function_index(described, subject);
    ++calls_;
    if (counted_) trace_buffer_.functions[function].fetch_add(1, std::memory_order_relaxed);
    return make(worker_context_.platform().functions[function]);
  }
  void check_reads(Id after);
  void check_at_end();
  void callback(Id id, Intent intent, cl_int status, const void* handle, uint32_t* memory);

  // perform.cpp
  class Invocation;
  /// Why the driver cannot make this call on these objects, if it cannot.
  std::string_view unsupported(Id id);
  Result perform(Id id);
  cl_uint units_of(Id device);

  WorkerContext& worker_context_;
  TraceBuffer& trace_buffer_;
  const Machine& plan_;
  const Program& program_;
  bool counted_;
  ById<Slot> slots_;
  std::array<std::string_view, max_devices> binaries_;
  uint64_t generation_;
  std::chrono::microseconds hold_;  ///< How long a slow native kernel takes.
  std::atomic<uint32_t> threads_ = 0;
  std::atomic<uint32_t> calls_ = 0;
};

}  // namespace cllife

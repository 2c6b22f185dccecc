#pragma once

#include "model/machine.hpp"
#include "runner/worker_context.hpp"

namespace cllife {

/// Starts counting the blocks of the heap: all that other threads allocate and free, and what this one does inside a
/// HeapWatch. Every allocation sets a bit of `sizes`. Call it once, on the main thread.
void count_heap_blocks(std::atomic<uint64_t>& sizes);

/// Counts the main thread's blocks for as long as it exists. What cllife allocates meanwhile, it must free meanwhile.
class HeapWatch {
 public:
  HeapWatch();
  HeapWatch(const HeapWatch&) = delete;
  HeapWatch& operator=(const HeapWatch&) = delete;
  ~HeapWatch();

  /// How many more blocks there are than at its start, once the driver has had time to free them.
  int64_t growth() const;

 private:
  int64_t before_;
};

/// Nothing that the specification leaves open could make a driver keep any of what the plan has made.
bool releases_everything(const Machine& plan);

/// Repeats `plan`, which has just run, for as long as the heap keeps growing. If it never stops, this leaves on the
/// trace buffer the bytes for each repeat and the stacks that allocated them. The trace there is the last repeat's.
void check_for_leak(WorkerContext& worker_context, const Machine& plan, LeakCheck depth);

}  // namespace cllife

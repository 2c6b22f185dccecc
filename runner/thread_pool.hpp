#pragma once

#include <semaphore.h>

#include <array>
#include <atomic>
#include <functional>
#include <thread>
#include <utility>

#include "model/program.hpp"
#include "runner/schedule.hpp"

namespace cllife {

/// Threads that are kept from one race to the next, since starting one costs as much as a whole program does.
/// They are never joined, so a thread pool must last as long as its process.
class ThreadPool {
 public:
  /// Runs `work(0)` here and the others on threads of their own. In parallel, all start at the same moment.
  void race(size_t count, Schedule schedule, const std::function<void(size_t)>& work);

 private:
  struct Member {
    bool hired = false;
    sem_t called;  ///< Unlike a wait of the C++ library, this does not spin first, which would take others' time.
    std::atomic<bool> busy = false;
  };
  void hire(size_t position);
  void start_together();

  std::array<Member, max_threads> members_;
  const std::function<void(size_t)>* work_ = nullptr;
  size_t count_ = 0;  ///< Of those that start together.
  std::atomic<size_t> arrived_ = 0;
};

}  // namespace cllife

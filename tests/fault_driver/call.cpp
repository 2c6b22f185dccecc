#include "tests/fault_driver/call.hpp"

#include <chrono>
#include <condition_variable>
#include <cstring>
#include <mutex>
#include <random>
#include <thread>
#include <utility>

#include "tests/fault_driver/sequence.hpp"

namespace cllife::fault_driver {
namespace {

constexpr unsigned worker_count = 2;
constexpr unsigned always = 16;

struct Shared {
  std::mutex lock;
  std::condition_variable work;
  std::condition_variable progress;
  std::vector<Task> worker_tasks;
  std::vector<Task> overdue_inputs;
  std::mt19937_64 random{settings().seed};
  unsigned lateness = 0;  // Out of `always`.
  bool workers_started = false;
};

// Never destroyed, since the workers outlive main().
Shared& shared() {
  static Shared& once = *new Shared;
  return once;
}

thread_local Call* current = nullptr;

// Sleeps on `signal` with the lock that the current Call holds.
void sleep_on(std::condition_variable& signal) {
  std::unique_lock held(shared().lock, std::adopt_lock);
  signal.wait(held);
  static_cast<void>(held.release());
}

void run_any(std::vector<Task>& tasks) {
  std::swap(tasks[random_below(tasks.size())], tasks.back());
  const Task task = std::move(tasks.back());
  tasks.pop_back();
  task();
}

[[noreturn]] void work() {
  const Call call("a worker");
  for (;;) {
    while (shared().worker_tasks.empty()) sleep_on(shared().work);
    run_any(shared().worker_tasks);
    run_inline_tasks();
  }
}

// The source may be out of scope by now. That has to show as wrong data, not as a sanitizer's report.
__attribute__((no_sanitize("address", "thread"))) void copy_unchecked(void* to, const void* from, std::size_t size) {
  for (std::size_t i = 0; i < size; ++i) static_cast<char*>(to)[i] = static_cast<const volatile char*>(from)[i];
}

}  // namespace

Call::Call(const char* name) : name(name), outer_(std::exchange(current, this)) {
  shared().lock.lock();
  follow_sequence(name);
}

Call::~Call() {
  shared().lock.unlock();
  current = outer_;
}

void illegal(const std::string& what) { die(std::string(current->name) + ": " + what); }

void require(Version least, Feature feature) {
  if (version() < least) illegal("needs OpenCL " + std::to_string(least / 10) + "." + std::to_string(least % 10));
  if (!has(feature)) illegal("needs " + std::string(feature_names[std::countr_zero(feature.bit)]));
}

unsigned random_below(unsigned bound) { return shared().random() % bound; }

void change_mood() {
  constexpr std::array<unsigned, 8> moods{0, 0, 0, 0, 1, 2, always / 2, always};
  shared().lateness = moods[random_below(moods.size())];
}

void post_inline(Task task) { current->tasks.push_back(std::move(task)); }

void post_to_worker(Task task) {
  if (!std::exchange(shared().workers_started, true)) {
    for (unsigned i = 0; i < worker_count; ++i) std::thread(work).detach();
  }
  if (one_in(64) && !fault("crash/gap")) {
    task = [delayed = std::move(task)] {
      pause_briefly();
      delayed();
    };
  }
  shared().worker_tasks.push_back(std::move(task));
  shared().work.notify_one();
}

void post(Task task) {
  if (random_below(always) < shared().lateness) return post_to_worker(std::move(task));
  post_inline(std::move(task));
}

void run_inline_tasks() {
  while (!current->tasks.empty()) run_any(current->tasks);
}

void unlocked(const Task& user_code) {
  shared().lock.unlock();
  user_code();
  shared().lock.lock();
}

void pause_briefly() {
  unlocked([] { std::this_thread::sleep_for(std::chrono::microseconds(100)); });
}

void wait_until(const std::function<bool()>& done) {
  run_inline_tasks();
  while (!done()) sleep_on(shared().progress);
}

void wake_waiters() { shared().progress.notify_all(); }

void copy_input(void* to, const void* from, std::size_t size, const std::shared_ptr<void>& owner) {
  std::memcpy(to, from, size);
  if (fault("inputs-copied")) {
    shared().overdue_inputs.emplace_back([to, from, size, owner] { copy_unchecked(to, from, size); });
  }
}

void copy_overdue_inputs() {
  while (!shared().overdue_inputs.empty()) run_any(shared().overdue_inputs);
}

}  // namespace cllife::fault_driver

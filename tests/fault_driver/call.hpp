// The driver's one lock, its random choices, and where and when its work runs.
// All driver code runs inside a Call, and so under the lock, unless it is passed to unlocked().
#pragma once

#include <CL/cl_icd.h>

#include <functional>
#include <memory>
#include <vector>

#include "tests/fault_driver/settings.hpp"

namespace cllife::fault_driver {

using Task = std::function<void()>;

// Ends the current API call with this code.
struct Error {
  cl_int code;
  void* object = nullptr;  // What the call returns all the same.
};

inline void check(bool condition, cl_int otherwise) {
  if (!condition) throw Error{otherwise};
}

// One stay in the driver: an API call, or a worker's life. Calls made from a callback nest.
class Call {
 public:
  explicit Call(const char* name);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  const char* name;
  std::vector<Task> tasks;

 private:
  Call* outer_;
};

// These abort, naming the current call: the application did something that it must not.
[[noreturn]] void illegal(const std::string& what);
void require(Version least, Feature feature = {});

unsigned random_below(unsigned bound);
inline bool one_in(unsigned odds) { return random_below(odds) == 0; }
// Redraws how often post() picks a worker. Mostly never, since waking a thread costs more than many calls.
void change_mood();

void post_inline(Task task);     // Runs in this thread, before the current call returns.
void post_to_worker(Task task);  // Runs on another thread.
void post(Task task);            // Either.
void run_inline_tasks();         // In random order.

void unlocked(const Task& user_code);
void pause_briefly();  // Unlocked, for about 100 microseconds.
void wait_until(const std::function<bool()>& done);
void wake_waiters();

// Copies an input that the caller may reuse on return. `owner` keeps `to` valid.
void copy_input(void* to, const void* from, std::size_t size, const std::shared_ptr<void>& owner);
// With the inputs-copied fault, copy_input() is put off until this is called, by the next API call.
void copy_overdue_inputs();

}  // namespace cllife::fault_driver

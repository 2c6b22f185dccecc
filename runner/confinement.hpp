#pragma once

#include <sched.h>

#include <map>

namespace cllife {

/// Those that the calling thread may run on.
cpu_set_t allowed_processors();

/// Puts all threads of this process on one processor, where one that is woken waits until the running one blocks, for
/// as long as it exists.
class Confinement {
 public:
  explicit Confinement(int processor);
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();
  /// False if the system has refused it for the thread that asked.
  bool holds() const { return holds_; }

 private:
  /// A driver or a user may have chosen these.
  struct Setting {
    cpu_set_t processors;
    int policy;
  };
  std::map<pid_t, Setting> before_;
  bool holds_ = false;
};

}  // namespace cllife

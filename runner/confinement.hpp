#pragma once

#include <sched.h>

#include <map>

namespace cllife {

/// Puts all threads of this process under Schedule::host_first for as long as it exists. Where the system refuses,
/// they go on as they were, which is a schedule too.
class Confinement {
 public:
  explicit Confinement(int processor);
  Confinement(const Confinement&) = delete;
  Confinement& operator=(const Confinement&) = delete;
  ~Confinement();

 private:
  /// A driver or a user may have chosen these.
  struct Setting {
    cpu_set_t processors;
    int policy;
  };
  std::map<pid_t, Setting> before_;
};

}  // namespace cllife

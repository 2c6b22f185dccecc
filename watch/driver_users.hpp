#pragma once

#include <chrono>
#include <map>
#include <string>

namespace cllife::watch {

/// Finds the descendants of this process that have loaded an OpenCL driver. It looks from outside, since a process that
/// has lost its environment has neither the layer nor the shim. One that lives for a few milliseconds may be missed.
class DriverUsers {
 public:
  struct User {
    std::string program;
    int own_pid = 0;  ///< As it sees it, in a namespace of its own.
    bool has_layer = false;
  };

  /// To be called often. It looks at young processes more often than at old ones.
  void look();
  const std::map<int, User>& found() const { return found_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Seen {
    bool is_descendant = false;
    Clock::time_point first;
    Clock::time_point next;
  };

  void examine(int pid);
  bool is_driver(const std::string& library);

  std::map<int, Seen> seen_;
  std::map<int, User> found_;
  std::map<std::string, bool> drivers_;
};

}  // namespace cllife::watch

#pragma once

#include <map>
#include <memory>
#include <string>

#include "watch/finding.hpp"

struct Dwfl;
struct Dwfl_Module;

namespace cllife::watch {

/// Turns return addresses into functions and lines, from the files on this machine alone.
class Symbols {
 public:
  /// One frame, or several where calls were inlined.
  const Stack& at(const std::string& module, uint64_t offset);

 private:
  struct Module {
    std::shared_ptr<Dwfl> session;
    Dwfl_Module* module = nullptr;
    std::map<uint64_t, Stack> known;
  };
  std::map<std::string, Module> modules_;
};

}  // namespace cllife::watch

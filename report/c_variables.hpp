#pragma once

#include <map>
#include <string>
#include <string_view>

#include "report/c_calls.hpp"

namespace cllife {

/// The globals of a C program. One is declared when it is first asked for, so the program has only those it needs.
class CVariables {
 public:
  CVariables(const Program& program, const CCalls& c) : program_(program), c_(c) {}

  void declare(const std::string& name, std::string declaration) { declarations_[name] = std::move(declaration); }
  /// The name of a variable about `id` that starts each attempt as 0.
  std::string state(std::string_view type, Id id, std::string_view what);
  std::string code(Id call) { return state("cl_int", call, "code"); }
  std::string answer(Id query);

  std::string declarations() const;
  const std::string& resets() const { return resets_; }

 private:
  const Program& program_;
  const CCalls& c_;
  std::map<std::string, std::string> declarations_;
  std::string resets_;
};

}  // namespace cllife

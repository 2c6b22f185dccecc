#pragma once

#include <string>

#include "model/machine.hpp"

namespace cllife {

enum class Dialect : uint8_t {
  c,
  cpp,      ///< C++17, which has no compound literals.
  excerpt,  ///< To be read: extension functions are called by name.
};

/// The calls of a program as C.
class CCalls {
 public:
  /// `marks_data`: each destructor and event callback is registered with user data of its own.
  CCalls(const Program& program, bool marks_data, Dialect dialect);

  /// Generated, so that none can be a word of C or of its library. None is the first root device.
  const std::string& name(Id id) const;
  std::string callback_name(Id id) const;
  /// Empty if the call has no host memory.
  std::string host_name(Id id) const;
  /// The call as an expression. Where it returns no error code, it leaves one in `err`, if it has one at all.
  std::string expression(Id id) const;
  /// The statements that declare its arrays and structures, in C++.
  std::string arguments(Id id) const;
  /// Empty where it is NULL.
  std::string user_data(Id id) const;
  /// The call takes `errcode_ret`, and the program passes one.
  bool sets_err(Id id) const;

 private:
  class Printer;

  const Program& program_;
  ById<std::string> names_;
  bool marks_data_;
  Dialect dialect_;
};

}  // namespace cllife

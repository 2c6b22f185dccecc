#pragma once

// The OpenCL functions that programs call, numbered, so that they can be looked up and counted.

#include <span>
#include <string_view>

#include "model/calls.hpp"

namespace cllife {

inline constexpr size_t max_functions = 192;

struct Function {
  std::string_view name;
  Support needs;  ///< The least of any call that makes it.

  bool is_extension() const {
    return name.ends_with("KHR") || name.ends_with("INTEL") || name.ends_with("ARM") || name.ends_with("APPLE");
  }
};

/// By name.
std::span<const Function> all_functions();
/// The position in `all_functions` of the function behind a call whose first operand has that kind.
size_t function_index(Call call, Kind subject);

/// The core functions that no program calls, each with the reason.
std::span<const std::pair<std::string_view, std::string_view>> functions_left_out();

}  // namespace cllife

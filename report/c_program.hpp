#pragma once

#include <string>

#include "report/c_calls.hpp"
#include "report/test_case.hpp"

namespace cllife {

/// The variables and callbacks of a test, and `attempt()`, which makes its calls. They lean on helpers such as `quit`.
std::string c_body(const TestCase& test, Dialect dialect);

}  // namespace cllife

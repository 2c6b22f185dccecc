#pragma once

#include <string>
#include <vector>

#include "report/test_case.hpp"

namespace cllife {

/// A test of what the rules require of `program` under every schedule, and of its `forbid` and `require` claims.
/// `warnings` gets a line for each claim that it cannot test, and for each that asks more than the specification.
TestCase test_of(const Program& program, std::vector<std::string>& warnings);

}  // namespace cllife

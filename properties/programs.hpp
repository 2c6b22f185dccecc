#pragma once

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "fuzz/generator.hpp"

namespace cllife {

/// Legal programs for a driver, without their clean-up. They shrink by the minimizer's steps, and so stay legal.
rc::Gen<Program> programs(Support support = Support::everything(), Avoidance avoidance = {});
rc::Gen<uint64_t> seeds();

/// How RapidCheck prints a counter-example: as a .life file.
void showValue(const Program& program, std::ostream& out);

/// Checks a property with the parameters in RC_PARAMS. On a failure RapidCheck prints the seed that replays it.
template <typename Property>
void expect_property(const Property& property) {
  EXPECT_TRUE(rc::check(testing::UnitTest::GetInstance()->current_test_info()->name(), property));
}

}  // namespace cllife

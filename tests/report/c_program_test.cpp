#include <fmt/format.h>

#include "fuzz/generator.hpp"
#include "fuzz/known.hpp"
#include "report/documents.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

std::string c_of(const Machine& plan) {
  return to_c({plan, {}, {Rule::crash, Verdict::violation, "", "nothing", "nothing"}});
}

Scratch::Result build_and_run(const std::string& code, const std::string& driver) {
  const Scratch scratch;
  scratch.file("repro.c", code);
  return scratch.shell(fmt::format("{} && OCL_ICD_VENDORS={} ./a.out", compile_reproducer("repro.c"), driver));
}

TEST(CProgram, OfRandomProgramsCompilesAndRuns) {
  Random random(11);
  std::bitset<call_count> covered;
  // Of many programs, those that make a call that none before has made.
  for (int round = 0; round < 20'000; ++round) {
    const Machine plan = generate(random, Support::everything());
    const auto before = covered;
    if (plan.terminates() && plan.program().ops.size() > 40) continue;
    for (const Op& op : plan.program().ops) covered.set(static_cast<size_t>(op.call));
    if (covered == before) continue;
    const auto result = build_and_run(c_of(plan), "$FAULTY");
    // After a termination a driver may refuse any call.
    ASSERT_TRUE(result.status == 0 || (plan.terminates() && result.status == 2)) << result.output << c_of(plan);
  }
  EXPECT_EQ(covered.count(), call_count - 3);
}

TEST(CProgram, SaysWhenAFeatureIsMissing) {
  const std::string code = c_of(plan_of("c = context; pipe c"));
  EXPECT_EQ(build_and_run(code, "$FAULTY CLLIFE_FAULT_WITHOUT=pipes").status, 77);
  EXPECT_EQ(build_and_run(code, "$FAULTY CLLIFE_FAULT_VERSION=1.2").status, 77);
  EXPECT_EQ(build_and_run(code, "/nowhere.so").status, 2);
}

TEST(CProgram, HasOnlyTheScaffoldingThatItNeeds) {
  EXPECT_THAT(
      c_of(plan_of("c = context; buffer c")),
      Not(testing::AnyOf(HasSubstr("pthread_create"), HasSubstr("atomic"), HasSubstr("kernel"), HasSubstr("fill("))));
}

}  // namespace
}  // namespace cllife

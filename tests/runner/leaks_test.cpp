#include "oracle/judge.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

Trace checked_on(Runner& runner, std::string_view text, LeakCheck depth = LeakCheck::full) {
  return runner.run(plan_of(text), Patience::full(false), Schedule::any, depth);
}

TEST(LeakCheck, GivesTheBytesOfEachRepeatAndWhereTheyWereAllocated) {
  Runner runner(faulty("driver-frees-memory"));
  const Trace trace =
      parse_trace(to_text(checked_on(runner, "c = context; sampler_with_properties c; sampler_with_properties c")));
  EXPECT_EQ(trace.leaked, 96);
  EXPECT_THAT(trace.frames, testing::Contains(HasSubstr("create_from_list")));
  EXPECT_THAT(runner.diagnostics().stacks.at(0).what, HasSubstr("96 bytes for each repeat"));
  const Judgement judgement = judge(trace);
  ASSERT_NE(judgement.accusation(), nullptr);
  EXPECT_EQ(judgement.accusation()->rule, Rule::driver_frees_memory);
  EXPECT_EQ(judgement.accusation()->verdict, Verdict::suspect);
  EXPECT_EQ(checked_on(runner, "c = context; buffer c").leaked, 0);
}

TEST(LeakCheck, WaitsForACacheToFill) {
  Runner runner(faulty("", {{"CLLIFE_FAULT_CACHE", "1000"}}));
  EXPECT_NE(checked_on(runner, "c = context; sampler c", LeakCheck::quick).leaked, 0);
  runner.restart();
  EXPECT_EQ(checked_on(runner, "c = context; sampler c").leaked, 0);
}

TEST(LeakCheck, PassesOverAProgramWhoseCommandsMayNeverEnd) {
  Runner runner(faulty("driver-frees-memory/reachable"));
  EXPECT_NE(checked_on(runner, "c = context; u = user_event c; set u").leaked, 0);
  EXPECT_EQ(checked_on(runner, "c = context; q = queue c; u = user_event c; marker q after u; fail u").leaked, 0);
}

TEST(LeakCheck, WaitsForARealDriversThreadsToFree) {
  Runner runner(choose_driver("pocl"));
  EXPECT_EQ(checked_on(runner, "c = context; q = queue c; b = buffer c; write q b; e = read q b; on_complete e").leaked,
            0);
}

}  // namespace
}  // namespace cllife

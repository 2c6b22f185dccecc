#include "fuzz/schedule_policy.hpp"

#include "tests/helpers.hpp"

namespace cllife {
namespace {

constexpr SchedulePolicy::Time period_start(1000 * SchedulePolicy::period);

TEST(SchedulePolicy, StartsInParallelAndThenKeepsInStepWithOtherWorkers) {
  const SchedulePolicy early(period_start - 7 * SchedulePolicy::period);
  const SchedulePolicy::Time born = period_start + SchedulePolicy::parallel_part;
  const SchedulePolicy late(born);
  EXPECT_EQ(early.at(born), Schedule::host_first);
  EXPECT_EQ(late.at(born), Schedule::parallel);
  for (const SchedulePolicy* schedule_policy : {&early, &late}) {
    EXPECT_EQ(schedule_policy->at(period_start + SchedulePolicy::period * 9 / 10), Schedule::seeded);
    EXPECT_EQ(schedule_policy->at(period_start + SchedulePolicy::period), Schedule::parallel);
  }
}

TEST(SchedulePolicy, KeepsProgramsWithThreadsForSchedulesThatInterleaveThem) {
  const std::vector plans{plan_of("thread { context }"), plan_of("context"), plan_of("device")};
  size_t bred = 0;
  const auto breed = [&] { return plans.at(bred++); };
  SchedulePolicy schedule_policy(period_start);
  Random random(1);
  EXPECT_EQ(schedule_policy.next(Schedule::host_first, random, breed).program(), plans[1].program());
  EXPECT_EQ(schedule_policy.next(Schedule::parallel, random, breed).program(), plans[0].program());
  EXPECT_EQ(schedule_policy.next(Schedule::parallel, random, breed).program(), plans[2].program());
}

TEST(SchedulePolicy, RunsAProgramWithThreadsAtOnceWhenEnoughAreWaiting) {
  const auto breed = [] { return plan_of("thread { context }"); };
  Random random(1);
  EXPECT_TRUE(SchedulePolicy(period_start).next(Schedule::host_first, random, breed).program().has(Call::thread));
}

TEST(SchedulePolicy, SometimesLetsAChildKeepItsParentsSeed) {
  const auto breed = [] { return plan_of("schedule seed=7 one_in=3; context"); };
  SchedulePolicy schedule_policy(period_start);
  Random random(1);
  int kept = 0;
  for (int child = 0; child < 100; ++child) {
    kept += static_cast<int>(schedule_policy.next(Schedule::seeded, random, breed).schedule() == Schedule(7, 3));
    EXPECT_EQ(schedule_policy.next(Schedule::parallel, random, breed).schedule(), Schedule::parallel);
  }
  EXPECT_THAT(kept, testing::AllOf(testing::Gt(5), testing::Lt(50)));
}

TEST(SchedulePolicy, GivesEachWorkerAProcessorOfItsOwnWhileThereAreEnough) {
  SchedulePolicy::Claims claims{};
  const auto allowed = [](int processor) { return processor == 1 || processor == 3; };
  EXPECT_EQ(SchedulePolicy::claim(claims, period_start, 3, allowed), 3);
  EXPECT_EQ(SchedulePolicy::claim(claims, period_start, 3, allowed), 1);
  EXPECT_EQ(SchedulePolicy::claim(claims, period_start, 3, allowed), 3);
  EXPECT_EQ(SchedulePolicy::claim(claims, period_start + SchedulePolicy::period, 1, allowed), 1);
}

}  // namespace
}  // namespace cllife

#include "fuzz/rota.hpp"

#include "tests/helpers.hpp"

namespace cllife {
namespace {

constexpr Rota::Time period_start(1000 * Rota::period);

TEST(Rota, StartsInParallelAndThenKeepsInStepWithOtherWorkers) {
  const Rota early(period_start - 7 * Rota::period);
  const Rota::Time born = period_start + Rota::parallel_part;
  const Rota late(born);
  EXPECT_EQ(early.at(born), Schedule::host_first);
  EXPECT_EQ(late.at(born), Schedule::parallel);
  for (const Rota* rota : {&early, &late}) {
    EXPECT_EQ(rota->at(period_start + Rota::period * 9 / 10), Schedule::host_first);
    EXPECT_EQ(rota->at(period_start + Rota::period), Schedule::parallel);
  }
}

TEST(Rota, KeepsProgramsWithThreadsForTheParallelPart) {
  const std::vector plans{plan_of("thread { context }"), plan_of("context"), plan_of("device")};
  size_t bred = 0;
  const auto breed = [&] { return plans.at(bred++); };
  Rota rota(period_start);
  EXPECT_EQ(rota.next(Schedule::host_first, breed).program(), plans[1].program());
  EXPECT_EQ(rota.next(Schedule::parallel, breed).program(), plans[0].program());
  EXPECT_EQ(rota.next(Schedule::parallel, breed).program(), plans[2].program());
}

TEST(Rota, RunsAProgramWithThreadsAtOnceWhenEnoughAreWaiting) {
  const auto breed = [] { return plan_of("thread { context }"); };
  EXPECT_TRUE(Rota(period_start).next(Schedule::host_first, breed).program().has(Call::thread));
}

TEST(Rota, GivesEachWorkerAProcessorOfItsOwnWhileThereAreEnough) {
  Rota::Claims claims{};
  const auto allowed = [](int processor) { return processor == 1 || processor == 3; };
  EXPECT_EQ(Rota::claim(claims, period_start, 3, allowed), 3);
  EXPECT_EQ(Rota::claim(claims, period_start, 3, allowed), 1);
  EXPECT_EQ(Rota::claim(claims, period_start, 3, allowed), 3);
  EXPECT_EQ(Rota::claim(claims, period_start + Rota::period, 1, allowed), 1);
}

}  // namespace
}  // namespace cllife

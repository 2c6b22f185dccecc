#include <fmt/format.h>

#include "campaign/folder.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

constexpr std::string_view racy = "c = context; q = queue c; e = marker q; release e";

TEST(Schedule, IsALineOfAProgramAndOfItsTrace) {
  for (Schedule schedule :
       {Schedule(4'000'000'000, 16), Schedule(Schedule::host_first), Schedule(Schedule::parallel)}) {
    const std::string text = fmt::format("schedule {}\ncontext", to_text(schedule));
    EXPECT_EQ(parse_program(to_text(parse_program(text))).schedule, schedule);
    EXPECT_EQ(parse_trace(to_text(run_on(faulty(), text))).schedule, schedule);
  }
  for (const char* bad : {"schedule", "schedule seed=1", "schedule seed=-1 one_in=2", "schedule seed=1 one_in=65536"})
    EXPECT_THAT(refusal([&] { parse_program(bad); }), HasSubstr("1: a schedule is"));
}

TEST(Schedule, WithTheSameSeedMostlyComesToTheSameEnd) {
  Runner runner(faulty("crash/gap"));
  const auto crashes = [&](Schedule schedule) {
    runner.restart(Birth::forked);
    return runner.run(plan_of(racy), Patience::full(false), schedule).ending == Ending::crash;
  };
  int shown = 0;
  int again = 0;
  for (uint32_t seed = 0; seed < 2000 && shown < 10; ++seed) {
    if (!crashes(Schedule(seed, 4))) continue;
    ++shown;
    again += static_cast<int>(crashes(Schedule(seed, 4)));
  }
  EXPECT_EQ(shown, 10);
  EXPECT_GE(again, 7);
}

TEST(Schedule, ThatARaceNeedsIsFoundAndWrittenIntoItsReproducers) {
  const Scratch scratch;
  scratch.file("racy.life", racy);
  const std::string driver = "export OCL_ICD_VENDORS=$FAULTY CLLIFE_FAULT=crash/gap; ";
  scratch.expect(driver + "cllife minimize racy.life --out bundle", 1, "schedule seed=");
  EXPECT_EQ(read_bundle(scratch / "bundle").item.plan.schedule().sort, Schedule::seeded);
  scratch.expect(driver + "cllife run bundle/repro.life", 1, "SIGSEGV");
  scratch.expect(driver + compile_reproducer("bundle/repro.c") + " && ./a.out", 1, "FAULT");
}

TEST(Schedule, LetsAThreadThatPollsGiveWay) {
  Runner runner(faulty("inputs-copied"));  // Its commands run late, on its workers.
  const Machine plan = plan_of("c = context; q = queue c; e = marker q; flush q; poll e");
  for (uint32_t seed = 0; seed < 50; ++seed)
    ASSERT_EQ(runner.run(plan, Patience::full(false), Schedule(seed, 1)).ending, Ending::complete);
}

}  // namespace
}  // namespace cllife

#include "campaign/throttling.hpp"

#include "campaign/backlog.hpp"
#include "fuzz/generator.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

using Trigger = std::function<bool(const Program&)>;

struct Shares {
  double triggering = 0;
  double with_barrier = 0;
};

/// A search on a made-up clock, in which a program takes a millisecond, or a hundred if it has the trigger.
Shares search(Throttling& throttling, const Trigger& triggers, int programs, double& now) {
  Random random(static_cast<uint64_t>(now) + 1);
  Shares shares;
  Filter filter({.throttles = throttling.throttles(now)});
  for (int i = 0; i < programs; ++i, now += 0.001) {
    filter.draw(random);
    const Machine plan = generate(random, Support::everything(), &filter);
    shares.with_barrier += plan.program().has(Call::barrier) ? 1.0 / programs : 0;
    if (!triggers(plan.program())) continue;
    shares.triggering += 1.0 / programs;
    throttling.charge("crash", features(plan.program()), {}, 0.1, now += 0.1);
    filter = Filter({.throttles = throttling.throttles(now)});
  }
  return shares;
}

TEST(Throttling, ThinsOutAPairAndSparesOtherUsesOfItsHalves) {
  const Trigger pair = [](const Program& program) {
    return program.has(Call::barrier) && program.has(Call::sub_buffer);
  };
  Throttling throttling(Support::everything(), {}, 1);
  double now = 0;
  Throttling idle(Support::everything(), {}, 1'000'000);
  const Shares usual = search(idle, pair, 2000, now);
  search(throttling, pair, 4000, now);
  const Shares later = search(throttling, pair, 4000, now);
  EXPECT_LT(later.triggering, usual.triggering / 6);
  for (const Throttle& throttle : throttling.throttles(now)) EXPECT_LE(throttle.odds, Throttling::most_odds);
  EXPECT_GT(later.with_barrier, usual.with_barrier / 3);
}

TEST(Throttling, EasesOffWhenNothingIsWasted) {
  Throttling throttling(Support::everything(), {}, 1);
  double now = 0;
  search(throttling, [](const Program& program) { return program.has(Call::barrier); }, 500, now);
  EXPECT_FALSE(throttling.throttles(now).empty());
  for (int minute = 0; minute < 60; ++minute) throttling.throttles(now += 60);
  EXPECT_TRUE(throttling.throttles(now).empty());
}

TEST(Throttling, LetsAGuessFadeWhileOtherFailuresGoOnWastingTime) {
  Throttling throttling(Support::everything(), {}, 1);
  const auto fail = [&](const char* kind, const std::string& call, double now) {
    const Program program = plan_of("c = context; q = queue c; b = buffer c; " + call).written();
    throttling.charge(kind, features(program), {std::from_range, features(program, Id{3}, program[Id{3}])}, 0.1, now);
  };
  fail("once", "fill q b refused=null_pointer", 0);
  const Feature guess = throttling.throttles(0).at(0).first;
  for (int second = 1; second < 60; ++second) fail("always", "read q b refused=out_of_bounds", second);
  EXPECT_THAT(throttling.throttles(60), testing::Not(testing::Contains(testing::Field(&Throttle::first, guess))));
  EXPECT_FALSE(throttling.throttles(60).empty());
  throttling.forget("always");
  EXPECT_TRUE(throttling.throttles(60).empty());
}

TEST(Throttling, BlamesTheCulpritOfAFailureThatSharesNothingWithItsKind) {
  Throttling throttling(Support::everything(), {}, 1);
  for (const char* call : {"read q b refused=out_of_bounds", "fill q b refused=null_pointer"}) {
    const Program program = plan_of(std::string("c = context; q = queue c; b = buffer c; ") + call).written();
    const std::vector<Feature> culprit(std::from_range, features(program, Id{3}, program[Id{3}]));
    throttling.charge("an enqueue returns CL_SUCCESS", features(program), culprit, 1, 0);
    const std::vector<Throttle> throttles = throttling.throttles(0);
    EXPECT_THAT(throttles, testing::Contains(testing::Field(&Throttle::first, testing::AnyOfArray(culprit)))) << call;
  }
}

TEST(Throttling, BlamesWhatCulpritsShareButNoCommonCall) {
  const auto stops = [](std::initializer_list<const char*> failing, const std::string& other) {
    const std::string scene = "c = context; q = queue c; b = buffer c; ";
    Throttling throttling(Support::everything(), {}, 1);
    for (const char* call : failing) {
      const Program program = plan_of(scene + call).written();
      throttling.charge("kind", features(program), {std::from_range, features(program, Id{3}, program[Id{3}])}, 1, 0);
    }
    const std::vector<Feature> present = features(plan_of(scene + other).written());
    return std::ranges::any_of(throttling.throttles(0), [&](const Throttle& one) {
      return std::ranges::contains(present, one.first) && std::ranges::contains(present, one.second);
    });
  };
  const std::string third = "marker q refused=null_in_list";
  EXPECT_FALSE(stops({"read q b refused=null_in_list"}, third));
  EXPECT_TRUE(stops({"read q b refused=null_in_list", "fill q b refused=null_in_list"}, third));
  EXPECT_FALSE(stops({"finish q", "finish q"}, "finish q"));
}

TEST(Throttling, DoesNotBlameThreadsAsSuchInASearchForRaces) {
  const auto thins_out_threads = [](bool racing) {
    Throttling throttling(Support::everything(), {{}, {}, racing}, 1);
    Random random(7);
    for (int failure = 0; failure < 12; ++failure)
      throttling.charge("race", features(generate_racing(random, Support::everything()).program()), {}, 1, 0);
    const Feature thread = features(plan_of("thread { }").written()).at(0);
    return std::ranges::any_of(throttling.throttles(0),
                               [&](const Throttle& one) { return one.first == thread && one.second == thread; });
  };
  EXPECT_TRUE(thins_out_threads(false));
  EXPECT_FALSE(thins_out_threads(true));
}

TEST(Backlog, GivesANewSymptomItsTurnBeforeAFlood) {
  Backlog backlog;
  const auto push = [&](const std::string& symptom) {
    const Machine plan = plan_of("context");
    backlog.push({{{plan}, Failure{plan, {}, {Rule::hang, Verdict::suspect, symptom, "", ""}}}, symptom, 0});
  };
  for (int i = 0; i < 5; ++i) push("flood");
  EXPECT_EQ(backlog.pop()->file, "flood");
  push("news");
  EXPECT_EQ(backlog.pop()->file, "news");
  EXPECT_EQ(backlog.size(), 4);
}

TEST(Backlog, GivesALeakFromANewPlaceItsTurnBeforeAFlood) {
  Backlog backlog;
  for (const char* place : {"flood", "flood", "flood", "news"}) {
    const Machine plan = plan_of("context");
    Failure leak{plan, {}, {Rule::driver_frees_memory, Verdict::suspect, "the heap grows", "", ""}};
    leak.trace.leaked = 8;
    leak.trace.frames = {"allocate", place};
    backlog.push({{{plan}, std::move(leak)}, place, 0});
  }
  EXPECT_NE(backlog.pop()->file, backlog.pop()->file);
}

}  // namespace
}  // namespace cllife

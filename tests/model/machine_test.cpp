// corpus/litmus/illegal has a program for each application rule. These are the finer points.

#include "model/payload.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

const std::string scene = "ctx = context; q = queue ctx; b = buffer ctx copy_host_ptr\n";

struct Pair {
  const char* name;
  const char* legal;
  const char* illegal;
  const char* rule;
};

class Legality : public testing::TestWithParam<Pair> {};

TEST_P(Legality, TurnsOnOneDifference) {
  EXPECT_EQ(refusal([] { plan_of(scene + GetParam().legal); }), "");
  EXPECT_THAT(refusal([] { plan_of(scene + GetParam().illegal); }),
              HasSubstr(std::string("2: illegal program (") + GetParam().rule));
}

INSTANTIATE_TEST_SUITE_P(
    , Legality,
    testing::Values(
        Pair{"EachThreadNeedsItsOwnReference", "retain b; thread { release b }; thread { count b; release b }",
             "thread { count b }; thread { release b }", "no-use-after-drop"},
        Pair{"FinishDoesNotJoinACallback", "e = marker q; c = on_complete e { count b }; flush q; await c; release b",
             "e = marker q; c = on_complete e { count b }; finish q; release b", "no-use-after-drop"},
        Pair{"AnEarlyCallbackNeedNotRunOnceItsContextMayBeGone",
             "e = marker q; c = on_running e; flush q; await c; release q; release ctx",
             "e = marker q; c = on_running e; release q; release ctx; await c", "early-callback-on-error"},
        Pair{"ATerminatedCommandProvesNothingAboutThoseBeforeIt",
             "r = queue ctx; u = user_event ctx; write q b; e = marker q after u; set u; wait e; read r b",
             "r = queue ctx; u = user_event ctx; write q b; e = marker q after u; fail u; wait e; read r b",
             "no-data-race"},
        Pair{"WhatACallMakesAndReleasesMayNotGoBehindAGate", "u = user_event ctx; marker q after u; set u; sub_devices",
             "u = user_event ctx; marker q after u; sub_devices; set u", "no-release-while-gated"},
        Pair{"OnlyEventsMayGoBehindAGate", "u = user_event ctx; e = marker q after u; release e; set u",
             "u = user_event ctx; marker q after u; release b; set u", "no-release-while-gated"},
        Pair{"AGateSetByACallbackIsOpenOnlyOnceThatIsAwaited",
             "u = user_event ctx; e = marker q; marker q after u; flush q; c = on_complete e { set u }; await c; "
             "release b",
             "u = user_event ctx; e = marker q; marker q after u; flush q; c = on_complete e { set u }; finish q; "
             "release b",
             "no-release-while-gated"},
        Pair{"ACallbackCannotOpenItsOwnGate",
             "u = user_event ctx; e = marker q; marker q after u; flush q; on_complete e { set u }; finish q",
             "u = user_event ctx; e = marker q after u; flush q; on_complete e { set u }; finish q", "no-wait-cycle"},
        Pair{"AnOutOfOrderQueueMayRunInOrder",
             "o = queue ctx out_of_order; u = user_event ctx; e = marker o; read o b after u; wait e; set u",
             "o = queue ctx out_of_order; u = user_event ctx; marker o after u; read o b blocking; set u",
             "no-wait-cycle"},
        Pair{"AReleaseInACallbackMustNotWaitForLaterWork", "e = read q b; on_complete e { release b }",
             "e = read q b; read q b; on_complete e { release b }", "release-blocks"},
        Pair{"PollingIsNoSynchronization", "s = svm ctx; e = fill q s; wait e; svm_free ctx s",
             "s = svm ctx; e = fill q s; flush q; poll e; svm_free ctx s", "svm-free-when-idle"},
        Pair{"ABlockingWriteNeedNotBeComplete", "o = queue ctx; write q b; finish q; read o b",
             "o = queue ctx; write q b blocking; read o b", "no-data-race"},
        Pair{"AQueueMayHoldWhatItsCommandsUsed", "d = on_destroy b; read q b blocking; release q; release b; await d",
             "d = on_destroy b; read q b blocking; release b; await d", "no-wait-cycle"},
        Pair{"ARunningCallbackOnAUserEventMayNeverRun", "u = user_event ctx; on_complete u { count b }",
             "u = user_event ctx; on_running u { count b }", "no-wait-cycle"},
        Pair{"AnImageOverHostMemoryMayBeMisaligned", "image_view ctx b",
             "h = buffer ctx use_host_ptr; image_view ctx h", "valid-call"},
        Pair{"AnUnmapNeedsItsMapToBeComplete", "m = map q b; wait m; unmap q m", "m = map q b; unmap q m",
             "map-discipline"},
        Pair{"AWaitThatListsAFailedUserEventShowsNothing",
             "u = user_event ctx; set u; m = map q b; wait u m; unmap q m",
             "u = user_event ctx; fail u; m = map q b; wait u m; unmap q m", "map-discipline"},
        Pair{"TheEnqueueOfASignalMayBlock", "s = semaphore ctx; u = user_event ctx; set u; signal q s after u",
             "s = semaphore ctx; u = user_event ctx; signal q s after u; set u", "no-wait-cycle"},
        Pair{"ASubmittedCallbackMayWaitForTheSet", "u = user_event ctx; c = on_submitted u; set u; await c",
             "u = user_event ctx; c = on_submitted u; await c; set u", "no-wait-cycle"},
        Pair{"ALaterFailureVoidsWhatACallbackWouldHaveShown",
             "o = queue ctx; u = user_event ctx; native q b; m = marker q after u; flush q; c = on_complete m; set u; "
             "await c; write o b",
             "o = queue ctx; u = user_event ctx; native q b; m = marker q after u; flush q; c = on_complete m; fail u; "
             "await c; write o b",
             "no-data-race"},
        Pair{"OnlyADefaultQueueThatExistsIsAskedFor", "d = device_queue ctx default; default_queue_of q d",
             "d = device_queue ctx; default_queue_of q d", "valid-call"},
        Pair{"AnImageNeedsItsBufferOwned", "v = image_view ctx b; release v; release b",
             "v = image_view ctx b; release b", "image-keeps-source"}),
    [](const auto& test) { return test.param.name; });

TEST(Machine, RefusesACallThatTheDriverLacks) {
  const char* program = "ctx = context; on_destroy ctx";
  EXPECT_THAT(refusal([&] { plan_of(program, {{2, 2}, {}}); }), HasSubstr("supported-call"));
  EXPECT_EQ(refusal([&] { plan_of(program, {{3, 0}, {}}); }), "");
}

TEST(Machine, LeavesEqualSubBuffersAndTheirDataToOpenCl12) {
  const auto refused = [](const char* rest, Version version) {
    return !refusal([&] { plan_of(scene + "s = sub_buffer b; " + rest, {version, {}}); }).empty();
  };
  EXPECT_FALSE(refused("sub_buffer b upper", {1, 1}));
  for (const char* rest : {"sub_buffer b", "write q s"}) {
    EXPECT_TRUE(refused(rest, {1, 1})) << rest;
    EXPECT_FALSE(refused(rest, {1, 2})) << rest;
  }
}

TEST(Machine, PredictsDataThroughCopiesAndKernels) {
  const Machine plan = plan_of(scene +
                               "c = buffer ctx; copy q b c; native q c; p = program ctx; build p; k = kernel p; "
                               "set_arg k c; launch q k; read q c");
  EXPECT_THAT(plan[Id{11}].expected, testing::ElementsAre(payload::value_of(Id{2}) + 2));
  EXPECT_TRUE(plan.predicts_data());
}

TEST(Machine, PredictsEachPartOfARangeByItself) {
  const Machine plan = plan_of(
      "c = context; q = queue c; b = buffer c size=256; w = write q b size=128; "
      "f = fill q b offset=64 size=128; read q b size=256");
  const uint32_t filled = payload::value_of(Id{4});
  EXPECT_THAT(plan[Id{5}].expected, testing::ElementsAre(payload::value_of(Id{3}), filled, filled, payload::unknown));
}

TEST(Machine, TakesASecondBuildOnlyWithNoKernelAttached) {
  const std::string built = "c = context; p = program c; build p; ";
  EXPECT_EQ(refusal([&] { plan_of(built + "build p"); }), "");
  EXPECT_THAT(refusal([&] { plan_of(built + "k = kernel p; build p"); }), HasSubstr("may still be attached"));
}

TEST(Machine, GivesARefusedCallNoEffect) {
  const std::string scene = "c = context; q = queue c; b = buffer c copy_host_ptr; ";
  EXPECT_THAT(plan_of(scene + "write q b refused=out_of_bounds; read q b")[Id{4}].expected,
              testing::ElementsAre(payload::value_of(Id{2})));
  EXPECT_NE(refusal([&] { plan_of(scene + "e = write q b refused=out_of_bounds; wait e"); }), "");
}

TEST(Machine, ReadsTheFirstFormatsSubBuffers) {
  const Machine plan = plan_of("life 1\nc = context; b = buffer c; s = sub_buffer b upper");
  EXPECT_EQ(plan.program()[Id{2}][Number::offset], 512);
}

TEST(Machine, PredictsNothingAboutRacingWrites) {
  EXPECT_FALSE(plan_of(scene + "thread { write q b }; thread { write q b }; read q b").predicts_data());
}

TEST(Machine, CleansUpInAnOrderThatIsItselfLegal) {
  const Machine plan = plan_of(scene + "u = user_event ctx; e = read q b after u; c = on_complete e; d = on_destroy b");
  const ById<std::string> names = names_of(plan.program());
  std::vector<std::string> added;
  for (const Op& op : plan.program().ops) {
    if (op.clean_up) added.push_back(statement_text(plan.program(), op, names));
  }
  EXPECT_THAT(added, testing::ElementsAre("set u", "flush q", "await c", "release e", "release u", "release b",
                                          "release q", "release ctx", "await d"));
}

TEST(Machine, LetsAProbeBreakTheRules) {
  EXPECT_EQ(refusal([] { plan_of("probe dropped-parent-query\n" + scene + "release b; retain b"); }), "");
}

}  // namespace
}  // namespace cllife

// Programs that crash or never exit, and what their traces say of the driver.

#include <gmock/gmock.h>

#include <csignal>

#include "tests/layer/watched.hpp"
#include "watch/ledger.hpp"

namespace cllife::watch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

TEST_F(Watched, AfterAKillOnlyTheSiteThatKeepsGrowingIsASuspect) {
  const Seen seen = watch(buggy("endless_loop"));
  ASSERT_THAT(seen.rules(), ElementsAre("no-leak")) << seen.err;
  EXPECT_EQ(seen.findings()[0]["count"], 590);
  EXPECT_EQ(seen.findings()[0]["stack"][0]["line"], seen.blamed_line());
  EXPECT_EQ(seen.status, 1);

  const Seen steady = watch(legal("endless_loop"));
  EXPECT_THAT(steady.rules(), ElementsAre()) << steady.err;
  EXPECT_EQ(steady.status, 128 + SIGKILL);
  const auto& live = steady.report["live"];
  ASSERT_EQ(live.size(), 4);
  EXPECT_EQ(live[0]["count"], 100);
  EXPECT_EQ(live[0]["bytes"], 25600);
  EXPECT_EQ(live[1]["count"], 90);
}

TEST_F(Watched, ASiteThatKeepsGrowingShowsTheHistoryOfAnObjectThatStayed) {
  const Seen seen = watch(buggy("endless_retains"));
  ASSERT_THAT(seen.rules(), ElementsAre("no-leak")) << seen.err;
  const auto& leak = seen.findings()[0];
  EXPECT_EQ(leak["references"], 1);
  EXPECT_EQ(leak["history"][0]["change"], 1);
  EXPECT_EQ(leak["history"][0]["stack"][0]["line"], seen.blamed_line());
}

TEST_F(Watched, MappingsThatKeepGrowingAreASuspect) {
  const Seen seen = watch(buggy("endless_maps"));
  ASSERT_THAT(seen.rules(), ElementsAre("no-leak")) << seen.err;
  EXPECT_EQ(seen.findings()[0]["object"]["kind"], "mapping");
  EXPECT_EQ(seen.findings()[0]["count"], 200);
  EXPECT_THAT(watch(legal("endless_maps")).rules(), ElementsAre());
}

TEST_F(Watched, AKilledProcessWithNoLedgerAndARunWithNoTraceAreStatusThree) {
  const std::string empties = "rm -r $CLLIFE_WATCH_FOLDER; ";
  const Seen killed = watch("sh -c " + word(empties + buggy("endless_loop") + "; true"));
  EXPECT_EQ(killed.status, 3);
  EXPECT_THAT(killed.err, HasSubstr("could not keep a list of its objects in TMPDIR"));
  const Seen traced = watch("sh -c " + word(empties + legal("one_release")), "--trace trace");
  EXPECT_EQ(traced.status, 3);
  EXPECT_THAT(traced.err, HasSubstr("TMPDIR cannot take it"));
}

TEST_F(Watched, ARunThatGivesNoTraceDoesNotLeaveAnEarlierOne) {
  ASSERT_EQ(watch(legal("one_release"), "--trace trace").status, 0);
  ASSERT_TRUE(fs::exists(path("trace")));
  watch("true", "--trace trace");
  EXPECT_FALSE(fs::exists(path("trace")));
}

TEST_F(Watched, CheckDoesNotPassATraceThatIsCut) {
  ASSERT_EQ(watch(legal("endless_loop"), "--trace trace").status, 128 + SIGKILL);
  const Seen checked = shell(word(CLLIFE) + " check trace");
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.out, HasSubstr("the program died of SIGKILL"));
}

TEST(Growth, ShowsInCommandsOrInTimeAndNotInWhatHasLevelledOff) {
  const Population site{.site = "", .count = 500, .peak = 500, .first = {0, 0}, .peaked = {500, 5000}};
  EXPECT_TRUE(site.keeps_growing({500, 99'000}));
  EXPECT_TRUE(site.keeps_growing({99'000, 5100}));
  EXPECT_FALSE(site.keeps_growing({99'000, 99'000}));
  const Population pool{.site = "", .count = 500, .peak = 500, .first = {7, 100}, .peaked = {7, 104}};
  EXPECT_FALSE(pool.keeps_growing({7, 104}));
}

TEST_F(Watched, ASignalListsTheLiveObjectsAndTheCommandGoesOn) {
  const Seen seen = watch(legal("asks_for_its_objects"));
  EXPECT_THAT(seen.err, testing::ContainsRegex("1 buffer +256 bytes +clCreateBuffer"));
  EXPECT_EQ(seen.status, 0);
}

TEST_F(Watched, WhatAnInstalledLibraryKeepsIsANote) {
  const Seen seen = watch(legal("context_of_a_library"));
  ASSERT_THAT(seen.rules(), ElementsAre("no-leak"));
  EXPECT_EQ(seen.findings()[0]["verdict"], "note");
}

TEST_F(Watched, ACrashOnAHandleThatWasNeverMadeIsTheProgramsEvenInAGrandchild) {
  const Seen seen = watch("sh -c " + word(buggy("wait_for_an_event_that_was_never_made") + "; true"), "--trace trace");
  ASSERT_THAT(seen.rules(), ElementsAre("handle-kind")) << seen.err;
  EXPECT_THAT(seen.err, HasSubstr("died of SIGSEGV in clWaitForEvents, which was given a handle (0x5a5a5a50)"));
  EXPECT_EQ(seen.findings()[0]["stack"][0]["line"], seen.blamed_line());
  EXPECT_THAT(shell(word(CLLIFE) + " check trace").out, Not(HasSubstr("suspect")));
}

TEST_F(Watched, ACrashInsideACallIsNamedAndItsTraceSuspectsTheDriver) {
  variables_ = "CRASH_IN_RELEASE=1 OPENCL_LAYERS=" + word(OTHER_LAYER);
  const Seen seen = watch(legal("one_release"), "--trace trace");
  ASSERT_THAT(seen.rules(), ElementsAre("crash")) << seen.err;
  EXPECT_EQ(seen.findings()[0]["stack"][0]["line"], seen.blamed_line());
  EXPECT_EQ(seen.status, 128 + SIGABRT);
  const Seen checked = shell(word(CLLIFE) + " check trace");
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, testing::AllOf(HasSubstr("suspect"), HasSubstr("SIGABRT during clReleaseMemObject")));
}

TEST_F(Watched, ACrashInTheProgramsOwnCallbackAccusesNoDriver) {
  const Seen seen = watch(buggy("crash_in_a_callback"), "--trace trace");
  EXPECT_THAT(seen.rules(), ElementsAre());
  EXPECT_THAT(seen.err, HasSubstr("is cut: the program died of SIGABRT"));
}

TEST_F(Watched, CheckSuspectsADestructorThatNeverRanThoughAllWasReleased) {
  for (const auto& [fault, status] : {std::pair("", 0), std::pair("mem-eventually-deleted", 1)}) {
    variables_ = "ASAN_OPTIONS=detect_leaks=0 OCL_ICD_VENDORS=" + word(FAULT_DRIVER) + " CLLIFE_FAULT=" + fault;
    ASSERT_EQ(watch(sanitized("destructor_that_is_not_awaited legal"), "--trace trace").status, 0);
    const Seen checked = shell(word(CLLIFE) + " check trace");
    EXPECT_EQ(checked.status, status) << checked.out << checked.err;
    EXPECT_THAT(checked.out, HasSubstr(fault));
  }
}

}  // namespace
}  // namespace cllife::watch

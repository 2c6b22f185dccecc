#include "oracle/judge.hpp"

#include "model/payload.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

using enum Rule;
constexpr Verdict suspect = Verdict::suspect;

Finding only_finding(const Trace& trace) {
  const Judgement judgement = judge(trace);
  EXPECT_EQ(judgement.findings.size(), 1);
  return judgement.findings.at(0);
}

TEST(Judge, ExplainsAnOrderByAMinimalChain) {
  const Finding finding =
      only_finding(scripted("ctx = context; buf = buffer ctx; slice = sub_buffer buf; buf_destructor = on_destroy buf; "
                            "slice_destructor = on_destroy slice; release buf; release slice",
                            "all, buf_destructor runs, slice_destructor runs"));
  std::vector<std::string> chain;
  std::ranges::transform(finding.reasons, std::back_inserter(chain), &Reason::text);
  EXPECT_THAT(chain,
              testing::ElementsAre(
                  "destructor slice_destructor is called before slice is deleted",
                  "slice is a sub-buffer of buf, so it is gone before the destructors of buf begin",
                  "destructor buf_destructor begins only when nothing keeps buf any more",
                  "but in the trace destructor buf_destructor begins before destructor slice_destructor begins"));
  EXPECT_THAT(finding.reasons[1].basis, HasSubstr("inferred from clReleaseMemObject"));
}

TEST(Judge, NamesTheStatusThatCameAtTheWrongTime) {
  const Finding finding = only_finding(scripted("ctx = context; q = queue ctx; mark = marker q; finish q; status mark",
                                                "up to finish, status gives CL_QUEUED"));
  EXPECT_EQ(finding.expected, "mark is complete once clFinish(q) returns");
  EXPECT_THAT(finding.observed, testing::EndsWith("gives CL_QUEUED"));
}

TEST(Judge, ACutTraceProvesNoAbsence) {
  const char* program =
      "ctx = context; buf = buffer ctx; buf_destructor = on_destroy buf; release buf; await buf_destructor";
  EXPECT_TRUE(judge(scripted(program, "up to release, await is entered")).findings.empty());
  const Finding finding =
      only_finding(scripted(program, "up to release, await is entered", latest_version, Ending::hang));
  EXPECT_EQ(finding.rule, mem_eventually_deleted);
  EXPECT_EQ(finding.verdict, suspect);
}

TEST(Judge, ACrashIsAViolationUnlessItsLegalityIsInferred) {
  EXPECT_EQ(
      only_finding(scripted("ctx = context; buf = buffer ctx", "ctx, buf is entered", latest_version, Ending::crash))
          .verdict,
      Verdict::violation);
  const char* drops_itself =
      "ctx = context; gate = user_event ctx; when_done = on_complete gate { release gate }; set gate";
  EXPECT_EQ(
      only_finding(scripted(drops_itself, "up to when_done, set is entered, when_done begins, release, when_done ends",
                            latest_version, Ending::crash))
          .verdict,
      suspect);
}

TEST(Judge, TheWeakestPremiseDecidesTheVerdict) {
  const auto verdict = [](const Trace& trace) { return judge(trace).findings.at(0).verdict; };
  EXPECT_EQ(verdict(scripted("sub_device", "sub_device with CL_INVALID_VALUE")), Verdict::inconclusive);
  EXPECT_EQ(
      verdict(scripted("ctx = context; q = queue ctx; mark = marker q; finish q; release q; thread { queue_of mark }",
                       "up to release, thread is entered, queue_of with CL_INVALID_VALUE")),
      Verdict::note);
  const char* builds = "ctx = context; prog = program ctx; building = build prog notify { kernel prog }";
  EXPECT_EQ(verdict(scripted(
                builds, "up to building, building begins gives 2, kernel with CL_INVALID_PROGRAM_EXECUTABLE", {1, 2})),
            Verdict::suspect);
  EXPECT_EQ(verdict(scripted(
                builds, "up to building, building begins gives 2, kernel with CL_INVALID_PROGRAM_EXECUTABLE", {3, 0})),
            Verdict::violation);
  EXPECT_EQ(
      verdict(scripted("part = sub_device; ctx = context part; q = queue ctx; release q; release part; buffer ctx",
                       "up to release, release, buffer is entered", latest_version, Ending::crash)),
      Verdict::suspect);
}

TEST(Judge, AHangThatDependsOnTheNeighbourOfATerminatedCommandIsANote) {
  const std::string scene =
      "ctx = context; q = queue ctx; gate = user_event ctx; marker q after gate; neighbour = marker q; flush q; ";
  for (const auto& [rest, script] :
       {std::pair("other = user_event ctx; when_done = on_complete neighbour { set other }; fail gate; wait other",
                  "up to when_done, fail, wait is entered"),
        std::pair("doomed = marker q after gate; flush q; when_done = on_complete doomed; fail gate; await when_done; "
                  "wait neighbour",
                  "up to fail, when_done runs with -1, await, wait is entered")}) {
    const Trace trace = scripted(scene + rest, script, latest_version, Ending::hang);
    EXPECT_EQ(judge(trace).findings.at(0).verdict, Verdict::note) << rest;
  }
}

TEST(Judge, OnlyEqualSubBuffersMayShareAHandleInOpenCl11) {
  const auto accused = [](const std::string& place, Version version) {
    const Trace trace =
        scripted("ctx = context; buf = buffer ctx; first = sub_buffer buf; second = sub_buffer buf " + place,
                 "up to buf, first gives 9, second gives 9", version);
    return judge(trace).accusation() != nullptr;
  };
  EXPECT_FALSE(accused("", {1, 1}));
  EXPECT_TRUE(accused("upper", {1, 1}));
  EXPECT_TRUE(accused("", {1, 2}));
}

TEST(Judge, ASetThatIsInDoubtExcusesOnlyWhatWaitsForIt) {
  const std::string scene =
      "ctx = context; q = queue ctx; gate = user_event ctx; marker q after gate; neighbour = marker q; flush q; "
      "sound = context; held_queue = queue sound; free_queue = queue sound; other = user_event sound; "
      "when_done = on_complete neighbour { set other }; held = marker held_queue after other; flush held_queue; fail "
      "gate; ";
  const auto verdict = [&](const char* rest, const std::string& script) {
    const Trace trace =
        scripted(scene + rest, "up to when_done, held, flush, fail, " + script, latest_version, Ending::hang);
    return judge(trace).findings.at(0).verdict;
  };
  EXPECT_EQ(verdict("finish held_queue", "finish is entered"), Verdict::note);
  EXPECT_EQ(verdict("marker free_queue after held; finish free_queue", "marker, finish is entered"), Verdict::note);
  EXPECT_EQ(verdict("later = on_complete held; await later", "later, await is entered"), Verdict::note);
  EXPECT_EQ(verdict("marker free_queue; finish free_queue", "marker, finish is entered"), Verdict::suspect);
}

TEST(Judge, LackOfResourcesIsInconclusive) {
  EXPECT_EQ(only_finding(scripted("ctx = context; buffer ctx", "ctx, buffer with CL_OUT_OF_RESOURCES")).verdict,
            Verdict::inconclusive);
}

TEST(Judge, ACommandThatFailedForLackOfResourcesNeedNotHaveWaited) {
  const char* program =
      "ctx = context; q = queue ctx; gate = user_event ctx; mark = marker q after gate; status mark; fail gate";
  EXPECT_EQ(judge(scripted(program, "up to mark, status gives CL_OUT_OF_RESOURCES, fail")).accusation(), nullptr);
}

TEST(Judge, AnErrorAfterATerminationIsANote) {
  EXPECT_EQ(
      only_finding(
          scripted("ctx = context; q = queue ctx; gate = user_event ctx; marker q after gate; fail gate; buffer ctx",
                   "up to fail, buffer with CL_INVALID_CONTEXT"))
          .verdict,
      Verdict::note);
}

TEST(Judge, WhatFollowsACommandsLackOfResourcesIsInconclusive) {
  const Judgement judgement =
      judge(scripted("ctx = context; q = queue ctx; mark = marker q; when_done = on_complete mark; wait mark",
                     "up to when_done, when_done runs with CL_OUT_OF_RESOURCES, wait with "
                     "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST"));
  EXPECT_EQ(judgement.findings.size(), 2);
  EXPECT_EQ(judgement.accusation(), nullptr);
}

TEST(Judge, ACallbackNeedNotComeIfItsFlushFailedForLackOfResources) {
  const char* program =
      "other = context terminable; terminate other; "
      "ctx = context; q = queue ctx; mark = marker q; when_done = on_complete mark; finish q; await when_done";
  const auto accused = [&](const std::string& finish) {
    const Trace trace =
        scripted(program, "up to when_done, " + finish + ", await is entered", latest_version, Ending::hang);
    return judge(trace).accusation() != nullptr;
  };
  EXPECT_TRUE(accused("finish"));
  EXPECT_FALSE(accused("finish with CL_OUT_OF_RESOURCES"));
}

TEST(Judge, AHangIsOnlyANoteWhereTheCommandsFateIsOpen) {
  const std::string scene =
      "ctx = context; q = queue ctx; gate = user_event ctx; held = marker q after gate; later = marker q; ";
  const auto verdict = [&](const std::string& rest, const std::string& script) {
    return only_finding(scripted(scene + rest, script + ", wait is entered", latest_version, Ending::hang)).verdict;
  };
  EXPECT_EQ(verdict("fail gate; wait held", "up to fail"), suspect);
  EXPECT_EQ(verdict("fail gate; wait later", "up to fail"), Verdict::note);
  EXPECT_EQ(verdict("set gate; release q; wait later", "up to release"), suspect);
  EXPECT_EQ(verdict("set gate; release q; release ctx; wait later", "up to release, release"), Verdict::note);
}

TEST(Judge, AnEarlyCallbackMayBeLostWithItsContext) {
  const char* program =
      "ctx = context; q = queue ctx; release ctx; mark = marker q; when_done = on_complete mark; release q; "
      "when_submitted = on_submitted mark; await when_done; await when_submitted";
  EXPECT_EQ(judge(scripted(program, "up to when_submitted, when_done runs with -1, await, await is entered",
                           latest_version, Ending::hang))
                .accusation(),
            nullptr);
}

TEST(Judge, AllowsErrorsThatTheSpecificationLists) {
  EXPECT_EQ(judge(scripted("ctx = context; gate = user_event ctx; set_running gate; set gate",
                           "up to gate, set_running is entered, set, set_running returns with CL_INVALID_OPERATION"))
                .accusation(),
            nullptr);
  EXPECT_EQ(judge(scripted("ctx = context; q = queue ctx; mark = marker q; finish q; release q; queue_of mark",
                           "up to release, queue_of with CL_INVALID_COMMAND_QUEUE"))
                .accusation(),
            nullptr);
  EXPECT_EQ(judge(scripted("root = device; retain root", "root, retain with CL_INVALID_DEVICE", {1, 2})).accusation(),
            nullptr);
  EXPECT_NE(judge(scripted("root = device; retain root", "root, retain with CL_INVALID_DEVICE", {3, 0})).accusation(),
            nullptr);
}

TEST(Judge, TheVersionDecidesWhatIsStated) {
  const char* write = "ctx = context; q = queue ctx; buf = buffer ctx; ev = write q buf blocking; status ev";
  EXPECT_TRUE(judge(scripted(write, "up to ev, status gives CL_RUNNING", {1, 2})).findings.empty());
  EXPECT_EQ(only_finding(scripted(write, "up to ev, status gives CL_RUNNING", {2, 2})).rule, completion_synchronizes);
  EXPECT_EQ(
      only_finding(scripted("ctx = context; buffer ctx; buffer ctx", "ctx, buffer gives 9, buffer gives 9", {1, 2}))
          .verdict,
      suspect);
}

TEST(Judge, WrongDataIsBlamedOnWhatWasDropped) {
  const auto rule_for = [](const char* program, uint32_t seen) {
    Trace trace = scripted(program, "all");
    trace.records.push_back({.tag = Tag::data, .op = Id{3}, .code = 300, .value = seen});
    return only_finding(trace).rule;
  };
  EXPECT_EQ(rule_for("ctx = context; q = queue ctx; buf = buffer ctx; read q buf; release buf; finish q", 1),
            inflight_keeps_alive);
  EXPECT_EQ(rule_for("ctx = context; q = queue ctx; buf = buffer ctx; read q buf; flush q; finish q", 1),
            completion_synchronizes);
  EXPECT_EQ(
      rule_for("ctx = context; q = queue ctx; buf = buffer ctx; read q buf; flush q; finish q", payload::scribble),
      inputs_copied);
}

TEST(Judge, AProbeYieldsOnlyNotes) {
  Trace trace = scripted("ctx = context; release ctx; retain ctx", "up to release, retain is entered", latest_version,
                         Ending::crash);
  trace.origin = Origin::probe;
  trace.question = dropped_parent_query;
  EXPECT_EQ(only_finding(trace).verdict, Verdict::note);
}

}  // namespace
}  // namespace cllife

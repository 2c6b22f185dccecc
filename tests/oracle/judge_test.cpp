// Traces in pairs: one that a rule accepts, often a liberty that PoCL never takes, and one that it rejects.

#include "oracle/judge.hpp"

#include "model/payload.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

struct Pair {
  const char* name;
  const char* program;
  const char* accepted;
  const char* rejected;
  Rule rule;
  Verdict verdict = Verdict::violation;
};

class Rules : public testing::TestWithParam<Pair> {};

TEST_P(Rules, AcceptOneTraceAndRejectTheOther) {
  const Pair& pair = GetParam();
  const Judgement accepted = judge(scripted(pair.program, pair.accepted), Rigour::cross_check);
  for (const Finding& finding : accepted.findings) EXPECT_EQ(finding.verdict, Verdict::note) << finding.observed;
  const Judgement rejected = judge(scripted(pair.program, pair.rejected), Rigour::cross_check);
  ASSERT_NE(rejected.accusation(), nullptr);
  EXPECT_EQ(info(rejected.accusation()->rule).id, info(pair.rule).id);
  EXPECT_EQ(to_string(rejected.accusation()->verdict), to_string(pair.verdict));
  EXPECT_GE(rejected.accusation()->reasons.size(), 2);
}

using enum Rule;
constexpr Verdict suspect = Verdict::suspect;

// clang-format off
INSTANTIATE_TEST_SUITE_P(, Rules, testing::Values(
    Pair{"OwnedObjectWorks", "c = context; retain c; release c; buffer c", "0 1 2 3", "0 1 2 3:-34", owned_stays_valid},
    Pair{"CountMayBeHigh", "c = context; retain c; count c", "0 1 2=7", "0 1 2=1", refcount_floor, suspect},
    Pair{"CountMayMissARacingRetain", "c = context; retain c; count c", "0 1( 2=1 1)", "0 1( 2=0 1)", refcount_floor, suspect},
    Pair{"DestructorMayRunInsideTheRelease", "c = context; b = buffer c; d = on_destroy b; r = release b", "c b d r( d! r)", "c b d d! r", destructor_after_release},
    Pair{"HandleMayReturnOnceTheDropIsEntered", "c = context; a = buffer c; r = release a; b = buffer c", "c a=9 r( b=9 r)", "c a=9 b=9 r", handle_unique},
    Pair{"ParentQueryIsOpenOnceDropped", "c = context; p = buffer c; s = sub_buffer p; r = release p; g = parent_of s", "c p s r g=0", "c p s g=0 r", handle_unique},
    Pair{"NullIsRefused", "c = context; q = queue c; read_null q", "0 1 2:-38", "0 1 2", null_handle_error},
    Pair{"SpoiledCallIsRefused", "c = context; q = queue c; b = buffer c; read q b refused=out_of_bounds", "0 1 2 3:-30", "0 1 2 3", refused_call_is_inert},
    Pair{"RefusalNamesAnErrorThatApplies", "c = context; q = queue c; marker q refused=count_without_list", "0 1 2:-57", "0 1 2:-30", refused_call_is_inert},
    Pair{"CommandBufferHoldsWhatItRecords", "c = context; q = queue c; b = buffer c; d = on_destroy b; m = command_buffer q holding; f = record_fill m b; z = finalize m; r = release b; s = submit q m", "c q b d m f z r s d!", "c q b d m f z r d! s", command_buffer_lifetime, suspect},
    Pair{"RootCountIsOne", "d = device; retain d; count d", "0 1 2=1", "0 1 2=2", root_device_fixed},
    Pair{"QueueKeepsSubDevice", "d = sub_device; c = context d; q = queue c; release d; marker q", "0 1 2 3 4", "0 1 2 3 4:-33", subdevice_outlives_users},
    Pair{"DefaultQueueIsTheSame", "c = context; q = device_queue c default; default_queue_again c q", "0 1 2=2", "0 1 2=9", default_queue_shared},
    Pair{"ContextMayGoBeforeItsBuffersDestructor", "c = context; b = buffer c; d = on_destroy c; e = on_destroy b; release c; r = release b", "c b d e 4 r d! e!", "c b d e 4 d! r e!", context_outlives_children},
    Pair{"ContextDestructorsAreAStack", "c = context; a = on_destroy c; b = on_destroy c; r = release c", "c a b r b! a!", "c a b r a! b!", context_destructor_lifo},
    Pair{"ErrorCallbackMayOutlastTheRelease", "c = context notify; d = on_destroy c; r = release c", "c d r c! d!", "c d r d! c!", context_notify_stops},
    Pair{"QueueDropFailsNoCommand", "c = context; q = queue c; e = marker q; release q; status e", "0 1 2 3 4=2", "0 1 2 3 4=-36", queue_outlives_commands, suspect},
    Pair{"DestructorMayBeatTheStatus", "c = context; q = queue c; b = buffer c; d = on_destroy b; n = native q b; r = release b; s = status n", "c q b d n r n! d! s=1", "c q b d n r n{ d! n}", inflight_keeps_alive, suspect},
    Pair{"SubBufferGoesFirst", "c = context; p = buffer c; s = sub_buffer p; a = on_destroy p; b = on_destroy s; release p; release s", "c p s a b 5 6 b! a!", "c p s a b 5 6 a! b!", subbuffer_keeps_parent, suspect},
    Pair{"RacingRegistrationsHaveNoOrder", "c = context; m = buffer c; a = on_destroy m; b = on_destroy m; r = release m", "c m a( b a) r a! b!", "c m a b r a! b!", mem_destructor_lifo},
    Pair{"StampsOnTwoThreadsProveLess", "c = context; m = buffer c; a = on_destroy m; b = on_destroy m; r = release m", "c m a b r b{@1 a!@2 b}@1", "c m a b r a!@1 b!@2", mem_destructor_lifo, suspect},
    Pair{"CloneWorksWithoutItsSource", "c = context; p = program c; k = kernel p; t = clone k; release k; count t", "0 1 2 3 4 5=1", "0 1 2 3 4 5:-48", clone_independent},
    Pair{"KernelBlocksRebuild", "c = context; p = program c; k = kernel p; rebuild p k", "0 1 2 3:-59", "0 1 2 3", kernel_keeps_program},
    Pair{"ProgramOutlastsItsKernel", "c = context; p = program c; k = kernel p; d = on_destroy p; release p; r = release k", "c p k d 4 r( d! r)", "c p k d 4 d! r", kernel_keeps_program, suspect},
    Pair{"ProgramCallbackMayBeRefused", "c = context; p = program c; a = on_destroy p; b = on_destroy p; r = release p", "c p a:-59 b:-59 r", "c p a b r a! b!", program_release_lifo},
    Pair{"BuildIsOverInItsCallback", "c = context; p = program c; b = build p notify { s = build_status p }", "c p b( b{ s=0 b} b)", "c p b b{ s=-3 b}", build_callback},
    Pair{"DroppedEventStillOrders", "c = context; q = queue c out_of_order; a = native q; b = marker q after a; r = release a; s = status b", "c q a b r a! s=0", "c q a b r s=0 a!", event_outlives_use, suspect},
    Pair{"GateHoldsItsCommand", "c = context; q = queue c; u = user_event c; e = marker q after u; s = status e; x = set u", "c q u e x( s=0 x)", "c q u e s=0 x", event_status_order},
    Pair{"QueueKeepsItsOrderUntilAFailure", "c = context; q = queue c; u = user_event c; a = marker q after u; b = marker q; s = status b; t = status a; x = fail u", "c q u a b x s=-1 t=3", "c q u a b s=0 t=3 x", event_status_order, suspect},
    Pair{"GateHoldsUntilTheContextIsDropped", "c = context; q = queue c; u = user_event c; e = marker q after u; s = status e; x = set u; release q; release c", "c q u e x 6 7 s=-1", "c q u e s=0 x 6 7", event_status_order},
    Pair{"StatusMaySkipButNotGoBack", "c = context; q = queue c; e = marker q; status e; status e", "0 1 2 3=3 4=0", "0 1 2 3=1 4=3", event_status_order, suspect},
    Pair{"RacingEnqueuesTakeEitherOrder", "c = context; q = queue c; a = native q; b = native q", "c q a( b a) b! a!", "c q a( b a) a{ b! a}", event_status_order, suspect},
    Pair{"CallbacksComeInAnyOrderAndAfterFinish", "c = context; q = queue c; e = marker q; a = on_submitted e; b = on_complete e; f = finish q", "c q e a b f b! a!:2", "c q e a b f b! a!:2 b!", event_callback_delivered, suspect},
    Pair{"CallbackIsHandedItsOwnStatus", "c = context; q = queue c; e = marker q; a = on_submitted e", "c q e a( a!:2 a)", "c q e a( a! a)", event_callback_status},
    Pair{"RunningOnAUserEventIsOpen", "c = context; u = user_event c; a = on_running u; b = on_complete u; x = fail u", "c u a b x a! b!:-1", "c u a b x b!", event_callback_status, suspect},
    Pair{"FinishCoversOnlyEarlierCommands", "c = context; q = queue c; e = marker q; f = finish q; s = status e", "c q e( f e) s=2", "c q e f s=2", completion_synchronizes},
    Pair{"AWaiterMayGetAnyError", "c = context; q = queue c; u = user_event c; e = marker q after u; fail u; status e", "0 1 2 3 4 5=-14", "0 1 2 3 4 5=0", user_event_once, suspect},
    Pair{"UserEventIsSetOnce", "c = context; u = user_event c; set u; set_again u", "0 1 2 3:-59", "0 1 2 3", user_event_once},
    Pair{"NativeKernelEndsWithinItsCommand", "c = context; q = queue c; n = native q; s = status n", "c q n( n! n) s=0", "c q n n{ s=0 n}", host_function_is_command, suspect},
    Pair{"ThreadsMayRetain", "c = context; thread { retain c }", "0 1( 2 1)", "0 1( 2:-34", api_thread_safe},
    Pair{"TerminatedContextRefuses", "c = context terminable; q = queue c; terminate c; marker_terminated q", "0 1 2 3:-1121", "0 1 2 3", terminate_context}),
    [](const auto& test) { return test.param.name; });
// clang-format on

Finding only_finding(const Trace& trace) {
  const Judgement judgement = judge(trace);
  EXPECT_EQ(judgement.findings.size(), 1);
  return judgement.findings.at(0);
}

TEST(Judge, ExplainsAnOrderByAMinimalChain) {
  const Finding finding = only_finding(
      scripted("c = context; p = buffer c; s = sub_buffer p; a = on_destroy p; b = on_destroy s; release p; release s",
               "c p s a b 5 6 a! b!"));
  std::vector<std::string> chain;
  std::ranges::transform(finding.reasons, std::back_inserter(chain), &Reason::text);
  EXPECT_THAT(chain, testing::ElementsAre("destructor b is called before s is deleted",
                                          "s is a sub-buffer of p, so it is gone before the destructors of p begin",
                                          "destructor a begins only when nothing keeps p any more",
                                          "but in the trace destructor a begins before destructor b begins"));
  EXPECT_THAT(finding.reasons[1].basis, HasSubstr("inferred from clReleaseMemObject"));
}

TEST(Judge, NamesTheStatusThatCameAtTheWrongTime) {
  const Finding finding =
      only_finding(scripted("c = context; q = queue c; e = marker q; finish q; status e", "0 1 2 3 4=3"));
  EXPECT_EQ(finding.expected, "e is complete once clFinish(q) returns");
  EXPECT_THAT(finding.observed, testing::EndsWith("gives CL_QUEUED"));
}

TEST(Judge, ACutTraceProvesNoAbsence) {
  const char* program = "c = context; b = buffer c; d = on_destroy b; release b; w = await d";
  EXPECT_TRUE(judge(scripted(program, "0 1 2 3 w(")).findings.empty());
  const Finding finding = only_finding(scripted(program, "0 1 2 3 w(", latest_version, Ending::hang));
  EXPECT_EQ(finding.rule, mem_eventually_deleted);
  EXPECT_EQ(finding.verdict, suspect);
}

TEST(Judge, ACrashIsAViolationUnlessItsLegalityIsInferred) {
  EXPECT_EQ(only_finding(scripted("c = context; b = buffer c", "c b(", latest_version, Ending::crash)).verdict,
            Verdict::violation);
  const char* drops_itself = "c = context; u = user_event c; d = on_complete u { r = release u }; s = set u";
  EXPECT_EQ(only_finding(scripted(drops_itself, "c u d s( d{ r d}", latest_version, Ending::crash)).verdict, suspect);
}

TEST(Judge, TheWeakestPremiseDecidesTheVerdict) {
  const auto verdict = [](const Trace& trace) { return judge(trace).findings.at(0).verdict; };
  EXPECT_EQ(verdict(scripted("sub_device", "0:-30")), Verdict::inconclusive);
  EXPECT_EQ(verdict(scripted("c = context; q = queue c; e = marker q; finish q; release q; thread { queue_of e }",
                             "0 1 2 3 4 5( 6:-30")),
            Verdict::note);
  const char* builds = "c = context; p = program c; build p notify { kernel p }";
  EXPECT_EQ(verdict(scripted(builds, "0 1 2 2{=2 3:-45", {1, 2})), Verdict::suspect);
  EXPECT_EQ(verdict(scripted(builds, "0 1 2 2{=2 3:-45", {3, 0})), Verdict::violation);
  EXPECT_EQ(verdict(scripted("s = sub_device; c = context s; q = queue c; release q; release s; buffer c",
                             "0 1 2 3 4 5(", latest_version, Ending::crash)),
            Verdict::suspect);
}

TEST(Judge, AHangThatDependsOnTheNeighbourOfATerminatedCommandIsANote) {
  const std::string scene = "c = context; q = queue c; g = user_event c; marker q after g; b = marker q; flush q; ";
  for (const auto& [rest, script] :
       {std::pair("u = user_event c; on_complete b { set u }; fail g; wait u", "6 7 9 10("),
        std::pair("m = marker q after g; flush q; k = on_complete m; fail g; await k; wait b",
                  "6 7 8 9 8!=7:-1 10 11(")}) {
    const Trace trace = scripted(scene + rest, std::string("0 1 2 3 4 5 ") + script, latest_version, Ending::hang);
    EXPECT_EQ(judge(trace).findings.at(0).verdict, Verdict::note) << rest;
  }
}

TEST(Judge, OnlyEqualSubBuffersMayShareAHandleInOpenCl11) {
  const auto accused = [](const std::string& second, Version version) {
    const Trace trace = scripted("c = context; b = buffer c; sub_buffer b; " + second, "0 1 2 3=3", version);
    return judge(trace).accusation() != nullptr;
  };
  EXPECT_FALSE(accused("sub_buffer b", {1, 1}));
  EXPECT_TRUE(accused("sub_buffer b upper", {1, 1}));
  EXPECT_TRUE(accused("sub_buffer b", {1, 2}));
}

TEST(Judge, ASetThatIsInDoubtExcusesOnlyWhatWaitsForIt) {
  const std::string scene =
      "c = context; q = queue c; g = user_event c; marker q after g; b = marker q; flush q; "
      "d = context; r = queue d; s = queue d; u = user_event d; on_complete b { set u }; "
      "e = marker r after u; flush r; fail g; ";
  const auto verdict = [&](const char* rest, const std::string& script) {
    const Trace trace =
        scripted(scene + rest, "0 1 2 3 4 5 6 7 8 9 10 12 13 14 " + script, latest_version, Ending::hang);
    return judge(trace).findings.at(0).verdict;
  };
  EXPECT_EQ(verdict("finish r", "15("), Verdict::note);
  EXPECT_EQ(verdict("marker s after e; finish s", "15 16("), Verdict::note);
  EXPECT_EQ(verdict("k = on_complete e; await k", "15 16("), Verdict::note);
  EXPECT_EQ(verdict("marker s; finish s", "15 16("), Verdict::suspect);
}

TEST(Judge, LackOfResourcesIsInconclusive) {
  EXPECT_EQ(only_finding(scripted("c = context; buffer c", "0 1:-5")).verdict, Verdict::inconclusive);
}

TEST(Judge, ACommandThatFailedForLackOfResourcesNeedNotHaveWaited) {
  const char* program = "c = context; q = queue c; u = user_event c; e = marker q after u; status e; fail u";
  EXPECT_EQ(judge(scripted(program, "0 1 2 3 4=-5 5")).accusation(), nullptr);
}

TEST(Judge, AnErrorAfterATerminationIsANote) {
  EXPECT_EQ(only_finding(scripted("c = context; q = queue c; u = user_event c; marker q after u; fail u; buffer c",
                                  "0 1 2 3 4 5:-34"))
                .verdict,
            Verdict::note);
}

TEST(Judge, WhatFollowsACommandsLackOfResourcesIsInconclusive) {
  const Judgement judgement =
      judge(scripted("c = context; q = queue c; e = marker q; d = on_complete e; w = wait e", "c q e d d!:-5 w:-14"));
  EXPECT_EQ(judgement.findings.size(), 2);
  EXPECT_EQ(judgement.accusation(), nullptr);
}

TEST(Judge, AHangIsOnlyANoteWhereTheCommandsFateIsOpen) {
  const auto verdict = [](const std::string& rest, const char* script) {
    return only_finding(
               scripted("c = context; q = queue c; u = user_event c; e = marker q after u; later = marker q;" + rest,
                        script, latest_version, Ending::hang))
        .verdict;
  };
  EXPECT_EQ(verdict("fail u; wait e", "0 1 2 3 4 5 6("), suspect);
  EXPECT_EQ(verdict("fail u; wait later", "0 1 2 3 4 5 6("), Verdict::note);
  EXPECT_EQ(verdict("set u; release q; wait later", "0 1 2 3 4 5 6 7("), suspect);
  EXPECT_EQ(verdict("set u; release q; release c; wait later", "0 1 2 3 4 5 6 7 8("), Verdict::note);
}

TEST(Judge, AnEarlyCallbackMayBeLostWithItsContext) {
  const char* program =
      "c = context; q = queue c; release c; e = marker q; a = on_complete e; release q; b = on_submitted e; x = await "
      "a; y = await b";
  EXPECT_EQ(judge(scripted(program, "0 1 2 3 4 5 6 a!:-1 x y(", latest_version, Ending::hang)).accusation(), nullptr);
}

TEST(Judge, AllowsErrorsThatTheSpecificationLists) {
  EXPECT_EQ(judge(scripted("c = context; u = user_event c; set_running u; set u", "0 1 2( 3 2):-59")).accusation(),
            nullptr);
  EXPECT_EQ(
      judge(scripted("c = context; q = queue c; e = marker q; finish q; release q; queue_of e", "0 1 2 3 4 5:-36"))
          .accusation(),
      nullptr);
  EXPECT_EQ(judge(scripted("d = device; retain d", "0 1:-33", {1, 2})).accusation(), nullptr);
  EXPECT_NE(judge(scripted("d = device; retain d", "0 1:-33", {3, 0})).accusation(), nullptr);
}

TEST(Judge, TheVersionDecidesWhatIsStated) {
  const char* write = "c = context; q = queue c; b = buffer c; e = write q b blocking; status e";
  EXPECT_TRUE(judge(scripted(write, "0 1 2 3 4=1", {1, 2})).findings.empty());
  EXPECT_EQ(only_finding(scripted(write, "0 1 2 3 4=1", {2, 2})).rule, completion_synchronizes);
  EXPECT_EQ(only_finding(scripted("c = context; buffer c; buffer c", "0 1=9 2=9", {1, 2})).verdict, suspect);
}

TEST(Judge, WrongDataIsBlamedOnWhatWasDropped) {
  const auto rule_for = [](const char* program, uint32_t seen) {
    Trace trace = scripted(program, "0 1 2 3 4 5");
    trace.records.push_back({.tag = Tag::data, .op = Id{3}, .code = 300, .value = seen});
    return only_finding(trace).rule;
  };
  EXPECT_EQ(rule_for("c = context; q = queue c; b = buffer c; read q b; release b; finish q", 1), inflight_keeps_alive);
  EXPECT_EQ(rule_for("c = context; q = queue c; b = buffer c; read q b; flush q; finish q", 1),
            completion_synchronizes);
  EXPECT_EQ(rule_for("c = context; q = queue c; b = buffer c; read q b; flush q; finish q", payload::scribble),
            inputs_copied);
}

TEST(Judge, AProbeYieldsOnlyNotes) {
  Trace trace = scripted("c = context; release c; retain c", "0 1 2(", latest_version, Ending::crash);
  trace.origin = Origin::probe;
  trace.question = dropped_parent_query;
  EXPECT_EQ(only_finding(trace).verdict, Verdict::note);
}

}  // namespace
}  // namespace cllife

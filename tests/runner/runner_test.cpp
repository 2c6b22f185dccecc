#include "fuzz/generator.hpp"
#include "model/error.hpp"
#include "oracle/judge.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

size_t count(const Trace& trace, Tag tag) {
  return static_cast<size_t>(std::ranges::count(trace.records, tag, &Record::tag));
}

TEST(Runner, RunsRealKernelsWhoseResultsTheModelPredicts) {
  const Trace trace =
      run_on(choose_driver("pocl"),
             "c = context; q = queue c; p = program c; build p; k = kernel p add; b = buffer c copy_host_ptr\n"
             "set_arg k b; set_value k; launch q k; launch q k; read q b blocking");
  const auto data = std::ranges::find(trace.records, Tag::data, &Record::tag);
  ASSERT_NE(data, trace.records.end());
  EXPECT_EQ(data->value, 600 + 2 * 800);
  EXPECT_TRUE(judge(trace, Rigour::cross_check).findings.empty());
}

TEST(Runner, KeepsTheTraceOfACrashAndGoesOn) {
  Runner runner(faulty("crash"));
  const Trace trace =
      runner.run(plan_of("c = context; b = buffer c; s = sub_buffer b; release b"), Patience::full(false));
  EXPECT_EQ(trace.ending, Ending::crash);
  EXPECT_EQ(trace.records.back().op, Id{3});
  EXPECT_THAT(trace.frames, testing::Contains(HasSubstr("libcllife_fault_driver")));
  EXPECT_EQ(runner.run(plan_of("context"), Patience::full(false)).ending, Ending::complete);
}

TEST(Runner, ForksAnotherWorkerAfterAProgramThatExits) {
  Runner runner(faulty());
  runner.restart(Birth::forked);
  for (int round = 0; round < 2; ++round)
    EXPECT_EQ(runner.run(plan_of("context; exit"), Patience::full(false)).ending, Ending::complete);
}

TEST(Runner, DoesNotTakeASpinningThreadForACompiler) {
  Patience patience = Patience::quick(true);
  patience.spinning = std::chrono::years(1);
  const Machine plan = plan_of("c = context; q = queue c; e = marker q; barrier q after e; finish q");
  EXPECT_EQ(Runner(faulty("hang/spins")).run(plan, patience).ending, Ending::hang);
}

TEST(Runner, KeepsTheTraceOfAHangAndGoesOn) {
  for (Birth birth : {Birth::spawned, Birth::forked}) {
    Runner runner(faulty("hang"));
    runner.restart(birth);
    const Trace trace = runner.run(plan_of("c = context; q = queue c; e = marker q; barrier q after e; finish q"),
                                   Patience::quick(false));
    EXPECT_EQ(trace.ending, Ending::hang);
    EXPECT_EQ(count(trace, Tag::call), count(trace, Tag::ret) + 1);
    EXPECT_EQ(runner.run(plan_of("context"), Patience::full(false)).ending, Ending::complete);
  }
}

TEST(Runner, DoesNotTakeItsWorkersOwnFailureForACrash) {
  Machine refused(faulty().driver.support);
  for (const Op& op : parse_program("c = context; release c; release c").ops) refused.force(op);
  const Trace trace = Runner(faulty()).run(refused, Patience::full(false));
  EXPECT_EQ(trace.ending, Ending::cut);
  EXPECT_THAT(trace.cause, HasSubstr("cllife's worker failed: illegal program"));
}

TEST(Runner, GoesOnAfterAWaitThatListsAFailedUserEvent) {
  const Trace trace = run_on(faulty(), "c = context; q = queue c; u = user_event c; fail u; m = marker q; wait m u");
  EXPECT_EQ(trace.ending, Ending::complete);
  EXPECT_TRUE(judge(trace).findings.empty());
}

TEST(Runner, CallsBackWithEveryIntent) {
  Runner runner(faulty());
  const Machine plan = plan_of(R"(
    c = context notify printf; q = queue c; b = buffer c; on_destroy c; on_destroy_apple b; d = on_destroy b
    p = program c; built = build p notify; await built; on_destroy p; k = kernel p speak; e = launch q k; on_complete e
    o = program c; made = compile o notify; await made; l = link c o notify; await l; native q
    s = svm c; enqueue_svm_free q s notify; t = svm_arm c; enqueue_svm_free_arm q t notify; finish q)");
  const Machine terminating = plan_of("c = context notify terminable; terminate c");
  Flags<Intent> seen{Intent::none};
  for (int run = 0; run < 20; ++run) {
    const Trace trace = runner.run(run == 0 ? terminating : plan, Patience::full(true));
    EXPECT_EQ(judge(trace).accusation(), nullptr);
    for (const Record& record : trace.records) seen |= record.intent;
  }
  EXPECT_EQ(seen.size(), intent_names.size());
}

// The fault driver aborts if a sub-device with one compute unit is partitioned.
TEST(Runner, AsksAgainWhatADeviceCanDoWhenItsHandleComesBack) {
  Runner runner(faulty());
  const Machine plan = plan_of(
      "probe image-keeps-source\na = sub_device wide; i = sub_device a; release i; release a; b = sub_device; "
      "sub_device b");
  const Machine reversed = plan_of("a = sub_device; count a; release a; b = sub_device wide; sub_device b");
  bool came_back = false;
  for (int run = 0; run < 30; ++run) {
    const Trace trace = runner.run(reversed, Patience::full(false));
    ASSERT_EQ(trace.ending, Ending::complete);
    came_back |= trace.records[1].value == trace.records[7].value;
  }
  EXPECT_TRUE(came_back);
  EXPECT_THAT(runner.run(plan, Patience::full(false)).cause, HasSubstr("cannot be partitioned"));
}

class Versions : public testing::TestWithParam<std::pair<const char*, const char*>> {};

// The fault driver aborts on any call or query that its version or its features do not have.
TEST_P(Versions, NothingUnsupportedIsCalled) {
  const auto [version, without] = GetParam();
  Runner runner(faulty("", {{"CLLIFE_FAULT_VERSION", version}, {"CLLIFE_FAULT_WITHOUT", without}}));
  const Support support = runner.target().driver.support;
  const std::string_view given = version;
  EXPECT_EQ(support.version, std::min(*parse_version(given), *parse_version(given.substr(given.size() - 3))));
  Random random(7);
  for (int run = 0; run < 400; ++run) {
    const Machine plan = generate(random, support);
    const Judgement judgement = judge(runner.run(plan, Patience::full(false)));
    ASSERT_EQ(judgement.accusation(), nullptr) << judgement.accusation()->observed << "\n" << to_text(plan.written());
  }
}

INSTANTIATE_TEST_SUITE_P(
    , Versions,
    testing::ValuesIn(std::vector<Versions::ParamType>{
        {"1.0", ""},
        {"1.1", ""},
        {"1.2", ""},
        {"2.0", ""},
        {"2.1", ""},
        {"2.2", ""},
        {"3.0/1.2", ""},
        {"1.1/3.0", ""},
        {"3.0",
         "images,svm,pipes,device-queues,sub-devices,native-kernels,out-of-order,program-destructors,extensions"}}));

TEST(Drivers, AnAmbiguousChoiceListsTheCandidates) {
  const Scratch scratch;
  scratch.file("a.icd", FAULT_DRIVER);
  scratch.file("b.icd", FAULT_DRIVER);
  EXPECT_THAT(refusal([&] { choose_driver(scratch / ""); }), testing::AllOf(HasSubstr("a.icd"), HasSubstr("b.icd")));
  EXPECT_EQ(choose_driver(scratch / "a.icd").driver.platform, "cllife fault driver");
}

}  // namespace
}  // namespace cllife

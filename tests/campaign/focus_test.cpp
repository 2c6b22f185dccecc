#include "campaign/campaign.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

Summary aimed(std::vector<std::string> only, std::vector<std::string> without, const Target& target = faulty()) {
  const Scratch scratch;
  return run_campaign(target, {.out = scratch / "out",
                               .seconds = 600,
                               .fresh = true,
                               .only = std::move(only),
                               .without = std::move(without),
                               .programs = 1500});
}

TEST(Focus, OnAFeatureTestsItsRuleManyTimesMore) {
  const auto checks = [](const Summary& summary) {
    return summary.totals.tested[std::to_underlying(Rule::command_buffer_lifetime)];
  };
  const Summary on = aimed({"command-buffers"}, {});
  EXPECT_GT(checks(on), 3 * checks(aimed({}, {})));
  EXPECT_EQ(on.totals.functions.at("clCreateSemaphoreWithPropertiesKHR"), 0);
}

TEST(Focus, OnAFunctionCallsItInMostPrograms) {
  EXPECT_GT(aimed({"clEnqueueSVMMap"}, {}).totals.functions.at("clEnqueueSVMMap"), 1000);
}

TEST(Focus, NeverCallsWhatIsLeftOutEvenInACleanUp) {
  const Summary summary = aimed({}, {"cl_khr_command_buffer", "clReleaseSampler", "clCreateSubBuffer", "user_event"});
  for (const char* name : {"clCreateCommandBufferKHR", "clReleaseSampler", "clCreateSubBuffer", "clCreateUserEvent"}) {
    EXPECT_EQ(summary.totals.functions.at(name), 0) << name;
    EXPECT_THAT(never_called(summary), testing::Contains(testing::Key(name)));
  }
  EXPECT_GT(summary.totals.functions.at("clReleaseMemObject"), 0);
}

TEST(Focus, OnWhatCannotBeCalledIsRefused) {
  EXPECT_THAT(refusal([] { aimed({"clEnqueueNothing"}, {}); }), HasSubstr("none of: sub-buffers"));
  EXPECT_THAT(refusal([] { aimed({"svm"}, {"svm"}); }), HasSubstr("--without leaves it out"));
  EXPECT_THAT(refusal([] { aimed({"clSVMAlloc"}, {}, faulty("", {{"CLLIFE_FAULT_VERSION", "1.2"}})); }),
              HasSubstr("lacks it"));
}

TEST(Devices, AreListedAndChosenByNumber) {
  const Scratch scratch;
  const std::string two = "export CLLIFE_FAULT_DEVICES=2; ";
  scratch.expect(two + "cllife drivers --driver $FAULTY", 0, "device 1: ");
  scratch.file("two.life", "a = device; b = device index=1; context a b");
  scratch.expect(two + "cllife run --driver $FAULTY --device 1,0 two.life", 0, "conforms");
  scratch.expect(two + "cllife run --driver $FAULTY --device 1 two.life", 3, "2 devices");
  scratch.expect(two + "cllife fuzz --driver $FAULTY --device 2", 2, "has no device 2");
}

}  // namespace
}  // namespace cllife

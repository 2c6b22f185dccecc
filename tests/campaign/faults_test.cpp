// The fault driver checks the rules: it was written from the specification, and shares no code with them.

#include <fmt/format.h>

#include "campaign/campaign.hpp"
#include "tests/fault_driver/faults.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

CampaignOptions bounded(const Scratch& scratch, int64_t programs) {
  return {.out = scratch / "out", .seconds = 600, .fresh = true, .programs = programs};
}

class Faults : public testing::TestWithParam<std::string_view> {};

TEST_P(Faults, AreFoundUnderTheirOwnRuleWithAReproducer) {
  const std::string fault(GetParam());
  const Scratch scratch;
  // Only the driver's edges lead to this one.
  const bool needs_edges = fault == "crash/eight-calls";
  if (needs_edges && !std::string_view(CLLIFE_SANITIZE).empty())
    GTEST_SKIP() << "a sanitizer makes this search too slow";
  CampaignOptions options = bounded(scratch, 200'000);
  // With fewer other edges to follow, it takes some 3,000 programs, and not ten times as many.
  if (needs_edges)
    options.without = {"sub-buffers", "transfers",    "images",  "maps",           "svm",
                       "usm",         "kernels",      "builds",  "native-kernels", "command-buffers",
                       "extensions",  "variants",     "devices", "queries",        "callbacks",
                       "threads",     "refused-calls"};
  options.until = find_rule(fault.substr(0, fault.find('/')));
  const Summary summary = run_campaign(
      needs_edges ? choose_driver(INSTRUMENTED_DRIVER, {{"CLLIFE_FAULT", fault}}) : faulty(fault), options);
  const auto found = std::ranges::find(summary.buckets, options.until,
                                       [](const Bucket& bucket) { return std::optional(bucket.item.finding.rule); });
  ASSERT_NE(found, summary.buckets.end());

  const std::string build =
      compile_reproducer("out/findings/" + found->name + "/repro.c") + " && export OCL_ICD_VENDORS=$FAULTY && ";
  if (found->item.flaky()) {
    EXPECT_EQ(scratch.shell(build + "true").status, 0);
    return;
  }
  // The driver takes its liberties at random, so not every run meets the fault.
  const auto shown = scratch.shell(build + "for seed in $(seq 20); do CLLIFE_FAULT_SEED=$seed CLLIFE_FAULT=" + fault +
                                   " ./a.out || exit; done");
  EXPECT_EQ(shown.status, 1) << shown.output << to_c(found->item);
  const auto faultless = scratch.shell("OCL_ICD_VENDORS=$FAULTY ./a.out");
  EXPECT_TRUE(faultless.status == 0 || (faultless.status == 2 && found->item.plan.terminates()))
      << faultless.output << to_c(found->item);
}

INSTANTIATE_TEST_SUITE_P(, Faults, testing::ValuesIn(fault_driver::fault_names), [](const auto& test) {
  std::string name(test.param);
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == '/'; }, '_');
  return name;
});

TEST(FaultDriver, WithAFaultThatNeedsTheHostToBeFirstGetsAReproducerThatSeesToThat) {
  const Scratch scratch;
  CampaignOptions options = bounded(scratch, 200'000);
  options.until = Rule::crash;
  const Summary summary = run_campaign(faulty("crash", {{"CLLIFE_FAULT_BATCH", "1"}}), options);
  const Bucket& found = summary.buckets.at(0);
  EXPECT_TRUE(found.item.plan.schedule() == Schedule::host_first && found.item.hits > 0);
  EXPECT_FALSE(found.item.flaky());
  const std::string bundle = "out/findings/" + found.name;
  const std::string driver = "export OCL_ICD_VENDORS=$FAULTY CLLIFE_FAULT=crash CLLIFE_FAULT_BATCH=1; ";
  const auto shown = scratch.shell(driver + compile_reproducer(bundle + "/repro.c") + " && ./a.out");
  EXPECT_THAT(shown.output, HasSubstr("FAULT"));
  EXPECT_EQ(scratch.shell(driver + "cllife run --repeat 1 " + bundle + "/repro.life").status, 1);
  scratch.shell("grep -v ^schedule " + bundle + "/repro.life > any.life");
  EXPECT_EQ(scratch.shell(driver + "cllife run --repeat 1 any.life").status, 0);
  EXPECT_EQ(scratch.shell(driver + "cllife run any.life").status, 1);
  EXPECT_NE(scratch.shell(driver + "$FUZZER " + bundle + "/repro.life").status, 0);
}

TEST(FaultDriver, HasAFaultForEveryDriverRule) {
  for (const RuleInfo& rule : all_rules()) {
    EXPECT_EQ(std::ranges::count(fault_driver::fault_names, rule.id), rule.group <= RuleGroup::failure) << rule.id;
  }
}

TEST(FaultDriver, WithNoFaultIsNeverAccusedThoughEveryRuleIsTested) {
  const Scratch scratch;
  const Summary summary = run_campaign(faulty(), bounded(scratch, 20'000));
  for (const Bucket& bucket : summary.buckets) EXPECT_FALSE(bucket.is_new()) << to_issue(bucket);
  EXPECT_EQ(summary.totals.executions, 20'000);
  EXPECT_GT(summary.totals.cross_checked, 0);
  for (const RuleInfo& rule : all_rules())
    EXPECT_TRUE(rule.group != RuleGroup::driver || summary.totals.tested[static_cast<size_t>(rule.rule)] > 0)
        << rule.id;
}

}  // namespace
}  // namespace cllife

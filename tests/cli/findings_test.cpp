#include <nlohmann/json.hpp>

#include "campaign/folder.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

const std::string faults = "export OCL_ICD_VENDORS=$FAULTY CLLIFE_FAULT=crash,root-device-fixed; ";

/// Makes the findings `crash` and `count`.
void minimize_two(const Scratch& scratch) {
  scratch.file("crash.life", "c = context; queue c; b = buffer c; sub_buffer b; release b");
  scratch.file("count.life", "d = device; count d");
  scratch.expect(faults + "cllife minimize crash.life --out crash; cllife minimize count.life --out count", 1,
                 "Written to count");
}

TEST(Findings, HaveATitleASignatureAndStacks) {
  const Scratch scratch;
  minimize_two(scratch);
  const auto json = nlohmann::json::parse(read_file(scratch / "crash/finding.json"));
  EXPECT_THAT(json["title"].get<std::string>(), testing::StartsWith("SIGSEGV in "));
  const auto& top = json["stacks"].at(0)["frames"].at(0);
  EXPECT_EQ(top["module"], "libcllife_fault_driver.so");
  EXPECT_NE(top["function"], "");
  EXPECT_THAT(json["signature"].get<std::string>(),
              testing::AllOf(testing::StartsWith("SIGSEGV in "), Not(HasSubstr("0x"))));
  EXPECT_THAT(read_file(scratch / "crash/issue.md"),
              testing::AllOf(HasSubstr(top["function"].get<std::string>()), Not(HasSubstr("cllife::Executor"))));
}

TEST(Findings, OfAHangHaveTheStackOfEveryThreadAndTheDriversOutput) {
  const Scratch scratch;
  scratch.file("a.life", "c = context; q = queue c; marker q; flush q");
  scratch.expect("OPENCL_LAYERS=" BROKEN_LAYER " BROKEN_CALL=clFlush BROKEN_WAY=hang cllife minimize a.life --out hang",
                 1, "clFlush(q) did not return");
  const Diagnostics diagnostics = read_bundle(scratch / "hang").diagnostics;
  EXPECT_GT(diagnostics.stacks.size(), 1);
  const auto main = std::ranges::find(diagnostics.stacks, "main thread", &Backtrace::what);
  ASSERT_NE(main, diagnostics.stacks.end());
  EXPECT_THAT(main->frames, testing::Contains(testing::Field(&StackFrame::function, HasSubstr("::broken<"))));
  EXPECT_EQ(diagnostics.output, "the layer is about to fail\n");
}

TEST(Accept, MakesFindingsKnownAndNoOthers) {
  const Scratch scratch;
  minimize_two(scratch);
  scratch.file("known.toml", "# Mine");
  scratch.expect("cllife accept crash --known known.toml", 0, "Added to known.toml: 1");
  scratch.expect(faults + "cllife run crash.life --known known.toml", 0, "known bug crash");
  scratch.expect(faults + "cllife run count.life --known known.toml", 1, "fails");
  scratch.expect("cllife accept crash count --known known.toml", 0, "Added to known.toml: 1");
  scratch.expect("cllife check count/trace.jsonl --known known.toml", 0, "known bug count");
  EXPECT_THAT(read_file(scratch / "known.toml"),
              testing::AllOf(testing::StartsWith("# Mine\n"), HasSubstr("from = \"1.0\""), Not(HasSubstr("\nto ="))));
}

TEST(Accept, TurnsACampaignGreenUntilThereIsAnotherFault) {
  const Scratch scratch;
  const std::string fuzz = "cllife fuzz --driver $FAULTY --jobs 1 --time 600 --programs 600 --known known.toml ";
  scratch.file("known.toml", "");
  scratch.expect("CLLIFE_FAULT=crash " + fuzz + "--seed 1 --out first", 1, "New findings: 1");
  scratch.expect("cllife accept first --known known.toml", 0, "Added");
  scratch.expect("CLLIFE_FAULT=crash " + fuzz + "--seed 2 --out first", 0, "known  crash-");
  // With no shape to avoid, the crash is known by its signature alone.
  scratch.expect("sed -i '/^shapes/,$d' known.toml; CLLIFE_FAULT=crash " + fuzz + "--seed 3 --out second", 0,
                 "known  crash-");
  scratch.expect("OPENCL_LAYERS=" BROKEN_LAYER " BROKEN_CALL=clFlush BROKEN_WAY=abort CLLIFE_FAULT=crash " + fuzz +
                     "--seed 4 --out second",
                 1, "New findings: 1");
}

TEST(Accept, LeavesACrashNewThatContainsTheShapeOfABugThatIsGoneOrSeldomShows) {
  for (const std::string flaky : {"false", "true"}) {
    const Scratch scratch;
    scratch.file("known.toml", R"([[bug]]
id = "old"
driver = "fault"
rule = "crash"
signatures = ["SIGSEGV in elsewhere"]
shapes = ["c = context; buffer c"]
flaky = )" + flaky);
    scratch.expect(
        "CLLIFE_FAULT=crash cllife fuzz --driver $FAULTY --jobs 1 --time 600 --programs 600 --until crash --seed 1 "
        "--known known.toml",
        1, "New findings: 1");
  }
}

TEST(Verify, SaysWhetherEachFindingStillShows) {
  const Scratch scratch;
  minimize_two(scratch);
  const std::string verify = "cllife verify crash count --driver $FAULTY";
  scratch.expect("CLLIFE_FAULT=crash " + verify, 1, "1 still show, 1 gone, 0 cannot tell");
  scratch.expect(verify, 0, "0 still show, 2 gone");
  scratch.expect("CLLIFE_FAULT_VERSION=1.0 " + verify, 3, "it needs OpenCL 1.1");
  for (const std::string way : {"abort", "starve"}) {
    scratch.expect(("OPENCL_LAYERS=" BROKEN_LAYER " BROKEN_CALL=clCreateBuffer BROKEN_WAY=" + way).append(" " + verify),
                   3, "0 still show, 1 gone, 1 cannot tell");
  }
  // Where cllife has that sanitizer, so has the fault driver.
  if (!std::string_view(CLLIFE_SANITIZE).contains("address"))
    scratch.expect("sed -i 's/\"cause\":\"SIGSEGV/\"cause\":\"AddressSanitizer: x/' crash/trace.jsonl; " + verify, 3,
                   "built with AddressSanitizer");
  scratch.expect("cllife verify .", 2, "neither a campaign's folder nor a finding's");
}

TEST(Findings, ThatAreDamagedOrStrayBlockNeitherAResumeNorAMerge) {
  const Scratch scratch;
  minimize_two(scratch);
  const std::string fuzz = "cllife fuzz --driver $FAULTY --jobs 1 --programs 20 --out ";
  scratch.expect(fuzz + R"(a && mv crash count a/findings && echo '{' > a/findings/count/finding.json
    mkdir a/findings/stray a/corpus/stray a/pending/stray.life notes; cllife merge a notes --out b)",
                 1, "count is damaged, so it is left out");
  EXPECT_EQ(Folder(scratch / "b").buckets().size(), 1);
  scratch.expect("echo > a/summary.json; " + faults + fuzz + "a", 1, "it has been moved to a/damaged/stray");
  EXPECT_TRUE(std::ranges::contains(Folder(scratch / "a").buckets(), Rule::root_device_fixed,
                                    [](const Bucket& bucket) { return bucket.item.finding.rule; }));
}

TEST(Findings, OpenThoughTheModelWouldRefuseTheirProgram) {
  const Scratch scratch;
  const char* program = "c = context; q = queue c; b = buffer c; u = user_event c; marker q after u; release b";
  ASSERT_NE(refusal([&] { plan_of(program); }), "");
  minimize_two(scratch);
  scratch.file("crash/repro.life", program);
  scratch.file("crash/trace.jsonl",
               to_text(scripted(program, "up to marker, release is entered", latest_version, Ending::crash)));
  EXPECT_EQ(read_bundle(scratch / "crash").item.plan.written().ops, parse_program(program).ops);
}

TEST(Findings, OfTheFirstReleaseResumeMergeAndVerify) {
  const Scratch scratch;
  scratch.expect("cp -r $SOURCE/tests/campaign/released old; cllife merge old --out merged", 1, "New findings: 2");
  scratch.expect(faults + "cllife verify old", 1, "2 still show");
  scratch.expect(faults +
                     "cllife accept old --known k.toml; cllife fuzz --programs 20 --without clGetDeviceInfo --known "
                     "k.toml --out old",
                 0, "New findings: 0");
  scratch.expect("cllife fuzz --driver $FAULTY --programs 20 --out merged", 0, "perhaps fixed  crash-");
}

}  // namespace
}  // namespace cllife

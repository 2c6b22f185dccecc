#include <fmt/format.h>

#include "tests/helpers.hpp"

namespace cllife {
namespace {

constexpr const char* sketch = R"(ctx    = context
parent = buffer ctx use_host_ptr
slice  = sub_buffer parent
a      = on_destroy parent
b      = on_destroy slice
release parent
release slice
forbid a before b
)";

void expect(const Scratch& scratch, const std::string& command, int status, const std::string& words) {
  const auto result = scratch.shell(command);
  EXPECT_EQ(result.status, status) << command << "\n" << result.output;
  EXPECT_THAT(result.output, HasSubstr(words)) << command;
}

TEST(Cli, RunsAProgramAndChecksItsTraceWithNoDriver) {
  const Scratch scratch;
  scratch.file("a.life", sketch);
  expect(scratch, "cllife run a.life --driver pocl", 0, "a.life: conforms");
  expect(scratch, "CLLIFE_FAULT=subbuffer-keeps-parent cllife run a.life --driver $FAULTY --repeat 50 --trace t.jsonl",
         1, "suspect subbuffer-keeps-parent");
  expect(scratch, "OCL_ICD_VENDORS=/nowhere cllife check t.jsonl", 1, "slice is a sub-buffer of parent");
  expect(scratch, "head -c 1200 t.jsonl > cut.jsonl; cllife check cut.jsonl", 0, "judged as far as it goes");
}

TEST(Cli, RefusesBadInputWithFileLineAndCause) {
  const Scratch scratch;
  scratch.file("a.life", "ctx = context\nrelease ctx\nrelease ctx\n");
  for (const char* command : {"run", "minimize", "allowed"})
    expect(scratch, fmt::format("cllife {} a.life", command), 2, "a.life:3: illegal program (release-only-owned)");
  expect(scratch, "cllife check a.life", 2, "a.life:1: this is not a cllife trace");
  expect(scratch, "cllife run missing.life", 2, "missing.life: No such file");
  expect(scratch, "cllife fuzz --time soon", 2, "--time");
  expect(scratch, "cllife rules no-such-rule", 2, "is not a rule");
}

TEST(Cli, SaysWhichPackageToInstallWhenThereIsNoDriver) {
  expect(Scratch(), "mkdir none; OCL_ICD_VENDORS=$PWD/none cllife fuzz", 2, "pocl-opencl-icd");
}

TEST(Cli, AnswersWhatIsAllowed) {
  const Scratch scratch;
  scratch.file("a.life", sketch);
  scratch.file("wrong.life", std::string(sketch) + "forbid b before a\n");
  expect(scratch, "cllife allowed a.life", 0, "forbid a before b: forbidden by an inferred clause");
  expect(scratch, "cllife allowed wrong.life", 1, "A schedule that keeps every rule");
  expect(scratch, "cllife allowed a.life --opencl 1.0", 2, "a.life:3: illegal program (supported-call)");
}

TEST(Cli, HasHelpForEveryCommand) {
  for (const char* command :
       {"fuzz", "run", "check", "minimize", "merge", "litmus", "compare", "allowed", "watch", "rules", "drivers"}) {
    expect(Scratch(), fmt::format("cllife {} --help", command), 0, fmt::format("cllife {}", command));
  }
}

TEST(Cli, ShowsAStatusLineOnATerminalOnly) {
  const Scratch scratch;
  const std::string fuzz = "cllife fuzz --driver $FAULTY --programs 500 --jobs 1";
  expect(scratch, "script -qec \"" + fuzz + "\" /dev/null", 0, " s left | ");
  EXPECT_THAT(scratch.shell(fuzz).output, Not(HasSubstr("\r")));
}

TEST(Cli, FindsARealBugOfPocl31FromNothing) {
  if (!choose_driver("pocl").driver.version.starts_with("3.1")) GTEST_SKIP() << "this is not PoCL 3.1";
  const Scratch scratch;
  expect(scratch, "cllife fuzz --fresh --seed 1 --jobs 1 --time 600 --until crash --out out", 1,
         "crash on Portable Computing Language");
  expect(scratch,
         "cc -Wall -Werror $(ls -d out/findings/crash-* | head -1)/repro.c -lOpenCL -pthread && ./a.out Portable", 1,
         "FAULT");
}

}  // namespace
}  // namespace cllife

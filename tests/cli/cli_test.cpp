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

TEST(Cli, RunsAProgramAndChecksItsTraceWithNoDriver) {
  const Scratch scratch;
  scratch.file("a.life", sketch);
  scratch.expect("cllife run a.life --driver pocl", 0, "a.life: conforms");
  scratch.expect("CLLIFE_FAULT=subbuffer-keeps-parent cllife run a.life --driver $FAULTY --repeat 50 --trace t.jsonl",
                 1, "suspect subbuffer-keeps-parent");
  scratch.expect("OCL_ICD_VENDORS=/nowhere cllife check t.jsonl", 1, "slice is a sub-buffer of parent");
  scratch.expect("head -c 1200 t.jsonl > cut.jsonl; cllife check cut.jsonl", 3, "judged as far as it goes");
}

TEST(Cli, RefusesBadInputWithFileLineAndCause) {
  const Scratch scratch;
  scratch.file("a.life", "ctx = context\nrelease ctx\nrelease ctx\n");
  for (const char* command : {"run", "minimize", "allowed"})
    scratch.expect(fmt::format("cllife {} a.life", command), 2, "a.life:3: illegal program (release-only-owned)");
  scratch.expect("cllife check a.life", 2, "a.life:1: this is not a cllife trace");
  scratch.expect("cllife run missing.life", 2, "missing.life: No such file");
  scratch.expect("cllife fuzz --time soon", 2, "--time");
  scratch.expect("cllife fuzz --time nan", 2, "--time");
  scratch.expect("cllife rules no-such-rule", 2, "is not a rule");
}

TEST(Cli, TakesInputUpToItsLimitsAndRefusesTheRestInLittleMemory) {
  const Scratch scratch;
  std::string gated = "c = context; q = queue c\n";
  for (size_t i = 1; i < max_statements / 2; ++i) gated += fmt::format("g{0} = user_event c; marker q after g{0}\n", i);
  scratch.file("gated.life", gated);
  // A sanitizer reserves terabytes.
  const std::string capped = std::string_view(CLLIFE_SANITIZE).empty() ? "ulimit -v 2000000; cllife " : "cllife ";
  scratch.expect(capped + "run --driver $FAULTY gated.life", 0, "conforms");
  std::string reads = "c = context; q = queue c; b = buffer c copy_host_ptr\n";
  for (size_t i = 2; i < max_statements / 2; ++i) reads += fmt::format("e{0} = read q b; on_complete e{0}\n", i);
  scratch.file("reads.life", reads);
  scratch.expect(capped + "run --driver $FAULTY reads.life", 0, "conforms\n");
  scratch.expect(capped + "run /dev/zero", 2, "larger than the limit");
  scratch.expect(capped + "check /dev/zero", 2, "longer than the limit");
}

TEST(Cli, KeepsApartProgramsWithOneName) {
  const Scratch scratch;
  const std::string set_up = R"(export CLLIFE_FAULT=root-device-fixed; mkdir -p a b
    echo 'd = device; count d' > a/repro.life; echo 'context' > b/repro.life; echo 'd = device; retain d' > repro.life
    )";
  scratch.expect(set_up + "cllife litmus --driver $FAULTY a b", 1, "1 conform, 1 fail");
  scratch.expect(set_up + "cllife compare --driver $FAULTY a b", 1, "a/repro");
  scratch.expect(set_up + "cllife minimize --driver $FAULTY a/repro.life; cllife minimize --driver $FAULTY repro.life",
                 1, "Written to repro.minimized-2");
}

TEST(Cli, SaysWhichPackageToInstallWhenThereIsNoDriver) {
  Scratch().expect("mkdir none; OCL_ICD_VENDORS=$PWD/none cllife fuzz", 2, "pocl-opencl-icd");
}

TEST(Cli, SaysWhyADriverGivesNoDevice) {
  const Scratch scratch;
  const std::string drivers = "mkdir -p vendors; OCL_ICD_VENDORS=$PWD/vendors cllife drivers";
  scratch.expect("mkdir vendors; echo libmissing.so > vendors/a.icd; " + drivers, 2,
                 "a.icd: its library does not load: libmissing.so: cannot open shared object file");
  scratch.expect("echo libm.so.6 > vendors/a.icd; " + drivers, 2, "gives the ICD loader no platform");
  scratch.expect("POCL_DEVICES=none cllife drivers --driver pocl", 2, "pocl.icd: its platform has no device");
  scratch.expect("rm vendors/a.icd; OCL_ICD_FILENAMES=$FAULTY; export OCL_ICD_FILENAMES; " + drivers, 0,
                 "fault driver");
}

TEST(Cli, AnswersAboutTheEndsOfALongChain) {
  const Scratch scratch;
  std::string chain = "c = context; q = queue c out_of_order; e0 = marker q\n";
  for (size_t i = 1; i < max_statements - 2; ++i) chain += fmt::format("e{} = marker q after e{}\n", i, i - 1);
  scratch.file("a.life", chain + fmt::format("forbid e{} before e0\n", max_statements - 3));
  scratch.expect("cllife allowed a.life", 0, "forbidden by stated clauses");
}

TEST(Cli, AnswersWhatIsAllowed) {
  const Scratch scratch;
  scratch.file("a.life", sketch);
  scratch.file("wrong.life", std::string(sketch) + "forbid b before a\n");
  scratch.expect("cllife allowed a.life", 0, "forbid a before b: forbidden by an inferred clause");
  scratch.expect("cllife allowed wrong.life", 1, "A schedule that keeps every rule");
  scratch.expect("cllife allowed a.life --opencl 1.0", 2, "a.life:3: illegal program (supported-call)");
}

TEST(Cli, HasHelpForEveryCommand) {
  for (const char* command : {"fuzz", "run", "check", "minimize", "accept", "verify", "export", "merge", "litmus",
                              "compare", "allowed", "watch", "rules", "drivers"}) {
    Scratch().expect(fmt::format("cllife {} --help", command), 0, fmt::format("cllife {}", command));
  }
}

TEST(Cli, ShowsAStatusLineOnATerminalOnly) {
  const Scratch scratch;
  const std::string fuzz = "cllife fuzz --driver $FAULTY --programs 500 --jobs 1";
  scratch.expect("script -qec \"" + fuzz + "\" /dev/null", 0, " s left | ");
  EXPECT_THAT(scratch.shell(fuzz).output, Not(HasSubstr("\r")));
}

TEST(Cli, FindsARealBugOfPocl31FromNothing) {
  if (!choose_driver("pocl").driver.version.starts_with("3.1")) GTEST_SKIP() << "this is not PoCL 3.1";
  const Scratch scratch;
  scratch.expect(
      "cllife fuzz --fresh --seed 1 --jobs 1 --time 600 --until crash --without devices,threads,failures --out out", 1,
      "crash on Portable Computing Language");
  scratch.expect(
      "cc -Wall -Werror $(ls -d out/findings/crash-* | head -1)/repro.c -lOpenCL -pthread && ./a.out Portable", 1,
      "FAULT");
}

}  // namespace
}  // namespace cllife

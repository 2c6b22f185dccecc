#include <fmt/format.h>

#include "tests/helpers.hpp"

namespace cllife {
namespace {

constexpr std::string_view racing = "c = context; q = queue c; thread { flush q }; thread { flush q }";

class Sanitizers : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    if (!std::string_view(CLLIFE_SANITIZE).empty()) GTEST_SKIP() << "a process can have only one sanitizer's runtime";
  }

  /// Gives the command, with a program in a.life and a driver that has `bug` and is built with `flags`.
  std::string with_driver(std::string_view flags, std::string_view bug, std::string_view program,
                          std::string_view command) const {
    scratch_.file("a.life", program);
    return fmt::format(
        "{} -w -g -fPIC -shared {} $SOURCE/tests/runner/sanitized_driver.c -o d.so && BUG={} {} --driver "
        "./d.so",
        GetParam(), flags, bug, command);
  }

  Scratch scratch_;
};

TEST_P(Sanitizers, ALogThatTheDriverHasMadeSenselessIsNeitherAPassNorBadInput) {
  scratch_.expect(with_driver("", "data", "c = context; u = user_event c; on_complete u; set u",
                              "cllife minimize a.life --out bundle"),
                  3, "the driver has damaged the process");
  scratch_.expect(
      "BUG=data cllife fuzz --driver ./d.so --without refused-calls --programs 60 --time 600 --jobs 1 --seed 1", 3,
      "cannot be judged; the driver has damaged the process");
}

TEST_P(Sanitizers, AUseAfterFreeIsAViolationWithTheStacksOfItsBlock) {
  scratch_.expect(with_driver("-fsanitize=address", "freed", racing, "cllife minimize a.life --out bundle"), 1,
                  "violation crash");
  const std::string issue = read_file(scratch_ / "bundle/issue.md");
  for (const char* part :
       {"heap-use-after-free", "freed by thread", "previously allocated by", "sanitized_driver.c:25"})
    EXPECT_THAT(issue, HasSubstr(part));
}

TEST_P(Sanitizers, UndefinedBehaviourIsAViolation) {
  scratch_.expect(with_driver("-fsanitize=undefined", "overflow", racing, "cllife run a.life"), 1, "violation crash");
  scratch_.expect(with_driver("-fsanitize=undefined -fno-sanitize-recover=all", "overflow", racing,
                              "cllife minimize a.life --out bundle"),
                  1, "violation crash");
  scratch_.expect(
      "cllife accept bundle --known k.toml && BUG=overflow cllife run --known k.toml --driver ./d.so a.life", 0,
      "only known bugs");
}

TEST_P(Sanitizers, ARaceAndALockOrderAreSuspects) {
  scratch_.expect(with_driver("-fsanitize=thread", "race", racing, "cllife run a.life"), 1, "suspect crash");
  scratch_.expect(
      with_driver("-fsanitize=thread", "order", "c = context; q = queue c; flush q; flush q", "cllife run a.life"), 1,
      "lock-order-inversion");
}

TEST_P(Sanitizers, AnAcceptedRaceHidesNoOtherReportInTheSameProgram) {
  scratch_.expect(with_driver("-fsanitize=thread", "race", racing, "cllife minimize a.life --out bundle"), 1,
                  "data race");
  scratch_.expect("cllife accept bundle --known k.toml && BUG=race cllife run --known k.toml --driver ./d.so a.life", 0,
                  "known");
  scratch_.expect("BUG=other-race cllife run --known k.toml --driver ./d.so a.life", 1, "count_down");
  scratch_.expect("BUG=two-races cllife run --known k.toml --driver ./d.so a.life", 1, "count_down");
  scratch_.expect(
      "BUG=other-race cllife fuzz --known k.toml --driver ./d.so --only clFlush,threads --programs 2000 --time 600 "
      "--until crash",
      1, "count_down");
}

TEST_P(Sanitizers, AReportFromTheDriversStartIsAFindingThatHidesNoOther) {
  const std::string fuzz = "cllife fuzz --programs 300 --time 600 --jobs 1 --seed 1 --only clFlush";
  scratch_.expect(with_driver("-fsanitize=thread", "start", "", fuzz), 1, "unlock of an unlocked mutex");
  scratch_.expect("cllife accept out --known k.toml && BUG=start " + fuzz + " --known k.toml --driver ./d.so", 0,
                  "New findings: 0");
  scratch_.expect("BUG=start-and-abort " + fuzz + " --known k.toml --driver ./d.so --until crash", 1, "buggy_flush");
}

TEST_P(Sanitizers, AJoinOrdersThreadsForTheRaceDetector) {
  scratch_.expect(
      with_driver("-fsanitize=thread", "race",
                  "c = context; q = queue c; thread { count q }; thread { flush q }; flush q", "cllife run a.life"),
      0, "conforms");
}

TEST_P(Sanitizers, TheSearchHasNoRaceOfItsOwn) {
  scratch_.expect(with_driver("-fsanitize=thread", "search", "",
                              "cllife fuzz --programs 300 --jobs 1 --seed 1 --only clFlush,threads"),
                  0, "New findings: 0");
}

TEST_P(Sanitizers, EdgesAreCountedByFile) {
  const char* flags =
      std::string_view(GetParam()) == "gcc" ? "-fsanitize-coverage=trace-pc" : "-fsanitize=fuzzer-no-link";
  scratch_.expect(with_driver(flags, "none", "", "cllife fuzz --programs 300 --jobs 1 --seed 1"), 0, "New findings: 0");
  EXPECT_THAT(read_file(scratch_ / "out/report.html"), HasSubstr("sanitized_driver.c"));
}

INSTANTIATE_TEST_SUITE_P(, Sanitizers, testing::Values("gcc", "clang-22"),
                         [](const auto& test) { return test.index == 0 ? "gcc" : "clang"; });

}  // namespace
}  // namespace cllife

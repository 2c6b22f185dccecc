#include "known/known_bugs.hpp"

#include <absl/strings/str_replace.h>

#include "minimize/minimizer.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

const std::string file = R"(format = 1
# Café
[[bug]]
id = "x"
driver = "pocl"
from = "3.1"
to = "6"
rule = "crash"
shapes = ['''
ctx = context
buffer ctx
''']
)";

TEST(KnownBugs, MatchDriverVersionRuleAndShape) {
  const KnownBug bug = parse_known_bugs(file).at(0);
  const auto on = [&](const char* platform, const char* version) {
    return bug.applies_to({platform, "", "", version, {}});
  };
  EXPECT_TRUE(on("Portable Computing Language", "3.1+debian") && on("Portable Computing Language", "6.2"));
  EXPECT_FALSE(on("Portable Computing Language", "3.0") || on("Portable Computing Language", "10.1") ||
               on("rusticl", "5.0"));
  const auto explains = [&](Rule rule, const char* program) {
    return bug.has_shape_of({rule, Verdict::violation, "", "", ""}, plan_of(program).program());
  };
  EXPECT_TRUE(explains(Rule::crash, "c = context; queue c; buffer c"));
  EXPECT_FALSE(explains(Rule::hang, "c = context; buffer c") || explains(Rule::crash, "c = context; queue c"));
}

TEST(KnownBugs, OfAnEarlyReleaseLeaveTheUsualCleanUpAlone) {
  const std::string scene = "s = sub_device; c = context s; q = queue c; ";
  const Shape shape(parse_program(scene + "release s"));
  const auto matches = [&](const char* rest) { return contains_any(plan_of(scene + rest).program(), {&shape, 1}); };
  EXPECT_TRUE(matches("marker q; release s"));
  EXPECT_FALSE(matches("marker q"));
}

TEST(KnownBugs, ReadAFileHoweverItWasSaved) {
  const KnownBug bug =
      parse_known_bugs("\xEF\xBB\xBF" + absl::StrReplaceAll(file, {{"\n", " \r\n"}, {" = \"", "\t=\t\""}})).at(0);
  EXPECT_EQ(bug.shapes.at(0).pattern(), parse_known_bugs(file).at(0).shapes.at(0).pattern());
}

TEST(KnownBugs, NameTheLineAndTheCause) {
  const auto refusal_with = [](const char* from, const char* to) {
    return refusal([&] { parse_known_bugs(absl::StrReplaceAll(file, {{from, to}})); });
  };
  EXPECT_THAT(refusal_with("format = 1", "format = 2"), HasSubstr("1: known-bug format 2 is newer"));
  EXPECT_THAT(refusal_with("\"3.1\"", "3.1"), HasSubstr("6: from must be text in quotes"));
  EXPECT_THAT(refusal_with("from", "form"), HasSubstr("6: unknown key \"form\""));
  EXPECT_THAT(refusal_with("buffer", "bufer"), HasSubstr("11: in this shape"));
  EXPECT_THAT(refusal_with("ctx = context\nbuffer ctx\n", ""), HasSubstr("at least one statement"));
}

// An expected failure that stops failing is news too.
TEST(KnownBugs, ThatAreListedForThisPoclAndAreNoRacesStillShow) {
  const Target target = choose_driver("pocl");
  Minimizer minimizer(target, [] { return false; });
  const std::vector<KnownBug> bugs = load_known_bugs(target.driver, true);
  EXPECT_TRUE(!bugs.empty() || !target.driver.version.starts_with("3.1"));
  for (const KnownBug& bug : bugs) {
    if (bug.flaky || bug.shapes.empty()) continue;
    const Retest again = minimizer.retest(bug.shapes.front().pattern(), bug.symptom, 50, Birth::forked);
    // In a sanitized build of cllife, a bad access is reported before it can give wrong data.
    if (again.why.contains("AddressSanitizer")) continue;
    EXPECT_TRUE(again.seen && bug.has_shape_of(again.seen->finding, part_that_ran(again.seen->trace)))
        << bug.id << ": " << again.why;
  }
}

}  // namespace
}  // namespace cllife

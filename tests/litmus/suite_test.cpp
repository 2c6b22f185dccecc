#include "litmus/answers.hpp"
#include "litmus/table.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

TEST(Suite, CoversEveryDriverRuleAndOpenQuestion) {
  const std::vector<Litmus> suite = load_suite();
  EXPECT_GE(suite.size(), 100);
  for (const RuleInfo& rule : all_rules()) {
    const bool covered = std::ranges::any_of(
        suite, [&](const Litmus& litmus) { return std::ranges::count(litmus.subjects(), rule.rule) != 0; });
    EXPECT_TRUE(covered || rule.group == RuleGroup::application || rule.group == RuleGroup::failure) << rule.id;
  }
}

TEST(Suite, ClaimsWhatTheRulesSay) {
  size_t claims = 0;
  for (const Litmus& litmus : load_suite()) {
    if (litmus.program.illegal || litmus.program.probe) continue;
    EXPECT_THAT(litmus.wrong_claims, testing::IsEmpty()) << litmus.name;
    const Machine plan = admit(litmus.program);
    Outcomes outcomes(plan, latest_version);
    EXPECT_EQ(outcomes.consistent(), true) << litmus.name;
    for (const Reply& reply : answer_claims(plan, outcomes)) {
      ++claims;
      EXPECT_EQ(reply.is, Reply::Is::as_claimed) << litmus.name << ": " << to_terminal(reply, plan.program());
    }
  }
  EXPECT_GT(claims, 50);
}

TEST(Suite, PassesOnTheFaultlessDriverWithNothingSkipped) {
  for (const auto& [name, cell] : survey(faulty(), load_suite(), {}).cells) {
    EXPECT_TRUE(cell.is == Cell::Is::conforms || cell.is == Cell::Is::noted) << name << ": " << cell.explanation;
  }
}

TEST(Suite, PassesOnPoclButForItsKnownBugs) {
  const auto result = Scratch().shell("cllife litmus --driver pocl");
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(Suite, HasACProgramForEveryOpenQuestion) {
  const Scratch scratch;
  for (const Litmus& litmus : load_suite({data_path("litmus/questions")})) {
    scratch.file(litmus.name + ".c", question_program(litmus, litmus.subjects().front()));
  }
  const auto result =
      scratch.shell("cc -Wall -Werror -fsyntax-only *.c && " + compile_reproducer("two-callbacks-on-one-event.c") +
                    " && OCL_ICD_VENDORS=$FAULTY ./a.out");
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, testing::ContainsRegex("older before newer: (yes|no)"));
}

TEST(Compare, JoinsSavedResultsAndWritesAnIssueForEachQuestion) {
  const Scratch scratch;
  const auto result = scratch.shell(
      R"(programs="$SOURCE/corpus/litmus/rules/buffer-destructors-run-newest-first.life $SOURCE/corpus/litmus/questions/count-of-context-with-children.life"
    CLLIFE_FAULT=mem-destructor-lifo cllife litmus --driver $FAULTY --json saved.json $programs >/dev/null; echo "litmus $?"
    cllife compare --load saved.json --driver pocl --out table $programs)");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.output, HasSubstr("litmus 1"));
  EXPECT_THAT(result.output,
              testing::ContainsRegex(
                  "mem-destructor-lifo +required +buffer-destructors-run-newest-first fails 10/10 +kept 10/10"));
  const std::string issue = read_file(scratch / "table/questions/refcount-meaning/issue.md");
  for (const char* part :
       {"# Which of the driver's own references", "| cllife fault driver 1.0 |", "answer: 3 (10/10)", "int main("})
    EXPECT_THAT(issue, HasSubstr(part));
  EXPECT_EQ(surveys_from_json(read_file(scratch / "table/compare.json")).size(), 2);
  EXPECT_THAT(read_file(scratch / "table/compare.html"), HasSubstr("<td class=\"violation\">"));
}

}  // namespace
}  // namespace cllife

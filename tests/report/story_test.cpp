#include "report/story.hpp"

#include "oracle/judge.hpp"
#include "report/documents.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

using testing::ElementsAre;
using testing::Field;

Reproducer finding_of(std::string_view program, std::string_view script, Ending ending) {
  const Trace trace = scripted(program, script, latest_version, ending);
  return {plan_of(program), trace, judge(trace).findings.at(0), 10, 10};
}

std::string does(std::string_view program) {
  return story_of(finding_of(program, "ctx is entered", Ending::crash)).does;
}

TEST(Story, SaysWhatStateTheObjectsAreIn) {
  EXPECT_EQ(does("ctx = context; q = queue ctx; cmds = command_buffer q; finalize cmds; submit q cmds"),
            "The program creates context ctx, queue q and command-buffer cmds for q, finalizes cmds while it is empty, "
            "and enqueues clEnqueueCommandBufferKHR on cmds.");
  EXPECT_THAT(
      does("ctx = context; q = queue ctx; b = buffer ctx use_host_ptr; e = write q b; retain b; release b; release b"),
      testing::AllOf(HasSubstr("buffer b (with CL_MEM_USE_HOST_PTR)"), HasSubstr("releases one reference to b"),
                     HasSubstr("releases b while e may be pending")));
  EXPECT_THAT(
      does("ctx = context; b = buffer ctx; s = sub_buffer b; gone = on_destroy s { release ctx }; release b"),
      testing::AllOf(HasSubstr("[when called, it releases ctx"), HasSubstr("releases b while it still holds s")));
}

TEST(Story, SaysWhichErrorWasDueWhereARefusedCallCrashes) {
  const Reproducer item =
      finding_of("ctx = context\nq = queue ctx\nlaunch_null q", "up to q, launch_null is entered", Ending::crash);
  const Story story = story_of(item);
  EXPECT_EQ(story.expected, "clEnqueueNDRangeKernel returns CL_INVALID_KERNEL.");
  EXPECT_THAT(story.citations.front().url, testing::EndsWith("#clEnqueueNDRangeKernel"));
  EXPECT_THAT(story.answers, testing::IsEmpty());
  EXPECT_THAT(to_excerpt(item),
              testing::ContainsRegex(R"(/\*  3 \*/ clEnqueueNDRangeKernel\(q, NULL.*CL_INVALID_KERNEL.*<--)"));
}

TEST(Story, CitesThePromiseThatACrashingCallLeansOn) {
  const Story story = story_of(
      finding_of("c = context; q = queue c; release c; flush q", "up to release, flush is entered", Ending::crash));
  EXPECT_THAT(story.citations.front(), Field(&Citation::section, HasSubstr("clReleaseContext")));
}

TEST(Story, SaysWhatAVendorCouldAnswerToASuspect) {
  const char* lost = "c = context; b = buffer c; gone = on_destroy b; release b; await gone";
  EXPECT_THAT(story_of(finding_of(lost, "up to release, await is entered", Ending::hang)).answers,
              ElementsAre(HasSubstr("deadline")));
  const char* order =
      "c = context; b = buffer c; s = sub_buffer b; outer = on_destroy b; inner = on_destroy s; release b; release s";
  EXPECT_THAT(story_of(finding_of(order, "up to release, release is entered, outer runs, inner runs, release returns",
                                  Ending::cut))
                  .answers,
              ElementsAre(HasSubstr("does not state, that s is a sub-buffer of b")));
}

TEST(Story, OfAnIssueComesBeforeTheFoldWithTheScaffolding) {
  const std::string issue =
      to_issue({"a", finding_of("c = context; b = buffer c; release b", "up to b, release is entered", Ending::crash)});
  const std::string open = issue.substr(0, issue.find("<details>"));
  EXPECT_THAT(open, testing::AllOf(HasSubstr("clReleaseMemObject(buf);"), Not(HasSubstr("CHECK("))));
  EXPECT_THAT(issue, HasSubstr("int main("));
}

}  // namespace
}  // namespace cllife

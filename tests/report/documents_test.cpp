#include "report/documents.hpp"

#include "oracle/judge.hpp"
#include "report/reference.hpp"
#include "support/escape.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

/// A driver whose name and last words try to be markup and code.
Summary hostile_summary() {
  const std::string words =
      "</td><script>alert(1)</script> | ``` */ \"\\\n#error x\n\x1b[2J\xff ?"
      "?/";
  const char* program = "c = context; b = buffer c; on_destroy b; release b";
  Trace trace = scripted(program, "up to on_destroy, release is entered", latest_version, Ending::crash);
  trace.driver.platform = trace.driver.version = trace.driver.device = trace.cause = words;
  trace.frames = {words};
  Summary summary{trace.driver};
  summary.totals.progress = {{1, 10, 5, 0}, {2, 30, 8, 1}};
  summary.buckets.push_back({"crash-1", {plan_of(program), trace, judge(trace).findings.at(0), 10, 10}});
  Bucket& bucket = summary.buckets.back();
  bucket.title = bucket.signature = summary.too_little = words;
  bucket.diagnostics = {{{words, {{words, words, 1, words}}}}, words};
  summary.known.push_back({words, words, "javascript:" + words, false});
  return summary;
}

TEST(Documents, KeepADriversTextAsTextInCAndXml) {
  const Summary summary = hostile_summary();
  const Scratch scratch;
  scratch.file("repro.c", to_c(summary.buckets[0].item));
  scratch.file("junit.xml", to_junit(summary));
  const auto result =
      scratch.shell("cc -Wall -Werror -c repro.c && xmllint --xpath 'string(//failure/@message)' junit.xml");
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output, HasSubstr("<script>alert(1)</script>"));
}

TEST(Documents, KeepADriversTextAsTextInMarkdown) {
  const std::string issue = to_issue(hostile_summary().buckets[0]);
  const std::string prose = issue.substr(0, issue.find("\n```"));
  EXPECT_THAT(prose, HasSubstr("\\<script\\>alert(1)\\</script\\> \\| "));
  EXPECT_THAT(prose, Not(testing::AnyOf(HasSubstr("<script>"), HasSubstr("\n#error"), HasSubstr("\x1b"))));
  for (const char* part :
       {"**Expected:**", "**Observed:**", "OpenCL_API.html#", "sequenceDiagram", "int main(", "10 of 10"})
    EXPECT_THAT(issue, HasSubstr(part));
}

TEST(Documents, LeadWithWhatIsNewSinceTheLastRun) {
  Summary summary = hostile_summary();
  summary.too_little.clear();
  const auto add = [&](const std::string& name, const std::string& signature) -> Bucket& {
    Bucket bucket = summary.buckets.front();
    bucket.name = bucket.title = name;
    bucket.signature = signature;
    return summary.buckets.emplace_back(bucket);
  };
  add("listed", "a").known = "bug";
  add("returns", "b").perhaps_fixed = true;
  Summary resumed = summary;
  resumed.totals = {};
  from_json(to_json(summary), resumed);
  summary.totals = resumed.totals;
  summary.buckets.back().perhaps_fixed = false;
  add("fresh", "c");
  add("fresh-on-another-driver", "c");

  EXPECT_EQ(summary.headline(), "3 findings are new since the last run. 1 from earlier runs still fails the job.");
  for (const std::string& page : {to_html(summary), to_job_summary(summary)}) {
    size_t last = 0;
    for (const char* part :
         {"New since the last run (3)", "returns", "fresh", "From earlier runs", "crash-1", "Known (1)", "listed"}) {
      last = page.find(part, last);
      ASSERT_NE(last, std::string::npos) << part << "\n" << page;
    }
  }
  EXPECT_THAT(to_html(summary), testing::AllOf(HasSubstr("findings/fresh-on-another-driver/issue.md"),
                                               Not(HasSubstr("<b>fresh-on-another-driver</b>"))));
  EXPECT_THAT(to_job_summary(summary), Not(HasSubstr("<script>")));
}

TEST(Documents, EscapeAnUnderscoreOnlyWhereItCouldOpenEmphasis) {
  EXPECT_EQ(escape::markdown("CL_COMPLETE a-_b_ __c__ www.d"), R"(CL_COMPLETE a-\_b_ \_\_c_\_ www\.d)");
}

TEST(Documents, TheReportRendersInABrowser) {
  const Scratch scratch;
  scratch.file("report.html", to_html(hostile_summary()));
  const auto result = scratch.shell(
      std::string("chromium --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                  "--disable-component-update "
                  "--disable-sync --user-data-dir=profile --dump-dom file://$PWD/report.html 2>/dev/null ") +
      (geteuid() == 0 ? "--no-sandbox" : ""));
  ASSERT_EQ(result.status, 0) << result.output;
  EXPECT_THAT(result.output,
              Not(testing::AnyOf(HasSubstr("<script"), HasSubstr("href=\"javascript"), HasSubstr("src="))));
  for (const char* part : {"&lt;script&gt;alert(1)", "<svg class=\"timeline\"", "<rect class=\"life\"",
                           "<line class=\"offence\"", "<polyline", "<table id=\"rules\""}) {
    EXPECT_THAT(result.output, HasSubstr(part));
  }
}

TEST(Documents, TheRulesReferenceIsUpToDate) {
  EXPECT_EQ(read_file(fs::path(CLLIFE_SOURCE) / "docs/rules.md"), rules_reference())
      << "cllife rules --markdown > docs/rules.md";
}

}  // namespace
}  // namespace cllife

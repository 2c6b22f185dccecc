// Suppressions, and the text of reports.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "model/error.hpp"
#include "watch/collector.hpp"
#include "watch/render.hpp"

namespace cllife::watch {
namespace {

using testing::HasSubstr;

Finding leak_in(const std::string& function, const std::string& file) {
  Finding finding;
  finding.count = 1;
  finding.call = "clCreateBuffer";
  finding.stack = {{"cl::Buffer::Buffer()", "/usr/include/CL/opencl.hpp", 9, "/bin/app", 1},
                   {function, file, 12, "/lib/libmine.so", 2}};
  return finding;
}

TEST(Suppressions, MatchAFunctionAFileALineOrAModule) {
  const Finding finding = leak_in("cache::fill(int)", "/src/cache.cpp");
  for (const char* line : {"no-leak cache::fill", "* cache::*", "no-leak /src/*", "no-leak cache.cpp:12",
                           "no-leak libmine.so*", "* libmine.so+0x2", "no-leak clCreateBuffer",
                           "no-leak cache::fill  # why", "* clCreate* < opencl.hpp < cache::fill"}) {
    EXPECT_TRUE(Suppressions::parse(line).cover(finding)) << line;
  }
  for (const char* line : {"handle-kind *", "no-leak fill", "no-leak cache.cpp:1", "# no-leak *", "* libmine.so+0x20",
                           "* clCreateImage < cache::fill", "* cache::fill < opencl.hpp"}) {
    EXPECT_FALSE(Suppressions::parse(line).cover(finding)) << line;
  }
}

TEST(Suppressions, ReadTheSameWithAByteOrderMarkTabsAndCarriageReturns) {
  EXPECT_TRUE(Suppressions::parse("\xEF\xBB\xBF\tno-leak\t \tmy file.c \r\n\r\n").cover(leak_in("f", "/my file.c")));
}

TEST(Suppressions, AMistakeIsRefusedWithItsLine) {
  for (const char* text : {"\nno-leaks *", "# why\nno-leak\n"}) {
    EXPECT_THAT([&] { Suppressions::parse(text); },
                testing::Throws<InputError>(testing::Property(&InputError::line, 2)));
  }
}

TEST(Suppressions, ThoseThatAreWrittenMatchTheirFindingWhateverItsNames) {
  for (const char* file : {"/a.c", "/a #b < [c]*.c", "/#\\\n.c"}) {
    Suppressions written = Suppressions::parse(to_suppressions(std::array{leak_in("f", file)}));
    EXPECT_FALSE(written.cover(leak_in("f", "/a #b < cc.c"))) << file;
    EXPECT_EQ(written.unused().size(), 1) << file;
    EXPECT_TRUE(written.cover(leak_in("f", file))) << file;
    EXPECT_TRUE(written.unused().empty()) << file;
  }
}

TEST(Reports, BlameTheCreationWhereOnlyItHasALineOfTheAuthors) {
  const auto freed_by_the_framework = [](unsigned line) {
    Finding finding = leak_in("", "");
    finding.rule = Rule::svm_free_when_idle;
    finding.call = "clSVMFree";
    finding.stack = {{"pytest_pyfunc_call", "/env/site-packages/_pytest/python.py", 157, "", 0}};
    finding.created = {{"test_svm", "/src/test_mine.py", line, "", 0}, finding.stack[0]};
    return std::vector{finding};
  };
  const auto findings = freed_by_the_framework(12);
  Coverage coverage;
  coverage.processes = 1;
  EXPECT_THAT(to_summary(findings, coverage), HasSubstr("test_mine.py:12"));
  const auto place = nlohmann::json::parse(to_sarif(findings, {}))["runs"][0]["results"][0]["locations"][0];
  EXPECT_EQ(place["physicalLocation"]["region"]["startLine"], 12);
  Suppressions written = Suppressions::parse(to_suppressions(findings));
  EXPECT_TRUE(written.cover(findings[0]));
  EXPECT_FALSE(written.cover(freed_by_the_framework(30)[0]));
}

TEST(Reports, NamesStayText) {
  const std::vector findings{leak_in("f\x1b[2J\"\n", "/a b/\xff#.c")};
  EXPECT_THAT(to_text(findings[0]), HasSubstr("f\\x1b[2J\"\\n"));
  EXPECT_EQ(nlohmann::json::parse(to_json(findings, {}))["findings"][0]["stack"][1]["function"], "f\x1b[2J\"\n");
  const auto place = nlohmann::json::parse(to_sarif(findings, {}))["runs"][0]["results"][0]["locations"][0];
  EXPECT_EQ(place["physicalLocation"]["artifactLocation"]["uri"], "file:///a%20b/%FF%23.c");
}

TEST(Collector, SkipsATornLine) {
  Collector collector({});
  collector.feed("{\"is\":\"fin\n\n{\"process\":\"1\",\"is\":\"end\"}\n");
  EXPECT_TRUE(collector.processes().at(0).ended);
}

}  // namespace
}  // namespace cllife::watch

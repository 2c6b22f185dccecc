#include <absl/strings/str_replace.h>

#include <sstream>

#include "oracle/judge.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

std::string text_of(const Trace& trace) {
  std::ostringstream out;
  write_trace(trace, out);
  return out.str();
}

Trace read(const std::string& text) {
  std::istringstream in(text);
  return read_trace(in);
}

Trace early_destructor() {
  return scripted("ctx = context; b = buffer ctx; d = on_destroy b; release b", "up to d, d runs, release",
                  latest_version, Ending::complete);
}

TEST(TraceText, ACutFileIsJudgedAsFarAsItGoes) {
  const std::string text = text_of(early_destructor());
  const Trace cut = read(text.substr(0, text.rfind("{\"return\"") + 5));
  EXPECT_EQ(cut.ending, Ending::cut);
  ASSERT_NE(judge(cut).accusation(), nullptr);
  EXPECT_EQ(judge(cut).accusation()->rule, Rule::destructor_after_release);
}

TEST(TraceText, ReadsAFileHoweverItWasSaved) {
  const Trace saved = read("\xEF\xBB\xBF" + absl::StrReplaceAll(text_of(early_destructor()), {{"\n", " \r\n\r\n"}}));
  EXPECT_EQ(saved.records, early_destructor().records);
  EXPECT_EQ(saved.ending, Ending::complete);
}

TEST(TraceText, NamesTheLineAndTheCause) {
  const auto refusal_with = [](const char* from, const char* to) {
    return refusal([&] { judge(read(absl::StrReplaceAll(text_of(early_destructor()), {{from, to}}))); });
  };
  EXPECT_THAT(refusal_with("\"cllife_trace\":2", "\"cllife_trace\":3"), HasSubstr("1: trace format 3 is newer"));
  EXPECT_THAT(refusal_with("\"do\":\"buffer\"", "\"do\":\"bufer\""), HasSubstr("3: \"bufer\" is not a call"));
  EXPECT_THAT(refusal_with("{\"call\":1}", "{\"call\":9}"), HasSubstr("8: operation 9 is not defined"));
  EXPECT_THAT(refusal_with("{\"call\":1}", "{\"call\":0}"), HasSubstr("8: operation 0 is called twice"));
  EXPECT_THAT(refusal_with("{\"call\":1}", "call 1"), HasSubstr("8: not a JSON object"));
  EXPECT_THAT(refusal([] { read(""); }), HasSubstr("not a cllife trace"));
}

TEST(TraceText, AnIllegalTraceAccusesNobody) {
  const std::string text = text_of(scripted("ctx = context; b = buffer ctx; release b; release b",
                                            "up to release, release with CL_INVALID_MEM_OBJECT"));
  EXPECT_THAT(refusal([&] { judge(read(text)); }), HasSubstr("12: illegal trace (release-only-owned)"));
}

}  // namespace
}  // namespace cllife

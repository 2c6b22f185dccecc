#include <absl/strings/str_replace.h>

#include "tests/helpers.hpp"

namespace cllife {
namespace {

constexpr const char* clean =
    "life 1\n# Ünïcödé\nctx = context\nq = queue ctx\nev = marker q\ndone = on_complete ev {\n  status ev\n}\nforbid "
    "done before ev.end\n";

std::string refusal_of(const std::string& text) {
  return refusal([&] { parse_program(text); });
}

TEST(ProgramText, ReadsAFileHoweverItWasSaved) {
  const Program expected = parse_program(clean);
  ASSERT_EQ(expected.ops.size(), 5);
  const std::string text = clean;
  for (const std::string& saved :
       {absl::StrReplaceAll(text, {{"\n", "\r\n"}}), absl::StrReplaceAll(text, {{"\n", "\r"}}), "\xEF\xBB\xBF" + text,
        absl::StrReplaceAll(text, {{" ", "\t"}}), absl::StrReplaceAll(text, {{"\n", "  \n\n"}}),
        absl::StrReplaceAll(text, {{" = ", "="}}), absl::StrReplaceAll(text, {{" {", "\n{"}}),
        text.substr(0, text.size() - 1), text.substr(text.find('#'))}) {
    EXPECT_EQ(parse_program(saved), expected) << saved;
  }
}

TEST(ProgramText, NamesTheLineAndTheCause) {
  EXPECT_THAT(refusal_of("ctx = context\r\n\r\nbufer ctx"), HasSubstr("3: \"bufer\" is not a call"));
  EXPECT_THAT(refusal_of("ctx = context\nbuffer ctx use_host"), HasSubstr("2: \"use_host\" is neither an option"));
  EXPECT_THAT(refusal_of("ctx = context\nflush ctx"),
              HasSubstr("2: flush cannot take that kind of object there (handle-kind)"));
  EXPECT_THAT(refusal_of("ctx = context\nctx = context"), HasSubstr("2: \"ctx\" is already the name"));
  EXPECT_THAT(refusal_of("thread {\ncontext"), HasSubstr("1: this block is never closed"));
  EXPECT_THAT(refusal_of("a = context\nforbid a before b"), HasSubstr("2: \"b\""));
  EXPECT_THAT(refusal_of(std::string("\xFF\xFE"
                                     "c\0",
                                     4)),
              HasSubstr("UTF-16"));
}

TEST(ProgramText, RefusesANewerFormatByName) {
  EXPECT_THAT(refusal_of("life 3\n"), HasSubstr("program format 3 is newer"));
}

TEST(ProgramText, RefusesWhatIsPastItsLimits) {
  std::string flat;
  std::string deep = "ctx = context; gate = user_event ctx\n";
  for (size_t i = 0; i <= max_statements; ++i) flat += "context\n";
  for (size_t i = 0; i <= max_nesting; ++i) deep += "on_complete gate {\n";
  std::string listing = "ctx = context; gate = user_event ctx; wait";
  for (size_t i = 0; i <= max_listed_events; ++i) listing += " gate";
  EXPECT_THAT(refusal_of(listing), HasSubstr("limit of 20000"));
  EXPECT_THAT(refusal_of(flat), HasSubstr("limit of 2000"));
  EXPECT_THAT(refusal_of(deep), HasSubstr("limit of 16"));
}

TEST(ProgramText, ChoosesAmongCallsWithOneVerbByTheKindOfArgument) {
  const Program program = parse_program(
      "ctx = context; q = queue ctx; b = buffer ctx; i = image ctx; read q b; read q i; on_destroy b; on_destroy ctx");
  std::vector<std::string> functions;
  for (Id id : program.ops.ids(Id{4})) functions.push_back(program.function(id));
  EXPECT_THAT(functions, testing::ElementsAre("clEnqueueReadBuffer", "clEnqueueReadImage",
                                              "clSetMemObjectDestructorCallback", "clSetContextDestructorCallback"));
}

}  // namespace
}  // namespace cllife

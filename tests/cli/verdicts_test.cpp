// Exit status 0 says that a driver was put to the test, and showed nothing new.

#include <fmt/format.h>

#include "tests/campaign/broken_layer.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

std::string breaking(std::string_view call, std::string_view way) {
  return fmt::format("export OPENCL_LAYERS={} BROKEN_CALL={} BROKEN_WAY={}; ", BROKEN_LAYER, call, way);
}

/// Bugs whose shapes have all the core calls in them, as a real driver's list has.
constexpr const char* known_bugs = R"([[bug]]
id = "a-crash"
driver = "fault"
rule = "crash"
shapes = ["c = context; b = buffer c; sub_buffer b; release b",
          "c = context; q = queue c; u = user_event c; marker q after u; fail u",
          "c = context; q = queue c; launch_null q"]
[[bug]]
id = "a-hang"
driver = "fault"
rule = "hang"
shapes = ["c = context; q = queue c; e = marker q; barrier q after e; finish q"]
patterns = ["hang: a call never returns: *old_wait*", "hang: a call never returns: *barrier*"]
)";

class BrokenCalls : public testing::TestWithParam<std::tuple<const char*, const char*>> {};

TEST_P(BrokenCalls, FailACampaignWhateverIsKnown) {
  const auto [call, way] = GetParam();
  const bool starves = std::string_view(way) == "starve";
  const Scratch scratch;
  scratch.file("known.toml", known_bugs);
  const std::string limit =
      starves ? "--programs 1500" : fmt::format("--programs 20000 --until {}", way[0] == 'h' ? "hang" : "crash");
  const auto result =
      scratch.shell(breaking(call, way) + "CLLIFE_FAULT=crash,hang cllife fuzz --driver $FAULTY --known known.toml " +
                    "--seed 1 --jobs 1 --time 600 " + limit);
  EXPECT_EQ(result.status, starves ? 3 : 1) << result.output;
  EXPECT_THAT(result.output, HasSubstr(call));
  EXPECT_THAT(result.output, Not(HasSubstr("perhaps fixed")));
}

#define CLLIFE_NAME(name) #name,
constexpr std::array core_calls{CLLIFE_CORE_CALLS(CLLIFE_NAME)};
INSTANTIATE_TEST_SUITE_P(, BrokenCalls,
                         testing::Combine(testing::ValuesIn(core_calls),
                                          testing::Values("abort", "hang", "exit", "starve")),
                         [](const auto& test) { return fmt::format("{}_{}", get<0>(test.param), get<1>(test.param)); });

TEST(Verdicts, OfEveryCommandFollowABrokenCall) {
  const Scratch scratch;
  scratch.file("known.toml", known_bugs);
  scratch.file("a.life", "c = context; q = queue c; u = user_event c; marker q after u; fail u");
  scratch.file("b.life", "c = context; buffer c");
  scratch.file("c.life", "c = context; queue c");
  for (const char* way : {"abort", "hang", "exit", "throw", "starve", "bad_alloc"}) {
    const bool excused = way[0] == 's' || way[0] == 'b';
    const std::string broken = breaking("clCreateUserEvent", way) + "export OCL_ICD_VENDORS=$FAULTY; cllife ";
    for (const char* command : {"run a.life b.life --known known.toml", "minimize a.life --known known.toml",
                                "run a.life --trace t.jsonl >/dev/null; cllife check t.jsonl --known known.toml",
                                "litmus a.life --known known.toml", "compare a.life --known known.toml"})
      scratch.expect(broken + command, excused ? 3 : 1, excused ? "" : "a");
  }
  scratch.expect(breaking("clCreateUserEvent", "starve") + "cllife litmus --driver $FAULTY a.life b.life c.life", 3,
                 "clCreateUserEvent never succeeded");
}

TEST(Verdicts, DoNotBlameADriverWhenMemoryRunsOut) {
  const Scratch scratch;
  scratch.expect(
      breaking("clCreateContext", "bad_alloc") + "cllife fuzz --driver $FAULTY --programs 10 --jobs 1 --seed 1", 3,
      " end; the worker ran out of memory");
  scratch.expect("cllife fuzz --driver $FAULTY --programs 50 --out good && cllife merge good out --out both", 3,
                 "judged: in out, ");
}

TEST(Verdicts, AreNoPassForAnEmptyProgramOrAnEmptyOrCutTrace) {
  const Scratch scratch;
  scratch.file("empty.life", "# nothing\n");
  scratch.file("a.life", "c = context; buffer c");
  for (const char* command : {"run", "minimize"})
    scratch.expect(fmt::format("cllife {} --driver $FAULTY empty.life", command), 3, "it makes no OpenCL call");
  scratch.expect("cllife litmus --driver $FAULTY empty.life", 3, "1 of 1 programs were inconclusive");
  scratch.expect("cllife run --driver $FAULTY a.life --trace t.jsonl", 0, "conforms");
  scratch.expect("head -n -1 t.jsonl > cut.jsonl; cllife check cut.jsonl", 3, "judged as far as it goes");
  scratch.expect("sed -n '1p;$p' t.jsonl > none.jsonl; cllife check none.jsonl", 3, "it makes no OpenCL call");
}

TEST(Verdicts, OfCompareDoNotKeepAWrongClaim) {
  const Scratch scratch;
  scratch.file("a.life", "c = context; a = on_destroy c; b = on_destroy c\nforbid b before a");
  const auto result = scratch.shell("cllife compare --driver $FAULTY a.life");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, testing::ContainsRegex("'forbid b before a' is wrong: it is allowed +b before a .10/10"));
  EXPECT_THAT(result.output, Not(HasSubstr("kept")));
}

TEST(Outputs, ReplaceNoInputAndNoFileOfAnotherKind) {
  const Scratch scratch;
  const std::string cllife = "export OCL_ICD_VENDORS=$FAULTY CLLIFE_FAULT=crash,root-device-fixed; cllife ";
  scratch.file("a.life", "c = context; b = buffer c; sub_buffer b; release b");
  scratch.file("b.life", "d = device; count d");
  scratch.file("k.toml", "");
  scratch.expect(cllife + "litmus --json a.life a.life", 2, "a.life: this is an input");
  scratch.expect("ln a.life link; " + cllife + "run a.life --trace link", 2, "link: this is an input");
  scratch.expect(cllife + "run --trace a.life b.life", 2, "a.life: this is not a trace");
  scratch.expect(cllife + "run b.life --known k.toml --trace k.toml", 2, "k.toml: this is an input");
  scratch.expect(cllife + "run b.life --trace nowhere/t", 2, "cannot be written");
  scratch.expect(cllife + "run b.life --trace t; cllife run a.life --trace t; grep -c sub_buffer t", 0, "fails");
  scratch.expect(cllife + "minimize a.life --out found; cllife minimize a.life --out found", 1, "Written to found");
  scratch.expect(cllife + "minimize b.life --out found", 2, "holds another finding");
  scratch.expect(cllife + "minimize found/repro.life --out found/", 2, "holds the input");
  scratch.expect(cllife + "accept found --known a.life", 2, "a.life:1:");
  const std::string compare = "cllife compare --driver $FAULTY --question refcount-meaning --out table";
  scratch.expect(compare + " && " + compare, 0, "refcount-meaning");
  scratch.expect(compare + " --load table/compare.json", 2, "this is an input");
  scratch.expect("echo mine > table/compare.md; " + compare, 2, "this is not a table");
  EXPECT_THAT(read_file(scratch / "found/repro.life"), HasSubstr("sub_buffer"));
  EXPECT_EQ(read_file(scratch / "a.life"), "c = context; b = buffer c; sub_buffer b; release b");
}

TEST(Outputs, ThatCannotBeWrittenAreAnErrorButCostNoReport) {
  const Scratch scratch;
  const std::string fuzz = "cllife fuzz --driver $FAULTY --programs 100 --jobs 1 --out ";
  for (const std::string& command : {std::string("cllife drivers --driver $FAULTY"), fuzz + "full"})
    scratch.expect(command + " >/dev/full", 2, "cannot write to standard output");
  scratch.expect("exec 9> >(true); wait $!; " + fuzz + "piped >&9", 0, "");
  EXPECT_TRUE(fs::exists(scratch / "full/report.html") && fs::exists(scratch / "piped/report.html"));
}

}  // namespace
}  // namespace cllife

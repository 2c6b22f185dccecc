// The command: its statuses and files, and the company that the layer has to keep.

#include <gmock/gmock.h>

#include <fstream>

#include "model/text.hpp"
#include "tests/layer/watched.hpp"

namespace cllife::watch {
namespace {

using testing::HasSubstr;
using testing::Not;

const std::vector<std::string> one_misuse{"no-use-after-drop"};

Trace trace_in(const std::string& path) {
  std::ifstream file(path);
  return read_trace(file);
}

TEST_F(Watched, AFindingNamesTheCallTheCreationAndTheLastRelease) {
  const Seen seen = watch(buggy("quiet_misuse"));
  ASSERT_EQ(seen.rules(), one_misuse);
  const auto& finding = seen.findings()[0];
  EXPECT_EQ(finding["object"]["kind"], "buffer");
  EXPECT_THAT(finding["stack"][0]["function"].get<std::string>(), HasSubstr("misuse"));
  EXPECT_THAT(finding["stack"][0]["file"].get<std::string>(), testing::EndsWith("/scenarios_callbacks.cpp"));
  EXPECT_EQ(finding["released"][0]["line"], seen.blamed_line() - 2);
  EXPECT_EQ(finding["created"][1]["line"], seen.blamed_line() - 4);
  EXPECT_THAT(seen.err, HasSubstr("last released at"));
}

TEST_F(Watched, AnEarlyFreeIsANoteUntilTheObjectIsUsedAgain) {
  const Seen seen = watch(buggy("host_ptr_freed_before_a_use"));
  ASSERT_EQ(seen.findings().size(), 2) << seen.err;
  EXPECT_EQ(seen.findings()[1]["verdict"], "suspect");
  EXPECT_EQ(seen.findings()[1]["stack"][0]["line"], seen.blamed_line());
  EXPECT_EQ(watch(legal("host_ptr_freed_before_a_use")).status, 0);
}

TEST_F(Watched, RepeatsAndLeaksAreFoldedAndCounted) {
  EXPECT_EQ(watch(buggy("repeated_misuse")).findings().at(0)["count"], 1500);
  EXPECT_EQ(watch(buggy("leak_in_a_loop")).findings().at(0)["count"], 3000);
}

TEST_F(Watched, WithNoFindingsItExitsAsItsCommandDid) {
  EXPECT_EQ(watch("sh -c " + word(legal("quiet_misuse") + "; exit 42")).status, 42);
  EXPECT_EQ(watch(legal("crash")).status, 128 + SIGKILL);
}

TEST_F(Watched, TheCommandGetsItsWordsAsTheyAre) {
  EXPECT_EQ(watch("printf '%s|' '[a,b]' '' --json -- watch").out, "[a,b]||--json|--|watch|");
}

TEST_F(Watched, ALayerThatNeverLoadedIsStatusThree) {
  const Seen seen = watch("true");
  EXPECT_EQ(seen.status, 3);
  EXPECT_THAT(seen.err, HasSubstr("never loaded"));
}

TEST_F(Watched, BadUsageIsStatusTwoAndRunsNothing) {
  EXPECT_EQ(watch("./no-such-program").status, 2);
  EXPECT_EQ(watch("").status, 2);
  for (const char* options : {"--sarif no/such/folder", "--trace no/such/folder", "--suppressions missing", "--what"}) {
    const Seen seen = watch("echo ran", options);
    EXPECT_EQ(seen.status, 2) << options;
    EXPECT_EQ(seen.out, "") << options;
  }
}

TEST_F(Watched, FindingsSurviveAKillAndAHang) {
  for (const char* scenario : {"crash", "deaf_to_sigterm"}) {
    const Seen seen = watch(buggy(scenario));
    EXPECT_EQ(seen.rules(), one_misuse) << seen.err;
    EXPECT_EQ(seen.status, 1);
    EXPECT_THAT(seen.err, HasSubstr("leaks were not judged"));
  }
}

TEST_F(Watched, AProcessThatIsLeftBehindIsWaitedFor) {
  const char* until_loaded = " & while kill -0 $! && ! grep -q libcllife_layer /proc/$!/maps; do sleep 0.05; done";
  EXPECT_EQ(watch("sh -c " + word(buggy("late_misuse") + until_loaded)).rules(), one_misuse);
}

TEST_F(Watched, AForkedChildThatIsLeftBehindIsWaitedFor) {
  EXPECT_EQ(watch(buggy("in_a_forked_child_that_is_left_behind")).rules(), one_misuse);
}

TEST_F(Watched, SuppressedFindingsAreCountedAndDoNotFail) {
  write_file(path("quiet"), "no-use-after-drop scenarios_callbacks.cpp\n");
  const Seen seen = watch(buggy("quiet_misuse"), "--suppressions quiet");
  EXPECT_EQ(seen.status, 0);
  EXPECT_EQ(seen.report["suppressed"], 1);
}

TEST_F(Watched, TheCallersOfOneHelperAreToldApartAfterAnyNumberOfCalls) {
  EXPECT_EQ(watch(buggy("leaks_through_one_helper")).findings().size(), 2);
  write_file(path("quiet"), "no-leak *cache  # kept on purpose\nno-leak gone\n");
  const Seen seen = watch(buggy("leaks_through_one_helper"), "--suppressions quiet");
  ASSERT_EQ(seen.findings().size(), 1) << seen.err;
  EXPECT_THAT(seen.findings()[0]["stack"][1]["function"].get<std::string>(), HasSubstr("forgotten"));
  EXPECT_EQ(seen.report["unused_suppressions"], nlohmann::json({"line 2: no-leak gone"}));
}

TEST_F(Watched, WrittenSuppressionsHideThatRunsFindingsAndNoOther) {
  ASSERT_EQ(watch(legal("leaks_through_one_helper"), "--write-suppressions quiet").status, 1);
  EXPECT_EQ(watch(legal("leaks_through_one_helper"), "--suppressions quiet").status, 0);
  EXPECT_EQ(watch(buggy("leaks_through_one_helper"), "--suppressions quiet").findings().size(), 1);
}

TEST_F(Watched, ALeakHasItsCountItsSizeAndItsHistory) {
  const auto leak = watch(buggy("extra_retain")).findings().at(0);
  EXPECT_EQ(leak["references"], 1);
  EXPECT_EQ(leak["bytes"], 256);
  std::vector<int> changes;
  for (const auto& step : leak["history"]) changes.push_back(step["change"]);
  ASSERT_THAT(changes, testing::ElementsAre(2000, -2000, 1, -1));
  EXPECT_THAT(leak["history"][2]["stack"][1]["function"].get<std::string>(), HasSubstr("keep"));
}

TEST_F(Watched, TheVerdictThatFailsCanBeChosen) {
  EXPECT_EQ(watch(buggy("extra_retain"), "--fail-on violation").status, 0);
  EXPECT_EQ(watch(buggy("quiet_misuse"), "--fail-on violation").status, 1);
  EXPECT_EQ(watch(buggy("quiet_misuse"), "--fail-on none").status, 0);
  EXPECT_EQ(watch(buggy("retain_of_a_dropped_parent"), "--fail-on note").status, 1);
}

TEST_F(Watched, ABreakComesOnlyForAFindingThatFails) {
  EXPECT_THAT(watch(buggy("quiet_misuse"), "--break").err, HasSubstr("died of SIGTRAP during clGetMemObjectInfo"));
  EXPECT_EQ(watch(buggy("retain_of_a_dropped_parent"), "--break").status, 0);
  write_file(path("quiet"), "* clGetMemObjectInfo\n");
  EXPECT_EQ(watch(buggy("quiet_misuse"), "--break --suppressions quiet").status, 0);
}

TEST_F(Watched, NoOutputReplacesAnInputOrAFileOfAnotherKind) {
  write_file(path("app"), "echo ran\n");
  write_file(path("notes"), "mine\n");
  for (const std::string option : {"--sarif ", "--trace ", "--write-suppressions "}) {
    EXPECT_EQ(watch("sh app", option + "app").status, 2) << option;
    EXPECT_EQ(watch("sh app", option + "notes").status, 2) << option;
  }
  EXPECT_EQ(read_file(path("app")) + read_file(path("notes")), "echo ran\nmine\n");
}

TEST_F(Watched, AProcessThatCannotWriteTheLogStillReports) {
  const Seen seen = watch("sh -c " + word(buggy("misuse_after_the_log_is_gone") + "; " + buggy("extra_retain")));
  EXPECT_THAT(seen.rules(), testing::ElementsAre("no-use-after-drop", "no-leak")) << seen.err;
  EXPECT_TRUE(seen.report["unchecked"].empty());
}

TEST_F(Watched, AFullOrMissingTmpdirIsNotTakenForALayerThatNeverLoaded) {
  const Seen full = watch("sh -c " + word("ln -sf /dev/full $CLLIFE_WATCH_FOLDER/log; " + buggy("quiet_misuse")));
  EXPECT_EQ(full.rules(), one_misuse) << full.err;
  variables_ = "TMPDIR=nowhere";
  const Seen missing = watch("true");
  EXPECT_EQ(missing.status, 2);
  EXPECT_THAT(missing.err, HasSubstr("nowhere (TMPDIR)"));
}

TEST_F(Watched, AChildThatRunsOpenclUncheckedIsNamedAndIsStatusThree) {
  for (const std::string loses : {"env -i ", "env -u CLLIFE_WATCH_SOCKET CLLIFE_WATCH_FOLDER=/nowhere "}) {
    const Seen seen = watch("sh -c " + word(legal("quiet_misuse") + "; " + loses + legal("late_misuse")));
    EXPECT_EQ(seen.status, 3);
    EXPECT_THAT(seen.err, testing::ContainsRegex("layer_scenarios .process [0-9]+. ran OpenCL unchecked"));
  }
}

TEST_F(Watched, PythonLinesTellFindingsApartWithTheLockReleasedAndInCallbacks) {
  const Seen seen = watch("/usr/bin/python3 " + word(SCRIPTS "/pyopencl_mistakes.py"), "--sarif out.sarif");
  const std::string script = read_file(SCRIPTS "/pyopencl_mistakes.py");
  std::vector<int> expected;
  for (size_t at = 0; (at = script.find("# blamed", at + 1)) != std::string::npos;)
    expected.push_back(1 + static_cast<int>(std::ranges::count(script.substr(0, at), '\n')));
  std::vector<int> lines;
  const auto sarif = nlohmann::json::parse(read_file(path("out.sarif")));
  for (const auto& result : sarif["runs"][0]["results"]) {
    const auto& place = result["locations"][0]["physicalLocation"];
    EXPECT_THAT(place["artifactLocation"]["uri"].get<std::string>(), testing::EndsWith("pyopencl_mistakes.py"));
    lines.push_back(place["region"]["startLine"]);
  }
  EXPECT_EQ(lines, expected) << seen.err;
  write_file(path("quiet"), "* zur\u00fcck\n");
  EXPECT_EQ(
      watch("/usr/bin/python3 " + word(SCRIPTS "/pyopencl_mistakes.py"), "--suppressions quiet").report["suppressed"],
      1);
}

TEST_F(Watched, SarifHasTheRuleAndTheLine) {
  const Seen seen = watch(buggy("quiet_misuse"), "--sarif out.sarif");
  const auto result = nlohmann::json::parse(read_file(path("out.sarif"))).at("runs").at(0).at("results").at(0);
  EXPECT_EQ(result["ruleId"], "no-use-after-drop");
  EXPECT_EQ(result["locations"][0]["physicalLocation"]["region"]["startLine"], seen.blamed_line());
}

TEST_F(Watched, ATraceOfALegalProgramIsCompleteAndHasItsCallbacks) {
  ASSERT_EQ(watch(legal("use_in_own_destructor"), "--trace trace").status, 0);
  const Trace trace = trace_in(path("trace"));
  EXPECT_EQ(trace.ending, Ending::complete);
  EXPECT_EQ(trace.origin, Origin::application);
  EXPECT_EQ(trace.driver.platform, "Portable Computing Language");
  EXPECT_EQ(std::ranges::count(trace.ops, Call::release, &Op::call), 3);
  EXPECT_EQ(std::ranges::count(trace.records, Intent::memory_destructor, &Record::intent), 2);
}

TEST_F(Watched, ATraceStopsBeforeTheFirstRejection) {
  ASSERT_EQ(watch(buggy("double_release"), "--trace trace").status, 1);
  const Trace trace = trace_in(path("trace"));
  EXPECT_EQ(trace.ending, Ending::cut);
  EXPECT_THAT(trace.cause, HasSubstr("release-only-owned"));
  EXPECT_EQ(std::ranges::count(trace.ops, Call::release, &Op::call), 1);
}

TEST_F(Watched, CheckFindsADriversFaultInATrace) {
  for (const auto& [fault, status] : {std::pair("", 0), std::pair("destructor-after-release", 1)}) {
    variables_ = "OCL_ICD_VENDORS=" + word(FAULT_DRIVER) + " CLLIFE_FAULT=" + fault;
    ASSERT_EQ(watch(sanitized("destructor_of_a_shared_buffer legal"), "--trace trace").status, 0);
    const Seen checked = shell(word(CLLIFE) + " check trace");
    EXPECT_EQ(checked.status, status) << checked.out << checked.err;
    EXPECT_THAT(checked.out, HasSubstr(fault));
  }
}

TEST_F(Watched, TheLayerWorksAlone) {
  variables_ = "OPENCL_LAYERS=" + word(LAYER);
  const Seen seen = shell(buggy("quiet_misuse"));
  EXPECT_EQ(seen.status, 0);
  EXPECT_THAT(seen.err, HasSubstr("violation no-use-after-drop"));
  EXPECT_THAT(seen.err, HasSubstr("scenarios_callbacks.cpp:" + std::to_string(seen.blamed_line())));
  EXPECT_EQ(shell(legal("many_threads")).err, "");
}

TEST_F(Watched, AnotherLayerSeesParentAndChildToo) {
  variables_ = "OPENCL_LAYERS=" + word(OTHER_LAYER);
  const Seen seen = watch(buggy("in_a_child_process"));
  EXPECT_EQ(seen.rules(), one_misuse);
  EXPECT_THAT(seen.out, testing::ContainsRegex("other layer.*other layer"));
}

TEST_F(Watched, ALoaderMayBeOpenedAndClosed) {
  const Seen seen = watch(word(OPENS_LOADER));
  ASSERT_EQ(seen.rules(), std::vector<std::string>{"no-leak"});
  EXPECT_EQ(seen.findings()[0]["stack"][0]["line"], seen.blamed_line());
  EXPECT_THAT(seen.out, Not(HasSubstr("libstdc++")));
}

TEST_F(Watched, TheLayerHasTheEntryThatTheKhronosLoaderAsksFor) {
  EXPECT_THAT(shell("nm -D " + word(LAYER)).out, HasSubstr("T clInitLayerWithProperties"));
}

TEST_F(Watched, ATestMaySetItsOwnSanitizerOptions) {
  const Seen seen = watch("env ASAN_OPTIONS=detect_leaks=0 " + sanitized("quiet_misuse legal"));
  EXPECT_EQ(seen.status, 0) << seen.err;
}

TEST_F(Watched, TheLayerNeedsNoSharedCppLibrary) {
  const Seen seen = shell("ldd " + word(LAYER));
  EXPECT_THAT(seen.out, HasSubstr("libc.so"));
  EXPECT_THAT(seen.out, Not(HasSubstr("libstdc++")));
}

TEST_F(Watched, UnderAddressSanitizerHandlesAreCheckedAndFreesAreSaidNotToBe) {
  variables_ = "ASAN_OPTIONS=detect_leaks=0";
  const Seen seen = watch(sanitized("quiet_misuse buggy"));
  EXPECT_EQ(seen.rules(), one_misuse) << seen.err;
  EXPECT_THAT(seen.err, HasSubstr("frees of host memory were unchecked"));
}

class RealPrograms : public Watched, public testing::WithParamInterface<std::pair<const char*, std::string>> {};

TEST_P(RealPrograms, BehaveTheSameAndAreNotAccused) {
  const Seen plain = shell(GetParam().second);
  ASSERT_EQ(plain.status, 0) << plain.err;
  const Seen seen = watch(GetParam().second);
  EXPECT_EQ(seen.status, 0) << seen.err;
  EXPECT_EQ(seen.out, plain.out);
}

INSTANTIATE_TEST_SUITE_P(Watch, RealPrograms,
                         testing::Values(std::pair("PyOpenCL", "/usr/bin/python3 " + word(SCRIPTS "/pyopencl_sum.py")),
                                         std::pair("CLBlast", word(CLBLAST_AXPY))),
                         [](const auto& test) { return test.param.first; });

}  // namespace
}  // namespace cllife::watch

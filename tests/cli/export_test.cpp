#include <fmt/format.h>

#include "tests/helpers.hpp"
#include "tests/report/harness.hpp"

namespace cllife {
namespace {

/// A litmus program, and a fault of the fault driver that its test has to catch.
class Exports : public testing::TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(Exports, OfALitmusProgramPassUntilItsRuleIsBroken) {
  const auto [program, fault] = GetParam();
  const Scratch scratch;
  const std::string exports = fmt::format("cllife export $SOURCE/corpus/litmus/rules/{}.life --as ", program);
  for (const std::string& build : {exports + "c >test.c && " + compile_reproducer("test.c"),
                                   exports + "cts >test.cpp && " + compile_in_harness("test.cpp")}) {
    scratch.expect(build, 0, "");
    // The driver takes its liberties at random, so not every run meets the fault.
    const std::string runs =
        "export OCL_ICD_VENDORS=$FAULTY; for seed in $(seq 20); do CLLIFE_FAULT_SEED=$seed ./a.out || exit; done";
    scratch.expect(runs, 0, "");
    scratch.expect(fmt::format("export CLLIFE_FAULT={}; {}", fault, runs), 1, "");
  }
}

INSTANTIATE_TEST_SUITE_P(, Exports,
                         testing::Values(std::pair("buffer-destructors-run-newest-first", "mem-destructor-lifo"),
                                         std::pair("children-outlive-their-context", "context-outlives-children"),
                                         std::pair("commands-outlive-their-queue", "queue-outlives-commands"),
                                         std::pair("callbacks-get-their-own-status", "event-callback-status"),
                                         std::pair("count-covers-retains", "refcount-floor"),
                                         std::pair("fill-pattern-is-copied", "inputs-copied"),
                                         std::pair("map-gives-host-pointer", "host-ptr-map"),
                                         std::pair("native-kernel-is-a-command", "host-function-is-command"),
                                         std::pair("null-buffer-is-refused", "null-handle-error"),
                                         std::pair("parent-query-gives-original-handle", "handle-unique"),
                                         std::pair("user-event-starts-submitted", "event-status-order"),
                                         std::pair("wait-for-failed-event-is-an-error", "completion-synchronizes")),
                         [](const auto& test) {
                           std::string name = test.param.second;
                           std::ranges::replace(name, '-', '_');
                           return name;
                         });

TEST(Export, OfAFindingFailsWhereItShowsAndSkipsWhereAFeatureIsMissing) {
  const Scratch scratch;
  scratch.file("a.life", "c = context; i = image c; on_destroy i; on_destroy i; release i");
  const std::string driver = "export OCL_ICD_VENDORS=$FAULTY; ";
  scratch.expect(driver + "CLLIFE_FAULT=mem-destructor-lifo/images cllife minimize a.life --out found", 1, "Written");
  for (const std::string& build : {"cllife export found --as c >test.c && " + compile_reproducer("test.c"),
                                   "cllife export found --as cts >test.cpp && " + compile_in_harness("test.cpp")}) {
    scratch.expect(build, 0, "");
    scratch.expect(driver + "CLLIFE_FAULT=mem-destructor-lifo ./a.out", 1, "FAULT: destructor");
    scratch.expect(driver + "./a.out", 0, "");
    scratch.expect(driver + "CLLIFE_FAULT_WITHOUT=images ./a.out", 77, "needs images");
  }
  scratch.expect("cllife export found --as cts --name image_order", 0,
                 "REGISTER_TEST_VERSION(image_order, Version(1, 2))");
}

TEST(Export, TestsAClaimThatTheSpecificationDoesNotMakeAndSaysSo) {
  const Scratch scratch;
  scratch.file("a.life", "c = context; a = on_destroy c; b = on_destroy c; release c\nforbid b before a");
  scratch.expect("cllife export a.life --as c >test.c && " + compile_reproducer("test.c"), 0,
                 "is tested, though the specification does not say so");
  scratch.expect("OCL_ICD_VENDORS=$FAULTY ./a.out", 1, "FAULT");
}

TEST(Export, RefusesWhatIsNoTest) {
  const Scratch scratch;
  scratch.file("illegal.life", "c = context; release c; release c");
  scratch.file("empty.life", "");
  scratch.file("exits.life", "context; exit");
  scratch.expect("cllife export illegal.life --as c", 2, "illegal.life:1: illegal program");
  scratch.expect("cllife export empty.life --as c", 2, "nothing to test");
  scratch.expect("cllife export exits.life --as cts", 2, "exit of the process");
  scratch.expect("cllife export . --as c", 2, "not the folder of one finding");
  scratch.expect("cllife export exits.life --as c >/dev/full", 2, "cannot write");
}

}  // namespace
}  // namespace cllife

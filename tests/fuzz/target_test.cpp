// The libFuzzer target by itself, with libFuzzer's own flags.

#include <regex>

#include "campaign/folder.hpp"
#include "fuzz/generator.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

const std::string on_fault_driver = "export OCL_ICD_VENDORS=$FAULTY ASAN_OPTIONS=detect_leaks=0; mkdir corpus merged\n";

TEST(Target, LeavesACrashFileThatReplaysAndMinimizes) {
  const Scratch scratch;
  const auto result = scratch.shell(on_fault_driver + R"(export CLLIFE_FAULT=mem-destructor-lifo
    $FUZZER -seed=1 -runs=20000 corpus && exit 10
    $FUZZER -runs=20 crash-* && exit 11
    cllife minimize crash-* --out bundle)");
  EXPECT_EQ(result.status, 1) << result.output;
  const Reproducer item = read_bundle(scratch / "bundle").item;
  EXPECT_EQ(item.finding.rule, Rule::mem_destructor_lifo);
  // How much of the clean-up the reproducer spells out depends on the thread that ran the destructors.
  EXPECT_EQ(item.shapes.at(0), parse_program("c = context; b = buffer c; on_destroy b; on_destroy b"));
}

TEST(Target, ForksAndMerges) {
  const Scratch scratch;
  const auto result = scratch.shell(on_fault_driver +
                                    "$FUZZER -seed=1 -fork=1 -runs=300 corpus && $FUZZER -merge=1 merged corpus "
                                    "$SOURCE/corpus/litmus/rules && ls merged | wc -l");
  EXPECT_EQ(result.status, 0) << result.output;
  EXPECT_GT(std::ranges::distance(fs::directory_iterator(scratch / "merged")), 20);
}

TEST(Target, TakesTheCoverageOfAnInstrumentedDriver) {
  const auto edges = [](const std::string& driver) {
    const std::string output =
        Scratch().shell("ASAN_OPTIONS=detect_leaks=0 OCL_ICD_VENDORS=" + driver + " $FUZZER -seed=1 -runs=300").output;
    EXPECT_THAT(output, HasSubstr("Done 300 runs"));
    std::smatch match;
    return std::regex_search(output, match, std::regex("DONE +cov: (\\d+)")) ? std::stoi(match[1]) : 0;
  };
  EXPECT_EQ(edges(FAULT_DRIVER), 0);
  EXPECT_GT(edges(INSTRUMENTED_DRIVER), 500);
}

// Under a sanitizer, this is what exercises the layer's threads and callbacks.
TEST(Target, RunsUnderTheLayerWithNoApplicationFinding) {
  const Scratch scratch;
  fs::create_directory(scratch / "programs");
  const Support support = faulty().driver.support;
  Random random(1);
  for (int written = 0; written < 3000;) {
    const Machine plan = generate(random, support);
    // A driver may refuse a command behind a failure, and the runner then leaves the program unfinished.
    // A call that is made to be refused is a mistake in an application.
    if (!plan.terminates() && !plan.program().has(Call::spoiled))
      scratch.file("programs/" + std::to_string(written++), to_text(plan.written()));
  }
  const auto result = scratch.shell(on_fault_driver + "OPENCL_LAYERS=" SANITIZED_LAYER " $FUZZER -runs=0 programs");
  EXPECT_EQ(result.status, 0) << result.output;
  // The runner does keep a context to the end.
  EXPECT_THAT(result.output, HasSubstr("cllife: suspect no-leak: the context"));
  // It also makes every query from one site, so two statuses in a row are a loop.
  EXPECT_FALSE(std::regex_search(
      result.output, std::regex("cllife: (violation|suspect) (?!no-leak|flush-for-progress: clGetEventInfo)")))
      << result.output;
}

TEST(Readers, SurviveAShortSearch) {
  const auto result = Scratch().shell(
      R"(mkdir corpus; cp $SOURCE/corpus/litmus/*/*.life corpus; head -c 1500 $SOURCE/corpus/known/pocl.toml > corpus/known
    for name in callback-enqueues-more-work racing-enqueues-do-not-overlap sub-buffer-map-adds-offset; do
      cllife run --driver $FAULTY $SOURCE/corpus/litmus/rules/$name.life --trace corpus/$name.jsonl
    done
    $(dirname $FUZZER)/cllife-fuzz-readers -seed=1 -runs=100000 corpus 2>&1 | tail -n 40)");
  EXPECT_THAT(result.output, HasSubstr("Done 100000 runs"));
}

}  // namespace
}  // namespace cllife

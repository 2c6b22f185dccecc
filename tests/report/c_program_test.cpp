#include <fmt/format.h>

#include <set>

#include "fuzz/generator.hpp"
#include "known/known_bugs.hpp"
#include "litmus/expectations.hpp"
#include "report/documents.hpp"
#include "tests/report/harness.hpp"

namespace cllife {
namespace {

std::string c_of(const Machine& plan) {
  return to_c(Reproducer{plan, {}, {Rule::crash, Verdict::violation, "", "nothing", "nothing"}});
}

Scratch::Result build_and_run(const std::string& code, const std::string& driver) {
  const Scratch scratch;
  scratch.file("repro.c", code);
  return scratch.shell(fmt::format("{} && OCL_ICD_VENDORS={} ./a.out", compile_reproducer("repro.c"), driver));
}

/// The fault driver may drop a build when another device gets its own, and the program can then only be skipped.
bool passes(const Scratch::Result& result) {
  return result.status == 0 || (result.status == 77 && result.output.contains("keeps earlier builds"));
}

/// Of many random programs, the short ones that make a call, or spoil one in a way, that none before has.
std::vector<Machine> programs_with_every_call(Support support, std::set<std::pair<Call, Spoil>>& covered) {
  Random random(11);
  std::vector<Machine> plans;
  for (int round = 0; round < 40'000; ++round) {
    Machine plan = generate(random, support);
    const size_t before = covered.size();
    for (const Op& op : plan.terminates() ? ById<Op>() : plan.program().ops) covered.emplace(op.form().call, op.spoil);
    if (covered.size() != before) plans.push_back(std::move(plan));
  }
  return plans;
}

// The runner passes machine words, so this is also what checks each description against the real prototype.
TEST(CProgram, OfRandomProgramsCompilesAndRuns) {
  std::set<std::pair<Call, Spoil>> covered;
  const std::vector<Machine> plans = programs_with_every_call(faulty().driver.support, covered);
  constexpr size_t batch = 12;
  for (size_t first = 0; first < plans.size(); first += batch) {
    const Machine together =
        concatenate({plans.begin() + static_cast<ptrdiff_t>(first),
                     plans.begin() + static_cast<ptrdiff_t>(std::min(first + batch, plans.size()))});
    const auto result = build_and_run(c_of(together), "$FAULTY");
    ASSERT_TRUE(passes(result)) << result.output << c_of(together);
  }
  for (const CallInfo& row : call_table) {
    const bool terminates = row.needs.capabilities.has(Capability::terminate);
    EXPECT_TRUE(covered.contains({row.call, Spoil::none}) || row.topic == Topic::never || terminates) << row.verb;
  }
  EXPECT_GT(covered.size(), 3 * call_table.size());
}

// Whatever the driver's liberties, the expectations that were derived without a trace accuse it of nothing.
TEST(CProgram, OfRandomProgramsPassesAsAConformanceTest) {
  std::set<std::pair<Call, Spoil>> covered;
  std::vector<Machine> plans = programs_with_every_call(faulty().driver.support, covered);
  // One that leaves work behind would have its whole batch expect less.
  std::ranges::stable_partition(plans, &Machine::leaves_work_behind);
  size_t faults = 0;
  for (const auto batch : plans | std::views::chunk(12)) {
    std::vector<std::string> warnings;
    TestCase test = test_of(concatenate({batch.begin(), batch.end()}).written(), warnings);
    test.item.race = false;
    faults += test.faults.size();
    const Scratch scratch;
    scratch.file("test.cpp", to_cts(test, "random"));
    const auto result = scratch.shell(compile_in_harness("test.cpp") + " && OCL_ICD_VENDORS=$FAULTY ./a.out");
    ASSERT_TRUE(passes(result)) << result.output << to_cts(test, "random");
  }
  EXPECT_GT(faults, plans.size());
}

TEST(CProgram, OfATerminationRuns) {
  const auto result =
      build_and_run(c_of(plan_of("c = context terminable; q = queue c; terminate c; marker_terminated q")), "$FAULTY");
  EXPECT_EQ(result.status, 0) << result.output;
}

TEST(CProgram, RecordsByTheRevisionThatTheDeviceReports) {
  const std::string code =
      c_of(plan_of("c = context; q = queue c; a = buffer c; b = buffer c; s = command_buffer q; f = record_fill s a\n"
                   "record_copy s a b offset=64 after f; finalize s; submit q s"));
  for (const char* revision : {"0.9.0", "0.9.4", "0.9.8"})
    EXPECT_EQ(build_and_run(code, std::string("$FAULTY CLLIFE_FAULT_COMMAND_BUFFER=") + revision).status, 0)
        << revision;
}

TEST(CProgram, SaysWhenAFeatureIsMissing) {
  const std::string code = c_of(plan_of("c = context; pipe c"));
  EXPECT_EQ(build_and_run(code, "$FAULTY CLLIFE_FAULT_WITHOUT=pipes").status, 77);
  EXPECT_EQ(build_and_run(code, "$FAULTY CLLIFE_FAULT_VERSION=1.2").status, 77);
  EXPECT_EQ(build_and_run(code, "/nowhere.so").status, 2);
}

TEST(CProgram, HasOnlyTheScaffoldingThatItNeeds) {
  EXPECT_THAT(
      c_of(plan_of("c = context; buffer c")),
      Not(testing::AnyOf(HasSubstr("pthread_create"), HasSubstr("atomic"), HasSubstr("kernel"), HasSubstr("fill("))));
}

}  // namespace
}  // namespace cllife

// Properties of a real driver. CLLIFE_DRIVER chooses it as --driver does, and CLLIFE_KNOWN names a file of known bugs.

#include "known/known_bugs.hpp"
#include "minimize/minimizer.hpp"
#include "model/text.hpp"
#include "oracle/allowed.hpp"
#include "oracle/judge.hpp"
#include "properties/programs.hpp"
#include "report/terminal.hpp"

namespace cllife {
namespace {

class Driver : public testing::Test {
 protected:
  rc::Gen<Program> for_this_driver() const { return programs(support_, avoidance_of(known_)); }

  Trace run(const Machine& plan) { return runner_.run(plan, Patience::full(plan.program().compiles())); }

  Runner runner_{choose_driver(variable("CLLIFE_DRIVER"))};
  Support support_ = runner_.target().driver.support;
  std::vector<KnownBug> known_ = load_known_bugs(
      runner_.target().driver, true,
      variable("CLLIFE_KNOWN").empty() ? std::vector<fs::path>() : std::vector<fs::path>{variable("CLLIFE_KNOWN")});
};

TEST_F(Driver, GeneratedProgramsConform) {
  const rc::Gen<Program> generated = for_this_driver();
  expect_property([&] {
    const Machine plan = admit(*generated, support_);
    const Trace trace = run(plan);
    const Judgement judgement = judge(trace, Rigour::cross_check);
    for (const Finding& finding : judgement.findings)
      RC_ASSERT(finding.symptom != "the order of the trace was not settled");
    if (judgement.accusation() == nullptr) return;
    // Only what shows again in a process of its own is this program's doing. A rare race is the fuzzer's job.
    runner_.restart();
    const Trace alone = run(plan);
    const Judgement again = judge(alone);
    runner_.restart();
    if (again.accusation() == nullptr) return;
    // A known bug has more shapes than any list holds.
    Minimizer minimizer(runner_.target(), [] { return false; });
    if (find_known(known_, Failure{plan, alone, *again.accusation()}, minimizer) == nullptr)
      RC_FAIL(to_terminal(*again.accusation(), alone.driver));
  });
}

TEST_F(Driver, ShowsOnlyOrdersThatAreAllowedOrReported) {
  const rc::Gen<Program> generated = for_this_driver();
  expect_property([&] {
    const Machine plan = admit(*generated, support_);
    const Trace trace = run(plan);
    RC_PRE(trace.ending == Ending::complete);
    std::vector<Moment> seen;
    for (const Record& record : trace.records) {
      const bool thread = trace[record.op].call == Call::thread;
      const bool starts = record.tag == Tag::call || record.tag == Tag::callback;
      if (record.tag == Tag::data || record.intent == Intent::context_error || record.intent == Intent::arm_printf)
        continue;
      const bool block = thread || record.intent != Intent::none;
      seen.emplace_back(record.op,
                        block ? (starts ? Stage::began : Stage::ended) : (starts ? Stage::entered : Stage::returned));
    }
    RC_ASSERT(judge(trace).accusation() != nullptr || Outcomes(plan, support_.version).admits(seen) == true);
  });
}

TEST_F(Driver, GivesTracesThatRoundTripThroughTheirText) {
  const rc::Gen<Program> generated = for_this_driver();
  expect_property([&] {
    const Trace trace = run(admit(*generated, support_));
    const Trace read = parse_trace(to_text(trace));
    RC_ASSERT(read.ops == trace.ops);
    RC_ASSERT(read.records == trace.records);
    RC_ASSERT(read.driver == trace.driver && read.ending == trace.ending && read.root_device == trace.root_device);
  });
}

}  // namespace
}  // namespace cllife

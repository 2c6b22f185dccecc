#include "campaign/campaign.hpp"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>

#include <thread>

#include "campaign/buckets.hpp"
#include "campaign/candidate.hpp"
#include "campaign/known_list.hpp"
#include "fuzz/generator.hpp"
#include "runner/confinement.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

using testing::ElementsAre;

constexpr const char* known_on_buffers = R"([[bug]]
id = "buffers"
driver = "fault driver"
rule = "mem-destructor-lifo"
shapes = ["ctx = context; buf = buffer ctx; on_destroy buf; on_destroy buf"]
)";

CampaignOptions in(const Scratch& scratch, const char* out = "out") {
  return {.out = scratch / out, .seconds = 600, .programs = 3000};
}

std::vector<std::string> news(const Summary& summary) {
  std::vector<std::string> programs;
  for (const Bucket& bucket : summary.buckets) {
    if (bucket.is_new()) programs.push_back(to_text(bucket.item.plan.written()));
  }
  return programs;
}

TEST(Campaign, GoesOnPastCrashesAndHangsAndStopsPayingForThem) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.jobs = 2;
  const Summary summary = run_campaign(faulty("crash,hang"), options);
  std::set<Rule> rules;
  std::vector<Shape> shapes;
  for (const Bucket& bucket : summary.buckets) {
    if (bucket.is_new()) rules.insert(bucket.item.finding.rule);
    for (const Program& shape : bucket.item.shapes) shapes.emplace_back(shape);
  }
  Random random(1);
  uint64_t if_unavoided = 0;
  for (int64_t left = options.programs; left > 0; --left)
    if_unavoided += static_cast<uint64_t>(contains_any(generate(random, summary.driver.support).program(), shapes));
  EXPECT_THAT(rules, ElementsAre(Rule::crash, Rule::hang));
  EXPECT_GE(summary.totals.executions, 3000);
  EXPECT_LT(summary.totals.restarts, if_unavoided / 2);
  for (const char* name : {"finding.json", "repro.life", "repro.c", "trace.jsonl", "issue.md"}) {
    EXPECT_TRUE(fs::exists(scratch / "out/findings" / summary.buckets.at(0).name / name)) << name;
  }
}

TEST(Campaign, KeepsAWorkerWhoseFailingProgramRanToItsEnd) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.until = Rule::mem_destructor_lifo;
  options.programs = 100'000;
  const Summary summary = run_campaign(faulty("mem-destructor-lifo/buffers"), options);
  EXPECT_THAT(news(summary), Not(testing::IsEmpty()));
  EXPECT_EQ(summary.totals.restarts, 0);
}

TEST(Campaign, AKnownBugDoesNotHideANewOneUnderTheSameRule) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.known = {scratch.file("known.toml", known_on_buffers)};
  options.until = Rule::mem_destructor_lifo;
  const Summary summary = run_campaign(faulty("mem-destructor-lifo/images,mem-destructor-lifo/buffers"), options);
  EXPECT_TRUE(summary.known.at(0).reproduces);
  EXPECT_THAT(news(summary), ElementsAre(Not(HasSubstr("buf = buffer ctx\ncb = on_destroy buf"))));
}

TEST(Campaign, CountsACrashWithAListedSignatureAndDoesNotMinimizeIt) {
  const Scratch scratch;
  CampaignOptions options = in(scratch, "first");
  options.until = Rule::crash;
  const std::string signature = run_campaign(faulty("crash"), options).buckets.at(0).signature;
  options = in(scratch);
  options.known = {scratch.file("known.toml", to_toml({.id = "listed",
                                                       .title = "",
                                                       .link = "",
                                                       .driver = "fault",
                                                       .from = {},
                                                       .to = {},
                                                       .rule = Rule::crash,
                                                       .symptom = "",
                                                       .signatures = {signature}}))};
  const Summary summary = run_campaign(faulty("crash"), options);
  EXPECT_GT(summary.known.at(0).occurrences, 0);
  EXPECT_THAT(summary.buckets, testing::Each(testing::Field(&Bucket::signature, testing::Ne(signature))));
}

TEST(Campaign, APatternDoesNotExcuseAFunctionThatNeverWorks) {
  const Machine plan = plan_of("ctx = context; queue ctx");
  const Trace trace = scripted("ctx = context; queue ctx", "ctx, queue is entered", latest_version, Ending::hang);
  const Failure failure = *failure_in(plan, trace);
  const Bucket bucket = bucket_of({{plan, trace, failure.finding, 10, 10, false, false, {plan.written()}}});
  const std::vector<KnownBug> bugs =
      parse_known_bugs("[[bug]]\nid = 'wide'\ndriver = ''\nrule = 'hang'\npatterns = ['hang: *']");
  EXPECT_EQ(KnownList(bugs, Support::everything(), [](const std::string&) { return true; }).identify(bucket), "wide");
  EXPECT_EQ(KnownList(bugs, Support::everything(), [](const std::string&) { return false; }).identify(bucket), "");
}

TEST(Campaign, ReportsWhatNoLongerShowsAsPerhapsFixed) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.until = Rule::root_device_fixed;
  options.programs = 100'000;
  ASSERT_EQ(news(run_campaign(faulty("root-device-fixed"), options)).size(), 1);
  // A failure that was seen meanwhile, and not settled, would be news by its own trace.
  for (const fs::path& file : Folder(options.out).candidates()) remove_candidate(file);
  options.known = {scratch.file("known.toml", known_on_buffers)};
  options.programs = 100;
  const Summary later = run_campaign(faulty(), options);
  EXPECT_FALSE(later.known.at(0).reproduces);
  EXPECT_TRUE(later.buckets.at(0).perhaps_fixed && news(later).empty());
}

TEST(Campaign, ResumesAfterAKillWithNothingLostAndNoWorkerLeft) {
  const Scratch scratch;
  const auto result = scratch.shell(R"sh(export CLLIFE_FAULT=crash,mem-destructor-lifo
    cllife fuzz --driver $FAULTY --time 600 --jobs 2 --seed 1 --out out & campaign=$!
    until ls out/findings/*/finding.json 2>/dev/null | grep -v unfinished; do kill -0 $campaign || exit; sleep 0.05; done
    workers=$(cat /proc/$campaign/task/*/children); kill -9 $campaign; wait $campaign
    for worker in $workers; do while grep -qs 'State:.[^Z]' /proc/$worker/status; do sleep 0.05; done; done
    ls out/findings | grep -v unfinished > before
    cllife fuzz --driver $FAULTY --time 600 --programs 2000 --jobs 2 --seed 2 --out out; echo "status $?"
    for name in $(cat before); do grep -q "$name" out/summary.json || echo "lost $name"; done
    find out -name '*.unfinished' | sed 's/^/half-written /')sh");
  EXPECT_THAT(result.output, HasSubstr("status 1"));
  EXPECT_THAT(result.output, Not(testing::AnyOf(HasSubstr("lost"), HasSubstr("half-written"))));
}

TEST(Campaign, SettlesACandidateThatWasLeftPending) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.programs = 1;
  run_campaign(faulty(), options);
  scratch.file("out/pending/left.life", "d = device; c = context; retain d; queue c; count d");
  EXPECT_THAT(news(run_campaign(faulty("root-device-fixed"), options)), testing::Contains(HasSubstr("root = device")));
}

TEST(Campaign, KeepsAPendingCandidateThatOnlyItsTraceProves) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.programs = 1;
  run_campaign(faulty(), options);
  const char* program = "d = device; retain d; count d";
  const Candidate candidate{{plan_of("context"), plan_of(program)},
                            failure_in(plan_of(program), run_on(faulty("root-device-fixed"), program))};
  const fs::path saved = save_candidate(scratch / "out/pending", candidate);
  EXPECT_EQ(load_candidate(saved, faulty().driver).recent.at(0).program(), candidate.recent[0].program());
  const Summary summary = run_campaign(faulty(), options);
  ASSERT_EQ(summary.buckets.size(), 1);
  EXPECT_EQ(summary.buckets[0].item.hits, 0);
  EXPECT_TRUE(fs::is_empty(scratch / "out/pending"));
}

TEST(Campaign, DoesNotCallABugFixedThatTheDeviceCannotRun) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.programs = 1;
  options.known = {scratch.file("known.toml", absl::StrReplaceAll(known_on_buffers, {{"buffer ctx", "image ctx"}}))};
  EXPECT_TRUE(run_campaign(faulty("", {{"CLLIFE_FAULT_WITHOUT", "images"}}), options).known.at(0).reproduces);
}

TEST(Campaign, DoesNotCallARaceFixedThatDoesNotShow) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.programs = 1;
  options.known = {scratch.file("known.toml", std::string(known_on_buffers) + "flaky = true\n")};
  EXPECT_TRUE(run_campaign(faulty(), options).known.at(0).reproduces);
}

TEST(Campaign, CountsEachRunOnceHoweverFoldersWereCopiedAndMerged) {
  const Scratch scratch;
  const auto fuzz = [&](const char* out, int64_t programs) {
    CampaignOptions options = in(scratch, out);
    options.programs = programs;
    run_campaign(faulty(), options);
  };
  const auto merge = [&](const char* first, const char* second, const char* out) {
    return merge_campaigns({scratch / first, scratch / second}, scratch / out).totals.executions;
  };
  fuzz("a", 100);
  fs::copy(scratch / "a", scratch / "copy", fs::copy_options::recursive);
  fuzz("copy", 7);
  EXPECT_EQ(merge("a", "copy", "both"), 107);
  EXPECT_EQ(merge("a", "both", "again"), 107);
  fuzz("a", 50);
  EXPECT_EQ(merge("a", "copy", "both"), 157);
}

TEST(Campaign, JudgesTheLastProgramOfItsBudget) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.programs = 1;
  run_campaign(faulty(), options);
  for (const auto& entry : fs::directory_iterator(scratch / "out/corpus")) fs::remove(entry);
  scratch.file("out/corpus/0.life", "c = context; q = queue c; e = marker q; barrier q after e; finish q");
  EXPECT_THAT(news(run_campaign(faulty("hang"), options)), ElementsAre(HasSubstr("barrier")));
}

TEST(Campaign, LosesNoProgramWhenItReplacesAWorker) {
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.programs = 20;
  options.worker_seconds = 0;
  const Totals totals = run_campaign(faulty(), options).totals;
  EXPECT_EQ(totals.executions, 20);
  EXPECT_EQ(totals.restarts, 0);
}

TEST(Campaign, FindsNoHangOrLeakOnABusyMachine) {
  const cpu_set_t allowed = allowed_processors();
  cpu_set_t two{};
  for (int processor = 0; processor < CPU_SETSIZE && CPU_COUNT(&two) < 2; ++processor) {
    if (CPU_ISSET(processor, &allowed)) CPU_SET(processor, &two);
  }
  sched_setaffinity(0, sizeof two, &two);
  const absl::Cleanup restore = [&] { sched_setaffinity(0, sizeof allowed, &allowed); };
  std::vector<std::jthread> spinners(4);
  for (std::jthread& spinner : spinners) {
    spinner = std::jthread([](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
      }
    });
  }
  const Scratch scratch;
  CampaignOptions options = in(scratch);
  options.programs = 1000;
  const Summary summary = run_campaign(faulty(), options);
  EXPECT_EQ(summary.totals.executions, 1000);
  EXPECT_THAT(news(summary), testing::IsEmpty());
}

TEST(Campaign, StopsCleanlyOnCtrlC) {
  const Scratch scratch;
  const auto result = scratch.shell(R"(cllife fuzz --driver $FAULTY --time 600 --jobs 2 --out out & campaign=$!
    until ls out/corpus/*.life >/dev/null 2>&1; do kill -0 $campaign || exit 99; sleep 0.05; done
    kill -INT $campaign; wait $campaign)");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.output, HasSubstr("the search was stopped after"));
  EXPECT_GT(Folder(scratch / "out").summary().totals.executions, 0);
}

// A limit on the size of files fails a write just as a full disk does. It is set once the shared memory exists.
TEST(Campaign, SaysSoWhenItCannotWriteAndLeavesNothingHalfWritten) {
  const Scratch scratch;
  const auto result =
      scratch.shell(R"(cllife fuzz --driver $FAULTY --time 600 --jobs 1 --out out >/dev/null 2>errors & campaign=$!
    until ls out/corpus/*.life >/dev/null 2>&1; do kill -0 $campaign || exit 99; sleep 0.05; done
    prlimit --pid $campaign --fsize=1000; kill -INT $campaign; wait $campaign
    status=$?; cat errors; find out -name '*.unfinished' -o -name report.html; exit $status)");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.output, testing::MatchesRegex("cllife: cannot write out/summary.json: File too large\n"));
}

TEST(Campaign, LeavesAFolderThatIsNotItsOwnAlone) {
  const Scratch scratch;
  fs::create_directory(scratch / "out");
  scratch.file("out/summary.json", "mine");
  CampaignOptions options = in(scratch);
  options.fresh = true;
  EXPECT_THAT(refusal([&] { run_campaign(faulty(), options); }), HasSubstr("not a campaign's folder"));
  EXPECT_EQ(read_file(scratch / "out/summary.json"), "mine");
}

TEST(Campaign, MergesToOneFindingForEachCauseAndKeepsThemWhenStartedAfresh) {
  const Scratch scratch;
  uint64_t executions = 0;
  uint64_t occurrences = 0;
  for (const char* out : {"a", "b"}) {
    CampaignOptions options = in(scratch, out);
    options.seed = executions + 1;
    options.until = Rule::context_destructor_lifo;
    const Summary summary = run_campaign(faulty("context-destructor-lifo"), options);
    executions += summary.totals.executions;
    occurrences += summary.buckets.at(0).occurrences;
  }
  const Summary merged = merge_campaigns({scratch / "a", scratch / "b"}, scratch / "out");
  EXPECT_EQ(merged.totals.executions, executions);
  ASSERT_EQ(merged.buckets.size(), 1);
  EXPECT_EQ(merged.buckets[0].occurrences, occurrences);
  EXPECT_EQ(merge_campaigns({scratch / "a"}, scratch / "out").totals.executions, executions);

  CampaignOptions afresh = in(scratch);
  afresh.fresh = true;
  afresh.programs = 1;
  EXPECT_TRUE(run_campaign(faulty(), afresh).buckets.empty());
  EXPECT_EQ(Folder(scratch / "out/earlier/1").buckets().size(), 1);
}

}  // namespace
}  // namespace cllife

#include "minimize/minimizer.hpp"

#include <fmt/format.h>

#include "minimize/signature.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

bool is_in_main(const Op& op) { return !op.clean_up && op.block == Id::none && op.call != Call::thread; }

/// How many statements of the main program were entered.
ptrdiff_t progress_of(const Trace& trace) {
  return std::ranges::count_if(
      trace.records, [&](const Record& record) { return record.tag == Tag::call && is_in_main(trace[record.op]); });
}

bool is_wanted(const Wanted& wanted, const Finding& finding, const Trace& trace) {
  if (wanted.symptom.empty()) return accuses(finding.verdict);
  return finding.is_obstacle() && finding.symptom == wanted.symptom &&
         (wanted.crash_signature.empty() || wanted.crash_signature == crash_signature(finding, trace));
}

}  // namespace

Wanted Wanted::again(const Finding& finding, const Trace& trace) {
  return {finding.symptom, cllife::crash_signature(finding, trace)};
}

std::optional<Machine> admitted(std::string_view text, Support support) {
  try {
    return admit(parse_program(text), support);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Listing part_that_ran(const Trace& trace) {
  Listing ran;
  // A thread with nothing in it is part of no shape.
  ran.ops.assign(trace.ops.size(), Op(Call::thread));
  for (const Record& record : trace.records) {
    if (record.tag == Tag::call) ran.ops[record.op] = trace[record.op];
  }
  return ran;
}

void Minimizer::restart(Birth birth, Heap heap) {
  runner_ = birth == Birth::forked ? &forked_ : &spawned_;
  runner_->restart(birth, heap);
}

Trace Minimizer::run(const Machine& plan, const Wanted& wanted, Schedule schedule, bool patient, bool checks_heap) {
  const bool slow = plan.program().compiles();
  while (true) {
    std::vector<std::string> others;
    for (const auto& [cause, signature] : reports_) {
      if (!wanted.symptom.empty() && signature != wanted.crash_signature) others.push_back(cause);
    }
    runner_->tolerate(others);
    Trace trace = runner_->run(
        plan, patient ? Patience::full(slow) : Patience::quick(slow), schedule,
        !checks_heap ? LeakCheck::none
        : patient    ? LeakCheck::full
                     : LeakCheck::quick,
        [&, grace = Clock::now() + std::chrono::seconds(3)] { return Clock::now() > grace && give_up_(); });
    // AddressSanitizer never goes on.
    if (const std::string sanitizer = sanitizer_of(trace); sanitizer.empty() || sanitizer == "AddressSanitizer")
      return trace;
    const std::string signature = crash_signature({Rule::crash, Verdict::suspect, "", "", ""}, trace);
    const bool fresh = reports_.insert_or_assign(trace.cause, signature).second;
    if (!fresh || wanted.symptom.empty() || signature == wanted.crash_signature) return trace;
  }
}

std::optional<Failure> Minimizer::repeat(const Machine& plan, const Wanted& wanted, size_t runs,
                                         Schedule wanted_schedule, bool patient) {
  const bool slow = plan.program().compiles();
  // However long a worker takes to start, the plain schedules get a run.
  const size_t sure = wanted_schedule == Schedule::any ? 2 : 1;
  // A leak check is many runs in itself.
  if (wanted.symptom == leak_symptom) runs = std::min(runs, sure);
  auto deadline = Clock::time_point::max();
  std::map<Schedule::Sort, size_t> made;
  blocked_by_.clear();
  damaged_ = false;
  for (size_t count = 1; count <= runs && (count <= sure || (Clock::now() < deadline && !give_up_())); ++count) {
    const Schedule schedule = schedule_of_repeat(wanted_schedule, count - 1);
    const size_t tries = ++made[schedule.sort];
    const bool checks_heap = wanted.symptom == leak_symptom || (wanted.symptom.empty() && count == 2);
    Trace trace = run(plan, wanted, schedule, patient || (checks_heap && wanted.symptom.empty()), checks_heap);
    Judgement judgement;
    try {
      judgement = judge(trace);
    } catch (const InputError& error) {
      blocked_by_ = fmt::format("the driver has damaged the process: in its log, {}", error.what());
      damaged_ = true;
      restart(runner_ == &forked_ ? Birth::forked : Birth::spawned);
      break;
    }
    for (Finding& finding : judgement.findings) {
      if (!is_wanted(wanted, finding, trace)) continue;
      Failure failure{plan, std::move(trace), std::move(finding), tries};
      failure.plan.set_schedule(schedule);
      return failure;
    }
    if (const Finding* other = judgement.obstacle()) {
      blocked_by_ = other->observed;
    } else if (blocked_by_.empty()) {
      blocked_by_ = trace.ending == Ending::abandoned ? trace.cause : why_unjudged(trace, judgement);
    }
    if (count == 1) deadline = Clock::now() + std::chrono::microseconds((slow ? 100'000 : 30'000) + 300 * runs);
    // Some other failure ended the process, and would again.
    if (runner_->fresh() && count >= std::max(sure, std::min<size_t>(runs / 2, 3))) break;
  }
  return std::nullopt;
}

std::optional<Failure> Minimizer::afresh(const Machine& plan, const Wanted& wanted, size_t runs, Schedule schedule) {
  restart(Birth::forked);
  return repeat(plan, wanted, runs, schedule);
}

std::optional<Failure> Minimizer::reproduce(const Machine& plan, const Wanted& wanted, size_t runs, Birth birth) {
  restart(birth);
  if (plan.schedule() == Schedule::any) return repeat(plan, wanted, runs, Schedule::any);
  std::optional<Failure> seen =
      repeat(plan, wanted, plan.schedule() == Schedule::host_first ? 4 : runs / 2, plan.schedule());
  return seen ? seen : repeat(plan, wanted, runs / 2, Schedule::any);
}

Retest Minimizer::retest(const Program& program, const std::string& symptom, size_t runs, Birth birth,
                         const Trace* earlier) {
  using enum Retest::Is;
  if (!support().covers(program.needs())) return {not_tried, "it needs " + describe_lack(support(), program.needs())};
  const std::string sanitizer = earlier != nullptr ? sanitizer_of(*earlier) : "";
  if (!sanitizer.empty() && !std::ranges::contains(target().sanitizers, sanitizer))
    return {not_tried, "it needs a driver that was built with " + sanitizer};
  const std::optional<Machine> plan = admitted(to_text(program), support());
  if (!plan) return {not_tried, "this cllife does not take its program for legal"};
  if (give_up_()) return {not_tried, "there was no time"};

  // One program may have many reports, so a report is known by its signature. Other crashes move between builds.
  const Wanted wanted =
      sanitizer.empty() ? Wanted{symptom} : Wanted::again({Rule::crash, Verdict::suspect, symptom, "", ""}, *earlier);
  restart(birth);
  std::optional<Failure> seen = repeat(*plan, wanted, runs, plan->schedule(), birth == Birth::spawned);
  // Another build of the driver may need another sort of schedule.
  if (!seen && blocked_by_.empty() && plan->schedule() != Schedule::any)
    seen = repeat(*plan, wanted, runs, Schedule::any, birth == Birth::spawned);
  if (!seen && give_up_()) return {not_tried, "there was no time"};
  if (!seen) return {blocked_by_.empty() ? gone : blocked, blocked_by_};
  const ptrdiff_t needed = earlier != nullptr ? progress_of(*earlier) : std::ranges::count_if(program.ops, is_in_main);
  if (progress_of(seen->trace) < needed) return {blocked, "it fails sooner: " + seen->finding.observed};
  return {there, "", std::move(seen), runner_->diagnostics()};
}

std::string why_unjudged(const Trace& trace, const Judgement& judgement) {
  const auto unsettled = std::ranges::find(judgement.findings, Verdict::inconclusive, &Finding::verdict);
  if (unsettled != judgement.findings.end()) return unsettled->observed;
  if (trace.ending == Ending::cut) return trace.cause.empty() ? "the trace is cut" : trace.cause;
  const auto is_its_end = [&](const Finding& note) {
    return note.is_obstacle() || (!note.evidence.empty() && note.evidence.front().left.of == Term::Of::code);
  };
  if (trace.ending != Ending::complete && trace.origin != Origin::probe &&
      std::ranges::none_of(judgement.findings, is_its_end))
    return trace.cause.empty() ? "it did not reach its end" : trace.cause;
  const auto reaches_driver = [&](const Record& record) { return !trace[record.op].is(Effect::host); };
  return std::ranges::any_of(trace.records, reaches_driver) ? "" : "it makes no OpenCL call";
}

}  // namespace cllife

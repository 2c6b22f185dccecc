#include "minimize/minimizer.hpp"

#include <fmt/format.h>

#include "fuzz/builder.hpp"
#include "minimize/shrink.hpp"
#include "minimize/signature.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

using Clock = std::chrono::steady_clock;

/// Enough runs to see again, nearly for certain, what took `runs` to see.
size_t enough_for(size_t runs) { return runs <= 1 ? 2 : std::clamp<size_t>(5 * runs, 30, Minimizer::most_runs); }

/// The same plan, with generated names and the lines of its text.
Machine as_written(const Machine& plan) {
  Program program = plan.written();
  program = Program{Listing{program.ops, {}, program.schedule}};
  return admit(parse_program(to_text(program)), plan.support());
}

Kinds kinds_in(const Machine& plan) {
  Kinds made;
  for (const Op& op : plan.program().ops) made |= op.kind();
  return made;
}

/// Whether the failure had shown before the clean-up began.
bool shows_in_written_part(const Failure& failure) {
  const auto& records = failure.trace.records;
  const auto end =
      records.begin() + static_cast<ptrdiff_t>(std::min<size_t>(index(failure.finding.stamp), records.size()));
  return std::none_of(records.begin(), end, [&](const Record& record) { return failure.trace[record.op].clean_up; });
}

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

std::optional<Failure> Minimizer::always(const Failure& failure, Schedule schedule) {
  constexpr int times = 3;
  std::optional<Failure> seen;
  for (int time = 0; time < times && (time == 0 || seen); ++time)
    seen = repeat(failure.plan, Wanted::again(failure), 1, schedule);
  return seen;
}

Failure Minimizer::simplify_schedule(Failure failure) {
  for (Schedule plain : {Schedule::parallel, Schedule::host_first}) {
    if (auto sure = always(failure, plain)) return std::move(*sure);
  }
  const Schedule own = failure.plan.schedule();
  std::optional<Failure> sure = own.sort == Schedule::seeded ? always(failure, own) : std::nullopt;
  constexpr uint32_t searches = 4;
  constexpr size_t seeds = most_runs / searches;
  for (uint32_t search = 1; search <= searches && !sure && !give_up_(); ++search) {
    const auto once = repeat(failure.plan, Wanted::again(failure), seeds, seeded_schedule(own.seed + search * seeds));
    if (!once) break;
    sure = always(failure, once->plan.schedule());
  }
  if (!sure) return failure;
  for (Schedule fewer : with_fewer_changes(sure->plan.schedule())) {
    auto still = always(failure, fewer);
    if (!still) break;
    sure = std::move(still);
  }
  return std::move(*sure);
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

Failure Minimizer::minimize(Failure failure, std::span<const Shape> others, Seconds limit) {
  restart(Birth::forked);
  const auto is_plain = [&] { return failure.plan.schedule() == Schedule::parallel && failure.runs == 1; };
  const auto is_seeded = [&] { return failure.plan.schedule().sort == Schedule::seeded; };
  if (!is_plain()) failure = simplify_schedule(std::move(failure));
  size_t slowest = failure.runs;
  const auto fails = [&](const Machine& smaller) {
    // With the same kinds of object, it is a known shape in other words. With fewer, it may be another bug.
    if (kinds_in(smaller) != kinds_in(failure.plan) && contains_any(smaller.program(), others) &&
        !contains_any(failure.plan.program(), others))
      return false;
    const bool alone = runner_->fresh();
    const Schedule schedule = failure.plan.schedule();
    const Wanted wanted = Wanted::again(failure);
    auto again = repeat(smaller, wanted, enough_for(slowest), schedule);
    // Without what made it an open question, a hang may be the driver's fault.
    if (!again && !accuses(failure.finding.verdict)) again = repeat(smaller, {}, 1, schedule);
    // An earlier candidate may have corrupted the process.
    if (again && !alone && again->finding.rule == Rule::crash)
      again = afresh(smaller, wanted, is_seeded() ? 2 : enough_for(slowest), again->plan.schedule());
    // Other blocks may be those of a cache, which stops growing after a while.
    constexpr int checks_to_fill_a_cache = 8;
    const bool other_blocks = again && again->trace.leaked != 0 && again->trace.frames != failure.trace.frames;
    for (int check = 0; other_blocks && again && check < checks_to_fill_a_cache; ++check)
      again = repeat(smaller, wanted, 1, schedule);
    if (!again) return false;
    slowest = std::max(again->runs, slowest - slowest / 4);
    failure = std::move(*again);
    return true;
  };
  const auto deadline = Clock::now() + limit;
  const auto out_of_time = [&] { return give_up_() || Clock::now() > deadline; };
  if (const Id culprit = failure.finding.culprit; culprit != Id::none) {
    const Machine core = slice(failure.plan, culprit);
    if (complexity(core.program()) < complexity(failure.plan.program())) fails(core);
  }
  shrink(Machine(failure.plan), fails, out_of_time);
  // A race that showed at once by luck gave each candidate too few runs, and so stays long.
  constexpr size_t long_program = 12;
  if (slowest == 1 && !is_seeded() && failure.plan.written().ops.size() > long_program) {
    for (int looks = 0; looks < 3 && slowest == 1; ++looks) {
      const auto again = repeat(failure.plan, Wanted::again(failure), most_runs, failure.plan.schedule());
      slowest = again ? again->runs : most_runs;
    }
    if (slowest > 1) shrink(Machine(failure.plan), fails, out_of_time);
  }
  failure.runs = slowest;
  failure = simplify_schedule(std::move(failure));
  // So far the seed has had to do for each smaller program. Now others get their chance.
  if (is_seeded()) {
    constexpr size_t runs_for_a_seed = 24;
    slowest = runs_for_a_seed;
    const uint64_t before = complexity(failure.plan.program());
    shrink(
        Machine(failure.plan), [&](const Machine& smaller) { return slowest = runs_for_a_seed, fails(smaller); },
        out_of_time);
    if (complexity(failure.plan.program()) != before) failure = simplify_schedule(std::move(failure));
  }
  slowest = failure.runs;
  // A program from source reads better, and is tried last since it takes much longer to run.
  Program from_source = failure.plan.written();
  for (Op& op : from_source.ops) op.call = op.call == Call::program_binary ? Call::program : op.call;
  if (slowest == 1 && !is_seeded() && from_source.ops != failure.plan.written().ops)
    fails(rebuild(from_source, support()));
  failure.runs = slowest;
  return failure;
}

std::optional<Failure> Minimizer::sharpen(const Failure& flaky) {
  const Program written = flaky.plan.written();
  for (Id object : written.ids()) {
    if (!kinds::counted.has(written.kind(object)) || give_up_()) continue;
    for (Id position : written.ops.ids(id_at(index(object) + 1))) {
      if (written[position].block != Id::none) continue;
      Builder builder(support());
      Builder::Renaming renaming(written.ops.size(), Id::none);
      for (Id id : written.ids()) {
        if (id == position && renaming[object] != Id::none) builder.add(Op(Call::release, renaming[object]));
        renaming[id] = builder.copy(written[id], renaming);
      }
      if (builder.size() != written.ops.size() + 1) continue;
      const Machine sooner = std::move(builder).finish();
      const Schedule schedule = flaky.plan.schedule();
      if (repeat(sooner, {}, 1, schedule) && afresh(sooner, {}, 1, schedule)) {
        if (auto sure = afresh(sooner, {}, 1, schedule)) return sure;
      }
      break;
    }
  }
  return std::nullopt;
}

// A reader should see the call that fails, even if the clean-up would have made it anyway.
Failure Minimizer::spell_out(const Failure& minimal) {
  if (shows_in_written_part(minimal)) return minimal;
  const Program& plan = minimal.plan.program();
  ById<char> left_out(plan.ops.size());
  for (Id id : plan.ids()) left_out[id] = static_cast<char>(plan[id].clean_up);
  const auto& records = minimal.trace.records;
  for (const Record& record : std::span(records).first(std::min<size_t>(index(minimal.finding.stamp), records.size())))
    left_out[record.op] = 0;

  const Wanted wanted = Wanted::again(minimal);
  const size_t runs = enough_for(minimal.runs);
  const Machine whole = rebuild(plan, minimal.plan.support(), left_out);
  Failure best = minimal;
  // Only what was written out is tried for removal again: the rest is minimal already.
  const size_t written = minimal.plan.written().ops.size();
  Program current = whole.written();
  best.plan = whole;
  for (size_t position = current.ops.size(); position-- > written && !give_up_();) {
    ById<char> without(current.ops.size());
    if (position >= without.size()) continue;
    without[id_at(position)] = 1;
    const Machine smaller = rebuild(current, whole.support(), without);
    const auto again = repeat(smaller, wanted, runs, minimal.plan.schedule());
    if (!again || !shows_in_written_part(*again)) continue;
    best.plan = smaller;
    current = smaller.written();
  }
  best.plan.set_schedule(minimal.plan.schedule());
  return best;
}

std::optional<Confirmed> Minimizer::confirm(const Failure& minimal, size_t processes) {
  Wanted wanted = Wanted::again(minimal);
  Machine plan = as_written(spell_out(minimal).plan);
  const size_t runs = std::clamp<size_t>(3 * enough_for(minimal.runs), 300, most_runs);
  std::optional<Confirmed> result;
  size_t hits = 0;
  size_t tried = 0;
  bool race = false;
  const bool is_leak = minimal.finding.rule == Rule::driver_frees_memory;
  const auto deadline = Clock::now() + std::chrono::seconds(8);
  // Fewer than usual will do only once it has shown.
  const auto most = [&] { return result ? processes : std::max(processes, usual_processes); };
  for (; tried < most() && (tried == 0 || !give_up_()) && (tried < 3 || Clock::now() < deadline); ++tried) {
    // On another heap a use after free may crash elsewhere. That is the same fault, if not the same signature.
    if ((result || tried >= 2) && sanitizer_of(minimal.trace).empty()) wanted.crash_signature.clear();
    // The accusation is made by a spawned process, with full patience. For the rate, a quick look will do.
    restart(result ? Birth::forked : Birth::spawned);
    auto seen = repeat(plan, wanted, runs, plan.schedule(), !result);
    // A heap that has stopped growing was filling a cache.
    if (!seen && !result && is_leak) return std::nullopt;
    if (!seen) continue;
    ++hits;
    race |= seen->runs > 1;
    if (result) continue;
    plan = seen->plan;
    result = Confirmed{{plan, std::move(seen->trace), std::move(seen->finding)}, runner_->diagnostics()};
  }
  if (!result)
    return proves_itself(minimal.finding) || minimal.finding.rule == Rule::crash
               ? std::optional(Confirmed{unreproduced(minimal, tried)})
               : std::nullopt;
  Reproducer& item = result->item;
  item.hits = hits;
  item.runs = tried;
  item.race = race;
  // What shows at once without any help needs no line to say so.
  if (plan.schedule() == Schedule::parallel && !item.flaky())
    item.plan.set_schedule(item.trace.schedule = Schedule::any);
  item.shapes = {minimal.plan.written()};
  item.shapes.front().schedule = item.plan.schedule();
  if (is_leak) return result;
  restart(Birth::spawned, Heap::plain);
  const auto plain = minimal.finding.rule == Rule::crash ? std::nullopt : repeat(plan, wanted, runs, plan.schedule());
  item.needs_poison = !plain || (plain->runs > 1 && !race);
  return result;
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

bool proves_itself(const Finding& finding) {
  return !finding.evidence.empty() &&
         std::ranges::none_of(finding.evidence, [](const Evidence& fact) { return fact.left.of == Term::Of::data; });
}

Reproducer unreproduced(const Failure& failure, size_t runs) {
  Reproducer result{as_written(failure.plan), failure.trace, failure.finding, 0, runs, true, true,
                    {failure.plan.written()}};
  static_cast<Listing&>(result.trace) = result.plan.program();
  const Judgement judgement = judge(result.trace);
  if (const Finding* renamed = judgement.with_symptom(failure.finding.symptom)) result.finding = *renamed;
  return result;
}

}  // namespace cllife

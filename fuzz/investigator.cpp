#include "fuzz/investigator.hpp"

#include "fuzz/builder.hpp"
#include "fuzz/shrink.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

using Clock = std::chrono::steady_clock;

/// Enough runs to see again, nearly for certain, what took `runs` to see.
size_t enough_for(size_t runs) { return runs <= 1 ? 2 : std::clamp<size_t>(5 * runs, 30, Investigator::most_runs); }

/// The same plan, with generated names and the lines of its text.
Machine as_written(const Machine& plan) {
  Program program = plan.written();
  program = Program{Listing{program.ops, {}}};
  return admit(parse_program(to_text(program)), plan.support());
}

Kinds kinds_in(const Machine& plan) {
  Kinds made;
  for (const Op& op : plan.program().ops) made |= op.kind();
  return made;
}

/// Whether the failure had shown before the clean-up began.
bool shows_in_written_part(const Sighting& sighting) {
  const auto& records = sighting.trace.records;
  const auto end =
      records.begin() + static_cast<ptrdiff_t>(std::min<size_t>(index(sighting.finding.stamp), records.size()));
  return std::none_of(records.begin(), end, [&](const Record& record) { return sighting.trace[record.op].clean_up; });
}

}  // namespace

std::optional<Sighting> Investigator::repeat(const Machine& plan, const std::string& symptom, size_t runs,
                                             std::optional<Schedule> only, bool patient) {
  const bool slow = plan.program().compiles();
  // However long a worker takes to start, each schedule gets a run.
  const size_t sure = only ? 1 : 2;
  auto deadline = Clock::time_point::max();
  std::array<size_t, 2> made{};
  for (size_t run = 1; run <= runs && (run <= sure || (Clock::now() < deadline && !give_up_())); ++run) {
    const Schedule schedule = only.value_or(schedule_of_repeat(run - 1));
    const size_t tries = ++made.at(static_cast<size_t>(schedule));
    Trace trace = runner_.run(plan, patient ? Patience::full(slow) : Patience::quick(slow), schedule);
    for (Finding& finding : judge(trace).findings) {
      if (symptom.empty() ? accuses(finding.verdict) : finding.is_obstacle() && finding.symptom == symptom)
        return Sighting{plan, std::move(trace), std::move(finding), tries, schedule};
    }
    if (run == 1) deadline = Clock::now() + std::chrono::microseconds((slow ? 100'000 : 30'000) + 300 * runs);
    // Some other failure ended the process, and would again.
    if (runner_.fresh() && run >= std::max(sure, std::min<size_t>(runs / 2, 3))) break;
  }
  return std::nullopt;
}

std::optional<Sighting> Investigator::reproduce(const Machine& plan, const std::string& symptom, size_t runs,
                                                Birth birth, std::optional<Schedule> only) {
  runner_.restart(birth);
  return repeat(plan, symptom, runs, only);
}

Sighting Investigator::minimize(Sighting sighting, std::span<const Shape> others, std::chrono::seconds limit) {
  size_t slowest = sighting.runs;
  const Schedule schedule = sighting.schedule;
  const auto fails = [&](const Machine& smaller) {
    // With the same kinds of object, it is a known shape in other words. With fewer, it may be another bug.
    if (kinds_in(smaller) != kinds_in(sighting.plan) && contains_any(smaller.program(), others) &&
        !contains_any(sighting.plan.program(), others))
      return false;
    const bool alone = runner_.fresh();
    const std::string symptom = sighting.finding.symptom;
    auto again = repeat(smaller, symptom, enough_for(slowest), schedule);
    // Without what made it an open question, a hang may be the driver's fault.
    if (!again && !accuses(sighting.finding.verdict)) again = repeat(smaller, "", 1, schedule);
    // An earlier candidate may have corrupted the process.
    if (again && !alone && again->finding.rule == Rule::crash)
      again = reproduce(smaller, symptom, enough_for(slowest), Birth::forked, schedule);
    if (!again) return false;
    slowest = std::max(again->runs, slowest - slowest / 4);
    sighting = std::move(*again);
    return true;
  };
  const auto deadline = Clock::now() + limit;
  const auto out_of_time = [&] { return give_up_() || Clock::now() > deadline; };
  shrink(Machine(sighting.plan), fails, out_of_time);
  // A race that showed at once by luck gave each candidate too few runs, and so stays long.
  constexpr size_t long_program = 12;
  if (slowest == 1 && sighting.plan.written().ops.size() > long_program) {
    for (int looks = 0; looks < 3 && slowest == 1; ++looks) {
      const auto again = repeat(sighting.plan, sighting.finding.symptom, most_runs, schedule);
      slowest = again ? again->runs : most_runs;
    }
    if (slowest > 1) shrink(Machine(sighting.plan), fails, out_of_time);
  }
  // A program from source reads better, and is tried last since it takes much longer to run.
  Program from_source = sighting.plan.written();
  for (Op& op : from_source.ops) op.call = op.call == Call::program_binary ? Call::program : op.call;
  if (slowest == 1 && from_source.ops != sighting.plan.written().ops) fails(rebuild(from_source, support()));
  sighting.runs = slowest;
  return sighting;
}

std::optional<Sighting> Investigator::sharpen(const Sighting& flaky) {
  const Program written = flaky.plan.written();
  for (Id object : written.ids()) {
    if (!kinds::counted.has(written.kind(object)) || give_up_()) continue;
    for (Id position : written.ops.ids(id_at(index(object) + 1))) {
      if (written[position].owner != Id::none) continue;
      Builder builder(support());
      Builder::Renaming renaming(written.ops.size(), Id::none);
      for (Id id : written.ids()) {
        if (id == position && renaming[object] != Id::none) builder.add(Op(Call::release, renaming[object]));
        renaming[id] = builder.copy(written[id], renaming);
      }
      if (builder.size() != written.ops.size() + 1) continue;
      const Machine sooner = std::move(builder).finish();
      const auto afresh = [&] { return reproduce(sooner, "", 1, Birth::forked, flaky.schedule); };
      if (repeat(sooner, "", 1, flaky.schedule) && afresh()) {
        if (auto sure = afresh()) return sure;
      }
      break;
    }
  }
  return std::nullopt;
}

// A reader should see the call that fails, even if the clean-up would have made it anyway.
Sighting Investigator::spell_out(const Sighting& minimal) {
  if (shows_in_written_part(minimal)) return minimal;
  const Program& plan = minimal.plan.program();
  ById<char> left_out(plan.ops.size());
  for (Id id : plan.ids()) left_out[id] = static_cast<char>(plan[id].clean_up);
  const auto& records = minimal.trace.records;
  for (const Record& record : std::span(records).first(std::min<size_t>(index(minimal.finding.stamp), records.size())))
    left_out[record.op] = 0;

  const std::string& symptom = minimal.finding.symptom;
  const size_t runs = enough_for(minimal.runs);
  const Machine whole = rebuild(plan, minimal.plan.support(), left_out);
  Sighting best = minimal;
  // Only what was written out is tried for removal again: the rest is minimal already.
  const size_t written = minimal.plan.written().ops.size();
  Program current = whole.written();
  best.plan = whole;
  for (size_t position = current.ops.size(); position-- > written && !give_up_();) {
    ById<char> without(current.ops.size());
    if (position >= without.size()) continue;
    without[id_at(position)] = 1;
    const Machine smaller = rebuild(current, whole.support(), without);
    const auto again = repeat(smaller, symptom, runs, minimal.schedule);
    if (!again || !shows_in_written_part(*again)) continue;
    best.plan = smaller;
    current = smaller.written();
  }
  return best;
}

std::optional<Case> Investigator::confirm(const Sighting& minimal) {
  const std::string& symptom = minimal.finding.symptom;
  const Machine plan = as_written(spell_out(minimal).plan);
  const size_t runs = std::clamp<size_t>(3 * enough_for(minimal.runs), 300, most_runs);
  constexpr size_t processes = 10;
  std::optional<Case> result;
  size_t hits = 0;
  size_t tried = 0;
  bool race = false;
  const auto deadline = Clock::now() + std::chrono::seconds(8);
  for (; tried < processes && (tried == 0 || !give_up_()) && (tried < 3 || Clock::now() < deadline); ++tried) {
    // The accusation is made by a spawned process, with full patience. For the rate, a quick look will do.
    runner_.restart(result ? Birth::forked : Birth::spawned);
    auto seen = repeat(plan, symptom, runs, minimal.schedule, !result);
    if (!seen) continue;
    ++hits;
    race |= seen->runs > 1;
    if (!result) result = Case{plan, std::move(seen->trace), std::move(seen->finding)};
  }
  if (!result)
    return proves_itself(minimal.finding) || minimal.finding.rule == Rule::crash
               ? std::optional(unreproduced(minimal, tried))
               : std::nullopt;
  result->hits = hits;
  result->runs = tried;
  result->race = race;
  result->needs_host_first = minimal.schedule == Schedule::host_first;
  result->shapes = {minimal.plan.written()};
  runner_.restart(Birth::spawned, Heap::plain);
  const auto plain = minimal.finding.rule == Rule::crash ? std::nullopt : repeat(plan, symptom, runs, minimal.schedule);
  result->needs_poison = !plain || (plain->runs > 1 && !race);
  return result;
}

bool proves_itself(const Finding& finding) {
  return !finding.evidence.empty() &&
         std::ranges::none_of(finding.evidence, [](const Evidence& fact) { return fact.left.of == Term::Of::data; });
}

Case unreproduced(const Sighting& sighting, size_t runs) {
  Case result{as_written(sighting.plan),
              sighting.trace,
              sighting.finding,
              0,
              runs,
              true,
              true,
              sighting.schedule == Schedule::host_first,
              {sighting.plan.written()}};
  static_cast<Listing&>(result.trace) = result.plan.program();
  const Judgement judgement = judge(result.trace);
  if (const Finding* renamed = judgement.with_symptom(sighting.finding.symptom)) result.finding = *renamed;
  return result;
}

}  // namespace cllife

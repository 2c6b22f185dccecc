// From a minimized failure to an accusation.

#include "fuzz/builder.hpp"
#include "minimize/minimizer.hpp"
#include "minimize/signature.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"

namespace cllife {
namespace {

/// The same plan, with generated names and the lines of its text.
Machine as_written(const Machine& plan) {
  Program program = plan.written();
  program = Program{Listing{program.ops, {}, program.schedule}};
  return admit(parse_program(to_text(program)), plan.support());
}

/// Whether the failure had shown before the clean-up began.
bool shows_in_written_part(const Failure& failure) {
  const auto& records = failure.trace.records;
  const auto end =
      records.begin() + static_cast<ptrdiff_t>(std::min<size_t>(index(failure.finding.stamp), records.size()));
  return std::none_of(records.begin(), end, [&](const Record& record) { return failure.trace[record.op].clean_up; });
}

}  // namespace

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

std::optional<Confirmed> Minimizer::confirm(const Failure& minimal, Care care) {
  Wanted wanted = Wanted::again(minimal);
  Machine plan = as_written(spell_out(minimal).plan);
  const size_t runs = std::clamp<size_t>(3 * enough_for(minimal.runs), 300, most_runs);
  std::optional<Confirmed> result;
  size_t hits = 0;
  size_t tried = 0;
  bool race = false;
  const bool is_leak = minimal.finding.rule == Rule::driver_frees_memory;
  const auto deadline = Clock::now() + std::chrono::seconds(8);
  const auto is_enough = [&] {
    if (tried == 10 || (tried > 0 && give_up_())) return true;
    if (care == Care::least && result) return tried >= 2;
    return tried >= 3 && (Clock::now() > deadline || (care == Care::quick && hits == tried && !race));
  };
  for (; !is_enough(); ++tried) {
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
  const bool asks = minimal.finding.rule != Rule::crash && care != Care::least;
  const auto plain = asks ? repeat(plan, wanted, runs, plan.schedule()) : std::nullopt;
  item.needs_poison = !plain || (plain->runs > 1 && !race);
  return result;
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

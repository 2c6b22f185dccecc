// Shrinks a failure against a driver: its program, and its schedule.

#include "fuzz/builder.hpp"
#include "minimize/ingredients.hpp"
#include "minimize/minimizer.hpp"
#include "minimize/shrink.hpp"
#include "minimize/signature.hpp"

namespace cllife {
namespace {

Kinds kinds_in(const Machine& plan) {
  Kinds made;
  for (const Op& op : plan.program().ops) made |= op.kind();
  return made;
}

}  // namespace

/// One call of `minimize`.
class Minimizer::Reduction {
 public:
  Reduction(Minimizer& minimizer, Failure failure, std::span<const Shape> others, Seconds limit)
      : minimizer_(minimizer), failure_(std::move(failure)), others_(others), limit_(limit) {}

  Failure run() && {
    minimizer_.restart(Birth::forked);
    if (!is_plain()) simplify_schedule();
    deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(limit_);
    slowest_ = failure_.runs;
    try_slices();
    shrink_program();
    while (drop_ingredient()) shrink_program();
    try_source();
    failure_.runs = slowest_;
    return std::move(failure_);
  }

 private:
  Schedule schedule() const { return failure_.plan.schedule(); }
  bool is_plain() const { return schedule() == Schedule::parallel && failure_.runs == 1; }
  bool is_seeded() const { return schedule().sort == Schedule::seeded; }
  bool out_of_time() const { return minimizer_.gave_up() || Clock::now() > deadline_; }

  std::optional<Failure> repeat(const Machine& plan, size_t runs, Schedule under) {
    return minimizer_.repeat(plan, Wanted::again(failure_), runs, under);
  }

  /// With the same kinds of object, it is a known shape in other words. With fewer, it may be another bug.
  bool may_be_another_bug(const Machine& smaller) const {
    return kinds_in(smaller) != kinds_in(failure_.plan) && contains_any(smaller.program(), others_) &&
           !contains_any(failure_.plan.program(), others_);
  }

  /// Takes `smaller` if it fails too.
  bool fails(const Machine& smaller) {
    if (may_be_another_bug(smaller)) return false;
    const bool alone = minimizer_.runner_->fresh();
    auto again = repeat(smaller, enough_for(slowest_), schedule());
    // Without what made it an open question, a hang may be the driver's fault.
    if (!again && !accuses(failure_.finding.verdict)) again = minimizer_.repeat(smaller, {}, 1, schedule());
    // An earlier candidate may have corrupted the process.
    if (again && !alone && again->finding.rule == Rule::crash) {
      again = minimizer_.afresh(smaller, Wanted::again(failure_), is_seeded() ? 2 : enough_for(slowest_),
                                again->plan.schedule());
    }
    // Other blocks may be those of a cache, which stops growing after a while.
    constexpr int checks_to_fill_a_cache = 8;
    const bool other_blocks = again && again->trace.leaked != 0 && again->trace.frames != failure_.trace.frames;
    for (int check = 0; other_blocks && again && check < checks_to_fill_a_cache; ++check)
      again = repeat(smaller, 1, schedule());
    if (!again) return false;
    slowest_ = std::max(again->runs, slowest_ - slowest_ / 4);
    failure_ = std::move(*again);
    return true;
  }

  void shrink_while(const std::function<bool(const Machine&)>& test) {
    shrink(Machine(failure_.plan), test, [&] { return out_of_time(); });
  }

  /// Where a failure ends its process, a step that keeps it costs as much as dozens that do not. So it pays to guess at
  /// the whole way down first.
  void try_slices() {
    const Machine whole = failure_.plan;
    const Id culprit = failure_.finding.culprit;
    const auto is_taken = [&](const Machine& part) {
      return complexity(part.program()) < complexity(whole.program()) && fails(part);
    };
    if (culprit != Id::none && is_taken(slice(whole, {culprit}))) return;
    if (failure_.trace.ending == Ending::complete || slowest_ > 1) return;
    for (const Machine& part : slices_beside(whole, culprit)) {
      if (out_of_time() || (!part.program().compiles() && is_taken(part))) return;
    }
  }

  void shrink_program() {
    const auto still_fails = [&](const Machine& smaller) { return fails(smaller); };
    shrink_while(still_fails);
    // A race that showed at once by luck gave each candidate too few runs, and so stays long.
    constexpr size_t long_program = 12;
    if (slowest_ == 1 && !is_seeded() && failure_.plan.written().ops.size() > long_program) {
      for (int looks = 0; looks < 3 && slowest_ == 1; ++looks) {
        const auto again = repeat(failure_.plan, most_runs, schedule());
        slowest_ = again ? again->runs : most_runs;
      }
      if (slowest_ > 1) shrink_while(still_fails);
    }
    failure_.runs = slowest_;
    simplify_schedule();
    // So far the seed has had to do for each smaller program. Now others get their chance.
    if (is_seeded()) {
      constexpr size_t runs_for_a_seed = 24;
      const uint64_t before = complexity(failure_.plan.program());
      shrink_while([&](const Machine& smaller) { return slowest_ = runs_for_a_seed, fails(smaller); });
      if (complexity(failure_.plan.program()) != before) simplify_schedule();
    }
    slowest_ = failure_.runs;
  }

  /// Where the order of threads matters, an ingredient may be there only for the time that it takes, and would give the
  /// same bug another signature. So the steps that drop one, and only those, get schedules of every sort.
  bool drop_ingredient() {
    const Program program = failure_.plan.written();
    if (is_plain() || failure_.finding.rule == Rule::crash || failure_.trace.leaked != 0 ||
        !early_signature(failure_.finding, failure_.trace).empty() || contains_any(failure_.plan.program(), others_))
      return false;
    const Phrases ingredients = ingredients_of(program, failure_.finding);
    for (const Shrink& step : shrinks(program, minimizer_.support())) {
      if (out_of_time()) break;
      const std::optional<Machine> smaller = step();
      if (!smaller || !lacks_one_of(ingredients_of(smaller->written(), failure_.finding), ingredients) ||
          may_be_another_bug(*smaller))
        continue;
      constexpr size_t runs_for_an_ingredient = 128;
      if (auto again = repeat(*smaller, runs_for_an_ingredient, Schedule::any)) {
        failure_ = std::move(*again);
        slowest_ = failure_.runs;
        return true;
      }
    }
    return false;
  }

  /// A program from source reads better, and is tried last since it takes much longer to run. For a leak, each check
  /// would take a hundred builds.
  void try_source() {
    if (failure_.trace.leaked != 0) return;
    Program from_source = failure_.plan.written();
    for (Op& op : from_source.ops) op.call = op.call == Call::program_binary ? Call::program : op.call;
    if (slowest_ == 1 && !is_seeded() && from_source.ops != failure_.plan.written().ops)
      fails(rebuild(from_source, minimizer_.support()));
  }

  /// Takes `under` if that shows the failure several times in a row.
  bool always_fails(Schedule under) {
    constexpr int times = 3;
    std::optional<Failure> seen;
    for (int time = 0; time < times && (time == 0 || seen); ++time) seen = repeat(failure_.plan, 1, under);
    if (seen) failure_ = std::move(*seen);
    return seen.has_value();
  }

  /// Takes the plainest schedule that shows the failure every time, if one is found.
  void simplify_schedule() {
    if (always_fails(Schedule::parallel) || always_fails(Schedule::host_first)) return;
    const Schedule own = schedule();
    bool sure = is_seeded() && always_fails(own);
    constexpr uint32_t searches = 4;
    constexpr size_t seeds = most_runs / searches;
    for (uint32_t search = 1; search <= searches && !sure && !minimizer_.gave_up(); ++search) {
      const auto once = repeat(failure_.plan, seeds, seeded_schedule(own.seed + search * seeds));
      if (!once) break;
      sure = always_fails(once->plan.schedule());
    }
    if (!sure) return;
    for (Schedule fewer : with_fewer_changes(schedule())) {
      if (!always_fails(fewer)) break;
    }
  }

  Minimizer& minimizer_;
  Failure failure_;  ///< The smallest so far.
  std::span<const Shape> others_;
  Seconds limit_;
  Clock::time_point deadline_;
  size_t slowest_ = 1;  ///< The most runs that it has lately taken to show.
};

Failure Minimizer::minimize(Failure failure, std::span<const Shape> others, Seconds limit) {
  return Reduction(*this, std::move(failure), others, limit).run();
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

}  // namespace cllife

#include "campaign/known_list.hpp"

#include "fuzz/generator.hpp"
#include "minimize/signature.hpp"
#include "model/text.hpp"

namespace cllife {

KnownList::KnownList(std::vector<KnownBug> bugs, Support support, Works works)
    : bugs_(std::move(bugs)), states_(bugs_.size()), works_(std::move(works)) {
  constexpr size_t sample_size = 100;
  for (Random random(1); sample_.size() < sample_size;) sample_.push_back(generate(random, support).program());
  // Most programs with such a shape do not fail, so it would leave them unsearched, and excuse whatever did fail.
  for (KnownBug& bug : bugs_) {
    if (bug.flaky) std::erase_if(bug.shapes, [&](const Shape& shape) { return is_broad(shape); });
  }
}

bool KnownList::is_broad(const Shape& shape) const {
  const auto has_it = [&](const Program& program) { return contains_any(program, {&shape, 1}); };
  return std::ranges::count_if(sample_, has_it) > std::ssize(sample_) / 3;
}

void KnownList::recheck(Minimizer& minimizer, Minimizer::Seconds limit) {
  const auto deadline = Minimizer::Clock::now() + limit;
  for (const bool compiling : {false, true}) {
    for (const auto& [bug, state] : std::views::zip(bugs_, states_)) {
      // A race that does not show may well be there still, so running it would tell nothing.
      const auto shapes = std::span(bug.shapes) | std::views::take(bug.flaky ? 0 : 3);
      if (std::ranges::any_of(shapes, [](const Shape& one) { return one.pattern().compiles(); }) != compiling) continue;
      const bool is_late = compiling && Minimizer::Clock::now() > deadline;
      recheck(bug, state, is_late ? std::span<const Shape>() : shapes, minimizer);
    }
  }
}

void KnownList::recheck(KnownBug& bug, State& state, std::span<const Shape> shapes, Minimizer& minimizer) {
  using enum Retest::Is;
  std::set<Retest::Is> results;
  for (const Shape& shape : shapes) {
    // A forked process is quicker to start, but has another heap than the spawned one that confirmed the bug.
    Retest again = minimizer.retest(shape.pattern(), bug.symptom, 20, Birth::forked);
    if (again.is == gone) again = minimizer.retest(shape.pattern(), bug.symptom, 20, Birth::spawned);
    results.insert(again.is);
    if (again.is != there) continue;
    state.crash_signatures.insert(crash_signature(again.seen->finding, again.seen->trace));
    break;
  }
  state.gone = results == std::set{gone};
  // A shape that runs cleanly is not why a program that contains it fails.
  if (state.gone) bug.shapes.erase(bug.shapes.begin(), bug.shapes.begin() + std::ssize(shapes));
  if (!bug.signatures.empty() && std::ranges::all_of(bug.signatures, is_recoverable_report)) return;
  if (results.empty() || results.contains(there) || results.contains(not_tried))
    (bug.rule == Rule::driver_frees_memory ? avoidance_.leaks : avoidance_.shapes).append_range(bug.shapes);
}

KnownList::Crashes KnownList::run_crashes(Minimizer& minimizer) const {
  Crashes crashes;
  for (const auto& [position, bug] : bugs_ | std::views::enumerate) {
    for (const Shape& shape : bug.shapes | std::views::take(bug.rule == Rule::crash ? 8 : 0)) {
      const Retest again = minimizer.retest(shape.pattern(), bug.symptom, bug.flaky ? 200 : 2, Birth::forked);
      if (again.seen) crashes.emplace_back(position, crash_signature(again.seen->finding, again.seen->trace));
    }
  }
  return crashes;
}

void KnownList::learn(const Crashes& crashes) {
  for (const auto& [position, signature] : crashes) states_[position].crash_signatures.insert(signature);
}

/// Whether the bug's own shapes give the finding's signature on this driver.
bool KnownList::gave(size_t position, const Bucket& bucket) const {
  const KnownBug& bug = bugs_[position];
  const Finding& finding = bucket.item.finding;
  if (!bug.has_symptom_of(finding) || states_[position].gone || is_recoverable_report(bucket.signature)) return false;
  return states_[position].crash_signatures.contains(bucket.signature) ||
         std::ranges::any_of(bug.shapes, [&](const Shape& shape) {
           return program_signature(finding, shape.pattern()) == bucket.signature;
         });
}

std::optional<size_t> KnownList::listing(const std::string& signature) const {
  const auto bug = std::ranges::find_if(
      bugs_, [&](const KnownBug& one) { return std::ranges::contains(one.signatures, signature); });
  return bug == bugs_.end() ? std::nullopt : std::optional<size_t>(bug - bugs_.begin());
}

/// A function that fails in every program fails in a known shape too, with the same signature, and may fit a pattern.
/// So neither stands for another program unless the function that fails is seen to work elsewhere.
bool KnownList::works_elsewhere(const Finding& finding, const Trace& trace) const {
  const std::string function = finding.culprit == Id::none ? "" : trace.function(finding.culprit);
  return function.empty() || works_(function);
}

bool KnownList::counts(const Finding& finding, const Trace& trace) {
  const std::string signature = early_signature(finding, trace);
  if (signature.empty()) return false;
  std::optional<size_t> position = listing(signature);
  const auto fitting =
      std::ranges::find_if(bugs_, [&](const KnownBug& bug) { return bug.lists(finding.rule, signature); });
  if (!position && fitting != bugs_.end() && works_elsewhere(finding, trace)) position = fitting - bugs_.begin();
  if (position) ++states_[*position].sightings;
  return position.has_value();
}

std::string KnownList::identify(const Bucket& bucket) const {
  const Reproducer& item = bucket.item;
  if (const std::optional<size_t> position = listing(bucket.signature)) return bugs_[*position].id;
  const bool particular = works_elsewhere(item.finding, item.trace);
  const KnownBug* bug = find_known(bugs_, item.finding, item.trace, bucket.signature);
  // A program that did not fail again was not minimized, so its shapes say nothing.
  if (bug != nullptr && item.hits == 0 && !bug->lists(item.finding.rule, bucket.signature)) bug = nullptr;
  const auto has_its_shape = [&](const Program& shape) {
    const auto plan = admitted(to_text(shape), Support::everything());
    return !plan || contains_any(plan->program(), bug->shapes);
  };
  if (bug != nullptr && (particular || std::ranges::all_of(item.shapes, has_its_shape))) return bug->id;
  for (size_t position = 0; particular && position < bugs_.size(); ++position) {
    if (gave(position, bucket)) return bugs_[position].id;
  }
  return "";
}

std::vector<KnownStatus> KnownList::statuses(const std::vector<Bucket>& buckets) const {
  std::vector<KnownStatus> statuses;
  for (const auto& [bug, state] : std::views::zip(bugs_, states_)) {
    // `accept` adds to a bug with another entry of the same id.
    auto status = std::ranges::find(statuses, bug.id, &KnownStatus::id);
    if (status == statuses.end()) status = statuses.insert(status, {bug.id, bug.title, bug.link, false});
    status->reproduces |= !state.gone || state.sightings != 0;
    status->occurrences += state.sightings;
  }
  for (const Bucket& bucket : buckets) {
    const auto status = std::ranges::find(statuses, bucket.known, &KnownStatus::id);
    if (status == statuses.end() || bucket.perhaps_fixed) continue;
    status->occurrences += bucket.occurrences;
    status->reproduces = true;
  }
  return statuses;
}

}  // namespace cllife

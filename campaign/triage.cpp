#include "campaign/triage.hpp"

#include <chrono>

#include "campaign/buckets.hpp"
#include "fuzz/builder.hpp"
#include "fuzz/generator.hpp"
#include "minimize/shrink.hpp"
#include "minimize/signature.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

std::string kind_of(const Failure& seen) { return seen.finding.symptom + crash_signature(seen.finding, seen.trace); }

/// Whether so many programs contain a shape that avoiding it would leave little to search.
bool is_broad(const Shape& shape, Support support) {
  constexpr int sample = 100;
  int matches = 0;
  Random random(1);
  for (int i = 0; i < sample; ++i)
    matches += static_cast<int>(contains_any(generate(random, support).program(), {&shape, 1}));
  return matches > sample / 3;
}

/// The candidate's own program, and failing that, it behind those that ran before it.
std::optional<Failure> reproduce(const Candidate& candidate, Minimizer& minimizer) {
  Wanted wanted = candidate.seen ? Wanted::again(*candidate.seen) : Wanted();
  // The search's heap had a history, so in a fresh process the same fault may crash elsewhere.
  if (candidate.seen && sanitizer_of(candidate.seen->trace).empty()) wanted.crash_signature.clear();
  if (auto seen = minimizer.reproduce(candidate.recent.back(), wanted, Minimizer::most_runs / 2)) return seen;
  if (candidate.recent.size() == 1 || (candidate.seen && proves_itself(candidate.seen->finding))) return std::nullopt;
  const Machine together = concatenate(candidate.recent);
  return minimizer.reproduce(together, {}, Minimizer::most_runs / 4);
}

/// Minimizes `seen` in place, and gives its shapes, the best first.
std::vector<Program> minimize(Failure& seen, std::span<const Shape> others, Minimizer& minimizer) {
  seen = minimizer.minimize(seen, others);
  std::vector<Program> shapes{seen.plan.written()};
  if (const auto sure = seen.runs > 1 ? minimizer.sharpen(seen) : std::nullopt) {
    // It is taken for the same fault if it needs something particular that the race had too.
    Failure sharper = minimizer.minimize(*sure);
    const FeatureSet needed = outline(features(sharper.plan.written()));
    if (needed.any() && covers(features(shapes.front()), needed)) {
      seen = std::move(sharper);
      shapes.insert(shapes.begin(), seen.plan.written());
    }
  }
  return shapes;
}

}  // namespace

Triage::Triage(const Folder& folder, KnownList known, std::function<void(const Bucket&)> announce)
    : folder_(folder),
      support_(folder.driver().support),
      announce_(std::move(announce)),
      known_(std::move(known)),
      entries_(folder.entries()) {}

void Triage::recheck(Minimizer& minimizer) {
  known_.recheck(minimizer);
  for (Bucket& entry : entries_) recheck(entry, minimizer);
  const auto is_new_crash = [](const Bucket& entry) {
    return entry.is_new() && entry.item.finding.rule == Rule::crash;
  };
  if (std::ranges::any_of(entries_, is_new_crash))
    std::call_once(ran_known_crashes_, [&] { known_.learn(known_.run_crashes(minimizer)); });
}

void Triage::recheck(Bucket& entry, Minimizer& minimizer) {
  using enum Retest::Is;
  Reproducer& item = entry.item;
  const Program program = item.plan.written();
  // Only a legal program accuses a driver, and a later model may know better which are.
  if (!admitted(to_text(program), Support::everything())) item.finding.verdict = Verdict::inconclusive;
  // On the same driver, a race that does not show is no sign of a fix.
  const bool is_race = item.flaky() && item.trace.driver == minimizer.driver();
  const size_t runs = item.flaky() && !is_race ? Minimizer::most_runs : 20;
  Retest again = minimizer.retest(program, item.finding.symptom, runs, Birth::forked, &item.trace);
  if (again.is == gone && !is_race)
    again = minimizer.retest(program, item.finding.symptom, runs, Birth::spawned, &item.trace);
  if (again.is != not_tried) entry.perhaps_fixed = again.is == gone && (!is_race || entry.perhaps_fixed);

  // In another build of the driver, a crash may have other frames.
  const std::string place = again.seen ? crash_signature(again.seen->finding, again.seen->trace) : "";
  if (!place.empty() && place != entry.signature && !item.flaky()) {
    item.plan = std::move(again.seen->plan);
    item.trace = std::move(again.seen->trace);
    item.finding = std::move(again.seen->finding);
    entry.diagnostics = std::move(again.diagnostics);
    entry.signature = place;
    entry.title = title_of(item);
    write_bundle(folder_.finding(entry.name), entry);
  }
  entry.known = known_.identify(entry);
  if (!entry.perhaps_fixed && again.is != blocked) avoid(item);
}

void Triage::avoid(const Program& shape, bool flaky) {
  Shape pattern(shape);
  if (!flaky || !is_broad(pattern, support_)) avoided_.push_back(std::move(pattern));
}

void Triage::avoid(const Reproducer& item) {
  if (item.hits == 0) return;
  for (const Program& shape : item.shapes) avoid(shape, item.flaky() || shape != item.shapes.front());
}

Bucket* Triage::bucket_for(const Failure& seen) {
  const std::string place = crash_signature(seen.finding, seen.trace);
  const Listing ran = place.empty() ? part_that_ran(seen.trace) : Listing();
  for (Bucket& entry : entries_) {
    const Reproducer& item = entry.item;
    if (entry.perhaps_fixed || item.hits == 0 || item.finding.symptom != seen.finding.symptom) continue;
    // A program with a shape that is too broad to avoid is no more loss than one that was never run.
    if (place.empty() ? contains_any(ran, std::vector<Shape>(item.shapes.begin(), item.shapes.end()))
                      : entry.signature == place)
      return &entry;
  }
  return nullptr;
}

/// What has been seen before, or keeps failing to reproduce, is worked on ever more rarely: to learn what to avoid.
bool Triage::is_due(const Failure& seen) {
  const std::scoped_lock lock(mutex_);
  if (!sanitizer_of(seen.trace).empty()) reports_[seen.trace.cause] = crash_signature(seen.finding, seen.trace);
  if (Bucket* entry = bucket_for(seen)) {
    ++entry->occurrences;
    return std::has_single_bit(++repeats_[entry->signature]);
  }
  const auto found = elusive_.find(kind_of(seen));
  if (found == elusive_.end() || found->second < 4 || std::has_single_bit(found->second)) return true;
  ++found->second;
  ++inconclusive_;
  return false;
}

bool Triage::is_due(const Candidate& candidate) { return !candidate.seen || is_due(*candidate.seen); }

bool Triage::joins_bucket(const Failure& minimal, const std::vector<Program>& shapes, const std::string& counted) {
  const Program& shape = shapes.front();
  const std::string signature = signature_of(minimal.finding, minimal.trace, shape);
  const std::scoped_lock lock(mutex_);
  const auto entry = std::ranges::find(entries_, signature, &Bucket::signature);
  if (entry == entries_.end() || entry->perhaps_fixed || entry->item.hits == 0) return false;
  Reproducer& item = entry->item;
  entry->occurrences += static_cast<uint64_t>(signature != counted);
  for (const Program& way : shapes) {
    if (add_shape(item, way)) avoid(way, minimal.runs > 1 || way != shape);
  }
  write_file(folder_.finding(entry->name) / "finding.json", to_json(*entry));
  // A plainer or surer way to the same fault makes the better report.
  const bool plainer = complexity(shape) < complexity(item.shapes.front()) && (minimal.runs == 1 || item.flaky());
  const bool surer = item.flaky() && minimal.runs == 1 && entry->occurrences < 6;
  return !plainer && !surer;
}

void Triage::file(Bucket entry, Minimizer& minimizer) {
  std::unique_lock lock(mutex_);
  if (entry.item.finding.rule == Rule::crash && known_.identify(entry).empty()) {
    lock.unlock();
    std::call_once(ran_known_crashes_, [&] {
      const KnownList::Crashes crashes = known_.run_crashes(minimizer);
      const std::scoped_lock brief(mutex_);
      known_.learn(crashes);
    });
    lock.lock();
  }
  const auto same = std::ranges::find(entries_, entry.signature, &Bucket::signature);
  if (same == entries_.end() || same->perhaps_fixed || same->item.hits == 0) avoid(entry.item);
  if (same != entries_.end()) {
    const bool better = absorb(*same, std::move(entry), std::exchange(same->perhaps_fixed, false));
    same->known = known_.identify(*same);
    if (better) write_bundle(folder_.finding(same->name), *same);
    return;
  }
  entry.name = unused_name(entry.name, entries_);
  entry.known = known_.identify(entry);
  write_bundle(folder_.finding(entry.name), entry);
  announce_(entries_.emplace_back(std::move(entry)));
}

bool Triage::settle(const Candidate& candidate, Minimizer& minimizer, double now) {
  const auto start = std::chrono::steady_clock::now();
  const auto counted_under = [&](const std::optional<Failure>& failure) {
    const std::scoped_lock lock(mutex_);
    const Bucket* entry = failure ? bucket_for(*failure) : nullptr;
    return entry != nullptr ? entry->signature : "";
  };
  std::string counted = counted_under(candidate.seen);
  std::optional<Confirmed> confirmed;
  if (auto seen = reproduce(candidate, minimizer)) {
    if (counted.empty() && !(counted = counted_under(seen)).empty() && !is_due(*seen)) return true;
    const std::vector<Program> shapes = minimize(*seen, avoidance().shapes, minimizer);
    if (minimizer.gave_up()) return !counted.empty();
    if (joins_bucket(*seen, shapes, counted)) return true;
    confirmed = minimizer.confirm(*seen);
    for (const Program& shape : confirmed ? shapes : std::vector<Program>()) add_shape(confirmed->item, shape);
  } else if (candidate.seen && counted.empty() &&
             (proves_itself(candidate.seen->finding) || !sanitizer_of(candidate.seen->trace).empty())) {
    confirmed = {unreproduced(*candidate.seen, 1), candidate.diagnostics};
  }
  const bool elusive = !confirmed || confirmed->item.hits == 0;
  if (minimizer.gave_up() && elusive) return !counted.empty();
  if (confirmed) {
    Bucket entry = entry_for(std::move(*confirmed));
    entry.found_at = now;
    entry.minimized_in = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    file(std::move(entry), minimizer);
  }
  const std::scoped_lock lock(mutex_);
  inconclusive_ += static_cast<uint64_t>(!confirmed && counted.empty());
  if (candidate.seen && elusive) ++elusive_[kind_of(*candidate.seen)];
  return true;
}

Avoidance Triage::avoidance() const {
  const std::scoped_lock lock(mutex_);
  Avoidance all = known_.avoidance();
  all.shapes.insert(all.shapes.end(), avoided_.begin(), avoided_.end());
  for (const Bucket& entry : entries_) {
    if (!entry.perhaps_fixed && entry.item.hits != 0) all.throttle(entry.item.shapes, entry.occurrences);
  }
  return all;
}

std::vector<std::string> Triage::reports() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> causes;
  for (const auto& [cause, signature] : reports_) {
    if (std::ranges::contains(entries_, signature, &Bucket::signature)) causes.push_back(cause);
  }
  return causes;
}

void Triage::describe(Summary& summary) {
  const std::scoped_lock lock(mutex_);
  for (Bucket& entry : entries_) entry.known = known_.identify(entry);
  summary.entries = entries_;
  summary.known = known_.statuses(entries_);
}

void Triage::save_counts() const {
  const std::scoped_lock lock(mutex_);
  for (const Bucket& entry : entries_) write_file(folder_.finding(entry.name) / "finding.json", to_json(entry));
}

size_t Triage::size() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

bool Triage::has_rule(Rule rule) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(entries_,
                             [&](const Bucket& entry) { return entry.item.finding.rule == rule && entry.is_new(); });
}

}  // namespace cllife

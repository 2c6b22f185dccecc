#include "campaign/triage.hpp"

#include <chrono>

#include "campaign/buckets.hpp"
#include "fuzz/builder.hpp"
#include "minimize/ingredients.hpp"
#include "minimize/shrink.hpp"
#include "minimize/signature.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

std::optional<Failure> reproduce_alone(const Candidate& candidate, Minimizer& minimizer) {
  Wanted wanted = candidate.seen ? Wanted::again(*candidate.seen) : Wanted();
  // The search's heap had a history, so in a fresh process the same fault may crash elsewhere.
  if (candidate.seen && sanitizer_of(candidate.seen->trace).empty()) wanted.crash_signature.clear();
  return minimizer.reproduce(candidate.recent.back(), wanted, Minimizer::most_runs / 2);
}

/// Behind the programs that ran before it.
std::optional<Failure> reproduce_together(const Candidate& candidate, Minimizer& minimizer) {
  if (candidate.recent.size() == 1 || (candidate.seen && proves_itself(candidate.seen->finding))) return std::nullopt;
  return minimizer.reproduce(concatenate(candidate.recent), {}, Minimizer::most_runs / 4);
}

/// Leaks are only left unchecked, and workers go past recoverable reports.
bool is_avoided(Rule rule, std::string_view signature) {
  return rule != Rule::driver_frees_memory && !is_recoverable_report(signature);
}

/// Whether the shapes of known crashes may tell what it is.
bool may_be_known_crash(const Bucket& bucket) {
  return bucket.item.finding.rule == Rule::crash && !is_recoverable_report(bucket.signature);
}

/// Minimizes `seen` in place, and gives its shapes, the best first.
std::vector<Program> minimize(Failure& seen, std::span<const Shape> others, Minimizer& minimizer) {
  seen = minimizer.minimize(seen, others);
  std::vector<Program> shapes{seen.plan.written()};
  if (const auto sure = seen.runs > 1 ? minimizer.sharpen(seen) : std::nullopt) {
    // It is taken for the same fault if it needs something particular that the race had too.
    Failure sharper = minimizer.minimize(*sure);
    if (shares_ingredient(sharper.finding, sharper.plan.written(), shapes.front())) {
      seen = std::move(sharper);
      shapes.insert(shapes.begin(), seen.plan.written());
    }
  }
  return shapes;
}

}  // namespace

Triage::Triage(const Folder& folder, KnownList known, std::function<void(const Bucket&)> announce)
    : folder_(folder), announce_(std::move(announce)), known_(std::move(known)), buckets_(folder.buckets()) {}

void Triage::recheck(Minimizer& minimizer, Minimizer::Seconds limit) {
  known_.recheck(minimizer, limit);
  for (Bucket& bucket : buckets_) recheck(bucket, minimizer);
  const auto is_new_crash = [](const Bucket& bucket) { return bucket.is_new() && may_be_known_crash(bucket); };
  if (std::ranges::any_of(buckets_, is_new_crash))
    std::call_once(ran_known_crashes_, [&] { known_.learn(known_.run_crashes(minimizer)); });
}

void Triage::recheck(Bucket& bucket, Minimizer& minimizer) {
  using enum Retest::Is;
  Reproducer& item = bucket.item;
  const Program program = item.plan.written();
  // Only a legal program accuses a driver, and a later model may know better which are.
  if (!admitted(to_text(program), Support::everything())) item.finding.verdict = Verdict::inconclusive;
  // On the same driver, a race that does not show is no sign of a fix.
  const bool is_race = item.flaky() && item.trace.driver == minimizer.driver();
  const size_t runs = item.flaky() && !is_race ? Minimizer::most_runs : 20;
  Retest again = minimizer.retest(program, item.finding.symptom, runs, Birth::forked, &item.trace);
  if (again.is == gone && !is_race)
    again = minimizer.retest(program, item.finding.symptom, runs, Birth::spawned, &item.trace);
  if (again.is != not_tried) bucket.perhaps_fixed = again.is == gone && (!is_race || bucket.perhaps_fixed);

  // In another build of the driver, a crash may have other frames.
  const std::string place = again.seen ? crash_signature(again.seen->finding, again.seen->trace) : "";
  if (!place.empty() && place != bucket.signature && !item.flaky()) {
    item.plan = std::move(again.seen->plan);
    item.trace = std::move(again.seen->trace);
    item.finding = std::move(again.seen->finding);
    bucket.diagnostics = std::move(again.diagnostics);
    bucket.signature = place;
    bucket.title = title_of(item);
    write_bundle(folder_.finding(bucket.name), bucket);
  }
  bucket.known = known_.identify(bucket);
  if (!bucket.perhaps_fixed && again.is != blocked) avoid(item);
}

void Triage::avoid(const Program& shape, bool flaky) {
  Shape pattern(shape);
  if (!flaky || !known_.is_broad(pattern)) avoided_.push_back(std::move(pattern));
}

void Triage::avoid(const Reproducer& item) {
  if (item.hits == 0 || !is_avoided(item.finding.rule, signature_of(item))) return;
  for (const Program& shape : item.shapes) avoid(shape, item.flaky() || shape != item.shapes.front());
}

Bucket* Triage::bucket_for(const Failure& seen) {
  const std::string place = early_signature(seen.finding, seen.trace);
  const Listing ran = place.empty() ? part_that_ran(seen.trace) : Listing();
  for (Bucket& bucket : buckets_) {
    const Reproducer& item = bucket.item;
    if (bucket.perhaps_fixed || item.hits == 0 || item.finding.symptom != seen.finding.symptom) continue;
    // A program with a shape that is too broad to avoid is no more loss than one that was never run.
    if (place.empty() ? contains_any(ran, std::vector<Shape>(item.shapes.begin(), item.shapes.end()))
                      : bucket.signature == place)
      return &bucket;
  }
  return nullptr;
}

bool Triage::counts(const Failure& seen) {
  const std::scoped_lock lock(mutex_);
  if (!sanitizer_of(seen.trace).empty()) reports_[seen.trace.cause] = crash_signature(seen.finding, seen.trace);
  Bucket* bucket = bucket_for(seen);
  if (bucket != nullptr) ++bucket->occurrences;
  return bucket != nullptr || known_.counts(seen.finding, seen.trace);
}

bool Triage::counts(const Candidate& candidate) {
  if (!candidate.seen) return false;
  if (counts(*candidate.seen)) return true;
  // What keeps failing to reproduce is tried ever more rarely.
  const std::scoped_lock lock(mutex_);
  const auto found = elusive_.find(kind_of(candidate));
  if (found == elusive_.end() || found->second < 4 || std::has_single_bit(found->second)) return false;
  ++found->second;
  ++inconclusive_;
  return true;
}

std::vector<Feature> Triage::features_to_blame(const Candidate& candidate) const {
  // Leaks have a budget of their own.
  if (candidate.seen && candidate.seen->finding.rule == Rule::driver_frees_memory) return {};
  std::vector<Feature> last = features(candidate.recent.back().program());
  const std::scoped_lock lock(mutex_);
  if (candidate.recent.size() < 2 || !delayed_.contains(kind_of(candidate))) return last;
  std::vector<Feature> both;
  std::ranges::set_union(last, features(candidate.recent.end()[-2].program()), std::back_inserter(both));
  return both;
}

bool Triage::joins_bucket(const Failure& minimal, const std::vector<Program>& shapes) {
  const Program& shape = shapes.front();
  const std::string signature = signature_of(minimal.finding, minimal.trace, shape);
  const std::scoped_lock lock(mutex_);
  const auto bucket = std::ranges::find(buckets_, signature, &Bucket::signature);
  if (bucket == buckets_.end() || bucket->perhaps_fixed || bucket->item.hits == 0) return false;
  Reproducer& item = bucket->item;
  ++bucket->occurrences;
  for (const Program& way : shapes) {
    if (add_shape(item, way) && is_avoided(item.finding.rule, signature)) avoid(way, minimal.runs > 1 || way != shape);
  }
  write_file(folder_.finding(bucket->name) / "finding.json", to_json(*bucket));
  // A plainer or surer way to the same fault makes the better report.
  const bool plainer = complexity(shape) < complexity(item.shapes.front()) && (minimal.runs == 1 || item.flaky());
  const bool surer = item.flaky() && minimal.runs == 1 && bucket->occurrences < 6;
  return !plainer && !surer;
}

bool Triage::is_known(const Failure& minimal, const std::vector<Program>& shapes) const {
  const Bucket bucket = bucket_of({{minimal.plan, minimal.trace, minimal.finding, 1, 1, false, false, shapes}});
  const std::scoped_lock lock(mutex_);
  return !known_.identify(bucket).empty();
}

std::string Triage::file(Bucket bucket, Minimizer& minimizer) {
  std::unique_lock lock(mutex_);
  if (may_be_known_crash(bucket) && known_.identify(bucket).empty()) {
    lock.unlock();
    std::call_once(ran_known_crashes_, [&] {
      const KnownList::Crashes crashes = known_.run_crashes(minimizer);
      const std::scoped_lock brief(mutex_);
      known_.learn(crashes);
    });
    lock.lock();
  }
  const auto same = std::ranges::find(buckets_, bucket.signature, &Bucket::signature);
  if (same == buckets_.end() || same->perhaps_fixed || same->item.hits == 0) avoid(bucket.item);
  if (same != buckets_.end()) {
    const bool better = absorb(*same, std::move(bucket), std::exchange(same->perhaps_fixed, false));
    same->known = known_.identify(*same);
    if (better) write_bundle(folder_.finding(same->name), *same);
    return same->known;
  }
  bucket.name = unused_name(bucket.name, buckets_);
  bucket.known = known_.identify(bucket);
  write_bundle(folder_.finding(bucket.name), bucket);
  announce_(buckets_.emplace_back(std::move(bucket)));
  return buckets_.back().known;
}

Triage::Settled Triage::settle(const Candidate& candidate, Minimizer& minimizer, double now, Minimizer::Seconds share) {
  const auto start = std::chrono::steady_clock::now();
  std::optional<Failure> seen = reproduce_alone(candidate, minimizer);
  // It can be neither judged nor cleared, so it stays pending and the campaign does not pass.
  if (!seen && minimizer.is_damaged()) return {.done = false, .damage = minimizer.blocked_by()};
  if (!seen) {
    seen = reproduce_together(candidate, minimizer);
    const std::scoped_lock lock(mutex_);
    if (candidate.seen && !proves_itself(candidate.seen->finding)) delayed_.insert(kind_of(candidate));
  }
  std::optional<Confirmed> confirmed;
  if (seen) {
    if (counts(*seen)) return {true, features_to_blame(candidate)};
    const bool time_is_short = share < Minimizer::usual_limit;
    // Such a report is the same finding however long its program is, so where time is short it gets only its share.
    const bool hurries = time_is_short && is_recoverable_report(crash_signature(seen->finding, seen->trace));
    if (hurries) seen = minimizer.minimize(*seen, {}, share / 2);
    const std::vector<Program> ways =
        hurries ? std::vector{seen->plan.written()} : minimize(*seen, shapes(), minimizer);
    if (minimizer.gave_up()) return {false};
    if (joins_bucket(*seen, ways))
      return {true, seen->trace.leaked != 0 ? std::vector<Feature>() : features(ways.front())};
    confirmed = minimizer.confirm(*seen, is_known(*seen, ways) ? Care::least
                                         : time_is_short       ? Care::quick
                                                               : Care::full);
    for (const Program& shape : confirmed ? ways : std::vector<Program>()) add_shape(confirmed->item, shape);
  } else if (candidate.seen &&
             (proves_itself(candidate.seen->finding) || !sanitizer_of(candidate.seen->trace).empty())) {
    confirmed = {unreproduced(*candidate.seen, 1), candidate.diagnostics};
  }
  const bool elusive = !confirmed || confirmed->item.hits == 0;
  if (minimizer.gave_up() && elusive) return {false};
  if (confirmed) {
    // On another heap a crash may have taken a listed signature.
    if (const std::scoped_lock lock(mutex_); known_.counts(confirmed->item.finding, confirmed->item.trace))
      return {true, features(confirmed->item.shapes.front())};
    Bucket bucket = bucket_of(std::move(*confirmed));
    bucket.found_at = now;
    bucket.minimized_in = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    std::vector<Feature> blamed = features(bucket.item.shapes.front());
    const bool is_leak = bucket.item.finding.rule == Rule::driver_frees_memory;
    if (std::string known = file(std::move(bucket), minimizer); !known.empty() && !elusive && !is_leak)
      return {true, std::move(blamed), std::move(known), true};
  }
  if (!elusive) return {.done = true, .is_new_finding = true};
  std::vector<Feature> blamed = features_to_blame(candidate);
  const std::scoped_lock lock(mutex_);
  inconclusive_ += static_cast<uint64_t>(!confirmed);
  if (candidate.seen) ++elusive_[kind_of(candidate)];
  return {true, std::move(blamed)};
}

std::vector<Shape> Triage::shapes() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Shape> all = known_.avoidance().shapes;
  all.append_range(avoided_);
  return all;
}

std::vector<Shape> Triage::leaks() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Shape> all = known_.avoidance().leaks;
  for (const Bucket& bucket : buckets_) {
    if (bucket.item.finding.rule == Rule::driver_frees_memory && !bucket.perhaps_fixed)
      all.append_range(std::vector<Shape>(bucket.item.shapes.begin(), bucket.item.shapes.end()));
  }
  return all;
}

std::vector<std::string> Triage::reports() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> causes;
  for (const auto& [cause, signature] : reports_) {
    if (std::ranges::contains(buckets_, signature, &Bucket::signature) || known_.listing(signature))
      causes.push_back(cause);
  }
  return causes;
}

void Triage::describe(Summary& summary) {
  const std::scoped_lock lock(mutex_);
  for (Bucket& bucket : buckets_) bucket.known = known_.identify(bucket);
  summary.buckets = buckets_;
  summary.known = known_.statuses(buckets_);
}

void Triage::save_counts() const {
  const std::scoped_lock lock(mutex_);
  for (const Bucket& bucket : buckets_) write_file(folder_.finding(bucket.name) / "finding.json", to_json(bucket));
}

size_t Triage::size() const {
  const std::scoped_lock lock(mutex_);
  return buckets_.size();
}

bool Triage::has_rule(Rule rule) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(buckets_,
                             [&](const Bucket& bucket) { return bucket.item.finding.rule == rule && bucket.is_new(); });
}

}  // namespace cllife

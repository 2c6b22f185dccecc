#include "campaign/triage.hpp"

#include <fmt/format.h>

#include <chrono>

#include "fuzz/builder.hpp"
#include "fuzz/generator.hpp"
#include "fuzz/shrink.hpp"

namespace cllife {
namespace {

std::string kind_of(const Sighting& seen) { return seen.finding.symptom + place_of(seen.finding, seen.trace); }

/// Whether so many programs contain a shape that avoiding it would leave little to search.
bool is_broad(const Shape& shape, Support support) {
  constexpr int sample = 100;
  int matches = 0;
  Random random(1);
  for (int i = 0; i < sample; ++i)
    matches += static_cast<int>(contains_any(generate(random, support).program(), {&shape, 1}));
  return matches > sample / 3;
}

/// The doubt's own program, and failing that, it behind those that ran before it.
std::optional<Sighting> reproduce(const Doubt& doubt, Investigator& investigator) {
  const std::string symptom = doubt.seen ? doubt.seen->finding.symptom : "";
  if (auto seen = investigator.reproduce(doubt.recent.back(), symptom, Investigator::most_runs / 2)) return seen;
  if (doubt.recent.size() == 1 || (doubt.seen && proves_itself(doubt.seen->finding))) return std::nullopt;
  const Machine together = concatenate(doubt.recent);
  return investigator.reproduce(together, "", Investigator::most_runs / 4);
}

}  // namespace

Triage::Triage(const Folder& folder, std::vector<KnownBug> known, std::function<void(const Entry&)> announce)
    : folder_(folder), support_(folder.driver().support), announce_(std::move(announce)), entries_(folder.entries()) {
  for (KnownBug& bug : known) known_.push_back({std::move(bug)});
}

void Triage::recheck(Investigator& investigator) {
  const Support support = support_;
  const auto rerun = [&](const Program& program, const std::string& symptom, bool flaky) {
    std::optional<Sighting> seen;
    // A forked process is quicker to start, but has another heap than the spawned one that confirmed the finding.
    for (Birth birth : {Birth::forked, Birth::spawned}) {
      if (seen || !support.covers(program.needs()) || investigator.gave_up()) break;
      seen = investigator.reproduce(rebuild(program, support), symptom, flaky ? Investigator::most_runs : 20, birth);
    }
    return seen;
  };
  // What there was no time to run, or the device lacks a feature for, is taken to be there still.
  const auto was_run = [&](const Program& program) {
    return support.covers(program.needs()) && !investigator.gave_up();
  };
  for (Known& known : known_) {
    const KnownBug& bug = known.bug;
    std::optional<Sighting> seen;
    for (size_t i = 0; i < bug.shapes.size() && i < 3 && !seen; ++i)
      seen = rerun(bug.shapes[i].pattern(), bug.symptom, bug.flaky);
    // A race that did not show this time may well be there still.
    known.reproduces = seen || bug.flaky || !was_run(bug.shapes.front().pattern());
    if (!known.reproduces) continue;
    add_to(known_avoidance_, bug);
    const Finding finding = seen ? seen->finding : Finding{bug.rule, Verdict::suspect, bug.symptom, "", ""};
    for (const Shape& shape : bug.shapes)
      known.causes.emplace_back(finding, seen ? seen->trace : Trace(), shape.pattern(), false);
  }
  for (Entry& entry : entries_) {
    const Case& item = entry.item;
    const bool shows = rerun(item.plan.written(), item.finding.symptom, item.flaky()).has_value();
    // On the same driver, a race that does not show is no sign of a fix.
    const bool same_driver = item.trace.driver == investigator.driver();
    if (was_run(item.plan.program())) entry.perhaps_fixed = !shows && !(item.flaky() && same_driver);
    entry.known = known_id(item);
    if (!entry.perhaps_fixed) avoid(item);
  }
}

std::string Triage::known_id(const Case& item) const {
  const Cause cause(item);
  for (const Known& known : known_) {
    const bool same_cause = known.bug.rule == item.finding.rule && cause.is_particular() &&
                            std::ranges::any_of(known.causes, [&](const Cause& other) { return cause.same_as(other); });
    if (same_cause || known.bug.explains(item.finding, item.plan.program())) return known.bug.id;
  }
  return "";
}

void Triage::avoid(const Program& shape, bool flaky) {
  Shape pattern(shape);
  if (!flaky || !is_broad(pattern, support_)) avoided_.push_back(std::move(pattern));
}

void Triage::avoid(const Case& item) {
  if (item.hits == 0) return;
  for (const Program& shape : item.shapes) avoid(shape, item.flaky() || shape != item.shapes.front());
}

/// A worker may have started before a shape was known, or the shape may be too broad to avoid.
bool Triage::recognizes(const Sighting& seen) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.perhaps_fixed || entry.item.hits == 0 || entry.item.finding.symptom != seen.finding.symptom) continue;
    const std::vector<Shape> shapes(entry.item.shapes.begin(), entry.item.shapes.end());
    if (!contains_any(seen.plan.program(), shapes)) continue;
    // A broad shape is in most programs, so it says little about a crash somewhere else.
    if (!contains_any(seen.plan.program(), avoided_) && place_of(seen.finding, seen.trace) != Cause(entry.item).place)
      continue;
    ++entry.sightings;
    return true;
  }
  return false;
}

/// A crash or a hang in the very place of one that is known would be filed with it, whatever it shrinks to. Its shape
/// is worth the time of minimizing only if it keeps coming.
bool Triage::knows_the_place(const Sighting& seen) {
  const std::string place = place_of(seen.finding, seen.trace);
  if (place.empty()) return false;
  const auto is_here = [&](const Cause& cause) {
    return cause.symptom == seen.finding.symptom && cause.place == place;
  };
  const std::scoped_lock lock(mutex_);
  const auto entry = std::ranges::find_if(entries_, [&](const Entry& other) {
    return !other.perhaps_fixed && other.item.hits != 0 && !other.item.flaky() && is_here(Cause(other.item));
  });
  const auto known =
      std::ranges::find_if(known_, [&](const Known& other) { return std::ranges::any_of(other.causes, is_here); });
  if (entry == entries_.end() && known == known_.end()) return false;
  constexpr uint64_t one_in = 4;
  if (++revisits_[kind_of(seen)] % one_in == 0) return false;
  ++(entry != entries_.end() ? entry->sightings : known->sightings);
  return true;
}

/// What keeps failing to reproduce is tried ever more rarely.
bool Triage::worth_a_look(const Sighting& seen) {
  const std::scoped_lock lock(mutex_);
  const auto found = elusive_.find(kind_of(seen));
  if (found == elusive_.end() || found->second < 4 || std::has_single_bit(found->second)) return true;
  ++found->second;
  ++inconclusive_;
  return false;
}

bool Triage::joins_known_cause(const Sighting& minimal, const std::vector<Program>& shapes) {
  const Program& shape = shapes.front();
  const Cause cause(minimal.finding, minimal.trace, shape, minimal.runs > 1);
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.perhaps_fixed || entry.item.hits == 0 || !cause.same_as(Cause(entry.item))) continue;
    ++entry.sightings;
    for (const Program& way : shapes) {
      if (add_shape(entry.item, way)) avoid(way, minimal.runs > 1 || way != shape);
    }
    write_file(folder_.finding(entry.name) / "finding.json", to_json(entry));
    // A plainer or surer way to the same fault makes the better report.
    const bool plainer =
        complexity(shape) < complexity(entry.item.shapes.front()) && (minimal.runs == 1 || entry.item.flaky());
    const bool surer = entry.item.flaky() && minimal.runs == 1 && entry.sightings < 6;
    return !plainer && !surer;
  }
  return false;
}

void Triage::file(Case item, double now, double took) {
  const std::scoped_lock lock(mutex_);
  const Cause cause(item);
  const auto same = std::ranges::find_if(entries_, [&](const Entry& entry) {
    const Case& other = entry.item;
    return item.hits == 0 || other.hits == 0
               ? other.finding.symptom == cause.symptom && Cause(other).place == cause.place
               : cause.same_as(Cause(other));
  });
  if (same == entries_.end() || same->perhaps_fixed || same->item.hits == 0) avoid(item);
  if (same != entries_.end()) {
    const bool better = absorb(same->item, std::move(item), std::exchange(same->perhaps_fixed, false));
    if (better) write_bundle(folder_.finding(same->name), *same);
    return;
  }
  const std::string name = unused_name(name_for(item), entries_);
  const std::string known = known_id(item);
  write_bundle(folder_.finding(name), entries_.emplace_back(Entry{name, std::move(item), known, 1, now, took}));
  announce_(entries_.back());
}

bool Triage::settle(const Doubt& doubt, Investigator& investigator, double now) {
  if (doubt.seen && (recognizes(*doubt.seen) || knows_the_place(*doubt.seen) || !worth_a_look(*doubt.seen)))
    return true;
  const auto start = std::chrono::steady_clock::now();
  std::optional<Case> item;
  if (const auto seen = reproduce(doubt, investigator)) {
    if (recognizes(*seen)) return true;
    Sighting minimal = investigator.minimize(*seen, avoidance().shapes);
    std::vector<Program> shapes{minimal.plan.written()};
    if (const auto sure = minimal.runs > 1 ? investigator.sharpen(minimal) : std::nullopt) {
      // It is taken for the same fault if it needs something particular that the race had too.
      Sighting sharper = investigator.minimize(*sure);
      const Gist needed = outline(gist(sharper.plan.written()));
      if (needed.any() && covers(gist(shapes.front()), needed)) minimal = std::move(sharper);
      shapes.insert(shapes.begin(), minimal.plan.written());
    }
    if (investigator.gave_up()) return false;
    if (joins_known_cause(minimal, shapes)) return true;
    item = investigator.confirm(minimal);
    for (const Program& shape : item ? shapes : std::vector<Program>()) add_shape(*item, shape);
  } else if (doubt.seen && proves_itself(doubt.seen->finding)) {
    item = unreproduced(*doubt.seen, 1);
  }
  if (investigator.gave_up() && (!item || item->hits == 0)) return false;
  if (item)
    file(std::move(*item), now, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  const std::scoped_lock lock(mutex_);
  inconclusive_ += static_cast<uint64_t>(!item);
  if (doubt.seen && (!item || item->hits == 0)) ++elusive_[kind_of(*doubt.seen)];
  return true;
}

Avoidance Triage::avoidance() const {
  const std::scoped_lock lock(mutex_);
  Avoidance all = known_avoidance_;
  all.shapes.insert(all.shapes.end(), avoided_.begin(), avoided_.end());
  for (const Entry& entry : entries_) {
    if (!entry.perhaps_fixed) all.damp(entry.item.shapes, entry.sightings);
  }
  return all;
}

void Triage::describe(Summary& summary) const {
  const std::scoped_lock lock(mutex_);
  summary.entries = entries_;
  summary.known.clear();
  for (const Known& known : known_)
    summary.known.push_back({known.bug.id, known.bug.title, known.bug.link, known.reproduces, known.sightings});
}

void Triage::save_counts() const {
  const std::scoped_lock lock(mutex_);
  for (const Entry& entry : entries_) write_file(folder_.finding(entry.name) / "finding.json", to_json(entry));
}

size_t Triage::size() const {
  const std::scoped_lock lock(mutex_);
  return entries_.size();
}

bool Triage::has_rule(Rule rule) const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::any_of(entries_,
                             [&](const Entry& entry) { return entry.item.finding.rule == rule && entry.is_new(); });
}

}  // namespace cllife

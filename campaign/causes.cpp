#include "campaign/causes.hpp"

#include <fmt/format.h>

#include <regex>

#include "fuzz/shrink.hpp"

namespace cllife {

namespace {

/// The sort of callback under which a call was made. Of several, the outermost that is not for CL_COMPLETE, since
/// those also run inside their own registration.
std::optional<Call> callback_around(Id call, const Trace& trace) {
  const auto entry = std::ranges::find(trace.records, call, &Record::op);
  std::vector<Call> open;
  for (const Record& record : std::span(trace.records.begin(), entry)) {
    if (entry == trace.records.end() || record.thread != entry->thread) continue;
    if (record.tag == Tag::callback) open.push_back(trace[record.op].call);
    if (record.tag == Tag::callback_end && !open.empty()) open.pop_back();
  }
  if (open.empty()) return std::nullopt;
  const auto found = std::ranges::find_if(open, [](Call sort) { return sort != Call::on_complete; });
  return found != open.end() ? *found : Call::on_complete;
}

/// Whether the finding is about an object that has lost a destructor whose registration overlapped another.
bool lost_in_a_race(const Finding& finding, const Trace& trace) {
  if (finding.culprit == Id::none) return false;
  const Op& culprit = trace[finding.culprit];
  const Op& destructor = culprit.call == Call::await ? trace[culprit.args[0]] : culprit;
  if (!destructor_intents.has(destructor.intent())) return false;
  IdSet inside;
  IdSet raced;
  IdSet called;
  for (const Record& record : trace.records) {
    const Op& op = trace[record.op];
    if (op.call != destructor.call || op.args[0] != destructor.args[0]) continue;
    if (record.tag == Tag::callback) called.add(record.op);
    if (record.tag == Tag::ret) inside.remove(record.op);
    if (record.tag != Tag::call) continue;
    const bool overlaps = !inside.empty();
    inside.add(record.op);
    if (overlaps) raced |= inside;
  }
  return !called.empty() && !called.covers(raced);
}

/// A map is one more way to look at data, and a host function to look at an order.
Gist without_observers(const Gist& gist, const Finding& finding) {
  if (finding.evidence.empty()) return gist;
  const Term::Of seen = finding.evidence.front().left.of;
  if (seen == Term::Of::data) return gist & ~trait_of(Call::map);
  if (seen != Term::Of::moment) return gist;
  const Gist rest = gist & ~(trait_of(Call::native) | trait_of(Call::enqueue_svm_free) | trait_of(Kind::svm));
  return rest.any() ? rest : gist;
}

}  // namespace

std::string place_of(const Finding& finding, const Trace& trace) {
  if (finding.rule != Rule::crash && lost_in_a_race(finding, trace)) return "in racing registrations";
  if (finding.rule == Rule::hang) {
    const std::optional<Call> sort = callback_around(finding.culprit, trace);
    return sort ? fmt::format("in callback {}", static_cast<int>(*sort)) : "";
  }
  if (finding.rule != Rule::crash || trace.frames.empty()) return "";
  // A driver's own assertion says what is wrong wherever it stands. Those of glibc's locks say only that memory is bad.
  const size_t assertion = trace.cause.find("Assertion `");
  if (assertion != std::string::npos && trace.cause.find("pthread") == std::string::npos) {
    // The same check is often made in several functions, on a variable with another name.
    return std::regex_replace(trace.cause.substr(assertion), std::regex(R"(\w+->)"), "",
                              std::regex_constants::format_first_only);
  }
  // The first frames of an abort are the driver's way of aborting.
  const std::span top(trace.frames.data(),
                      std::min<size_t>(trace.frames.size(), trace.cause.starts_with("SIGABRT") ? 3 : 2));
  return fmt::format("{} {}", trace.cause.substr(0, trace.cause.find(' ')), fmt::join(top, " "));
}

Cause::Cause(const Finding& finding, const Trace& trace, const Program& minimal, bool is_flaky)
    : symptom(finding.symptom),
      gist(without_observers(outline(cllife::gist(minimal)), finding)),
      fails(std::ranges::count(minimal.ops, Call::fail, &Op::call) != 0),
      place(place_of(finding, trace)),
      flaky(is_flaky) {}

Cause::Cause(const Case& item)
    : Cause(item.finding, item.trace, item.shapes.empty() ? item.plan.written() : item.shapes.front(), item.flaky()) {}

bool Cause::same_as(const Cause& other) const {
  // A race does not shrink well, so what it has beyond another finding may be no part of its cause.
  const auto blurs = [](const Cause& race, const Cause& plain) {
    // Threads and callbacks are two ways to the same race.
    const Gist calls = without_blocks(plain.gist);
    return race.flaky && plain.gist.any() && covers(race.gist, plain.flaky && calls.any() ? calls : plain.gist);
  };
  if (symptom != other.symptom) return false;
  if (!place.empty() && place == other.place) return true;
  // Programs with nothing particular in them say too little to overrule two different places.
  return (gist == other.gist && (gist.any() || (place == other.place && fails == other.fails))) ||
         blurs(*this, other) || blurs(other, *this);
}

std::string name_for(const Case& item) {
  const Cause cause(item);
  uint32_t digest = 0;
  for (char c : cause.symptom + cause.gist.to_string()) digest = digest * 16'777'619 ^ static_cast<unsigned char>(c);
  return fmt::format("{}-{:04x}", info(item.finding.rule).id, (digest ^ digest >> 16) & 0xffff);
}

std::tuple<bool, bool, int64_t> quality(const Case& item) {
  return {item.hits != 0, !item.flaky(),
          -static_cast<int64_t>(complexity(item.shapes.empty() ? item.plan.program() : item.shapes.front()))};
}

bool add_shape(Case& item, const Program& shape) {
  constexpr size_t most = 200;
  if (item.shapes.size() >= most || std::ranges::count(item.shapes, shape) != 0) return false;
  item.shapes.push_back(shape);
  return true;
}

bool absorb(Case& kept, Case other, bool replace) {
  replace |= quality(other) > quality(kept);
  if (replace) std::swap(kept, other);
  if (other.hits == 0) return replace;
  for (const Program& shape : other.shapes) add_shape(kept, shape);
  return replace;
}

std::string unused_name(std::string name, const std::vector<Entry>& entries) {
  while (std::ranges::count(entries, name, &Entry::name) != 0) name += "x";
  return name;
}

}  // namespace cllife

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

}  // namespace

std::string place_of(const Finding& finding, const Trace& trace) {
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
      gist(outline(cllife::gist(minimal))),
      fails(std::ranges::count(minimal.ops, Call::fail, &Op::call) != 0),
      place(place_of(finding, trace)),
      flaky(is_flaky) {
  // A map is one more way to look at data.
  if (!finding.evidence.empty() && finding.evidence.front().left.of == Term::Of::data)
    gist.reset(static_cast<size_t>(Call::map));
}

Cause::Cause(const Case& item)
    : Cause(item.finding, item.trace, item.shapes.empty() ? item.plan.written() : item.shapes.front(), item.flaky()) {}

bool Cause::same_as(const Cause& other) const {
  // A race does not shrink well, so what it has beyond another finding may be no part of its cause.
  const auto blurs = [](const Cause& race, const Cause& plain) {
    return race.flaky && plain.gist.any() && covers(race.gist, plain.gist);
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

}  // namespace cllife

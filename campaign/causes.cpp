#include "campaign/causes.hpp"

#include <fmt/format.h>

#include "fuzz/shape.hpp"
#include "fuzz/shrink.hpp"

namespace cllife {

std::string crash_place(const Trace& trace) {
  if (trace.frames.empty()) return "";
  const std::span top(trace.frames.data(), std::min<size_t>(trace.frames.size(), 2));
  return fmt::format("{} {}", trace.cause.substr(0, trace.cause.find(' ')), fmt::join(top, " "));
}

Cause::Cause(const Finding& finding, const Trace& trace, const Program& minimal)
    : symptom(finding.symptom), gist(cllife::gist(minimal)), place(finding.rule == Rule::crash ? crash_place(trace) : "") {}

Cause::Cause(const Case& item) : Cause(item.finding, item.trace, item.shapes.empty() ? item.plan.written() : item.shapes.front()) {}

bool Cause::same_as(const Cause& other) const {
  return symptom == other.symptom && ((!place.empty() && place == other.place) || gist == other.gist);
}

std::string name_for(const Case& item) {
  const Cause cause(item);
  uint32_t digest = 0;
  for (char c : cause.symptom + cause.gist) digest = digest * 16'777'619 ^ static_cast<unsigned char>(c);
  return fmt::format("{}-{:04x}", info(item.finding.rule).id, (digest ^ digest >> 16) & 0xffff);
}

std::tuple<bool, bool, int64_t> quality(const Case& item) {
  return {item.hits != 0, !item.flaky(), -static_cast<int64_t>(complexity(item.shapes.empty() ? item.plan.program() : item.shapes.front()))};
}

bool add_shape(Case& item, const Program& shape) {
  constexpr size_t most = 200;
  if (item.shapes.size() >= most || std::ranges::count(item.shapes, shape) != 0) return false;
  item.shapes.push_back(shape);
  return true;
}

}  // namespace cllife

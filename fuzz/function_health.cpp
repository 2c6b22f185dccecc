#include "fuzz/function_health.hpp"

#include <fmt/format.h>

#include <map>

#include "oracle/history.hpp"

namespace cllife {

void FunctionHealth::add(const Trace& trace) {
  for (const Record& record : trace.records) {
    if (record.tag != Tag::ret) continue;
    const Op& op = trace[record.op];
    Counts& counts = counts_[static_cast<size_t>(op.call)][static_cast<size_t>(trace.kind(op.args[0]))];
    // A call that is not asked for its error code can only give NULL.
    const bool starved = record.code == 0 ? op.kind() != Kind::none && record.value == 0 : lacks_resources(record.code);
    if (starved) {
      ++counts.starved;
    } else if (record.code == 0 && !counts.worked.load(std::memory_order_relaxed)) {
      counts.worked = true;
    }
  }
}

template <typename Visit>
void FunctionHealth::each(const Visit& visit) const {
  for (const auto& [row, by_kind] : std::views::zip(call_table, counts_)) {
    for (const auto& [kind, counts] : by_kind | std::views::enumerate) {
      if (counts.worked || counts.starved != 0) visit(function_name(row.call, static_cast<Kind>(kind)), counts);
    }
  }
}

bool FunctionHealth::has_worked(std::string_view function) const {
  bool worked = false;
  each([&](const std::string& name, const Counts& counts) { worked |= counts.worked && name == function; });
  return worked;
}

std::string FunctionHealth::complaint() const {
  std::map<std::string, uint32_t> failures;
  each([&](const std::string& name, const Counts& counts) {
    if (counts.starved != 0 && !name.empty() && !has_worked(name)) failures[name] += counts.starved;
  });
  const auto worst = std::ranges::max_element(failures, {}, &decltype(failures)::value_type::second);
  // Once may be chance.
  if (worst == failures.end() || worst->second < 2) return "";
  return fmt::format("{} never succeeded, and failed {} times for lack of resources", worst->first, worst->second);
}

}  // namespace cllife

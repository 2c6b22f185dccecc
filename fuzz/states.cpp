#include "fuzz/states.hpp"

#include <fmt/format.h>

#include <charconv>

namespace cllife {
namespace {

State scatter(uint32_t digest) {
  return static_cast<State>(digest * 0x9E3779B1U >> (32 - std::countr_zero(state_count)));
}

}  // namespace

void add_model_states(const Machine& plan, std::vector<State>& states) {
  for (Id id : plan.program().ids()) {
    if (!plan.program()[id].clean_up) states.push_back(scatter(plan[id].state_hash));
  }
}

void add_observed_states(const Trace& trace, std::vector<State>& states) {
  uint32_t inside = max_calls;
  uint32_t last_callback = max_calls;
  const auto add = [&](std::initializer_list<uint32_t> parts) {
    uint32_t digest = 1;
    for (uint32_t part : parts) digest = digest * 131 + part;
    states.push_back(scatter(~digest));
  };
  for (const Record& record : trace.records) {
    const Op& op = trace[record.op];
    const auto call = static_cast<uint32_t>(op.call);
    const auto subject = static_cast<uint32_t>(trace.kind(op.args[0]));
    if (record.thread == 0 && record.tag == Tag::call) inside = call;
    if (record.tag == Tag::ret && op.call == Call::status)
      add({call, subject, static_cast<uint32_t>(std::max(static_cast<int32_t>(record.value), -1))});
    if (record.tag != Tag::callback) continue;
    add({call, subject, record.thread == 0 ? inside : uint32_t{max_calls}, static_cast<uint32_t>(record.code < 0)});
    add({call, std::exchange(last_callback, call)});
  }
}

void SharedStatistics::restore(std::string_view name, std::string_view text, const Machine* plan) {
  std::vector<State> reached;
  if (plan != nullptr) add_model_states(*plan, reached);
  uint32_t number = 0;
  std::from_chars(name.begin(), name.end(), number, 16);
  if (number < state_count) reached.push_back(static_cast<State>(number));
  if (number >= state_count && plan != nullptr) driver_signal.restore(static_cast<Signal>(number - state_count), text);
  mark(reached);
}

std::optional<std::string> SharedStatistics::learn(const std::vector<State>& reached, std::span<const Signal> signal,
                                                   std::string_view text) {
  const std::optional<State> state = mark(reached);
  const std::optional<Signal> inside = driver_signal.add(signal, text);
  if (!state && !inside) return std::nullopt;
  return fmt::format("{:04x}.life", inside ? state_count + *inside : *state);
}

void SharedStatistics::tally(const Trace& trace, const Judgement& judgement) {
  health.add(trace);
  if (trace.ending == Ending::complete &&
      !std::ranges::contains(judgement.findings, Verdict::inconclusive, &Finding::verdict))
    judged.fetch_add(1, std::memory_order_relaxed);
  for (size_t rule = 0; rule < rule_count; ++rule) {
    if (judgement.tested[rule] != 0) tested[rule].fetch_add(judgement.tested[rule], std::memory_order_relaxed);
  }
  for (const Finding& finding : judgement.findings) {
    if (!accuses(finding.verdict)) ++(finding.verdict == Verdict::note ? notes : inconclusive);
  }
}

size_t SharedStatistics::count_new(const std::vector<State>& reached) const {
  absl::InlinedVector<State, 64> found;
  for (State state : reached) {
    if (!seen[state].load(std::memory_order_relaxed) && std::ranges::count(found, state) == 0) found.push_back(state);
  }
  return found.size();
}

std::optional<State> SharedStatistics::mark(const std::vector<State>& reached) {
  std::optional<State> first;
  for (State state : reached) {
    if (seen[state].load(std::memory_order_relaxed) || seen[state].exchange(true)) continue;
    ++states;
    if (!first) first = state;
  }
  return first;
}

}  // namespace cllife

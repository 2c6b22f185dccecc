#include "fuzz/focus.hpp"

#include <ranges>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "model/error.hpp"

namespace cllife {
namespace {

struct Named {
  std::string_view name;
  Topics topics;
  bool general = false;  ///< It bears on every sort of object, so `--only` leaves it on.
};

// clang-format off
constexpr auto named_features = std::to_array<Named>({
    {"sub-buffers", Topic::sub_buffers}, {"transfers", Topic::transfers}, {"images", Topic::images},
    {"maps", Topic::maps}, {"svm", Topic::svm}, {"usm", Topic::usm}, {"kernels", Topic::kernels},
    {"builds", Topic::builds}, {"native-kernels", Topic::native}, {"command-buffers", Topic::command_buffers},
    {"extensions", Topic::extensions}, {"variants", Topic::variants},
    {"devices", Topic::devices, true}, {"queues", Topic::queues, true}, {"user-events", Topic::gates, true},
    {"failures", Topic::failures, true}, {"queries", Topic::queries, true},
    {"callbacks", {Topic::event_callbacks, Topic::bodies}, true}, {"destructors", Topic::destructors, true},
    {"threads", Topic::threads, true}, {"ranges", Topic::ranges, true}, {"refused-calls", Topic::refusals, true},
});
// clang-format on

/// "Command_buffer" is "command-buffers".
std::string plain(std::string_view name) {
  std::string letters = absl::AsciiStrToLower(std::string(name));
  std::erase_if(letters, [](char c) { return c == '-' || c == '_' || c == ' '; });
  if (letters.ends_with('s')) letters.pop_back();
  return letters;
}

/// Calls `visit` with the position of each function that a description can stand for.
void each_function(const CallInfo& row, const auto& visit) {
  if (!row.function.empty()) visit(function_index(row.call, Kind::none));
  for (Kind kind : row.function_of_kind != nullptr ? row.parameters[0].kinds : Kinds())
    visit(function_index(row.call, kind));
}

void select(Focus::Selection& selection, const std::string& name) {
  const std::span<const Function> functions = all_functions();
  const auto exact = std::ranges::find(functions, name, &Function::name);
  const auto feature = std::ranges::find(named_features, plain(name), [](const Named& one) { return plain(one.name); });
  const auto capability = std::ranges::find(capability_names, plain(name), plain);
  if (exact != functions.end()) {
    selection.functions.set(static_cast<size_t>(exact - functions.begin()));
  } else if (feature != named_features.end()) {
    selection.topics |= feature->topics;
  }
  const bool by_capability = exact == functions.end() && capability != capability_names.end();
  bool any = exact != functions.end() || feature != named_features.end();
  for (const CallInfo& row : call_table) {
    bool chosen =
        selection.topics.has(row.topic) ||
        (by_capability && row.needs.capabilities.has(static_cast<Capability>(capability - capability_names.begin())));
    any |= chosen && by_capability;
    if (chosen) selection.calls.set(std::to_underlying(row.call));
  }
  if (!any) {
    throw InputError(fmt::format("{:?} is no OpenCL function or extension that cllife calls, and none of: {}", name,
                                 fmt::join(feature_names(), ", ")));
  }
}

}  // namespace

Focus Focus::of(const std::vector<std::string>& only, const std::vector<std::string>& without, Support support) {
  Focus focus;
  for (const std::string& name : without) select(focus.without, name);
  for (const std::string& name : only) {
    Selection one;
    select(one, name);
    bool possible = false;
    for (const CallInfo& row : call_table) {
      const size_t position = std::to_underlying(row.call);
      bool allowed = row.function.empty() && row.function_of_kind == nullptr;
      each_function(row, [&](size_t function) {
        if (one.functions[function]) one.calls.set(position);
        allowed |= (one.functions.none() || one.functions[function]) && !focus.without.functions[function] &&
                   support.covers(all_functions()[function].needs);
      });
      if (!one.calls[position] || !allowed || focus.without.calls[position] || !support.covers(row.needs)) continue;
      possible = true;
      focus.only.calls.set(position);
      if (row.topic != Topic::never) focus.only.topics |= row.topic;
    }
    if (!possible && (one.calls.any() || one.topics.meets(focus.without.topics)))
      throw InputError(fmt::format("--only {}: this driver lacks it, or --without leaves it out", name));
    focus.only.topics |= one.topics;
  }
  return focus;
}

bool Focus::forbids(const Listing& program, const Op& op) const {
  const CallInfo& row = op.form();
  if (without.calls[std::to_underlying(row.call)] || (op.spoil != Spoil::none && without.topics.has(Topic::refusals)))
    return true;
  if (without.functions.none()) return false;
  if (op.call == Call::poll) return without.functions[function_index(Call::status, Kind::event)];
  return !row.is(Effect::host) && without.functions[function_index(row.call, program.kind(op.args[0]))];
}

Topics Focus::narrow(Topics topics) const {
  for (const Named& feature : named_features) {
    if (!only.topics.empty() && !feature.general) topics = topics - feature.topics;
  }
  if (only.topics.has(Topic::failures)) topics |= Topic::gates;
  return (topics | only.topics) - without.topics;
}

std::vector<std::string_view> feature_names() {
  return {std::from_range, named_features | std::views::transform(&Named::name)};
}

}  // namespace cllife

#include "layer/gates.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "layer/lock.hpp"
#include "layer/report.hpp"

namespace cllife::layer {
namespace {

/// Entered only for user events, for findings, and by releases while a gate blocks.
std::mutex mutex;
/// By context: where a command first listed each.
std::map<std::pair<uint32_t, const Gate*>, Site> blocking;
std::set<uint32_t> terminated_in;

void lift(Gate& gate, uint32_t context) {
  const Lock lock(mutex);
  gate.set = true;
  blocking.erase({context, &gate});
  blocking_gates = blocking.size();
}

}  // namespace

void Gate::dropped(const Object& object, const char* function) {
  const auto broken = obligation::drop_user_event(set, waiter != Site::none);
  if (!broken) return;
  report({.rule = *broken,
          .function = function,
          .message = fmt::format("{} drops a user event that is not set; what waits for it will hang", function),
          .subject = subject_of(object),
          .related_label = "waited for",
          .related = waiter});
  // Every later release would be blamed for the same mistake.
  lift(*this, object.home.context);
}

bool is_unset(const Object& event) {
  const auto gate = event.kind == Kind::user_event ? event.as<Gate>() : nullptr;
  return gate && !gate->set;
}

std::optional<Waiter> note_waiter(const Object& event, Site site, bool is_command) {
  const auto gate = is_unset(event) ? event.as<Gate>() : nullptr;
  if (!gate) return std::nullopt;
  const Lock lock(mutex);
  gate->waiter = site;
  ++gate->waiters;
  gate->commands += static_cast<int>(is_command);
  if (is_command && !gate->set && event.owned > 0) blocking.try_emplace({event.home.context, gate.get()}, site);
  blocking_gates = blocking.size();
  return Waiter{gate, event.home.context, is_command};
}

void Waiter::withdraw() const {
  if (gate->set) return;
  const Lock lock(mutex);
  if (--gate->waiters == 0) gate->waiter = Site::none;
  if (is_command && --gate->commands == 0) blocking.erase({context, gate.get()});
  blocking_gates = blocking.size();
}

void set_gate(const Object& event, bool fails) {
  const auto gate = event.as<Gate>();
  if (!gate) return;
  if (fails && gate->waiter != Site::none) note_termination(event.home.context);
  lift(*gate, event.home.context);
}

void note_termination(uint32_t context) {
  const Lock lock(mutex);
  terminated_in.insert(context);
}

bool has_terminated_command(uint32_t context) {
  const Lock lock(mutex);
  return terminated_in.contains(context);
}

void check_release_behind_gates(const Object& released, const char* function) {
  const auto broken = obligation::release_behind_gate(released.kind, any_command_is_gated());
  const bool is_last = released.owned <= 1;
  if (!broken) return;
  Site waiter = Site::none;
  bool same_context = false;
  {
    const Lock lock(mutex);
    if (blocking.empty()) return;
    const auto own = blocking.lower_bound({released.home.context, nullptr});
    same_context = own != blocking.end() && own->first.first == released.home.context;
    waiter = (same_context ? own : blocking.begin())->second;
  }
  // Read to the letter, the rule forbids two libraries with a context each to work side by side, and a wrapper to copy
  // a handle.
  report({.rule = *broken,
          .function = function,
          .message = fmt::format("{}{} while a command{} waits for a user event that is not set", function,
                                 is_last ? "" : ", though not the last,", same_context ? "" : " of another context"),
          .subject = subject_of(released),
          .premise = same_context && is_last ? Verdict::violation : Verdict::note,
          .related_label = "enqueued",
          .related = waiter,
          .cuts_trace = is_last});
}

}  // namespace cllife::layer

#include "minimize/ingredients.hpp"

#include <fmt/format.h>

#include "model/refusal.hpp"

namespace cllife {
namespace {

bool is_observer(const Op& op) {
  return op.is(Effect::host) || op.is(Effect::query) || op.call == Call::flush || op.call == Call::finish ||
         op.call == Call::wait;
}

/// A command that is there only to be some command, or to make data or an order show.
bool is_plain_command(const Op& op, const Finding& finding) {
  if (op.call == Call::marker || op.call == Call::old_marker) return true;
  if (op.call == Call::read || op.call == Call::write) return true;
  const auto seen = finding.evidence.empty() ? Term::Of::constant : finding.evidence.front().left.of;
  return (seen == Term::Of::data && (op.call == Call::map || op.call == Call::unmap)) ||
         (seen == Term::Of::moment && op.is(Effect::command) && op.intent() != Intent::none);
}

/// A refusal that goes wrong lies in one function's check of one argument, whatever the objects are.
Phrases refusals_in(const Program& program) {
  Phrases found;
  for (Id id : program.ids()) {
    const Op& op = program[id];
    if (op.spoil == Spoil::none) continue;
    found.emplace(refusal_word(program, id), fmt::format("{} that {}", program.function(id), fault_of(op.spoil)));
  }
  return found;
}

}  // namespace

std::string refusal_word(const Listing& program, Id spoiled) {
  return fmt::format("{} {}", program.function(spoiled), spoil_words.at(std::to_underlying(program[spoiled].spoil)));
}

Phrases ingredients_of(const Program& program, const Finding& finding) {
  Phrases found = refusals_in(program);
  if (!found.empty() && (finding.rule == Rule::refused_call_is_inert || finding.rule == Rule::null_handle_error))
    return found;
  constexpr Kinds ordinary{Kind::none,  Kind::context,    Kind::queue,       Kind::buffer, Kind::kernel,
                           Kind::event, Kind::user_event, Kind::root_device, Kind::program};
  constexpr Options incidental{Option::event, Option::blocking, Option::copy_host_ptr,
                               Option::slow,  Option::add,      Option::no_errcode};
  bool failed = false;
  for (Id id : program.ids()) {
    const Op& op = program[id];
    if (op.spoil != Spoil::none) continue;
    const std::string verb(op.call == Call::old_barrier ? "barrier" : op.form().verb);
    const std::string noun(info(program.kind(op.args[0])).noun);
    const auto add = [&](const std::string& word, const std::string& phrase) { found.emplace(word, phrase); };
    for (Option option : op.options) {
      if (!incidental.has(option)) add(std::string(info(option).word), std::string(info(option).word));
    }
    if (failed && op.is(Effect::command)) add("then command", "a later command");
    if (failed && op.intent() == Intent::event_status) add("then callback", "a later callback");
    if (program.in_callback(op) && op.call != Call::flush) {
      const std::string block(program[op.block].row().verb);
      add((op.call == Call::release ? "release in " : "call in ") + block, "a call inside a callback");
    }
    if (op.call == Call::fail) {
      failed = true;
      add(verb, "a failed user event");
    } else if (op.call == Call::thread) {
      add(verb, "racing threads");
    } else if (op.call == Call::release) {
      add("release " + noun, "an early release of the " + noun);
    } else if (destructor_intents.has(op.intent())) {
      add(fmt::format("{} {}", verb, noun), "a destructor of the " + noun);
    } else if (op.is(Effect::records)) {
      if (!op.is(Effect::fence)) add(verb, program.function(id));
    } else if (!ordinary.has(op.kind())) {
      add(verb, "the " + std::string(info(op.kind()).noun));
    } else if (op.is(Effect::command) ? !is_plain_command(op, finding)
                                      : (op.kind() == Kind::none || op.refused()) && !is_observer(op) &&
                                            op.intent() != Intent::event_status && op.call != Call::set &&
                                            op.arg(Role::change) == Id::none && op.call != Call::build) {
      add(verb, program.function(id));
    }
  }
  return found;
}

bool lacks_one_of(const Phrases& fewer, const Phrases& all) {
  return fewer.size() + 1 == all.size() && std::ranges::includes(all | std::views::keys, fewer | std::views::keys);
}

bool shares_ingredient(const Finding& finding, const Program& first, const Program& second) {
  const Phrases others = ingredients_of(second, finding);
  return std::ranges::any_of(ingredients_of(first, finding) | std::views::keys, [&](const std::string& word) {
    return others.contains(word) && !word.starts_with("release ");
  });
}

}  // namespace cllife

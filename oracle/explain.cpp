#include "oracle/explain.hpp"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

namespace cllife {
namespace {

std::pmr::vector<Constraint> members(const Order& core) {
  auto all = core.constraints;
  for (const Choice& choice : core.choices) all.insert(all.end(), {choice.likely, choice.otherwise});
  return all;
}

/// Each link follows on the one before where it can. Otherwise the first is taken that follows on none, or any.
std::vector<const Constraint*> in_sequence(std::span<const Constraint> links) {
  absl::flat_hash_map<uint32_t, std::vector<const Constraint*>> leaving;
  absl::flat_hash_set<uint32_t> reached;
  for (const Constraint& link : links | std::views::reverse) {
    leaving[link.first.key()].push_back(&link);
    reached.insert(link.second.key());
  }
  std::vector<const Constraint*> sequence;
  for (bool any : {false, true}) {
    for (const Constraint& start : links) {
      if (!any && reached.contains(start.first.key())) continue;
      for (auto* next = &leaving[start.first.key()]; !next->empty(); next = &leaving[sequence.back()->second.key()]) {
        sequence.push_back(next->back());
        next->pop_back();
      }
    }
  }
  return sequence;
}

}  // namespace

const std::string& Explainer::name(Id id) const {
  constexpr size_t most_to_name_at_once = 100'000;
  if (listing_.ops.size() > most_to_name_at_once) {
    return spare_.emplace_back(fmt::format("{}_{}", info(listing_.kind(id)).name, index(id)));
  }
  if (names_.empty()) names_ = names_of(listing_);
  return names_[id];
}

std::string Explainer::call(Id id) const {
  const Op& op = listing_[id];
  std::vector<std::string> arguments;
  const CallInfo& row = op.form();
  for (Id named : row.call == Call::wait ? std::span<const Id>(op.waits) : op.operands()) {
    if (arguments.empty() || !row.is(Effect::query)) arguments.push_back(name(named));
  }
  if (op.row().refusal.rule == Rule::null_handle_error) arguments.emplace_back("NULL");
  if (op.call == Call::set || op.call == Call::set_again) arguments.emplace_back("CL_COMPLETE");
  if (op.call == Call::fail) arguments.emplace_back("an error");
  if (op.intent() == Intent::event_status) arguments.push_back(status_name(registered_status(op.call)));
  if (row.is(Effect::query)) arguments.emplace_back(listing_.question(op).name);
  const auto null_at = static_cast<size_t>(std::ranges::find(null_spoils, op.spoil) - null_spoils.begin());
  if (null_at < std::min(null_spoils.size(), arguments.size())) {
    arguments[null_at] = "NULL";
  } else if (op.spoil != Spoil::none) {
    arguments.emplace_back("...");
  }
  return fmt::format("{}({})", op.is(Effect::host) ? std::string(op.row().verb) : listing_.function(id),
                     fmt::join(arguments, ", "));
}

std::string Explainer::callback(Id id) const {
  const Op& op = listing_[id];
  if (op.kind() != Kind::none || op.is(Effect::command)) return "the callback of " + name(id);
  return fmt::format("{} {} of {}", destructor_intents.has(op.intent()) ? "destructor" : "callback", name(id),
                     name(op.args[0]));
}

std::string Explainer::moment(Moment moment) const {
  if (moment == end_of_trace) return "the trace ends";
  const Id id = moment.op();
  const Intent intent = listing_[id].intent();
  std::string_view callback = destructor_intents.has(intent) ? "destructor" : "callback";
  if (host_function_intents.has(intent)) callback = "the host function of";
  if (intent == Intent::context_error) callback = "the error callback of";
  if (listing_[id].call == Call::thread) callback = "thread";
  switch (moment.stage()) {
    case Stage::entered: return call(id) + " is entered";
    case Stage::returned: return call(id) + " returns";
    case Stage::began: return fmt::format("{} {} begins", callback, name(id));
    case Stage::ended: return fmt::format("{} {} returns", callback, name(id));
    case Stage::placed: return name(id) + " takes effect";
    case Stage::started: return name(id) + " starts";
    case Stage::finished: return name(id) + " finishes";
    case Stage::completed: return name(id) + " is complete";
    case Stage::expires: return "nothing keeps " + name(id);
    default: return name(id) + " is deleted";
  }
}

std::string Explainer::place(Id id) const {
  if (listing_[id].clean_up) return "clean-up";
  return listing_[id].line == 0 ? "" : fmt::format("line {}", listing_[id].line);
}

Reason Explainer::rule(Rule rule, std::string text, bool inferred) {
  const RuleInfo& row = info(rule);
  return {std::move(text),
          fmt::format("{}{}, OpenCL {}+", inferred ? "inferred from " : "", row.source, to_string(row.since))};
}

std::string Explainer::sentence(const Constraint& constraint) const {
  const auto [first, second, clause] = constraint;
  return fmt::format(fmt::runtime(info(clause).text), name(first.op()), name(second.op()), call(first.op()),
                     call(second.op()), moment(first), moment(second));
}

std::vector<Reason> Explainer::chain(const Order& core) const {
  std::vector<Reason> reasons;
  for (const Constraint* next : in_sequence(core.constraints)) {
    const ClauseInfo& clause = info(next->clause);
    if (next->clause == Clause::program_order) {
      reasons.push_back({sentence(*next), place(next->second.op())});
    } else if (next->clause >= Clause::seen_complete) {
      reasons.push_back({sentence(*next), place((next->first.observable() ? next->first : next->second).op())});
    } else {
      reasons.push_back(rule(clause.rule, sentence(*next), clause.inferred));
    }
  }
  for (const Choice& choice : core.choices) {
    const ClauseInfo& clause = info(std::min(choice.likely.clause, choice.otherwise.clause));
    reasons.push_back(rule(clause.rule,
                           fmt::format("either {}, or {}", sentence(choice.likely), sentence(choice.otherwise)),
                           clause.inferred));
  }
  return reasons;
}

Clause blame(const Order& core) { return std::ranges::min(members(core), {}, &Constraint::clause).clause; }

bool rests_on_inference(const Order& core) {
  const auto all = members(core);
  // Two queries that contradict only each other: that a status never goes back is inferred.
  const auto only_seen = [](const Constraint& link) {
    return link.clause >= Clause::seen_complete && link.clause != Clause::program_order;
  };
  return std::ranges::any_of(all, [](const Constraint& link) { return info(link.clause).inferred; }) ||
         (!all.empty() && std::ranges::all_of(all, only_seen));
}

}  // namespace cllife

#pragma once

// What the rules that look at single facts share. Each of those is a function declared at the end.

#include "oracle/explain.hpp"
#include "oracle/finding.hpp"
#include "oracle/history.hpp"

namespace cllife {

struct Court {
  const Trace& trace;
  const History& history;
  Narrator say{trace};
  Judgement judgement = {};

  void count(Rule rule) { ++judgement.tested[static_cast<size_t>(rule)]; }

  /// False once a trace has shown so many findings that more would tell nothing.
  bool has_room() const { return judgement.findings.size() < 200; }

  /// Files a finding. If it has no reasons, its chain is what the rule promises and what was seen instead.
  void report(Finding finding, std::vector<Reason> premises = {});
};

constexpr Verdict verdict_for(bool inferred) { return inferred ? Verdict::suspect : Verdict::violation; }
inline Evidence differs(Term term, int64_t value) { return {term, Evidence::Is::unequal, Term::constant(value)}; }
inline Evidence equals(Term term, int64_t value) { return {term, Evidence::Is::equal, Term::constant(value)}; }

/// The promise of survival that a call leans on, and the object whose drop makes it do so.
struct Stake {
  Rule rule = Rule::owned_stays_valid;
  Id dropped = Id::none;
};
Stake stake_of_call(const History& history, Id call);
/// The same for the effects of a command, which lean on what is dropped before it is known to be complete.
Stake stake_of_command(const History& history, Id command);
std::vector<Reason> stake_premises(const Court& court, Stake stake);

/// The rule that says that callbacks of this intent are called.
Rule rule_of(Intent intent);

void judge_results(Court& court);
void judge_handles(Court& court);
void judge_callbacks(Court& court);
void judge_data(Court& court);
void judge_ending(Court& court);
/// Comes last, since it weakens what the others have made of a crash.
void judge_application(Court& court);

}  // namespace cllife

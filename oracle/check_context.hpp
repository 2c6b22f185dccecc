#pragma once

// What the rules that look at single facts share. Each of those is a function declared at the end.

#include "oracle/explain.hpp"
#include "oracle/finding.hpp"
#include "oracle/history.hpp"

namespace cllife {

struct CheckContext {
  const Trace& trace;
  const History& history;
  Explainer say{trace};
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
struct Blame {
  Rule rule = Rule::owned_stays_valid;
  Id dropped = Id::none;
};
Blame blame_for_call(const History& history, Id call);
/// The same for the effects of a command, which lean on what is dropped before it is known to be complete.
Blame blame_for_command(const History& history, Id command);
std::vector<Reason> blame_premises(const CheckContext& context, Blame blame);

/// The rule that says that callbacks of this intent are called.
Rule rule_of(Intent intent);

void judge_results(CheckContext& context);
void judge_handles(CheckContext& context);
void judge_callbacks(CheckContext& context);
void judge_data(CheckContext& context);
void judge_ending(CheckContext& context);
/// Comes last, since it weakens what the others have made of a crash.
void judge_application(CheckContext& context);

}  // namespace cllife

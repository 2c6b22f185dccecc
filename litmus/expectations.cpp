// The oracle judges a trace after the fact. A test that runs without it needs the same rules beforehand, as evidence
// that is a fault under every schedule.

#include "litmus/expectations.hpp"

#include <CL/cl.h>
#include <fmt/format.h>

#include "model/payload.hpp"
#include "model/refusal.hpp"
#include "model/text.hpp"
#include "oracle/allowed.hpp"
#include "oracle/check_context.hpp"
#include "report/story.hpp"

namespace cllife {
namespace {

using Of = Term::Of;
using Is = Evidence::Is;

bool is_question(Rule rule) { return info(rule).group == RuleGroup::question; }

class Expectations {
 public:
  Expectations(TestCase& test, std::vector<std::string>& warnings)
      : test_(test),
        warnings_(warnings),
        plan_(test.item.plan),
        program_(plan_.program()),
        say_(program_),
        oldest_(plan_, program_.needs().version),
        newest_(plan_, latest_version),
        by_program_order_(plan_, latest_version, Clauses().set(static_cast<size_t>(Clause::program_order))) {}

  /// `names` are the author's.
  void add_all(const ById<std::string>& names) {
    for (const Claim& claim : program_.claims) add_claim(claim, claim_text(claim, names));
    if (program_.probe) return;
    for (Id id : program_.ids()) {
      add_code(id);
      add_answer(id);
      add_callback(id);
      add_data(id);
      if (std::ranges::contains(program_.about, Rule::handle_unique)) add_uniqueness(id);
    }
    add_orders();
  }

 private:
  /// Where commands may be terminated, most results are the driver's choice.
  bool is_reliable() const { return !plan_.terminates() && !plan_.leaves_work_behind(); }

  void add(std::string observed, std::vector<Evidence> evidence, bool inferred = false) {
    test_.faults.push_back({.rule = test_.item.finding.rule,
                            .verdict = verdict_for(inferred),
                            .symptom = "",
                            .expected = "",
                            .observed = std::move(observed) + (inferred ? " (the rule is inferred)" : ""),
                            .evidence = std::move(evidence)});
  }

  /// In every version that can run the program.
  std::optional<Verdict> forbids(Moment first, Moment second) {
    bool inferred = false;
    for (Outcomes* outcomes : {&oldest_, &newest_}) {
      const Possibility answer = outcomes->may_precede(first, second, false);
      if (answer.is != Possibility::Is::forbidden) return std::nullopt;
      inferred |= answer.inferred;
    }
    return verdict_for(inferred);
  }

  void forbid(Moment first, Moment second, bool inferred) {
    if (std::ranges::contains(forbidden_, std::pair(first, second))) return;
    forbidden_.emplace_back(first, second);
    add(fmt::format("{} before {}", say_.moment(first), say_.moment(second)),
        {{Term::at(first), Is::less, Term::at(second)}}, inferred);
  }

  void add_claim(const Claim& claim, const std::string& text) {
    if (claim.sort == Claim::Sort::allow) return;
    Moment first = moment_of(program_, claim.first);
    Moment second = moment_of(program_, claim.second);
    if (claim.sort == Claim::Sort::require) std::swap(first, second);
    if (!first.observable() || !second.observable()) {
      warnings_.push_back(
          fmt::format("a program cannot see the moments of '{}', so only what follows from the rules is tested", text));
      return;
    }
    const std::optional<Verdict> verdict = program_.probe ? std::nullopt : forbids(first, second);
    if (!verdict) warnings_.push_back(fmt::format("'{}' is tested, though the specification does not say so", text));
    forbid(first, second, verdict == Verdict::suspect);
  }

  /// The orders that involve a callback, less those that follow from others or from the program alone.
  void add_orders() {
    constexpr size_t most = 48;
    std::vector<Moment> moments;
    for (Id id : program_.ids()) {
      const Op& op = program_[id];
      if (is_called_once(op)) moments.push_back(began(id));
      if (host_function_intents.has(op.intent())) moments.push_back(ended(id));
      if (op.call == Call::release || op.call == Call::set) moments.push_back(entered(id));
      if (op.blocks() && !op.is(Effect::host)) moments.push_back(returned(id));
    }
    if (moments.size() > most) {
      warnings_.emplace_back("the program is too long for all its orders to be tested, so only its claims are");
      return;
    }
    const auto positions = std::views::iota(size_t{0}, moments.size());
    std::vector required(moments.size(), std::vector<std::optional<Verdict>>(moments.size()));
    for (const auto [a, b] : std::views::cartesian_product(positions, positions)) {
      if (a != b) required[a][b] = forbids(moments[b], moments[a]);
    }
    for (const auto [a, b] : std::views::cartesian_product(positions, positions)) {
      const auto lies_between = [&](size_t c) { return required[a][c] && required[c][b]; };
      if (!required[a][b] || std::ranges::any_of(positions, lies_between) || moments[a].op() == moments[b].op())
        continue;
      if (by_program_order_.may_precede(moments[b], moments[a], false).is == Possibility::Is::allowed)
        forbid(moments[b], moments[a], required[a][b] == Verdict::suspect);
    }
  }

  static bool is_called_once(const Op& op) {
    constexpr Flags<Intent> free{Intent::none, Intent::context_error, Intent::arm_printf, Intent::apple_destructor};
    return !free.has(op.intent());
  }

  bool fails(Id event) const {
    const Id setter = plan_[event].set_by;
    return plan_[event].doomed || (setter != Id::none && program_[setter].call == Call::fail);
  }

  void add_code(Id id) {
    const Op& op = program_[id];
    const Term code{Of::code, id};
    if (op.call == Call::wait && std::ranges::any_of(op.waits, [&](Id event) { return fails(event); }))
      add(say_.call(id) + " succeeded, though it waited for an event that fails", {equals(code, CL_SUCCESS)});
    if (!op.refused()) return;
    std::vector<Evidence> evidence;
    for (int32_t error : refusal_errors(program_, op)) evidence.push_back(differs(code, error));
    // Other errors apply as well to an event that has been set, and after a termination.
    const bool any_error = op.call == Call::set_running || plan_.terminates();
    if (any_error) evidence = {equals(code, CL_SUCCESS)};
    add(fmt::format("{} did not return {}", say_.call(id), errors_due(program_, op)), std::move(evidence));
  }

  /// How many references the program certainly owns throughout `call`.
  int64_t least_owned(Id object, Id call) const {
    int64_t count = 1;
    for (Id id : program_.ids()) {
      if (program_[id].arg(Role::retain) == object && plan_.precedes(id, call)) ++count;
      if (program_[id].arg(Role::release) == object && !plan_.precedes(call, id)) --count;
    }
    return count;
  }

  void add_answer(Id id) {
    const Op& op = program_[id];
    const Id subject = op.args[0];
    const Term answer{Of::answer, id};
    const auto wrong = [&](std::string_view what, Is is, Term term, bool inferred = false) {
      std::vector<Evidence> evidence{{answer, is, term}};
      if (plan_.may_fail(id)) evidence.push_back(equals({Of::code, id}, CL_SUCCESS));
      add(fmt::format("{} {}", say_.call(id), what), std::move(evidence), inferred);
    };
    const auto names = [&](Id object, Term otherwise) {
      if (object == Id::none) return wrong("gave another handle", Is::unequal, otherwise);
      if (least_owned(object, id) > 0) wrong("did not give " + say_.name(object), Is::unequal, {Of::handle, object});
    };
    const Term root{Of::root_handle};
    switch (op.call) {
      case Call::count:
        if (program_.kind(subject) == Kind::root_device) return wrong("was not 1", Is::unequal, Term::constant(1));
        return wrong("was below the references that the program owns", Is::less,
                     Term::constant(std::max<int64_t>(least_owned(subject, id), 1)), true);
      case Call::default_queue_of:
      case Call::default_queue_again: return names(op.args[1], root);
      case Call::context_of: return names(program_.context(subject), root);
      case Call::device_of: return names(program_.device(subject), root);
      case Call::program_of:
      case Call::queue_of:
      case Call::parent_of:
        return names(program_.parent(subject), program_.kind(subject) == Kind::sub_device ? root : Term::constant(0));
      case Call::status:
        if (program_.kind(subject) == Kind::user_event)
          wrong("was CL_QUEUED for a user event", Is::greater, Term::constant(CL_SUBMITTED));
        if (fails(subject))
          return wrong("was CL_COMPLETE for an event that fails", Is::equal, Term::constant(CL_COMPLETE));
        if (!is_reliable()) return;
        if (const auto verdict = forbids(entered(id), completed(subject)))
          wrong("was not yet CL_COMPLETE", Is::unequal, Term::constant(CL_COMPLETE), verdict == Verdict::suspect);
        if (const auto verdict = forbids(completed(subject), returned(id)))
          wrong("was CL_COMPLETE too soon", Is::equal, Term::constant(CL_COMPLETE), verdict == Verdict::suspect);
        return;
      case Call::build_status:
        if (op.block != Id::none && program_[op.block].is(Effect::build) && program_[op.block].args[0] == subject &&
            program_[op.block].args[1] == Id::none)
          wrong("was CL_BUILD_IN_PROGRESS in the build's callback", Is::equal, Term::constant(CL_BUILD_IN_PROGRESS));
        return;
      default: return;
    }
  }

  void add_callback(Id id) {
    const Op& op = program_[id];
    if (!is_called_once(op)) return;
    const Id subject = op.args[0];
    const std::string callback = say_.callback(id);
    const Evidence called{{Of::callback_count, id}, Is::greater, Term::constant(0)};
    if (op.is(Effect::command) && plan_[id].doomed)
      return add(callback + " was called for a terminated command", {called});
    add(callback + " was called twice", {{{Of::callback_count, id}, Is::greater, Term::constant(1)}}, true);
    if (destructor_intents.has(op.intent()))
      add(callback + " was handed another handle", {{{Of::callback_handle, id}, Is::unequal, {Of::handle, subject}}});
    if (op.intent() != Intent::event_status) return;
    const Term status{Of::callback_status, id};
    const int32_t registered = registered_status(op.call);
    if (fails(subject) && op.call == Call::on_complete) {
      add(callback + " was not handed a negative status", {called, {status, Is::greater, Term::constant(-1)}}, true);
    } else if (is_reliable() && !fails(subject) &&
               (program_.kind(subject) != Kind::user_event || op.call != Call::on_running)) {
      add(fmt::format("{} was not handed {}", callback, status_name(registered)),
          {called, differs(status, registered)});
    }
  }

  void add_data(Id id) {
    const Op& op = program_[id];
    if (op.is(Effect::to_host) && plan_[id].doomed && !op.is(Effect::maps))
      add(say_.call(id) + " wrote though it was terminated",
          {differs(Term::data(id, Check::untouched, 0), payload::poison)});
    if (!is_reliable()) return;
    if (op.call == Call::free_host) {
      add(fmt::format("the host memory of {} was written after it was freed", say_.name(op.args[0])),
          {differs(Term::data(op.args[0], Check::freed, 0), payload::poison)}, true);
    }
    if (op.is(Effect::maps) && kinds::buffers.has(program_.kind(op.args[1])) &&
        program_[program_.storage(op.args[1])].has(Option::use_host_ptr)) {
      const auto offset = static_cast<int64_t>(program_.start(op.args[1]) + op[Number::offset]);
      add(say_.call(id) + " did not give the host pointer", {differs(Term::data(id, Check::map_pointer, 0), offset)},
          true);
    }
    if (!plan_.predicts_data()) return;
    for (const auto [cell, word] : plan_[id].expected | std::views::enumerate) {
      if (word != payload::unknown)
        add(say_.call(id) + " showed wrong data",
            {differs(Term::data(id, Check::contents, static_cast<size_t>(cell)), word)});
    }
  }

  void add_uniqueness(Id id) {
    if (!kinds::counted.has(program_.kind(id)) || program_.kind(id) == Kind::root_device || plan_.may_fail(id)) return;
    for (Id other : IdRange{0, index(id)}) {
      if (program_.kind(other) == program_.kind(id) && plan_.precedes(other, id) && least_owned(other, id) > 0) {
        add(fmt::format("{} has the handle of {}", say_.name(id), say_.name(other)),
            {{{Of::handle, id}, Is::equal, {Of::handle, other}}});
      }
    }
  }

  TestCase& test_;
  std::vector<std::string>& warnings_;
  const Machine& plan_;
  const Program& program_;
  Explainer say_;
  Outcomes oldest_;
  Outcomes newest_;
  Outcomes by_program_order_;
  std::vector<std::pair<Moment, Moment>> forbidden_;
};

}  // namespace

TestCase test_of(const Program& program, std::vector<std::string>& warnings) {
  std::vector<Rule> subjects = program.about;
  if (program.probe && !std::ranges::contains(subjects, *program.probe)) subjects.push_back(*program.probe);
  const Rule rule = subjects.empty() ? Rule::owned_stays_valid : subjects.front();
  // The names in the code are generated, so the messages use those too.
  Program nameless = program;
  nameless.names.clear();
  TestCase test{{admit(nameless), {}, {rule, Verdict::note, "", "", ""}}};
  const Machine& plan = test.item.plan;
  test.item.race = program.has(Call::thread) && std::ranges::none_of(subjects, is_question);
  test.errors_are_faults = !plan.terminates() && !plan.leaves_work_behind() && program.needs().devices == 1 &&
                           std::ranges::none_of(subjects, is_question);
  if (program.probe)
    warnings.emplace_back("this is a probe, which need not be legal, so a driver may crash or hang on it");
  Expectations(test, warnings).add_all(names_of(program));

  for (Rule subject : subjects)
    test.description.push_back(fmt::format("{}: {}", info(subject).id, info(subject).summary));
  test.description.push_back(story_of(test.item).does);
  for (const std::string& warning : warnings) test.description.push_back(fmt::format("Note: {}.", warning));
  return test;
}

}  // namespace cllife

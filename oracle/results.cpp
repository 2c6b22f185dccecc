// Error codes and statuses: a legal call succeeds, a call made to be refused is refused, and a failure shows.

#include <CL/cl_ext.h>
#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "model/refusal.hpp"
#include "oracle/check_context.hpp"

namespace cllife {
namespace {

using Of = Term::Of;

class Results {
 public:
  explicit Results(CheckContext& context) : context_(context), history_(context.history), say_(context.say) {}

  void judge(Id call) {
    const Op& op = history_.op(call);
    const int32_t code = history_.result(call).code;
    if (context_.trace.origin == Origin::application && history_[call].failed) return;
    if (op.refused()) return expect_refusal(call);
    if (op.call == Call::wait || op.has(Option::blocking)) {
      const bool fails = op.call == Call::wait
                             ? std::ranges::any_of(op.waits, [&](Id event) { return history_[event].doomed; })
                             : history_[call].doomed && op.arg(Role::read) != Id::none;
      if (fails) return expect_failure(call);
    }
    if (code != CL_SUCCESS && may_return(op, code)) return;
    if (op.call == Call::on_destroy_program && code == CL_INVALID_OPERATION && history_.version() >= Version{3, 0}) {
      return context_.count(Rule::program_release_lifo);
    }
    if (op.is(Effect::host) && op.call != Call::poll) return;
    const Blame blame = blame_for_call(history_, call);
    context_.count(blame.rule);
    if (history_[call].failed) return failure(call, blame);
    if (op.call == Call::status || op.call == Call::poll) status(call);
    if (op.call == Call::build_status) build_status(call);
  }

 private:
  void wrong_code(Id call, Rule rule, Verdict verdict, const std::string& expected, Evidence evidence,
                  std::vector<Reason> premises = {}, std::span<const int32_t> also_right = {}) {
    std::vector<Evidence> facts{evidence};
    for (int32_t other : also_right) facts.push_back(differs({Of::code, call}, other));
    const int32_t code = history_.result(call).code;
    const std::string got = code == 0 && history_[call].failed ? "NULL" : error_name(code);
    const bool command = history_.op(call).form().is(Effect::command);
    context_.report(
        {.rule = rule,
         .verdict = lacks_resources(code) ? Verdict::inconclusive : verdict,
         .symptom = fmt::format("{} returns {}", command ? "an enqueue" : history_.ops().function(call), got),
         .expected = fmt::format("{} {}", say_.call(call), expected),
         .observed = fmt::format("{} returned {}", say_.call(call), got),
         .evidence = std::move(facts),
         .culprit = call,
         .stamp = history_[call].returned},
        std::move(premises));
  }

  bool may_return(const Op& op, int32_t code) const {
    if (op.is(Effect::may_fail) || code == op.row().may_return) return true;
    const bool builds = op.is(Effect::build) && op.kind() == Kind::none;
    if ((builds || op.row().transient == Kind::kernel) && history_.ops().is_unsound(op.args[0])) return true;
    // How soon a dropped kernel stops standing in the way of a build is an open question.
    return builds && code == CL_INVALID_OPERATION && history_[op.args[0]].attached;
  }

  void expect_refusal(Id call) {
    const Op& op = history_.op(call);
    const Rule rule = refusal_rule(op);
    const auto errors = refusal_errors(history_.ops(), op);
    context_.count(rule);
    const int32_t got = history_.result(call).code;
    if (std::ranges::contains(errors, got)) return expect_nothing_made(call);
    // Where two errors apply, either may be returned.
    if (op.call == Call::set_running && got == CL_INVALID_OPERATION &&
        history_[op.args[0]].settled < history_[call].returned)
      return;
    const bool lists_a_failure = std::ranges::any_of(op.waits, [&](Id event) { return history_[event].doomed; });
    const bool open = got != CL_SUCCESS && rule != Rule::terminate_context &&
                      (history_.unreliable(history_[call].context) || lists_a_failure);
    std::vector<Reason> premises;
    if (op.spoil != Spoil::none)
      premises.push_back({fmt::format("{} {}", say_.call(call), fault_of(op.spoil)), say_.place(call)});
    // The lists of errors were read in the specification of OpenCL 3.
    const bool inferred =
        op.spoil != Spoil::none && rule != Rule::null_handle_error && history_.version() < Version{3, 0};
    wrong_code(call, open ? Rule::failure_propagation : rule, open ? Verdict::note : verdict_for(inferred),
               "returns " + error_name(errors.front()), differs({Of::code, call}, errors.front()), std::move(premises),
               std::span(errors).subspan(1));
  }

  void expect_nothing_made(Id call) {
    const Op& op = history_.op(call);
    if (history_.result(call).value == 0 || op.spoil == Spoil::none) return;
    // That a call which fails returns NULL is stated, but not that it leaves its event alone.
    context_.report({.rule = Rule::refused_call_is_inert,
                     .verdict = verdict_for(op.has(Option::event)),
                     .symptom = "a refused call gives a handle",
                     .expected = fmt::format("{} is refused, and gives no handle", say_.call(call)),
                     .observed = fmt::format("{} gave a handle with its error", say_.call(call)),
                     .evidence = {{{Of::handle, call}, Evidence::Is::unequal, Term::constant(0)}},
                     .culprit = call,
                     .stamp = history_[call].returned});
  }

  /// Any error will do, since the context is implementation-defined once a command has been terminated.
  void expect_failure(Id call) {
    context_.count(Rule::completion_synchronizes);
    if (history_[call].failed) return;
    wrong_code(call, Rule::completion_synchronizes, Verdict::violation,
               "waits for an event that fails, and returns an error", equals({Of::code, call}, CL_SUCCESS));
  }

  void failure(Id call, Blame blame) {
    const Op& op = history_.op(call);
    const int32_t code = history_.result(call).code;
    const Id context = history_[call].context;
    const Evidence evidence = differs({Of::code, call}, CL_SUCCESS);
    if (code == CL_SUCCESS) return wrong_code(call, blame.rule, Verdict::inconclusive, "gives a handle", evidence);
    const bool released_as_usual =
        op.call == Call::release && context != Id::none && history_.setter(context) != Id::none;
    if (released_as_usual) return wrong_code(call, Rule::terminate_context, Verdict::violation, "succeeds", evidence);
    if (context != Id::none && history_[context].tainted)
      return wrong_code(call, Rule::failure_propagation, Verdict::note, "may fail", evidence);
    if (context != Id::none && history_[context].at_risk &&
        (op.blocks() || kinds::events.has(history_.ops().kind(op.args[0])))) {
      return wrong_code(call, Rule::context_drop_in_flight, Verdict::note, "may fail", evidence);
    }
    if (code == CL_INVALID_PROGRAM_EXECUTABLE && context != Id::none && history_[context].in_turns)
      return wrong_code(call, Rule::program_drop_or_rebuild, Verdict::note, "may fail", evidence);
    if (op.call == Call::on_destroy_apple)
      return wrong_code(call, Rule::apple_destructor, Verdict::note, "may fail", evidence);
    if (blame.rule == Rule::root_device_fixed && code == CL_INVALID_DEVICE && history_.version() < Version{3, 0})
      return;
    // A device need not support every count of compute units.
    if (op.call == Call::sub_device && code == CL_INVALID_VALUE)
      return wrong_code(call, blame.rule, Verdict::inconclusive, "succeeds", evidence);
    if (op.is(Effect::query) && answer_of(op.call) == Answer::handle &&
        (blame.dropped != Id::none || history_.dropped_by(history_.ops().parent(op.args[0]), history_[call].returned) ||
         history_.dropped_by(context, history_[call].returned))) {
      return wrong_code(call, Rule::dropped_parent_query, Verdict::note, "may fail", evidence);
    }
    // A queue is the one attached object that clReleaseDevice names, and clReleaseContext does not name events. A
    // command may have failed for lack of resources with nobody asking for its status.
    const Kind subject = history_.ops().kind(op.subject());
    const bool inferred = (blame.rule == Rule::subdevice_outlives_users && !kinds::queues.has(subject)) ||
                          (blame.rule == Rule::context_outlives_children && kinds::events.has(subject)) ||
                          code == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    // That a build is over in its callback is written from 3.0 on.
    if (code == CL_INVALID_PROGRAM_EXECUTABLE && op.block != Id::none && history_.op(op.block).is(Effect::build))
      return wrong_code(call, Rule::build_callback, verdict_for(history_.version() < Version{3, 0}), "succeeds",
                        evidence);
    wrong_code(call, blame.rule, verdict_for(inferred), "succeeds", evidence, blame_premises(context_, blame));
  }

  void wrong_status(Id query, Rule rule, Verdict verdict, std::string symptom, const std::string& expected,
                    std::vector<Evidence> evidence, std::vector<Reason> premises = {}) {
    const std::string& event = say_.name(history_.op(query).args[0]);
    context_.report({.rule = rule,
                     .verdict = verdict,
                     .symptom = std::move(symptom),
                     .expected = fmt::format("{} {}", event, expected),
                     .observed = fmt::format("the status of {} was {}", event,
                                             status_name(static_cast<int32_t>(history_.result(query).value))),
                     .evidence = std::move(evidence),
                     .culprit = query,
                     .stamp = history_[query].returned},
                    std::move(premises));
  }

  void status(Id query) {
    const Id event = history_.op(query).args[0];
    const Id context = history_[event].context;
    const auto seen = static_cast<int32_t>(history_.result(query).value);
    const Term answer{Of::answer, query};
    const bool user = history_.ops().kind(event) == Kind::user_event;
    context_.count(history_[event].doomed ? Rule::user_event_once : Rule::event_status_order);
    if (seen > (user ? CL_SUBMITTED : CL_QUEUED)) {
      return wrong_status(query, Rule::event_status_order, Verdict::violation, "a status is out of range",
                          user ? "starts as CL_SUBMITTED" : "starts as CL_QUEUED", {equals(answer, seen)});
    }
    if (seen == CL_COMPLETE && history_[event].doomed && history_.setter(context) == Id::none) {
      return wrong_status(
          query, Rule::user_event_once, Verdict::violation,
          user ? "a failed user event is CL_COMPLETE" : "a terminated command is CL_COMPLETE",
          user ? "is failed, and keeps a negative status" : "waits for a user event that fails, and is terminated",
          {equals(answer, CL_COMPLETE)});
    }
    if (seen < 0 && !history_[event].doomed && !history_.unreliable(context) &&
        context_.trace.origin != Origin::application) {
      const Blame blame = user ? Blame{Rule::user_event_once} : blame_for_command(history_, event);
      return wrong_status(query, blame.rule, lacks_resources(seen) ? Verdict::inconclusive : Verdict::suspect,
                          "a command fails for no reason", "has no reason to fail",
                          {{answer, Evidence::Is::less, Term::constant(0)}}, blame_premises(context_, blame));
    }
    const Id terminator = history_.setter(context);
    if (seen > 0 && !user && terminator != Id::none && history_.succeeded(terminator) &&
        history_.precedes(terminator, query)) {
      return wrong_status(query, Rule::terminate_context, Verdict::suspect,
                          "a command outlives its context's termination", "is terminated with its context",
                          {{answer, Evidence::Is::greater, Term::constant(0)}});
    }

    const auto [last, fresh] = last_query_.try_emplace(event, query);
    const Id before = std::exchange(last->second, query);
    if (fresh || !history_.precedes(before, query)) return;
    const auto earlier = static_cast<int32_t>(history_.result(before).value);
    if (seen > earlier && seen > CL_COMPLETE) {
      wrong_status(query, Rule::event_status_order, Verdict::suspect, "a status goes back",
                   fmt::format("was {} before, and does not go back", status_name(earlier)),
                   {{Term::at(returned(before)), Evidence::Is::less, Term::at(entered(query))},
                    {answer, Evidence::Is::greater, {Of::answer, before}}});
    }
  }

  void build_status(Id query) {
    const Op& op = history_.op(query);
    if (op.block == Id::none || !history_.op(op.block).is(Effect::build) || history_.op(op.block).args[0] != op.args[0])
      return;
    const Listing& ops = history_.ops();
    const Id only = ops[op.block].call == Call::build ? ops[op.block].args[1] : Id::none;
    if (only != Id::none && !ops.same_device(only, ops.device(query))) return;
    context_.count(Rule::build_callback);
    const auto seen = static_cast<int32_t>(history_.result(query).value);
    if (seen == CL_BUILD_SUCCESS || seen == CL_BUILD_ERROR) return;
    context_.report({.rule = Rule::build_callback,
                     .verdict = verdict_for(history_.version() < Version{3, 0}),
                     .symptom = "a build is not over in its callback",
                     .expected = fmt::format("inside callback {}, the build of {} is over", say_.name(op.block),
                                             say_.name(op.args[0])),
                     .observed = fmt::format("its build status was {}",
                                             seen == CL_BUILD_NONE ? "CL_BUILD_NONE" : "CL_BUILD_IN_PROGRESS"),
                     .evidence = {equals({Of::answer, query}, seen)},
                     .culprit = query,
                     .stamp = history_[query].returned});
  }

  CheckContext& context_;
  const History& history_;
  const Explainer& say_;
  absl::flat_hash_map<Id, Id> last_query_;
};

}  // namespace

void judge_results(CheckContext& context) {
  Results results(context);
  for (const Record& record : context.trace.records) {
    if (record.tag == Tag::ret && context.has_room()) results.judge(record.op);
  }
}

}  // namespace cllife

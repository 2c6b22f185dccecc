// Handles and counts.

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include "oracle/check_context.hpp"

namespace cllife {
namespace {

using Of = Term::Of;
using Is = Evidence::Is;

/// The same number for kinds that have the same C type.
size_t type_of(Kind kind) {
  static constexpr auto types = [] {
    std::array<size_t, kind_table.size()> first{};
    for (size_t i = 0; i < first.size(); ++i) {
      while (kind_table[first[i]].c_type != kind_table[i].c_type) ++first[i];
    }
    return first;
  }();
  return types[static_cast<size_t>(kind)];
}

class Handles {
 public:
  explicit Handles(CheckContext& context)
      : context_(context), history_(context.history), ops_(context.trace), say_(context.say) {
    constexpr size_t typical = 28;
    holders_.reserve(typical);
  }

  void judge(Id call) {
    const Op& op = ops_[call];
    const Id subject = op.args[0];
    if (kinds::counted.has(op.kind())) unique(call);
    switch (op.call) {
      case Call::count: return count(call);
      case Call::default_queue_of:
      case Call::default_queue_again: return names(call, op.args[1], Rule::default_queue_shared);
      case Call::context_of: return names(call, history_[subject].context);
      case Call::program_of: return names(call, ops_.parent(subject));
      case Call::queue_of:
      case Call::parent_of:
        if (ops_.kind(subject) == Kind::sub_device) return names_device(call, ops_.parent(subject));
        return names(call, ops_.parent(subject));
      case Call::device_of:
        // An application's context may have several devices.
        if (context_.trace.origin != Origin::application) names_device(call, ops_.device(subject));
        return;
      default: return;
    }
  }

 private:
  Verdict identity_verdict() const { return verdict_for(history_.version() < Version{3, 0}); }

  /// OpenCL 1.1 may give one object for equal sub-buffers. An application's trace does not show their regions.
  bool may_be_one(Id first, Id second) const {
    const bool same_region =
        context_.trace.origin == Origin::application || ops_[first].numbers == ops_[second].numbers;
    return history_.version() < Version{1, 2} && ops_.kind(first) == Kind::sub_buffer &&
           ops_.kind(second) == Kind::sub_buffer && ops_.parent(first) == ops_.parent(second) && same_region;
  }

  /// Only spans that are certainly owned are compared: from a creation's return to the entry of the drop. Whether
  /// uniqueness reaches across kinds of object is an open question.
  void unique(Id object) {
    context_.count(Rule::handle_unique);
    const uint64_t handle = history_.result(object).value;
    const auto [holder, fresh] = holders_.try_emplace(std::pair(handle, type_of(ops_.kind(object))), object);
    const Id other = std::exchange(holder->second, object);
    if (fresh || history_.dropped_by(other, history_[object].returned) || may_be_one(object, other)) return;
    std::vector<Evidence> evidence{{{Of::handle, object}, Is::equal, {Of::handle, other}}};
    if (history_[other].dropped != Stamp::never) {
      evidence.push_back(
          {Term::at(returned(object)), Is::less, Term::at(entered(history_.record(history_[other].dropped).op))});
    }
    context_.report(
        {.rule = Rule::handle_unique,
         .verdict = identity_verdict(),
         .symptom = "two owned objects share a handle",
         .expected = fmt::format("{} gets a handle of its own while {} is owned", say_.name(object), say_.name(other)),
         .observed = fmt::format("{} gave the handle of {}", say_.call(object), say_.name(other)),
         .evidence = std::move(evidence),
         .culprit = object,
         .stamp = history_[object].returned});
  }

  void names_device(Id query, Id device) {
    if (device != Id::none) return names(query, device);
    if (context_.trace.root_device != 0 && context_.trace.origin != Origin::application) {
      expect(query, context_.trace.root_device, {Of::root_handle}, "the root device", Rule::handle_unique);
    }
  }

  /// What a query gives for an object that has been dropped is an open question.
  void names(Id query, Id object, Rule rule = Rule::handle_unique) {
    if (object == Id::none) return expect(query, 0, Term::constant(0), "NULL", rule);
    if (!history_.succeeded(object) || history_.dropped_by(object, history_[query].returned)) return;
    expect(query, history_.result(object).value, {Of::handle, object}, "", rule);
  }

  void expect(Id query, uint64_t handle, Term term, std::string_view what, Rule rule) {
    context_.count(rule);
    const uint64_t answer = history_.result(query).value;
    if (answer == handle) return;
    context_.report({.rule = rule,
                     .verdict = rule == Rule::handle_unique ? identity_verdict() : Verdict::violation,
                     .symptom = fmt::format("{} gives another handle", ops_[query].row().verb),
                     .expected = fmt::format("{} gives {}", say_.call(query),
                                             what.empty() ? "the handle of " + say_.name(term.op) : std::string(what)),
                     .observed = fmt::format("{} gave {}", say_.call(query), answer == 0 ? "NULL" : "another handle"),
                     .evidence = {{{Of::answer, query}, Is::unequal, term}},
                     .culprit = query,
                     .stamp = history_[query].returned});
  }

  /// A driver may add references of its own, so only a count that is too low says anything.
  void count(Id query) {
    const Id object = ops_[query].args[0];
    const bool root = ops_.kind(object) == Kind::root_device;
    const int64_t least = root ? 1 : history_[query].owned;
    const auto answer = static_cast<int64_t>(history_.result(query).value);
    const Rule rule = root ? Rule::root_device_fixed : Rule::refcount_floor;
    context_.count(rule);
    if (root ? answer == 1 : answer >= least) return;
    context_.report(
        {.rule = rule,
         .verdict = verdict_for(!root),
         .symptom = root ? "a root device's count is not 1" : "a count is too low",
         .expected = fmt::format("the count of {} is {}{}", say_.name(object), root ? "" : "at least ", least),
         .observed = fmt::format("{} gave {}", say_.call(query), answer),
         .evidence = {{{Of::answer, query}, root ? Is::unequal : Is::less, Term::constant(least)}},
         .culprit = query,
         .stamp = history_[query].returned});
  }

  CheckContext& context_;
  const History& history_;
  const Listing& ops_;
  const Explainer& say_;
  absl::flat_hash_map<std::pair<uint64_t, size_t>, Id> holders_;
};

}  // namespace

void judge_handles(CheckContext& context) {
  Handles handles(context);
  for (const Record& record : context.trace.records) {
    if (record.tag == Tag::ret && context.history.succeeded(record.op) && context.has_room()) handles.judge(record.op);
  }
}

}  // namespace cllife

#include "runner/stand_ins.hpp"

namespace cllife {

StandIns stand_ins(const Machine& plan) {
  const ById<Op>& ops = plan.program().ops;
  const auto first_where = [&](auto wanted) {
    const auto found = std::ranges::find_if(ops, wanted);
    return found == ops.end() ? Id::none : id_at(static_cast<size_t>(found - ops.begin()));
  };
  // Its end must not be of interest: no statement that was written releases it, and no callback waits for it.
  const auto if_unwatched = [&](Id object) {
    const auto watches = [&](const Op& op) {
      const bool ends = (op.call == Call::release && !op.clean_up) || op.intent() != Intent::none;
      return op.args[0] == object && (ends || op.call == Call::device_queue);
    };
    return std::ranges::any_of(ops, watches) ? Id::none : object;
  };
  const Id context = if_unwatched(first_where([](const Op& op) {
    return op.call == Call::context && op.args[0] == Id::none && (op.options - Option::no_errcode).empty();
  }));
  if (context == Id::none || plan.terminates()) return {};
  return {context, if_unwatched(first_where(
                       [&](const Op& op) { return op.call == Call::program_binary && op.args[0] == context; }))};
}

}  // namespace cllife

#include "runner/cached_objects.hpp"

namespace cllife {

CachedObjects cached_objects(const Machine& plan) {
  const ById<Op>& ops = plan.program().ops;
  const auto first_where = [&](auto wanted) {
    const auto found = std::ranges::find_if(ops, wanted);
    return found == ops.end() ? Id::none : id_at(static_cast<size_t>(found - ops.begin()));
  };
  // Its end must not be of interest: no statement that was written releases it, and no callback waits for it. And
  // nothing may change it, but for one plain build of a program.
  const auto if_unwatched = [&](Id object) {
    size_t builds = 0;
    const auto watches = [&](const Op& op) {
      if (op.args[0] != object || object == Id::none) return false;
      const bool ends = (op.call == Call::release && !op.clean_up) || op.intent() != Intent::none;
      const bool plain_build = op.call == Call::build && op.options.empty() && op.args[1] == Id::none && ++builds == 1;
      return ends || op.call == Call::device_queue || op.call == Call::rebuild ||
             (op.form().is(Effect::build) && ops[object].kind() == Kind::program && !plain_build);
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

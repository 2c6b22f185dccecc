#include "litmus/answers.hpp"

#include <fmt/format.h>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/terminal.hpp"

namespace cllife {
namespace {

using May = Possibility::Is;

constexpr const char* out_of_time = ", since the solver ran out of time";

Reply answer(const Program& program, const Claim& claim, Outcomes& outcomes) {
  const Moment first = moment_of(program, claim.first);
  const Moment second = moment_of(program, claim.second);
  const bool requires_it = claim.sort == Claim::Sort::require;
  // To require an order is to forbid its reverse.
  Possibility found = requires_it ? outcomes.may_precede(second, first) : outcomes.may_precede(first, second);
  const ById<std::string> names = names_of(program);
  Reply reply{Reply::Is::inconclusive,  claim_text(claim, names), order_text(claim, names), "inconclusive", out_of_time,
              std::move(found.reasons), std::move(found.witness)};
  if (found.is == May::inconclusive) return reply;
  const bool allowed = found.is == May::allowed;
  reply.is = allowed == (claim.sort == Claim::Sort::allow) ? Reply::Is::as_claimed : Reply::Is::otherwise;
  if (allowed) {
    reply.ruling = requires_it ? "not required" : "allowed";
    reply.grounds =
        requires_it ? ", whether by stated or by inferred clauses" : " by stated and inferred clauses alike";
  } else {
    reply.ruling = requires_it ? "required" : "forbidden";
    reply.grounds = found.inferred ? " by an inferred clause" : " by stated clauses";
  }
  return reply;
}

Reply answer(const Program& program, Id statement, Outcomes& outcomes) {
  Safety found = outcomes.may_free(statement);
  constexpr std::array rulings{"safe", "unsafe", "open", "inconclusive"};
  constexpr std::array grounds{", by stated clauses", ", by an inferred clause", ": the specification does not say",
                               out_of_time};
  constexpr std::array options{Option::safe, Option::unsafe, Option::open};
  const auto position = static_cast<size_t>(found.is);
  const Op& op = program[statement];
  Reply::Is is = Reply::Is::inconclusive;
  if (position < options.size())
    is = op.options.empty() || op.has(options.at(position)) ? Reply::Is::as_claimed : Reply::Is::otherwise;
  return {is,
          fmt::format("{} (line {})", statement_text(program, op, names_of(program)), op.line),
          "the free",
          rulings.at(position),
          grounds.at(position),
          std::move(found.reasons),
          std::move(found.witness)};
}

}  // namespace

std::vector<Reply> answer_claims(const Machine& plan, Outcomes& outcomes) {
  const Program& program = plan.program();
  std::vector<Reply> replies;
  for (Id id : program.ids()) {
    if (program[id].call == Call::ask_free || program[id].call == Call::free_host)
      replies.push_back(answer(program, id, outcomes));
  }
  for (const Claim& claim : program.claims) replies.push_back(answer(program, claim, outcomes));
  return replies;
}

std::string to_terminal(const Reply& reply, const Program& program) {
  const Explainer say(program);
  std::string text =
      fmt::format("{}: {}{}{}\n{}", reply.question, reply.is == Reply::Is::otherwise ? "WRONG, it is " : "",
                  reply.ruling, reply.grounds, to_terminal(reply.reasons));
  std::vector<Reason> schedule;
  schedule.reserve(reply.witness.size());
  for (Moment moment : reply.witness) schedule.push_back({say.moment(moment), say.place(moment.op())});
  return schedule.empty() ? text : text + "  A schedule that keeps every rule:\n" + to_terminal(schedule);
}

std::string list_orders(const Machine& plan, Outcomes& outcomes, bool& inconclusive) {
  constexpr size_t most = 40;
  const std::vector<Moment> moments = outcomes.landmarks();
  const size_t count = moments.size();
  if (count > most) {
    throw InputError(
        fmt::format("it has {} callbacks, releases and commands, and orders are listed for up to {}; ask with allow, "
                    "forbid or require",
                    count, most));
  }
  // early[a][b]: what becomes of "a before b".
  std::vector<std::vector<Possibility>> early(count, std::vector<Possibility>(count, {May::allowed}));
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < count; ++b) {
      if (a != b) early[a][b] = outcomes.may_precede(moments[a], moments[b], false);
    }
  }
  const auto required = [&](size_t a, size_t b) { return early[b][a].is == May::forbidden; };
  const Explainer say(plan.program());
  const auto name = [&](size_t at) {
    return fmt::format("{} [{}]", say.moment(moments[at]), say.place(moments[at].op()));
  };
  std::vector<std::vector<std::string>> fixed;
  std::vector<std::vector<std::string>> free;
  for (size_t a = 0; a < count; ++a) {
    for (size_t b = 0; b < count; ++b) {
      bool follows = false;
      for (size_t between = 0; between < count; ++between) {
        follows |= required(a, between) && required(between, b) &&
                   (early[b][a].inferred || !(early[between][a].inferred || early[b][between].inferred));
      }
      inconclusive |= early[a][b].is == May::inconclusive;
      if (required(a, b) && !follows)
        fixed.push_back({"  " + name(a), "before", name(b), early[b][a].inferred ? "inferred" : "stated"});
      if (a < b && early[a][b].is == May::allowed && early[b][a].is == May::allowed)
        free.push_back({"  " + name(a), "and", name(b)});
    }
  }
  const auto section = [](std::string_view title, const auto& rows) {
    return fmt::format("{}:\n{}", title, rows.empty() ? "  none\n" : to_columns(rows));
  };
  return section("Required, with all that follows from these; the reverse is forbidden", fixed) +
         section("Allowed in either order", free) +
         (inconclusive ? "The solver ran out of time on the other pairs, which are inconclusive.\n" : "");
}

}  // namespace cllife

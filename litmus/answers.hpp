#pragma once

#include <string>
#include <vector>

#include "oracle/allowed.hpp"

namespace cllife {

/// What the specification says to one claim or one `ask_free`.
struct Reply {
  enum class Is : uint8_t { as_claimed, otherwise, inconclusive };
  Is is;
  std::string question;  ///< As written.
  std::string subject;   ///< As in "a before b".
  std::string ruling;    ///< As in "forbidden".
  std::string grounds;   ///< What follows the ruling in a sentence, as in " by an inferred clause".
  std::vector<Reason> reasons = {};
  std::vector<Moment> witness = {};
};

std::vector<Reply> answer_claims(const Machine& plan, Outcomes& outcomes);

std::string to_terminal(const Reply& reply, const Program& program);

/// The orders of a program's callbacks, releases and commands: those that are required, without the ones that follow
/// from others, and those that are free. Throws InputError if there are too many to list.
std::string list_orders(const Machine& plan, Outcomes& outcomes, bool& inconclusive);

}  // namespace cllife

#pragma once

// Which errors the specification names for a call that has to be refused.

#include "model/program.hpp"

namespace cllife {

/// A call with one of these is never spoiled: its error could not be seen, might come late or need not come.
inline constexpr Options unspoilable_options{Option::blocking, Option::notify, Option::no_errcode, Option::empty};

/// The errors that apply, first the one that it is refused for. Empty if its description has no such spoil.
absl::InlinedVector<int32_t, 3> refusal_errors(const Listing& listing, const Op& op);
Rule refusal_rule(const Op& op);
/// What is wrong with a call, as in "has a count but no wait list".
std::string_view fault_of(Spoil spoil);

/// Whether `op`, made whole, gives CL_INVALID_CONTEXT for an object of that kind from another context.
bool has_context_error(const Op& op, Kind kind);

}  // namespace cllife

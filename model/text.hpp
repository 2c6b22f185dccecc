#pragma once

// The text forms. docs/language.md and docs/formats.md describe them. Readers throw InputError.

#include <iosfwd>
#include <string>
#include <string_view>

#include "model/program.hpp"
#include "model/trace.hpp"

namespace cllife {

inline constexpr int program_format = 1;
inline constexpr int trace_format = 1;

bool is_name(std::string_view word);
/// Of the calls that share a verb, the one that takes these arguments, or else the first.
std::optional<Call> find_call(std::string_view verb, const Listing& listing, const std::array<Id, 3>& args);

/// Checks the form of a program, but not that it is legal.
Program parse_program(std::string_view text);
std::string to_text(const Program& program);
/// One statement without its name and block, as in "read q buf blocking after gate".
std::string statement_text(const Op& op, const ById<std::string>& names);
std::string claim_text(const Claim& claim, const ById<std::string>& names);
/// The same without its first word, as in "a before b".
std::string order_text(const Claim& claim, const ById<std::string>& names);

/// A trace that stops in mid-line is read as far as it goes, and has `Ending::cut`.
Trace read_trace(std::istream& in);
void write_trace(const Trace& trace, std::ostream& out);
Trace parse_trace(std::string_view text);
std::string to_text(const Trace& trace);

}  // namespace cllife

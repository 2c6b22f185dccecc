#pragma once

// The text forms. docs/language.md and docs/formats.md describe them. Readers throw InputError.

#include <iosfwd>
#include <string>
#include <string_view>

#include "model/program.hpp"
#include "model/trace.hpp"

namespace cllife {

inline constexpr int program_format = 2;
inline constexpr int trace_format = 2;

bool is_name(std::string_view word);
/// Of the calls that share a verb, the one that takes these arguments, or else the first.
std::optional<Call> find_call(std::string_view verb, const Listing& listing, const Operands& args);
/// Gives `op`, whose operands are known, the call of that verb, the numbers that were left out, and its spoil. False if
/// there is no such verb.
bool resolve(Op& op, std::string_view verb, const Listing& listing, Flags<Number> given, Spoil spoil);

/// Checks the form of a program, but not that it is legal.
Program parse_program(std::string_view text);
std::string to_text(const Program& program);
/// One statement without its name and block, as in "read q buf blocking after gate".
std::string statement_text(const Listing& listing, const Op& op, const ById<std::string>& names);
std::string claim_text(const Claim& claim, const ById<std::string>& names);
/// The same without its first word, as in "a before b".
std::string order_text(const Claim& claim, const ById<std::string>& names);

/// A trace that stops in mid-line is read as far as it goes, and has `Ending::cut`.
Trace read_trace(std::istream& in);
void write_trace(const Trace& trace, std::ostream& out);
Trace parse_trace(std::string_view text);
std::string to_text(const Trace& trace);

}  // namespace cllife

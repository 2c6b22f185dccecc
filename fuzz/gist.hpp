#pragma once

#include <bitset>

#include "model/program.hpp"

namespace cllife {

/// What a minimized program does, without how it sets the scene or looks at the result.
using Gist = std::bitset<4 * max_calls + 3 * kind_table.size() + spoil_words.size() + 2>;
Gist gist(const Program& program);
/// What `op` adds, which is or would be statement `id`.
Gist gist(const Listing& program, Id id, const Op& op);
/// The calls and kinds of a gist, without how they are put to use. Findings that share this and their symptom are taken
/// to have one cause.
Gist outline(const Gist& gist);
/// Of an outline, the calls and kinds alone, whichever thread or callback they are in.
Gist without_blocks(const Gist& outline);
/// What a call of its own, or an object of an unusual kind, adds.
Gist trait_of(Call call);
Gist trait_of(Kind kind);
inline bool covers(const Gist& whole, const Gist& part) { return (part & ~whole).none(); }

}  // namespace cllife

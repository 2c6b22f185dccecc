#pragma once

#include <bitset>

#include "model/program.hpp"

namespace cllife {

/// What a minimized program does, without how it sets the scene or looks at the result. Findings that share this and
/// their symptom are taken to have one cause.
using Gist = std::bitset<4 * call_count + kind_table.size()>;
Gist gist(const Program& program);
/// What `op` adds, which is or would be statement `id`.
Gist gist(const Listing& program, Id id, const Op& op);
inline bool covers(const Gist& whole, const Gist& part) { return (part & ~whole).none(); }

}  // namespace cllife

#pragma once

#include <bitset>

#include "model/program.hpp"

namespace cllife {

/// What a minimized program does, without how it sets the scene or looks at the result.
using FeatureSet = std::bitset<4 * max_calls + 3 * kind_table.size() + spoil_words.size() + 2>;
FeatureSet features(const Program& program);
/// What `op` adds, which is or would be statement `id`.
FeatureSet features(const Listing& program, Id id, const Op& op);
/// The calls and kinds of a feature set, without how they are put to use. Findings that share this and their symptom
/// are taken to have one cause.
FeatureSet outline(const FeatureSet& features);
/// Of an outline, the calls and kinds alone, whichever thread or callback they are in.
FeatureSet without_blocks(const FeatureSet& outline);
/// What a call of its own, or an object of an unusual kind, adds.
FeatureSet feature_of(Call call);
FeatureSet feature_of(Kind kind);
inline bool covers(const FeatureSet& whole, const FeatureSet& part) { return (part & ~whole).none(); }

}  // namespace cllife

#pragma once

#include <absl/container/inlined_vector.h>

#include <vector>

#include "model/program.hpp"

namespace cllife {

/// A call, or a call with one thing that is particular about it: an option, a spoil, the kind of an operand, or where
/// it is made.
using Feature = uint16_t;
inline constexpr size_t feature_count = max_calls << 8;

/// Those of `op`, which is or would be statement `id`.
absl::InlinedVector<Feature, 12> features(const Listing& program, Id id, const Op& op);
/// Those of all written statements, in ascending order and each once.
std::vector<Feature> features(const Listing& program);

}  // namespace cllife

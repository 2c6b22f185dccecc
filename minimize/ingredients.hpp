#pragma once

// What is particular in a minimized program, as against how it sets the scene and looks at the result.

#include <map>
#include <string>

#include "oracle/finding.hpp"

namespace cllife {

/// Each ingredient's word in a signature, and its phrase in a title.
using Phrases = std::map<std::string, std::string>;

Phrases ingredients_of(const Program& program, const Finding& finding);
/// As in "clEnqueueReadBuffer out_of_bounds".
std::string refusal_word(const Listing& program, Id spoiled);
/// Whether `fewer` is `all` but for exactly one.
bool lacks_one_of(const Phrases& fewer, const Phrases& all);
/// Whether two minimal programs have something particular in common, besides an early release.
bool shares_ingredient(const Finding& finding, const Program& first, const Program& second);

}  // namespace cllife

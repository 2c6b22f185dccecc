#pragma once

#include <string>

#include "oracle/case.hpp"

namespace cllife {

/// Puts around `code`, which defines `attempt()`, the heading, `main`, and those helpers that it mentions.
std::string with_scaffolding(const Case& item, const std::string& code);

}  // namespace cllife

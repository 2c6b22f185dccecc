#pragma once

#include <string>

#include "oracle/reproducer.hpp"

namespace cllife {

/// Puts around `code`, which defines `attempt()`, the heading, `main`, and those helpers that it mentions.
std::string with_scaffolding(const Reproducer& item, const std::string& code);

}  // namespace cllife

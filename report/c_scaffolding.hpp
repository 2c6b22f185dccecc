#pragma once

#include <span>
#include <string>

#include "oracle/reproducer.hpp"

namespace cllife {

/// A definition that code gets if it mentions it.
struct Helper {
  std::string_view mention;
  std::string text;
};

/// Puts in front of `code` the helpers that it mentions, taking those of `replacements` in place of the usual ones.
std::string with_helpers(const Program& program, std::string code, std::span<const Helper> replacements = {});
/// The statements that quit unless `device` has what the program needs, and that make the binaries that `code` uses.
std::string feature_checks(const Program& program, const std::string& code);

/// Puts around `code`, which defines `attempt()`, the heading with `comment`, `main`, and the helpers.
std::string with_scaffolding(const Reproducer& item, const std::string& comment, const std::string& code);

}  // namespace cllife

#pragma once

#include <string>

#include "model/rules.hpp"

namespace cllife {

std::string list_rules();
/// With its source and its ordering clauses.
std::string describe_rule(Rule rule);
/// docs/rules.md.
std::string rules_reference();

}  // namespace cllife

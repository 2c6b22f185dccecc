#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/summary.hpp"

namespace cllife {

/// A numbered chain, with each reason's basis in a column beside it.
std::string to_terminal(const std::vector<Reason>& reasons);
/// A headline and its chain. `remark` follows the headline in brackets.
std::string to_terminal(const Finding& finding, const Driver& driver, std::string_view remark = "");
/// The same under its title, with what the program does, its rate, and the known bug that it is.
std::string to_terminal(const Bucket& bucket);

/// Its stacks, a frame to a line; empty if it has none.
std::string stacks_of(const Bucket& bucket);

/// As in "reproduced 7 of 10, flaky".
std::string rate_of(const Reproducer& item);

/// Lines of at most 100 characters where words allow, each starting with `margin`.
std::string wrapped(std::string_view text, std::string_view margin);

/// Columns, each as wide as its widest cell.
std::string to_columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace cllife

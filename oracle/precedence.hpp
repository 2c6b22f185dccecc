#pragma once

#include <span>
#include <vector>

#include "oracle/order.hpp"

namespace cllife {

/// Whether the chosen clauses of an order with no trace can hold together with `asked`: they can if their moments form
/// no cycle. Then `witness` is put in the order of a schedule. Otherwise the core is the plainest chain against the
/// first of `asked`. It is unsettled if the answer depends on racing calls that take effect out of turn.
Solution solve_by_precedence(const Order& order, Clauses clauses, std::span<const Constraint> asked,
                             std::vector<Moment>& witness);

}  // namespace cllife

#pragma once

// A campaign keeps one finding for each signature and driver.

#include <string>
#include <vector>

#include "minimize/minimizer.hpp"
#include "report/summary.hpp"

namespace cllife {

/// With its signature, and the name and title that follow from that.
Bucket bucket_of(Confirmed confirmed);

/// `name`, or one like it that no bucket has.
std::string unused_name(std::string name, const std::vector<Bucket>& buckets);

/// Adds `shape` to a case, unless it has it or has too many.
bool add_shape(Reproducer& item, const Program& shape);
/// Makes one finding of two with one signature, with the shapes of both that were reproduced. It takes the reproducer
/// of `other` if that is the better one, or if `replace` says so, and then gives true.
bool absorb(Bucket& kept, Bucket other, bool replace = false);

}  // namespace cllife

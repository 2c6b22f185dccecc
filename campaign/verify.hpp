#pragma once

#include "minimize/minimizer.hpp"

namespace cllife {

/// Whether a finding shows on the minimizer's driver, whatever is known. It gets as many fresh processes as its own
/// rate calls for.
Retest verify_finding(const Reproducer& item, Minimizer& minimizer);

}  // namespace cllife

#pragma once

#include "fuzz/investigator.hpp"

namespace cllife {

/// Whether a finding shows on the investigator's driver, whatever is known. It gets as many fresh processes as its own
/// rate calls for.
Retest verify_finding(const Case& item, Investigator& investigator);

}  // namespace cllife

#pragma once

#include "model/program.hpp"

namespace cllife {

/// The call that gives up one reference to `object`, or frees it if it is an allocation.
Op release_of(const Listing& program, Id object);

}  // namespace cllife

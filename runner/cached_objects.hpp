#pragma once

#include "model/machine.hpp"

namespace cllife {

/// The context and the program of a plan for which a worker context's warm ones may stand in, since the plan cannot
/// tell.
struct CachedObjects {
  Id context = Id::none;
  Id program = Id::none;
};
CachedObjects cached_objects(const Machine& plan);

}  // namespace cllife

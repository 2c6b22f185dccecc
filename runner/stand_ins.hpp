#pragma once

#include "model/machine.hpp"

namespace cllife {

/// The context and the program of a plan for which a station's warm ones may stand in, since the plan cannot tell.
struct StandIns {
  Id context = Id::none;
  Id program = Id::none;
};
StandIns stand_ins(const Machine& plan);

}  // namespace cllife

#pragma once

#include "model/id_set.hpp"

namespace cllife {

/// What a thread or a command can be sure of, under every schedule: static happens-before.
struct HappensBefore {
  IdSet returned;  ///< Calls that have returned.
  IdSet done;      ///< Commands and user events that are complete, and callbacks that have begun.
  IdSet flushed;   ///< Commands that will be submitted with no further call.

  HappensBefore& operator|=(const HappensBefore& other) {
    returned |= other.returned;
    done |= other.done;
    flushed |= other.flushed;
    return *this;
  }
};

}  // namespace cllife

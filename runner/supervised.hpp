#pragma once

#include "runner/board.hpp"

namespace cllife {

/// Makes this process die with its supervisor, and leave the signal and the driver's frames on the board if it crashes.
void serve_supervisor(Board& board);

}  // namespace cllife

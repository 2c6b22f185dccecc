#pragma once

#include "runner/board.hpp"

namespace cllife {

/// Makes this process die with its supervisor, and leave on the board how and where it crashes or hangs.
void serve_supervisor(Board& board);

}  // namespace cllife

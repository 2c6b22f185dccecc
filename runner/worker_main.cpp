// Runs the programs that a Runner puts on the board, one for each request.

#include <sys/socket.h>

#include <iostream>
#include <thread>

#include "model/text.hpp"
#include "runner/executor.hpp"
#include "runner/shared.hpp"

namespace {

using namespace cllife;

/// Made before any driver is loaded, and so destroyed after the driver's own static objects.
const struct AfterMain {
  ~AfterMain() { Executor::run_exit_blocks(); }
} after_main;

[[noreturn]] void serve() {
  const Shared<Board> board{Descriptor(board_descriptor)};
  Station::serve_supervisor(*board);
  Station station(*board);
  std::string text;
  Machine plan;
  for (char request = 0; send(line_descriptor, "!", 1, MSG_NOSIGNAL) == 1 && recv(line_descriptor, &request, 1, 0) == 1;) {
    if (text != board->request.get()) {
      text = board->request.get();
      plan = admit(parse_program(text), station.platform().driver.support);
    }
    Executor(station, plan, false).run();
    // A crash in what is still running belongs to this program, not to the next.
    if (plan.leaves_work_behind()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    board->phase = Board::Phase::idle;
  }
  _exit(0);
}

}  // namespace

int main() {
  try {
    serve();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    _exit(2);
  }
}

// Runs the programs that a Runner puts on the board, one for each request.

#include <dlfcn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <filesystem>
#include <iostream>
#include <thread>

#include "model/text.hpp"
#include "runner/executor.hpp"
#include "runner/shared.hpp"
#include "runner/supervised.hpp"

namespace {

using namespace cllife;

/// Made before any driver is loaded, and so destroyed after the driver's own static objects.
const struct AfterMain {
  ~AfterMain() { Executor::run_exit_blocks(); }
} after_main;

size_t count_of(const char* folder) {
  return static_cast<size_t>(std::ranges::distance(std::filesystem::directory_iterator(folder)));
}

/// Loading a driver's libraries takes most of a worker's start, so a nursery does it once and forks workers. It returns
/// in each of them. A driver that has started a thread or opened a file by then cannot be forked, and gets no nursery.
void be_nursery(Board& board) {
  const size_t files = count_of("/proc/self/fd");
  {
    const KeepSignalHandlers handlers;
    cl_uint platforms = 0;
    clGetPlatformIDs(0, nullptr, &platforms);
  }
  if (count_of("/proc/self/task") != 1 || count_of("/proc/self/fd") != files) return;
  for (char request = asks_for_child; true;) {
    if (request == asks_for_child) {
      const pid_t child = checked(fork(), "fork");
      if (child == 0) {
        board.child = getpid();
        return serve_supervisor(board);
      }
      int status = 0;
      waitpid(child, &status, 0);
      board.child_status = status;
      send(line_descriptor, &says_child_ended, 1, MSG_NOSIGNAL);
    }
    if (recv(line_descriptor, &request, 1, 0) != 1) _exit(0);
  }
}

/// Says why the loader cannot use a driver's library, which it keeps to itself.
int explain_library(const char* name) {
  const void* library = dlopen(name, RTLD_NOW);
  if (library == nullptr) std::cerr << dlerror() << '\n';
  return static_cast<int>(library == nullptr);
}

[[noreturn]] void serve(Station& station) {
  Board& board = station.board();
  std::string text;
  Machine plan;
  for (char request = 0;
       send(line_descriptor, &says_done, 1, MSG_NOSIGNAL) == 1 && recv(line_descriptor, &request, 1, 0) == 1;) {
    if (text != board.request.get()) {
      text = board.request.get();
      plan = admit(parse_program(text), station.platform().driver.support);
    }
    station.impose(board.schedule);
    Executor(station, plan, false).run();
    // A crash in what is still running belongs to this program, not to the next.
    if (plan.leaves_work_behind()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    board.phase = Board::Phase::idle;
  }
  _exit(0);
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): the supervisor learns more from an exception that is not caught.
int main(int argc, char** argv) {
  const std::string_view mode = argc > 1 ? argv[1] : "";
  if (mode == "--load" && argc > 2) _exit(explain_library(argv[2]));
  std::optional<Shared<Board>> board;
  std::optional<Station> station;
  try {
    serve_supervisor(*board.emplace(Descriptor(board_descriptor)));
    if (mode == "--nursery") be_nursery(**board);
    station.emplace(**board);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    _exit(2);
  }
  serve(*station);
}

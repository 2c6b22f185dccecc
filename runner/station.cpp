#include "runner/station.hpp"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cstring>

#include "model/payload.hpp"
#include "model/text.hpp"
#include "runner/shared.hpp"

namespace cllife {
namespace {

constexpr size_t arena_size = size_t{64} << 20;

Board* crash_board = nullptr;  // For the signal handler.

/// Keeps the frames of the driver: those of libc and of cllife say nothing about the cause.
void on_fatal_signal(int signal) {
  int none = 0;
  if (!crash_board->signal.compare_exchange_strong(none, signal)) {
    while (true) pause();
  }
  std::array<void*, 48> addresses{};
  const int depth = backtrace(addresses.data(), static_cast<int>(addresses.size()));
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&on_fatal_signal), &self);
  auto& frames = crash_board->frames;
  for (void* address : std::span(addresses.data(), static_cast<size_t>(depth))) {
    Dl_info where{};
    if (dladdr(address, &where) == 0 || where.dli_fbase == self.dli_fbase ||
        std::strstr(where.dli_fname, "/libc.so") != nullptr)
      continue;
    const char* slash = std::strrchr(where.dli_fname, '/');
    const size_t room = frames.bytes.size() - frames.size;
    const size_t size =
        fmt::format_to_n(frames.bytes.data() + frames.size, room, "{}+{:#x}{}{}\n",
                         slash != nullptr ? slash + 1 : where.dli_fname,
                         static_cast<char*>(address) - static_cast<char*>(where.dli_fbase),
                         where.dli_sname != nullptr ? " " : "", where.dli_sname != nullptr ? where.dli_sname : "")
            .size;
    if (size > room) break;
    frames.size += static_cast<uint32_t>(size);
  }
  _exit(128 + signal);
}

Platform open_platform(Board& board) {
  // A slow native kernel and a poll sleep for less than the default slack. The driver's threads inherit this.
  prctl(PR_SET_TIMERSLACK, 1000UL);
  const char* position = std::getenv("CLLIFE_PLATFORM");
  auto platform = Platform::open(position != nullptr ? std::strtoul(position, nullptr, 10) : 0, board.platforms);
  if (!platform) throw std::runtime_error("no OpenCL driver was found; on Debian, install the package pocl-opencl-icd");
  return std::move(*platform);
}

/// Runs `work` with the watchdog's long patience.
template <typename Work>
void prepare(Board& board, const Work& work) {
  const Board::Phase before = board.phase.exchange(Board::Phase::preparing);
  work();
  board.phase = before;
}

}  // namespace

void Station::serve_supervisor(Board& board) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  pollfd line{line_descriptor, 0, 0};
  if (poll(&line, 1, 0) != 0) _exit(1);  // It was gone before that took effect.
  for (int descriptor : {board_descriptor, line_descriptor, extra_descriptor}) fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);

  crash_board = &board;
  std::array<void*, 1> frame{};
  backtrace(frame.data(), 1);  // The first call loads a library, which a handler cannot.
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  for (int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP}) sigaction(signal, &action, nullptr);
}

Station::Station(Board& board)
    : board_(board),
      platform_(open_platform(board)),
      arena_(static_cast<std::byte*>(
          mmap(nullptr, arena_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  checked(static_cast<void*>(arena_) == MAP_FAILED ? -1 : 0, "mmap");
  Trace description;
  description.driver = platform_.driver;
  board.header.set(to_text(description));
  board.root_device = reinterpret_cast<uint64_t>(platform_.device);
}

void Station::impose(Schedule wanted, const std::function<int()>& processor) {
  if (wanted == Schedule::parallel) confinement_.reset();
  if (wanted != schedule()) confinement_.emplace(processor());
}

uint32_t* Station::host_memory(size_t size) {
  const size_t alignment = std::min(size, payload::upper_offset);
  arena_used_ = (arena_used_ + alignment - 1) / alignment * alignment;
  if (arena_used_ + size > arena_size) arena_used_ = 0;
  return reinterpret_cast<uint32_t*>(arena_ + std::exchange(arena_used_, arena_used_ + size));
}

std::string_view Station::binary() {
  if (board_.binary.size == 0 && warm_context() != nullptr) {
    prepare(board_, [&] {
      const std::string bytes = compile_kernels(context_);
      if (bytes.size() <= board_.binary.bytes.size()) board_.binary.set(bytes);
    });
  }
  return board_.binary.get();
}

cl_context Station::warm_context() {
  if (context_ != nullptr) return context_;
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(platform_.platform), 0};
  prepare(board_, [&] {
    const KeepSignalHandlers handlers;
    context_ = clCreateContext(properties.data(), 1, &platform_.device, nullptr, nullptr, nullptr);
  });
  return context_;
}

cl_program Station::warm_program() {
  if (program_ != nullptr || binary().empty() || warm_context() == nullptr) return program_;
  const size_t size = binary().size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary().data());
  prepare(board_, [&] {
    const KeepSignalHandlers handlers;
    cl_program program = clCreateProgramWithBinary(context_, 1, &platform_.device, &size, &bytes, nullptr, nullptr);
    if (program != nullptr && clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr) == CL_SUCCESS)
      program_ = program;
  });
  return program_;
}

void Station::forget_warm_objects() {
  context_ = nullptr;
  program_ = nullptr;
}

}  // namespace cllife

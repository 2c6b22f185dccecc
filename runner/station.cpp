#include "runner/station.hpp"

#include <sys/prctl.h>

#include "model/payload.hpp"
#include "model/text.hpp"
#include "runner/shared.hpp"

namespace cllife {
namespace {

constexpr size_t arena_size = size_t{64} << 20;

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
  if (wanted == Schedule::host_first && !confinement_) confinement_.emplace(processor());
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

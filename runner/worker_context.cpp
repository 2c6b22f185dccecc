#include "runner/worker_context.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>

#include <sstream>

#include "model/payload.hpp"
#include "model/text.hpp"
#include "runner/leaks.hpp"
#include "runner/shared.hpp"
#include "support/escape.hpp"
#include "support/spawn.hpp"

namespace cllife {
namespace {

constexpr size_t arena_size = size_t{64} << 20;

Platform open_platform(TraceBuffer& trace_buffer) {
  // A slow native kernel and a poll sleep for less than the default slack. The driver's threads inherit this.
  prctl(PR_SET_TIMERSLACK, 1000UL);
  const char* position = std::getenv("CLLIFE_PLATFORM");
  std::vector<size_t> chosen;
  std::istringstream numbers(variable("CLLIFE_DEVICES"));
  for (std::string number; std::getline(numbers, number, ',');) chosen.push_back(std::stoul(number));
  auto platform =
      Platform::open(position != nullptr ? std::strtoul(position, nullptr, 10) : 0, trace_buffer.platforms, chosen);
  if (!platform) throw std::runtime_error("no OpenCL driver was found; on Debian, install the package pocl-opencl-icd");
  return std::move(*platform);
}

/// Runs `work` with the watchdog's long patience.
template <typename Work>
void prepare(TraceBuffer& trace_buffer, const Work& work) {
  const TraceBuffer::Phase before = trace_buffer.phase.exchange(TraceBuffer::Phase::preparing);
  work();
  trace_buffer.phase = before;
}

}  // namespace

WorkerContext::WorkerContext(TraceBuffer& trace_buffer)
    : trace_buffer_(trace_buffer),
      platform_(open_platform(trace_buffer)),
      arena_(static_cast<std::byte*>(
          mmap(nullptr, arena_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
  checked(static_cast<void*>(arena_) == MAP_FAILED ? -1 : 0, "mmap");
  // Most workers of the minimizer never get beyond the first pages.
  constexpr size_t huge_page = size_t{2} << 20;
  madvise(arena_ + huge_page / 8, arena_size - huge_page / 8, MADV_HUGEPAGE);
  count_heap_blocks(trace_buffer.allocated_sizes);
  Trace description;
  description.driver = platform_.driver;
  trace_buffer.header.set(to_text(description));
  trace_buffer.root_device = reinterpret_cast<uint64_t>(platform_.devices.front());
  trace_buffer.device_names.set(
      fmt::format("{}", fmt::join(platform_.device_names | std::views::transform(escape::line), "\n")));
}

void WorkerContext::impose(Schedule wanted, const std::function<int()>& processor) {
  const bool one_processor = wanted.sort == Schedule::host_first || wanted.sort == Schedule::seeded;
  if (!one_processor) confinement_.reset();
  if (one_processor && !confinement_) confinement_.emplace(processor());
  schedule_ = confinement_ && confinement_->holds() ? wanted : Schedule::parallel;
}

uint32_t* WorkerContext::host_memory(size_t size) {
  const size_t alignment = size > payload::cell ? payload::alignment : payload::cell;
  arena_used_ = (arena_used_ + alignment - 1) / alignment * alignment;
  if (arena_used_ + size > arena_size) arena_used_ = 0;
  return reinterpret_cast<uint32_t*>(arena_ + std::exchange(arena_used_, arena_used_ + size));
}

cl_context WorkerContext::create_context(size_t device) const {
  const KeepSignalHandlers handlers;
  const std::array<cl_context_properties, 3> properties{CL_CONTEXT_PLATFORM,
                                                        reinterpret_cast<cl_context_properties>(platform_.platform), 0};
  return clCreateContext(properties.data(), 1, &platform_.devices.at(device), nullptr, nullptr, nullptr);
}

std::string_view WorkerContext::binary(size_t device) {
  auto& kept = trace_buffer_.binaries.at(device);
  if (kept.size == 0) {
    prepare(trace_buffer_, [&] {
      cl_context context = create_context(device);
      if (context == nullptr) return;
      const std::string bytes = compile_kernels(context);
      if (bytes.size() <= kept.bytes.size()) kept.set(bytes);
      clReleaseContext(context);
    });
  }
  return kept.get();
}

cl_context WorkerContext::warm_context() {
  if (context_ == nullptr) prepare(trace_buffer_, [&] { context_ = create_context(0); });
  return context_;
}

cl_program WorkerContext::warm_program() {
  if (program_ != nullptr || warm_context() == nullptr || binary(0).empty()) return program_;
  const size_t size = binary(0).size();
  const auto* bytes = reinterpret_cast<const unsigned char*>(binary(0).data());
  prepare(trace_buffer_, [&] {
    const KeepSignalHandlers handlers;
    cl_program program =
        clCreateProgramWithBinary(context_, 1, platform_.devices.data(), &size, &bytes, nullptr, nullptr);
    if (program != nullptr && clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr) == CL_SUCCESS)
      program_ = program;
  });
  return program_;
}

void WorkerContext::forget_warm_objects() {
  context_ = nullptr;
  program_ = nullptr;
}

}  // namespace cllife

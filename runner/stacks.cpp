#include "runner/stacks.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <mutex>
#include <ranges>

#include "watch/symbols.hpp"

namespace cllife {
namespace {

auto lines_of(std::string_view text) {
  return text | std::views::split('\n') | std::views::transform([](auto line) { return std::string_view(line); });
}

std::string_view trimmed(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return line.substr(0, line.find_last_not_of(": ") + 1);
}

/// Several where calls were inlined, and none if the line is no frame.
std::vector<StackFrame> frames_in(std::string_view line) {
  line = trimmed(line);
  const size_t open = line.find(" (");
  const size_t plus = line.rfind("+0x");
  if (!line.starts_with('#') || plus == std::string_view::npos || open > plus) return {};
  uint64_t offset = 0;
  std::from_chars(line.data() + plus + 3, line.data() + line.size(), offset, 16);
  return frames_at(line.substr(open + 2, plus - open - 2), offset);
}

}  // namespace

std::vector<StackFrame> frames_at(const std::filesystem::path& module, uint64_t offset) {
  // Reading a driver's debug information takes longer than finding a crash again, so all jobs share it.
  static std::mutex mutex;
  static watch::Symbols symbols;
  const std::scoped_lock lock(mutex);
  std::vector<StackFrame> frames;
  for (const watch::Frame& frame : symbols.at(module, offset + 1))
    frames.push_back({frame.function, frame.file, frame.line, module.filename(), offset});
  return frames;
}

std::vector<Backtrace> parse_stacks(std::string_view text) {
  std::vector<Backtrace> stacks(1);
  for (std::string_view line : lines_of(text)) {
    if (trimmed(line).starts_with('#')) {
      stacks.back().frames.append_range(frames_in(line));
    } else if (!trimmed(line).empty()) {
      if (!stacks.back().frames.empty()) stacks.emplace_back();
      stacks.back().what = trimmed(line);
    }
  }
  if (stacks.back().frames.empty()) stacks.pop_back();
  return stacks;
}

std::string with_symbols(std::string_view text) {
  std::string result;
  for (std::string_view line : lines_of(text)) {
    const std::vector<StackFrame> frames = frames_in(line);
    if (frames.empty()) result.append(line).push_back('\n');
    for (const StackFrame& frame : frames)
      result += fmt::format("{} {}\n", line.substr(0, line.find(" (")), to_text(frame));
  }
  if (!result.empty()) result.pop_back();
  return result;
}

std::string_view last_report(std::string_view output) {
  size_t start = 0;
  for (std::string_view line : lines_of(output)) {
    const bool heads = line.contains("Sanitizer: ") && (line.contains("ERROR: ") || line.contains("WARNING: "));
    if (heads || line.contains(": runtime error: ")) start = static_cast<size_t>(line.data() - output.data());
  }
  return output.substr(start);
}

CodeOwner owner_of(const StackFrame& frame) {
  constexpr auto system =
      std::to_array<std::string_view>({"libc.so", "libm.so", "libpthread.so", "ld-linux", "linux-vdso", "libstdc++.so",
                                       "libgcc_s.so", "libasan.so", "libtsan.so", "libubsan.so", "libclang_rt.",
                                       "libfmt.so", "libabsl_", "libsimdjson.so", "libz3.so", "libcllife_hooks.so"});
  if (frame.module == "cllife-worker" || frame.module == "cllife-fuzzer") return CodeOwner::cllife;
  const auto is_in = [&](std::string_view library) { return frame.module.starts_with(library); };
  return std::ranges::any_of(system, is_in) ? CodeOwner::system : CodeOwner::driver;
}

}  // namespace cllife

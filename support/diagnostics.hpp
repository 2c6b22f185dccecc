#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <string>
#include <vector>

namespace cllife {

struct StackFrame {
  std::string function;  ///< Empty where it is not known, like `file`.
  std::string file;
  unsigned line = 0;
  std::string module;   ///< The library's name, without its folder.
  uint64_t offset = 0;  ///< Of a byte of the instruction, as addr2line wants it.
};

/// As in "libpocl.so.2+0x291a7 POclReleaseEvent at lib/CL/clReleaseEvent.c:41".
inline std::string to_text(const StackFrame& frame) {
  return fmt::format("{}+{:#x}{}{}{}", frame.module, frame.offset, frame.function.empty() ? "" : " ", frame.function,
                     frame.file.empty() ? "" : fmt::format(" at {}:{}", frame.file, frame.line));
}

struct Backtrace {
  std::string what;                     ///< As in "main thread" or "freed by thread T0 here".
  std::vector<StackFrame> frames = {};  ///< Innermost first.
};

/// What a worker's process showed of a failure, beyond its trace.
struct Diagnostics {
  /// That of a crash, those of a sanitizer's report, or one for each thread of a hang.
  std::vector<Backtrace> stacks;
  std::string output;  ///< The end of what the driver printed, with a sanitizer's whole report.
};

}  // namespace cllife

#pragma once

// Reads the stacks that a worker leaves behind, and names their frames from the files on this machine.

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "support/diagnostics.hpp"

namespace cllife {

/// Of an instruction in a library: one frame, or several, innermost first, where calls were inlined.
std::vector<StackFrame> frames_at(const std::filesystem::path& module, uint64_t offset);
/// The stacks in `text`: runs of lines like "#0 (/lib/x.so+0x1f)", each after a line that says what it is. Workers and
/// sanitizers both write them so.
std::vector<Backtrace> parse_stacks(std::string_view text);
/// `text` with each such line symbolized.
std::string with_symbols(std::string_view text);
/// The last report of a sanitizer in `output`, or all of it if there is none.
std::string_view last_report(std::string_view output);

enum class CodeOwner : uint8_t { system, cllife, driver };
/// The system has the C and C++ libraries, the sanitizers and what else cllife links. Layers count as the driver.
CodeOwner owner_of(const StackFrame& frame);

}  // namespace cllife

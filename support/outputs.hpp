#pragma once

// The one rule for the files that a user tells a command to write: it never replaces one of its inputs, nor a file
// that holds anything but the kind of thing that is being written.

#include <filesystem>
#include <string_view>
#include <vector>

namespace cllife {

/// A kind of file, which is recognized by a mark near its start.
struct FileKind {
  std::string_view name;  ///< For messages, with its article.
  std::string_view mark;  ///< A regular expression.
};

namespace file_kind {
inline constexpr FileKind trace{"a trace", R"(^\s*\{\s*"cllife_trace"\s*:)"};
inline constexpr FileKind survey{"a survey", R"(^\s*\{\s*"cllife_survey"\s*:)"};
inline constexpr FileKind watch_json{"the JSON of cllife watch", R"(^\s*\{\s*"cllife_watch"\s*:)"};
inline constexpr FileKind sarif{"a SARIF log of cllife", R"(^\s*\{[^]*sarif-2\.1\.0[^]*"name"\s*:\s*"cllife")"};
}  // namespace file_kind

struct Output {
  std::filesystem::path path;  ///< Empty if the user did not ask for it.
  FileKind kind;
};

/// Call it before any work starts. Throws InputError if an output is one of `inputs` or another output, under any
/// name; if it exists, is not empty and is of another kind; or if it cannot be written. Devices, pipes and this
/// process's standard output and error are fine. Inputs that are empty or do not exist are ignored. It changes nothing.
void check_outputs(const std::vector<Output>& outputs, const std::vector<std::filesystem::path>& inputs);

/// Throws InputError if one of `inputs` is `folder` or lies in it.
void check_holds_no_input(const std::filesystem::path& folder, const std::vector<std::filesystem::path>& inputs);

}  // namespace cllife

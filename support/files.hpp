#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "model/error.hpp"

namespace cllife {

namespace fs = std::filesystem;

/// Throws InputError, with the path and the cause, if the file cannot be read or is larger than `limit` bytes.
std::string read_file(const fs::path& path, size_t limit = size_t{16} << 20);

/// Reads a file with `parse`, and names it in any InputError.
template <typename Parse>
auto parse_file(const fs::path& path, const Parse& parse) {
  const std::string text = read_file(path);
  return in_file(path, [&] { return parse(text); });
}

/// Replaces a file in one step, so that no kill or full disk leaves half of it. What is not a plain file, such as
/// /dev/stdout, is written in place. Throws std::system_error.
void write_file(const fs::path& path, std::string_view contents);

/// `stdout` or `stderr`, if `path` names where that leads; otherwise null.
FILE* standard_stream_at(const fs::path& path);

/// What a name ends in while `write_file` is at work on it.
inline constexpr std::string_view unfinished_suffix = ".unfinished";

/// A program or library that was built or installed beside this one.
fs::path part_path(std::string_view name);
/// A file or folder of the corpus that was installed beside this program.
fs::path data_path(std::string_view name);

}  // namespace cllife

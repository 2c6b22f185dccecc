#include "support/outputs.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <regex>

#include "support/files.hpp"

namespace cllife {
namespace {

[[noreturn]] void refuse(const fs::path& path, std::string_view why) {
  throw InputError(fmt::format("{}: {}", path.string(), why));
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(fs::absolute(path), ignored);
}

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

bool is_of_kind(const fs::path& path, const FileKind& kind) {
  std::array<char, 512> start{};
  std::ifstream in(path, std::ios::binary);
  in.read(start.data(), start.size());
  return std::regex_search(start.data(), start.data() + in.gcount(), std::regex(kind.mark.begin(), kind.mark.end()));
}

void require_writable(const fs::path& output, const fs::path& place) {
  if (access(place.c_str(), W_OK) != 0) refuse(output, fmt::format("cannot be written: {}", std::strerror(errno)));
}

}  // namespace

void check_outputs(const std::vector<Output>& outputs, const std::vector<fs::path>& inputs) {
  std::vector<fs::path> taken;
  for (const auto& [path, kind] : outputs) {
    if (path.empty()) continue;
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    if (fs::is_directory(status)) refuse(path, "this is a folder, and a file is to be written");
    if (fs::is_other(status)) continue;
    if (std::ranges::any_of(inputs, [&](const fs::path& input) { return is_same_file(input, path); }))
      refuse(path, "this is an input, and cllife does not write over it");
    if (standard_stream_at(path) != nullptr) continue;
    const fs::path real = resolved(path);
    if (std::ranges::any_of(taken, [&](const fs::path& other) { return other == real || is_same_file(other, real); }))
      refuse(path, "two outputs have this name");
    taken.push_back(real);
    if (fs::exists(status)) {
      if (!fs::is_empty(path) && !is_of_kind(path, kind))
        refuse(path, fmt::format("this is not {}, and cllife leaves it alone", kind.name));
      require_writable(path, path);
    }
    require_writable(path, real.parent_path() / ".");
  }
}

void check_holds_no_input(const fs::path& folder, const std::vector<fs::path>& inputs) {
  for (const fs::path& input : inputs) {
    if (input.empty()) continue;
    for (fs::path place = resolved(input); place.has_relative_path(); place = place.parent_path()) {
      if (is_same_file(place, folder))
        refuse(folder, fmt::format("this holds the input {}, and cllife does not write over it", input.string()));
    }
  }
}

}  // namespace cllife

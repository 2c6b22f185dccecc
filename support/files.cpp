#include "support/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <fstream>

#include "model/error.hpp"

namespace cllife {
namespace {

/// Programs are in bin/, parts in lib/cllife/.
fs::path prefix() {
  const fs::path folder = fs::canonical("/proc/self/exe").parent_path();
  return folder.string().ends_with(CLLIFE_PARTS) ? folder.parent_path().parent_path() : folder.parent_path();
}

bool write_all(const fs::path& path, std::string_view contents) {
  std::ofstream out(path, std::ios::binary);
  out.write(contents.data(), static_cast<std::streamsize>(contents.size()));
  out.close();
  return out.good();
}

}  // namespace

std::string read_file(const fs::path& path, size_t limit) {
  std::ifstream in(path, std::ios::binary);
  std::string contents;
  std::array<char, 16384> chunk;
  while (in.read(chunk.data(), chunk.size()) || in.gcount() > 0) {
    contents.append(chunk.data(), static_cast<size_t>(in.gcount()));
    if (contents.size() > limit)
      throw InputError(fmt::format("{}: larger than the limit of {} bytes", path.string(), limit));
  }
  if (!in.eof()) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  return contents;
}

void write_file(const fs::path& path, std::string_view contents) {
  const fs::file_status status = fs::symlink_status(path);
  const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
  const fs::path target =
      in_place ? path : fs::path(fmt::format("{}.{}{}", path.string(), gettid(), unfinished_suffix));
  if (!write_all(target, contents)) {
    const int cause = errno;
    if (!in_place) unlink(target.c_str());
    throw std::system_error(cause, std::generic_category(), "cannot write " + path.string());
  }
  if (!in_place) fs::rename(target, path);
}

fs::path part_path(std::string_view name) { return prefix() / CLLIFE_PARTS / name; }

fs::path data_path(std::string_view name) { return prefix() / CLLIFE_DATA / name; }

}  // namespace cllife

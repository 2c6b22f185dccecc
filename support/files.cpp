#include "support/files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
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

FILE* standard_stream_at(const fs::path& path) {
  struct stat named{};
  if (stat(path.c_str(), &named) != 0) return nullptr;
  for (FILE* stream : {stdout, stderr}) {
    struct stat open{};
    if (fstat(fileno(stream), &open) == 0 && open.st_dev == named.st_dev && open.st_ino == named.st_ino) return stream;
  }
  return nullptr;
}

void write_file(const fs::path& path, std::string_view contents) {
  // To open it again would empty the log that it is being added to.
  if (FILE* stream = standard_stream_at(path)) {
    if (std::fwrite(contents.data(), 1, contents.size(), stream) != contents.size() || std::fflush(stream) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
    return;
  }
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

#include "fuzz/edge_table.hpp"

#include <dlfcn.h>
#include <link.h>

#include "runner/stacks.hpp"

namespace cllife {

void EdgeTable::set(size_t edge, const void* code) {
  dl_find_object found{};
  if (_dl_find_object(const_cast<void*>(code), &found) != 0) return;
  const std::string_view path = found.dlfo_link_map->l_name;
  const std::span known(paths_.data(), std::min<size_t>(path_count_, most_libraries));
  auto library = static_cast<size_t>(std::ranges::find(known, path, &Text<1024>::get) - known.begin());
  if (library == known.size()) {
    library = path_count_++;
    if (library >= most_libraries) return;
    paths_[library].set(path);
  }
  libraries_[edge] = static_cast<uint8_t>(library);
  offsets_[edge] = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(code) - found.dlfo_link_map->l_addr);
}

std::map<std::string, std::pair<uint32_t, uint32_t>> EdgeTable::by_file(const DriverSignal& signal) const {
  std::map<std::string, std::pair<uint32_t, uint32_t>> files;
  for (size_t edge = 0; path_count_ != 0 && edge < edge_count; ++edge) {
    if (!has(edge)) continue;
    // What is inlined from a header counts for the function that it is in.
    const std::string file =
        frames_at(std::string(paths_[libraries_[edge] % most_libraries].get()), offsets_[edge]).back().file;
    if (file.empty()) continue;
    auto& [reached, all] = files[file];
    reached += static_cast<uint32_t>(signal.is_reached(static_cast<Signal>(place_count + edge)));
    ++all;
  }
  return files;
}

}  // namespace cllife

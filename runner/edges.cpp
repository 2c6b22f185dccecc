#include "runner/edges.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <gelf.h>
#include <link.h>

#include <algorithm>
#include <cstring>
#include <memory>

#include "support/descriptor.hpp"

namespace cllife {

Edges::Edges() {
  elf_version(EV_CURRENT);
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t /*size*/, void* self) {
        static_cast<Edges*>(self)->add_library(library->dlpi_name, library->dlpi_addr);
        return 0;
      },
      this);
  auto* traced = static_cast<TracedEdges*>(dlsym(RTLD_DEFAULT, "cllife_traced_edges"));
  if (traced != nullptr && traced->used) regions_.push_back({traced->counters, traced->addresses, 1});
  for (const Region& region : regions_) size_ += region.counters.size();
}

// clang's counters are announced to libFuzzer, which tells nobody, so they are found by their sections.
void Edges::add_library(const char* path, uintptr_t base) {
  const Descriptor file(open(path, O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(file.get(), ELF_C_READ, nullptr), elf_end);
  size_t names = 0;
  if (!elf || elf_getshdrstrndx(elf.get(), &names) != 0) return;
  Region region{{}, nullptr, 2};  // Each address is followed by flags.
  size_t listed = 0;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header{};
    gelf_getshdr(section, &header);
    const char* found = elf_strptr(elf.get(), names, header.sh_name);
    const std::string_view name = found != nullptr ? found : "";
    if (name == "__sancov_cntrs") region.counters = {reinterpret_cast<uint8_t*>(base + header.sh_addr), header.sh_size};
    if (name != "__sancov_pcs") continue;
    region.addresses = reinterpret_cast<const void* const*>(base + header.sh_addr);
    listed = header.sh_size / (region.stride * sizeof(void*));
  }
  if (listed != region.counters.size()) region.addresses = nullptr;
  if (!region.counters.empty()) regions_.push_back(region);
}

void Edges::add_passed(std::vector<uint32_t>& edges) const {
  uint32_t first = 0;
  for (const Region& region : regions_)
    add_nonzero(region.counters, std::exchange(first, first + region.counters.size()), edges);
}

void Edges::clear() const {
  for (const Region& region : regions_) std::ranges::fill(region.counters, 0);
}

const void* Edges::address(size_t edge) const {
  for (const Region& region : regions_) {
    if (edge < region.counters.size())
      return region.addresses != nullptr ? region.addresses[edge * region.stride] : nullptr;
    edge -= region.counters.size();
  }
  return nullptr;
}

void add_nonzero(std::span<const uint8_t> counters, uint32_t first, std::vector<uint32_t>& positions) {
  for (size_t start = 0; start < counters.size(); start += sizeof(uint64_t)) {
    const size_t end = std::min(start + sizeof(uint64_t), counters.size());
    uint64_t word = 1;
    if (end - start == sizeof word) std::memcpy(&word, &counters[start], sizeof word);
    for (size_t at = start; word != 0 && at < end; ++at) {
      if (counters[at] != 0) positions.push_back(first + static_cast<uint32_t>(at));
    }
  }
}

}  // namespace cllife

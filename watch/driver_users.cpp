#include "watch/driver_users.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>

#include <filesystem>
#include <fstream>
#include <memory>
#include <set>
#include <sstream>

#include "layer/wire.hpp"
#include "support/descriptor.hpp"

namespace cllife::watch {
namespace {

struct Status {
  std::string program;
  int parent = 0;
  bool is_bare_fork = false;  ///< It has not called `exec`, so its libraries are its parent's.
};

/// Throws nothing: any process may be gone by now.
std::string proc_file(int pid, const char* name) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/{}", pid, name)).rdbuf();
  return text.str();
}

Status status_of(int pid) {
  constexpr unsigned forked_without_exec = 0x40;
  const std::string text = proc_file(pid, "stat");
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (close == std::string::npos) return {};
  Status status{.program = text.substr(open + 1, close - open - 1)};
  std::string other;
  unsigned flags = 0;
  std::istringstream(text.substr(close + 1)) >> other >> status.parent >> other >> other >> other >> other >> flags;
  status.is_bare_fork = (flags & forked_without_exec) != 0;
  return status;
}

bool is_descendant(int pid) {
  while (pid > 1 && pid != getpid()) pid = status_of(pid).parent;
  return pid == getpid();
}

int own_pid_of(int pid) {
  const std::string text = proc_file(pid, "status");
  const size_t line = text.find("\nNSpid:");
  return line == std::string::npos ? pid : std::stoi(text.substr(text.rfind('\t', text.find('\n', line + 1))));
}

std::set<std::string> opencl_functions_of(const std::string& library) {
  std::set<std::string> names;
  elf_version(EV_CURRENT);
  const Descriptor file(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(elf.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type != SHT_DYNSYM) continue;
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(elf_getdata(section, nullptr), i, &symbol) != nullptr; ++i) {
      const char* name = symbol.st_shndx != SHN_UNDEF ? elf_strptr(elf.get(), header.sh_link, symbol.st_name) : nullptr;
      if (name != nullptr && std::string_view(name).starts_with("cl")) names.insert(name);
    }
  }
  return names;
}

}  // namespace

bool DriverUsers::is_driver(const std::string& library) {
  const auto [known, is_new] = drivers_.try_emplace(library);
  if (!is_new) return known->second;
  // cl_khr_icd asks a driver for one of these two. A loader has the second among all the rest.
  const auto names = opencl_functions_of(library);
  return known->second = names.contains("clIcdGetPlatformIDsKHR") ||
                         (names.contains("clGetExtensionFunctionAddress") && !names.contains("clCreateContext"));
}

void DriverUsers::examine(int pid) {
  // In this order, since it may call `exec` in between.
  const Status status = status_of(pid);
  if (status.is_bare_fork) return;
  bool has_driver = false;
  bool has_layer = false;
  std::istringstream maps(proc_file(pid, "maps"));
  for (std::string line; std::getline(maps, line);) {
    if (!line.contains(" r-xp ") || !line.contains(" /")) continue;
    has_layer |= line.ends_with(wire::layer_name);
    has_driver |= is_driver(line.substr(line.find(" /") + 1));
  }
  if (has_driver)
    found_[pid] = {status_of(pid).program, found_.contains(pid) ? found_[pid].own_pid : own_pid_of(pid), has_layer};
  if (has_driver && found_[pid].program.empty()) found_[pid].program = status.program;
}

void DriverUsers::look() {
  const auto now = Clock::now();
  std::map<int, Seen> alive;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", ignored)) {
    const auto pid = static_cast<int>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    if (pid <= 0 || pid == getpid()) continue;
    Seen& seen = alive[pid] = seen_.contains(pid) ? seen_[pid] : Seen{is_descendant(pid), now, now};
    if (!seen.is_descendant || now < seen.next || (found_.contains(pid) && found_[pid].has_layer)) continue;
    seen.next = now + std::min<Clock::duration>((now - seen.first) / 16, std::chrono::milliseconds(200));
    examine(pid);
  }
  seen_ = std::move(alive);
}

}  // namespace cllife::watch

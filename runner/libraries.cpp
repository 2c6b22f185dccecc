#include "runner/libraries.hpp"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <gelf.h>
#include <glob.h>

#include <cstring>
#include <memory>
#include <set>

#include "support/descriptor.hpp"
#include "support/files.hpp"

namespace cllife {
namespace {

/// What a shared library says to the dynamic linker. All is empty for a file that is none.
struct Linkage {
  std::vector<std::string> needed;
  std::string run_path;
  std::set<std::string> undefined;
  std::set<std::string> versions;  ///< That it defines.

  explicit Linkage(const fs::path& path) {
    elf_version(EV_CURRENT);
    const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    const std::unique_ptr<Elf, decltype(&elf_end)> elf(elf_begin(file.get(), ELF_C_READ_MMAP, nullptr), elf_end);
    for (Elf_Scn* section = nullptr; elf && (section = elf_nextscn(elf.get(), section)) != nullptr;) {
      GElf_Shdr header{};
      gelf_getshdr(section, &header);
      const auto text = [&](size_t offset) {
        const char* found = elf_strptr(elf.get(), header.sh_link, offset);
        return std::string(found != nullptr ? found : "");
      };
      GElf_Dyn entry{};
      for (int i = 0; header.sh_type == SHT_DYNAMIC && gelf_getdyn(elf_getdata(section, nullptr), i, &entry); ++i) {
        if (entry.d_tag == DT_NEEDED) needed.push_back(text(entry.d_un.d_val));
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
          run_path = absl::StrReplaceAll(text(entry.d_un.d_val), {{"$ORIGIN", path.parent_path().string()}});
      }
      GElf_Sym symbol{};
      for (int i = 0; header.sh_type == SHT_DYNSYM && gelf_getsym(elf_getdata(section, nullptr), i, &symbol); ++i) {
        if (symbol.st_shndx == SHN_UNDEF && GELF_ST_BIND(symbol.st_info) != STB_WEAK)
          undefined.insert(text(symbol.st_name));
        if (symbol.st_shndx == SHN_ABS) versions.insert(text(symbol.st_name));
      }
    }
  }

  bool wants(const std::string& prefix) const {
    const auto found = undefined.lower_bound(prefix);
    return found != undefined.end() && found->starts_with(prefix);
  }
};

/// `name` in the first of `folders` that has it; otherwise as it is, for the dynamic linker to find.
std::string locate(const std::string& name, const std::string& folders) {
  const std::vector<std::string> list = absl::StrSplit(folders, ':', absl::SkipEmpty());
  for (const fs::path folder : list) {
    if (std::error_code absent; !name.contains('/') && fs::exists(folder / name, absent)) return folder / name;
  }
  return name;
}

struct Sanitizer {
  const char* name;
  const char* short_name;
  const char* variable;
  const char* clang_runtime;
  const char* gcc_runtime;
  const char* defaults;  ///< The user's options come after these.
};

// Only one runtime can be in a process, and each of the first two includes the third.
constexpr auto sanitizers = std::to_array<Sanitizer>({
    {"AddressSanitizer", "asan", "ASAN_OPTIONS", "asan", "libasan.so.8",
     "detect_leaks=0:detect_odr_violation=0:allocator_may_return_null=1"},
    {"ThreadSanitizer", "tsan", "TSAN_OPTIONS", "tsan", "libtsan.so.2",
     // A report that was tolerated must not come back as the status of a program that exits.
     "exitcode=0:report_thread_leaks=0:report_signal_unsafe=0:second_deadlock_stack=1"},
    {"UndefinedBehaviorSanitizer", "ubsan", "UBSAN_OPTIONS", "ubsan_standalone", "libubsan.so.1",
     "print_stacktrace=1:report_error_type=1"},
});

/// gcc links its runtime to a library. clang leaves that to the program, so the newest of its own will have to do.
std::string runtime_for(const Sanitizer& sanitizer, const Linkage& linkage) {
  for (const std::string& name : linkage.needed) {
    if (name.starts_with(fmt::format("lib{}.", sanitizer.short_name)) ||
        name.starts_with(fmt::format("libclang_rt.{}", sanitizer.short_name)))
      return locate(name, variable("LD_LIBRARY_PATH") + ":" + linkage.run_path);
  }
  std::string newest;
  glob_t found{};
  glob(fmt::format("/usr/{{lib,lib64,local/lib}}/clang/*/lib/*/libclang_rt.{}{{,-*64}}.so", sanitizer.clang_runtime)
           .c_str(),
       GLOB_BRACE, nullptr, &found);
  for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) {
    if (strverscmp(path, newest.c_str()) > 0) newest = path;
  }
  globfree(&found);
  return newest.empty() ? sanitizer.gcc_runtime : newest;
}

/// A process has one C++ library, and the worker would load its own first. Empty if that one will do.
std::string newer_cxx_library(const fs::path& library) {
  for (fs::path folder = library.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (std::error_code absent; !fs::is_directory(folder / "conda-meta", absent)) continue;
    const fs::path theirs = folder / "lib/libstdc++.so.6";
    Dl_info ours{};
    dladdr(dlsym(RTLD_DEFAULT, "_ZSt9terminatev"), &ours);
    const bool suffices = std::ranges::includes(Linkage(ours.dli_fname != nullptr ? ours.dli_fname : "").versions,
                                                Linkage(theirs).versions);
    return suffices ? "" : theirs.string();
  }
  return "";
}

}  // namespace

std::vector<std::string> add_runtimes(const std::string& library, Environment& environment) {
  const fs::path path = locate(library, variable("LD_LIBRARY_PATH") + ":/usr/local/lib");
  const Linkage linkage(path);
  std::vector<std::string> names;
  std::vector<std::string> preloads;
  for (const Sanitizer& sanitizer : sanitizers) {
    // The supervisor symbolizes, once for all workers, and takes reports from their output.
    environment[sanitizer.variable] = fmt::format(
        "symbolize=0:{}:{}:print_summary=1:log_path=stderr:color=never:stack_trace_format='    #%n (%m+%o)'",
        sanitizer.defaults, variable(sanitizer.variable));
    if (!linkage.wants(fmt::format("__{}_", sanitizer.short_name))) continue;
    // A sanitized cllife has its runtime already.
    if (names.empty() && dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path") == nullptr)
      preloads.push_back(runtime_for(sanitizer, linkage));
    names.emplace_back(sanitizer.name);
  }
  environment["ASAN_OPTIONS"] += ":verify_asan_link_order=0";
  // Before a sanitizer's runtime, which has hooks of its own.
  if (linkage.wants("__sanitizer_cov_")) preloads.insert(preloads.begin(), part_path("libcllife_coverage.so"));
  if (std::string cxx = newer_cxx_library(path); !cxx.empty()) preloads.push_back(std::move(cxx));
  if (!preloads.empty())
    environment["LD_PRELOAD"] = fmt::format("{} {}", fmt::join(preloads, " "), variable("LD_PRELOAD"));
  return names;
}

}  // namespace cllife

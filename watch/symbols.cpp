#include "watch/symbols.hpp"

#include <cxxabi.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

namespace cllife::watch {
namespace {

constexpr Dwfl_Callbacks callbacks{dwfl_build_id_find_elf, dwfl_standard_find_debuginfo, dwfl_offline_section_address,
                                   nullptr};

std::string demangled(const char* name) {
  if (name == nullptr) return "";
  if (!std::string_view(name).starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&free)> plain(abi::__cxa_demangle(name, nullptr, nullptr, nullptr), free);
  return plain ? plain.get() : name;
}

const char* text_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formstring(dwarf_attr_integrate(&die, name, &attribute));
}

Dwarf_Word number_of(Dwarf_Die& die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&die, name, &attribute), &number);
  return number;
}

std::string function_of(Dwarf_Die& die) {
  const char* linkage_name = text_of(die, DW_AT_linkage_name);
  return demangled(linkage_name != nullptr ? linkage_name : text_of(die, DW_AT_name));
}

std::string path_of(Dwarf_Die& unit, const char* file) {
  if (file == nullptr) return "";
  const char* folder = text_of(unit, DW_AT_comp_dir);
  const bool is_rooted = folder != nullptr && *folder == '/';
  return (std::filesystem::path(is_rooted ? folder : "") / file).lexically_normal();
}

/// clang writes no table of address ranges, and libdw finds no unit without one.
Dwarf_Die* unit_at(Dwfl_Module* module, Dwarf_Addr address, Dwarf_Addr& bias) {
  for (Dwarf_Die* unit = nullptr; (unit = dwfl_module_nextcu(module, unit, &bias)) != nullptr;) {
    if (dwarf_haspc(unit, address - bias) > 0) return unit;
  }
  return nullptr;
}

/// Adds the inlined calls around an address, outermost first.
bool find_inlined(Dwarf_Die& scope, Dwarf_Addr address, std::vector<Dwarf_Die>& calls) {
  Dwarf_Die child;
  for (int end = dwarf_child(&scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
    const bool around = dwarf_haspc(&child, address) > 0;
    if (around && dwarf_tag(&child) == DW_TAG_inlined_subroutine) calls.push_back(child);
    if ((around || dwarf_tag(&child) == DW_TAG_namespace) && (find_inlined(child, address, calls) || around))
      return true;
  }
  return false;
}

Stack look_up(Dwfl_Module* module, Frame frame) {
  if (module == nullptr) return {frame};
  // The call is just before the address that it returns to.
  const Dwarf_Addr address = frame.offset - 1;
  Stack frames;
  Dwarf_Addr bias = 0;
  if (Dwarf_Die* unit = unit_at(module, address, bias)) {
    if (Dwarf_Line* line = dwarf_getsrc_die(unit, address - bias)) {
      int number = 0;
      dwarf_lineno(line, &number);
      frame.file = path_of(*unit, dwarf_linesrc(line, nullptr, nullptr));
      frame.line = static_cast<unsigned>(number);
    }
    Dwarf_Files* files = nullptr;
    std::vector<Dwarf_Die> calls;
    if (dwarf_getsrcfiles(unit, &files, nullptr) == 0) find_inlined(*unit, address - bias, calls);
    for (; !calls.empty(); calls.pop_back()) {
      frame.function = function_of(calls.back());
      frames.push_back(frame);
      frame.file = path_of(*unit, dwarf_filesrc(files, number_of(calls.back(), DW_AT_call_file), nullptr, nullptr));
      frame.line = static_cast<unsigned>(number_of(calls.back(), DW_AT_call_line));
    }
  }
  GElf_Off into = 0;
  GElf_Sym symbol{};
  const char* name = dwfl_module_addrinfo(module, address, &into, &symbol, nullptr, nullptr, nullptr);
  frame.function = into < symbol.st_size ? demangled(name) : "";
  frames.push_back(frame);
  return frames;
}

}  // namespace

bool Frame::is_own() const {
  constexpr std::array installed{"/CL/",         "/include/c++/", "/site-packages/", "/dist-packages/",
                                 "/lib/python3", "/bin/python",   "/libpython",      "/src/conda/"};
  return (is_python() ? !file.starts_with('<') || file == "<stdin>" : file.starts_with('/')) &&
         !file.starts_with("/usr/include/") && !file.starts_with("/usr/lib/") &&
         std::ranges::none_of(installed,
                              [&](const char* part) { return file.contains(part) || module.contains(part); });
}

std::string Frame::address() const {
  return fmt::format("{}+{:#x}", std::filesystem::path(module).filename().string(), offset);
}

const Frame* site_of(const Stack& stack) {
  auto site = std::ranges::find_if(stack, &Frame::is_own);
  if (site == stack.end()) site = std::ranges::find_if(stack, &Frame::is_python);
  return site != stack.end() ? &*site : stack.empty() ? nullptr : &stack.front();
}

const Stack& Symbols::at(const std::string& module, uint64_t offset) {
  Module& opened = modules_[module];
  if (!opened.session) {
    // libdw would ask these servers for each library, and make the report wait for them.
    unsetenv("DEBUGINFOD_URLS");
    opened.session.reset(dwfl_begin(&callbacks), dwfl_end);
    opened.module = dwfl_report_elf(opened.session.get(), module.c_str(), module.c_str(), -1, 0, true);
    dwfl_report_end(opened.session.get(), nullptr, nullptr);
  }
  Stack& frames = opened.known[offset];
  if (frames.empty()) frames = look_up(opened.module, {"", "", 0, module, offset});
  return frames;
}

}  // namespace cllife::watch

#include "runner/drivers.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "model/error.hpp"
#include "model/text.hpp"
#include "support/files.hpp"

namespace cllife {
namespace {

/// As ocl-icd reads OCL_ICD_VENDORS: a folder of .icd files, one such file, or a library.
std::vector<std::string> sources_in(const std::string& where) {
  const std::string system = variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  fs::path place = where.empty() ? variable("OCL_ICD_VENDORS", system) : where;
  if (fs::is_directory(place / "etc/OpenCL/vendors")) place /= "etc/OpenCL/vendors";
  if (fs::is_regular_file(place)) return {fs::absolute(place)};
  if (!fs::is_directory(place)) return {place};
  std::vector<std::string> sources;
  for (const auto& entry : fs::directory_iterator(place)) {
    if (entry.path().extension() == ".icd") sources.push_back(fs::absolute(entry.path()));
  }
  std::ranges::sort(sources);
  return sources;
}

Environment environment_for(const fs::path& source, Environment environment) {
  environment["OCL_ICD_VENDORS"] = source;
  environment.emplace("RUSTICL_ENABLE", variable("RUSTICL_ENABLE", "llvmpipe"));
  // PoCL's handler would swallow a division by zero on the host.
  environment.emplace("POCL_SIGFPE_HANDLER", variable("POCL_SIGFPE_HANDLER", "0"));
  // A conda driver needs the C++ library of its prefix, and the worker would load the system's older one first.
  for (fs::path folder = source.parent_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    const fs::path library = folder / "lib/libstdc++.so.6";
    if (!fs::is_directory(folder / "conda-meta") || !fs::exists(library)) continue;
    environment["LD_PRELOAD"] = library.string() + " " + variable("LD_PRELOAD");
    break;
  }
  environment["ASAN_OPTIONS"] = variable("ASAN_OPTIONS") + ":detect_leaks=0:verify_asan_link_order=0";
  return environment;
}

void ask_source(const std::string& source, const Environment& extra, std::vector<Target>& found) {
  const Shared<Board> board;
  for (uint32_t platform = 0; platform < std::max(board->platforms, 1U); ++platform) {
    Environment environment = environment_for(source, extra);
    environment["CLLIFE_PLATFORM"] = std::to_string(platform);
    Process worker({part_path("cllife-worker")}, environment, board);
    if (worker.watch([] { return Patience::full(true); }) != Process::Event::replied) continue;
    found.push_back({parse_trace(board->header.get()).driver, source, std::move(environment)});
  }
}

std::string list(const std::vector<Target>& targets) {
  std::string text;
  for (const Target& target : targets) text += fmt::format("\n  {}  ({})", target.driver.title(), target.source);
  return text;
}

}  // namespace

std::vector<Target> find_drivers(const std::string& where, const Environment& extra) {
  std::vector<Target> found;
  for (const std::string& source : sources_in(where)) ask_source(source, extra, found);
  return found;
}

Target choose_driver(const std::string& wanted, const Environment& extra) {
  const bool is_path = wanted.find('/') != std::string::npos || wanted.ends_with(".icd") ||
                       fs::is_regular_file(wanted) || fs::is_directory(fs::path(wanted) / "conda-meta");
  if (wanted.find('/') != std::string::npos && !fs::exists(wanted))
    throw InputError(wanted + ": no such file or folder");
  const bool wants_pocl = wanted.empty() || absl::AsciiStrToLower(wanted) == "pocl";
  std::vector<Target> all;
  // Loading every driver takes time, so PoCL is first looked for where it usually is.
  for (const std::string& source : wants_pocl ? sources_in("") : std::vector<std::string>()) {
    if (fs::path(source).filename().string().starts_with("pocl")) ask_source(source, extra, all);
  }
  if (all.empty()) all = find_drivers(is_path ? wanted : "", extra);
  if (all.empty()) {
    throw InputError(is_path ? fmt::format("{}: the ICD loader finds no OpenCL platform with a device there", wanted)
                             : "no OpenCL driver was found; on Debian, install the package pocl-opencl-icd");
  }

  std::vector<Target> matches = all;
  if (!is_path)
    std::erase_if(matches, [&](const Target& target) { return !target.driver.is_named(wants_pocl ? "pocl" : wanted); });
  if (matches.empty() && wanted.empty()) matches = all;
  if (matches.empty()) throw InputError(fmt::format("no driver's name contains {:?}; there are:{}", wanted, list(all)));
  if (matches.size() > 1) throw InputError("choose one of these drivers with --driver:" + list(matches));
  return matches.front();
}

}  // namespace cllife

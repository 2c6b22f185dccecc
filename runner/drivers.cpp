#include "runner/drivers.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <fstream>

#include "model/error.hpp"
#include "model/text.hpp"
#include "runner/libraries.hpp"
#include "support/escape.hpp"
#include "support/files.hpp"

namespace cllife {
namespace {

/// As ocl-icd reads OCL_ICD_VENDORS: a folder of .icd files, one such file, or a library.
std::vector<std::string> sources_at(fs::path place) {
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

/// Its path, or a name for the dynamic linker to look for.
std::string library_of(const std::string& source) {
  if (!source.ends_with(".icd")) return source;
  std::string name;
  std::getline(std::ifstream(source), name);
  return std::string(absl::StripAsciiWhitespace(name));
}

std::vector<std::string> sources_in(const std::string& where) {
  if (!where.empty()) return sources_at(where);
  const std::string system = variable("OPENCL_VENDOR_PATH", "/etc/OpenCL/vendors");
  const std::string chosen = variable("OCL_ICD_VENDORS", fs::exists(system) ? system : "");
  std::vector<std::string> sources = chosen.empty() ? std::vector<std::string>() : sources_at(chosen);
  // The Khronos loader takes these as well.
  const std::vector<std::string> libraries = absl::StrSplit(variable("OCL_ICD_FILENAMES"), ':', absl::SkipEmpty());
  for (const std::string& library : libraries) {
    if (!std::ranges::contains(sources, library, library_of)) sources.push_back(library);
  }
  return sources;
}

Target target_for(const std::string& source, const Environment& extra) {
  Target target{{}, source, extra};
  Environment& environment = target.environment;
  // ocl-icd takes a file in the first. The Khronos loader finds no folder there, and takes a library in the second.
  environment["OCL_ICD_VENDORS"] = source;
  environment["OCL_ICD_FILENAMES"] = library_of(source);
  environment.emplace("RUSTICL_ENABLE", variable("RUSTICL_ENABLE", "llvmpipe"));
  // PoCL's handler would swallow a division by zero on the host.
  environment.emplace("POCL_SIGFPE_HANDLER", variable("POCL_SIGFPE_HANDLER", "0"));
  target.sanitizers = add_runtimes(library_of(source), environment);
  return target;
}

/// Why the worker that has just ended with `event` gave no device.
std::string failure_of(const Target& target, const Shared<TraceBuffer>& trace_buffer, const Process& worker,
                       Process::Event event) {
  if (event == Process::Event::hung) return "it hangs when it is asked for its devices";
  if (trace_buffer->platforms != 0 && worker.exit_status() == 2) return "its platform has no device";
  if (worker.exit_status() != 2) return "the worker that asked it for its devices died of " + worker.cause_of_death();
  const std::string library = library_of(target.source);
  if (library.empty()) return "it cannot be read, or names no library";
  Process loader({part_path("cllife-worker"), "--load", library}, target.environment, trace_buffer);
  loader.watch([] { return Patience::full(true); });
  const std::string said(absl::StripAsciiWhitespace(loader.diagnostics().output));
  return loader.exit_status() == 0 ? "its library loads, but gives the ICD loader no platform"
                                   : "its library does not load: " + said.substr(said.rfind('\n') + 1);
}

void ask_source(const std::string& source, const Environment& extra, std::vector<Target>& found,
                std::vector<std::string>* failures = nullptr) {
  const Shared<TraceBuffer> trace_buffer;
  Target target = target_for(source, extra);
  for (uint32_t platform = 0; platform < std::max(trace_buffer->platforms, 1U); ++platform) {
    target.environment["CLLIFE_PLATFORM"] = std::to_string(platform);
    Process worker({part_path("cllife-worker")}, target.environment, trace_buffer);
    if (const auto event = worker.watch([] { return Patience::full(true); }); event != Process::Event::replied) {
      if (failures != nullptr)
        failures->push_back(
            escape::line(fmt::format("{}: {}", source, failure_of(target, trace_buffer, worker, event))));
      continue;
    }
    target.driver = parse_trace(trace_buffer->header.get()).driver;
    target.devices = absl::StrSplit(std::string(trace_buffer->device_names.get()), '\n');
    // A loader that reads both variables may list a platform twice.
    if (found.empty() || found.back().source != source || found.back().driver != target.driver) found.push_back(target);
  }
}

std::string list(const std::vector<Target>& targets) {
  std::string text;
  for (const Target& target : targets) text += fmt::format("\n  {}  ({})", target.driver.title(), target.source);
  return text;
}

}  // namespace

std::vector<Target> find_drivers(const std::string& where, const Environment& extra,
                                 std::vector<std::string>* failures) {
  std::vector<Target> found;
  for (const std::string& source : sources_in(where)) ask_source(source, extra, found, failures);
  return found;
}

Target choose_driver(const std::string& wanted, const Environment& extra) {
  const bool is_path = wanted.contains('/') || wanted.ends_with(".icd") || fs::is_regular_file(wanted) ||
                       fs::is_directory(fs::path(wanted) / "conda-meta");
  if (wanted.contains('/') && !fs::exists(wanted)) throw InputError(wanted + ": no such file or folder");
  const bool wants_pocl = wanted.empty() || absl::AsciiStrToLower(wanted) == "pocl";
  std::vector<Target> all;
  // Loading every driver takes time, so PoCL is first looked for where it usually is.
  for (const std::string& source : wants_pocl ? sources_in("") : std::vector<std::string>()) {
    if (fs::path(source).filename().string().starts_with("pocl")) ask_source(source, extra, all);
  }
  std::vector<std::string> failures;
  if (all.empty()) all = find_drivers(is_path ? wanted : "", extra, &failures);
  if (all.empty() && !failures.empty())
    throw InputError(fmt::format("no OpenCL driver with a device was found:\n  {}", fmt::join(failures, "\n  ")));
  if (all.empty()) {
    throw InputError(is_path ? wanted + ": there is no .icd file in this folder"
                             : "no OpenCL driver was found; on Debian, install the package pocl-opencl-icd");
  }

  std::vector<Target> matches = all;
  if (!is_path)
    std::erase_if(matches, [&](const Target& target) { return !target.driver.is_named(wants_pocl ? "pocl" : wanted); });
  // To test another driver because PoCL is broken would be to pass it.
  const auto is_pocl = [](const std::string& failure) {
    return failure.substr(0, failure.find(": ")).contains("pocl");
  };
  if (const auto broken = std::ranges::find_if(failures, is_pocl);
      matches.empty() && wants_pocl && broken != failures.end())
    throw InputError(fmt::format("{}\nWith --driver you can choose one of these:{}", *broken, list(all)));
  if (matches.empty() && wanted.empty()) matches = all;
  if (matches.empty()) {
    throw InputError(fmt::format("no driver's name contains {:?}; there are:{}{}{}", wanted, list(all),
                                 failures.empty() ? "" : "\nThese do not work:\n  ", fmt::join(failures, "\n  ")));
  }
  if (matches.size() > 1) throw InputError("choose one of these drivers with --driver:" + list(matches));
  return matches.front();
}

Target with_devices(Target target, std::span<const unsigned> positions) {
  if (positions.empty()) return target;
  if (const unsigned last = std::ranges::max(positions); last >= target.devices.size()) {
    throw InputError(fmt::format("--device: {} has no device {}; it has {}, numbered from 0", target.driver.title(),
                                 last, target.devices.size()));
  }
  target.environment["CLLIFE_DEVICES"] = fmt::format("{}", fmt::join(positions, ","));
  const Shared<TraceBuffer> trace_buffer;
  Process worker({part_path("cllife-worker")}, target.environment, trace_buffer);
  if (const auto event = worker.watch([] { return Patience::full(true); }); event != Process::Event::replied)
    throw InputError(fmt::format("{}: {}", target.source, failure_of(target, trace_buffer, worker, event)));
  target.driver = parse_trace(trace_buffer->header.get()).driver;
  return target;
}

}  // namespace cllife

#include "watch/watch.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <fstream>

#include "model/error.hpp"
#include "model/text.hpp"
#include "support/descriptor.hpp"
#include "support/escape.hpp"
#include "support/files.hpp"
#include "support/spawn.hpp"
#include "watch/calls.hpp"
#include "watch/family.hpp"
#include "watch/render.hpp"

namespace cllife::watch {
namespace {

/// The folder that the watched processes write to.
class Folder {
 public:
  Folder() {
    std::string name = fs::absolute(fs::temp_directory_path()) / "cllife-watch-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category(), "cannot make " + name);
    path_ = name;
    write_file(path_ / wire::log_name, "");
  }
  Folder(const Folder&) = delete;
  ~Folder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

void say(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

/// A list of libraries cannot hold a path with a space or a colon, so such a one is reached by a link.
std::string library(const char* name, const Folder& folder) {
  const fs::path path = part_path(name);
  if (!fs::exists(path)) throw InputError(fmt::format("{} is missing; build or install cllife again", path.string()));
  if (path.string().find_first_of(" :") == std::string::npos) return path;
  fs::create_symlink(path, folder.path() / name);
  return folder.path() / name;
}

Environment variables_for(const Request& request, const Folder& folder) {
  // The last layer is the nearest to the application, and sees its calls as it makes them.
  const std::string layers = joined(variable("OPENCL_LAYERS"), library(wire::layer_name, folder));
  Environment variables{
      {wire::folder_variable, folder.path()},
      {"OPENCL_LAYERS", layers},
      {wire::layers_variable, layers},
      {"LD_PRELOAD", joined(library(wire::shim_name, folder), variable("LD_PRELOAD"))},
      // A shared AddressSanitizer runtime refuses to start behind any preloaded library. The shim hands everything on.
      {"ASAN_OPTIONS", joined(variable("ASAN_OPTIONS"), "verify_asan_link_order=0")}};
  if (!request.trace.empty()) variables[wire::trace_variable] = "1";
  if (request.stacks) variables[wire::stacks_variable] = "1";
  return variables;
}

Coverage coverage_of(const Collector& collector, bool is_final) {
  Coverage coverage{collector.processes().size(), collector.suppressed(), {}};
  if (!is_final) {
    coverage.unchecked.emplace_back("the command had not ended when this was written");
    return coverage;
  }
  if (coverage.processes == 0) {
    coverage.unchecked.emplace_back(
        "the layer never loaded, so nothing was checked: the command made no OpenCL call, found no driver, cleared its "
        "environment, or uses an ICD loader without layers");
  }
  for (const Process& process : collector.processes()) {
    const std::string name = fmt::format("{} (process {})", process.program, process.pid);
    if (!process.ended)
      coverage.unchecked.push_back(name + " did not come to an orderly end, so its leaks were not judged");
    if (process.unchecked.empty()) continue;
    coverage.unchecked.push_back(
        fmt::format("in {}, frees of host memory were unchecked and stale handles were not kept from reuse, because {}",
                    name, process.unchecked));
  }
  return coverage;
}

/// Before the end, only plain files are written, since they can be written again.
void write_reports(const Request& request, const Collector& collector, bool is_final) {
  const Coverage coverage = coverage_of(collector, is_final);
  for (const auto& [path, render] : {std::pair(request.json, &to_json), std::pair(request.sarif, &to_sarif)}) {
    if (path.empty()) continue;
    const fs::file_status status = fs::symlink_status(path);
    if (fs::is_directory(path)) throw InputError(path + " is a folder");
    if (is_final || !fs::exists(status) || fs::is_regular_file(status))
      write_file(path, render(collector.findings(), coverage));
  }
}

void write_traces(const std::string& path, const Collector& collector, const Folder& folder) {
  size_t written = 0;
  for (const Process& process : collector.processes()) {
    const fs::path calls = folder.path() / (process.id + wire::calls_suffix);
    if (!process.driver || !fs::exists(calls)) continue;
    std::vector<wire::Entry> entries(fs::file_size(calls) / sizeof(wire::Entry));
    std::ifstream(calls, std::ios::binary)
        .read(reinterpret_cast<char*>(entries.data()), static_cast<std::streamsize>(std::span(entries).size_bytes()));
    const Trace trace = trace_of(process, entries);
    const std::string name = ++written == 1 ? path : fmt::format("{}.{}", path, written);
    write_file(name, to_text(trace));
    say(escape::line(fmt::format("cllife: {} holds {} calls of {}{}", name, trace.ops.size(), process.program,
                                 trace.cause.empty() ? "" : ", and is cut: " + trace.cause)) +
        '\n');
  }
  if (written == 0) say("cllife: no trace was written, since no process made a context\n");
}

}  // namespace

Result watch(const Request& request) {
  Collector collector(request.suppressions.empty() ? Suppressions() : Suppressions::read(request.suppressions));
  // A path that cannot be written is to show now, and not after a long run.
  write_reports(request, collector, false);
  if (!request.trace.empty()) {
    const fs::path place =
        fs::exists(request.trace) ? fs::path(request.trace) : fs::absolute(request.trace).parent_path();
    if (fs::is_directory(request.trace)) throw InputError(request.trace + " is a folder");
    if (access(place.c_str(), W_OK) != 0)
      throw InputError(fmt::format("cannot write {}: {}", request.trace, std::strerror(errno)));
  }
  const Folder folder;
  const auto variables = variables_for(request, folder);
  const Descriptor log(
      checked(open((folder.path() / wire::log_name).c_str(), O_RDONLY | O_CLOEXEC), "cannot read the layer's log"));

  size_t shown = 0;
  const auto poll = [&] {
    std::array<char, 16384> chunk;
    for (ssize_t size = 0; (size = read(log.get(), chunk.data(), chunk.size())) > 0;) {
      collector.feed({chunk.data(), static_cast<size_t>(size)});
    }
    const std::span fresh = std::span(collector.findings()).subspan(std::exchange(shown, collector.findings().size()));
    for (const Finding& finding : fresh) say(to_text(finding));
    try {
      if (!fresh.empty()) write_reports(request, collector, false);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the last write says so.
    }
    return std::ranges::any_of(collector.processes(), [](const Process& process) {
      return !process.ended && process.pid > 0 && kill(process.pid, 0) == 0;
    });
  };
  const Outcome outcome = run_family(request.command, variables, poll);

  if (outcome.signal != 0)
    say(fmt::format("cllife: the command was ended by a signal ({})\n", strsignal(outcome.signal)));
  say(to_summary(collector.findings(), coverage_of(collector, true)));
  write_reports(request, collector, true);
  if (!request.trace.empty()) write_traces(request.trace, collector, folder);
  return {!collector.processes().empty(), std::ranges::any_of(collector.findings(), accuses, &Finding::verdict),
          outcome.status};
}

}  // namespace cllife::watch

#include "layer/report.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>

#include "layer/lock.hpp"
#include "layer/recorder.hpp"
#include "layer/wire.hpp"

namespace cllife::layer {
namespace {

using Json = nlohmann::json;

/// Beyond this, repeats are logged only at powers of two and at the end.
constexpr uint64_t exact_repeats = 1000;

struct Repeats {
  size_t number;
  uint64_t count;
};

struct Log {
  std::string folder;  ///< Empty without `cllife watch`.
  std::string printer;
  std::string process;
  bool traced = false;
  std::atomic<bool> announced = false;
  std::mutex backlog_mutex;
  std::string backlog;  ///< What could not be written, for want of a descriptor, say.
  std::mutex mutex;
  std::map<std::tuple<Rule, Verdict, std::string_view, Site, Site>, Repeats> seen;
};
Log* log;

std::string line(Json json) {
  json["process"] = log->process;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

void write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return;
    text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
  }
}

/// Reading debug information is left to another process, to keep its libraries out of the application.
void print(std::string_view lines) {
  const int input = memfd_create("cllife", MFD_CLOEXEC);
  write_all(input, lines);
  lseek(input, 0, SEEK_SET);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  const char* suppressions = getenv(wire::suppressions_variable);
  std::array<char*, 3> arguments{log->printer.data(), const_cast<char*>(suppressions), nullptr};
  std::array<char*, 1> no_variables{};
  pid_t printer = 0;
  if (posix_spawn(&printer, arguments[0], &actions, nullptr, arguments.data(), no_variables.data()) == 0) {
    while (waitpid(printer, nullptr, 0) < 0 && errno == EINTR) continue;
  } else {
    write_all(STDERR_FILENO, lines);
  }
  posix_spawn_file_actions_destroy(&actions);
  close(input);
}

/// The file is opened each time, since the application may close or reuse any descriptor.
void append(std::string lines) {
  if (log->folder.empty() || lines.empty()) return;
  if (!log->announced.exchange(true)) {
    lines.insert(0, line({{"is", "start"}, {"pid", getpid()}, {"program", program_invocation_short_name}}));
  }
  const int file = open((log->folder + '/' + wire::log_name).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  {
    const Lock lock(log->backlog_mutex);
    lines.insert(0, std::exchange(log->backlog, {}));
    if (file < 0) {
      log->backlog = std::move(lines);
      return;
    }
  }
  write_all(file, lines);
  close(file);
}

Json stack(Site site) {
  Json frames = Json::array();
  for (const Frame& frame : frames_of(site)) frames.push_back(Json::array({frame.module, frame.offset}));
  return frames;
}

std::string repeat_line(const Repeats& repeats) {
  return line({{"is", "repeat"}, {"number", repeats.number}, {"count", repeats.count}});
}

std::string line_for(const Fault& fault) {
  const Subject& subject = fault.subject;
  const Lock lock(log->mutex);
  const auto [entry, is_new] = log->seen.try_emplace(
      {fault.rule, fault.premise, subject.noun, fault.at, subject.created}, Repeats{log->seen.size(), 0});
  Repeats& repeats = entry->second;
  repeats.count += fault.count;
  if (!is_new) {
    const bool due = repeats.count <= exact_repeats || std::has_single_bit(repeats.count);
    return due && !log->folder.empty() ? repeat_line(repeats) : "";
  }
  return line({{"is", "finding"},
               {"number", repeats.number},
               {"count", repeats.count},
               {"rule", info(fault.rule).id},
               {"premise", fault.premise},
               {"call", fault.function},
               {"message", fault.message},
               {"kind", subject.noun},
               {"handle", fmt::format("{}", subject.handle)},
               {"stack", stack(fault.at)},
               {"created", stack(subject.created)},
               {"released", stack(subject.released)},
               {"related_label", fault.related_label},
               {"related", stack(fault.related)}});
}

}  // namespace

Subject subject_of(const Object& object) {
  return {info(object.kind).noun, object.handle, object.created,
          object.owned > 0 ? Site::none : object.released.load()};
}

void report(const Fault& fault) { report({&fault, 1}); }

void report(std::span<const Fault> faults) {
  const int saved_errno = errno;
  std::string lines;
  for (const Fault& fault : faults) {
    if (fault.rule != Rule::no_leak) cut_trace(fmt::format("{} at {}", info(fault.rule).id, fault.function));
    lines += line_for(fault);
  }
  if (log->folder.empty() && !lines.empty()) print(lines);
  append(std::move(lines));
  errno = saved_errno;
}

void open_log() {
  // A child keeps its parent's settings, but not its mutex, which another thread may have held at the fork.
  const Log* parent = std::exchange(log, new Log);
  log->process = fmt::format("{}-{}", getpid(), std::chrono::steady_clock::now().time_since_epoch().count());
  if (parent != nullptr) {
    std::tie(log->folder, log->printer, log->traced) = std::tie(parent->folder, parent->printer, parent->traced);
    return;
  }
  if (const char* folder = getenv(wire::folder_variable)) log->folder = folder;
  log->traced = !log->folder.empty() && getenv(wire::trace_variable) != nullptr;
  Dl_info self;
  std::error_code ignored;
  dladdr(reinterpret_cast<void*>(&open_log), &self);
  log->printer = std::filesystem::canonical(self.dli_fname, ignored).replace_filename(wire::printer_name);
  append(line({{"is", "loaded"}}));
}

void close_log() {
  if (!log->announced) return;
  std::string lines;
  const Lock lock(log->mutex);
  for (const auto& [key, repeats] : log->seen) {
    if (repeats.count > exact_repeats) lines += repeat_line(repeats);
  }
  append(lines + line({{"is", "end"}}));
  const Lock last(log->backlog_mutex);
  write_all(STDERR_FILENO, log->backlog);
}

void log_unchecked(std::string_view why) { append(line({{"is", "unchecked"}, {"why", why}})); }

void log_driver(const Driver& driver) {
  append(line({{"is", "driver"},
               {"platform", driver.platform},
               {"platform_version", driver.platform_version},
               {"device", driver.device},
               {"version", driver.version},
               {"opencl", to_string(driver.support.version)}}));
}

void log_trace_cut(std::string_view cause, Stamp at) { append(line({{"is", "cut"}, {"cause", cause}, {"at", at}})); }

std::string trace_path() { return log->traced ? log->folder + '/' + log->process + wire::calls_suffix : ""; }

}  // namespace cllife::layer

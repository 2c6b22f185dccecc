#include "layer/report.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <filesystem>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "layer/lock.hpp"
#include "layer/recorder.hpp"
#include "layer/wire.hpp"
#include "support/descriptor.hpp"

namespace cllife::layer {
namespace {

using Json = nlohmann::json;

/// Beyond this, repeats are logged only at powers of two and at the end.
constexpr uint64_t exact_repeats = 1000;

struct Repeats {
  size_t number;
  uint64_t count;
};

struct Settings {
  std::string folder;  ///< Empty without `cllife watch`.
  std::string socket;
  std::string printer;
  std::string suppressions;
  std::string break_at;
  bool traced = false;
};
Settings settings;

struct Log {
  std::string process;
  std::atomic<bool> announced = false;
  std::mutex backlog_mutex;
  std::string backlog;  ///< What could not be written, for want of a descriptor, say.
  std::mutex mutex;
  std::map<std::tuple<Rule, Verdict, std::string_view, Site, Site, Steps>, Repeats> seen;
};
Log* log;

std::string line(Json json) {
  json["process"] = log->process;
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

bool write_all(int file, std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = write(file, text.data(), text.size());
    if (written < 0 && errno != EINTR) return false;
    text.remove_prefix(static_cast<size_t>(std::max<ssize_t>(written, 0)));
  }
  return true;
}

/// Reading debug information is left to another process, to keep its libraries out of the application. True if the
/// lines hold a finding to stop at.
bool run_printer(std::string_view lines, bool quietly) {
  const int input = memfd_create("cllife", MFD_CLOEXEC);
  write_all(input, lines);
  lseek(input, 0, SEEK_SET);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  if (quietly) posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  std::array<char*, 4> arguments{settings.printer.data(), settings.suppressions.data(), settings.break_at.data()};
  std::array<char*, 1> no_variables{};
  pid_t printer = 0;
  int status = 0;
  if (posix_spawn(&printer, arguments[0], &actions, nullptr, arguments.data(), no_variables.data()) == 0) {
    while (waitpid(printer, &status, 0) < 0 && errno == EINTR) continue;
  } else if (!quietly) {
    write_all(STDERR_FILENO, lines);
  }
  posix_spawn_file_actions_destroy(&actions);
  close(input);
  return WIFEXITED(status) && WEXITSTATUS(status) == 1;
}

/// A driver's compiler may have installed a handler that would swallow the signal.
void stop_for_debugger() {
  const struct sigaction plain{};
  struct sigaction before{};
  sigaction(SIGTRAP, &plain, &before);
  raise(SIGTRAP);
  sigaction(SIGTRAP, &before, nullptr);
}

/// The file is opened each time, since the application may close or reuse any descriptor.
bool write_to_file(const std::string& lines) {
  const Descriptor file(open((settings.folder + '/' + wire::log_name).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  // A full disk may have left half of a line.
  return file.get() >= 0 && write_all(file.get(), '\n' + lines);
}

bool send_to_socket(const std::string& lines) {
  const Descriptor channel(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const sockaddr_un address = wire::socket_address(settings.socket);
  return std::ranges::all_of(lines | std::views::split('\n'), [&](const auto& one) {
    const std::string datagram = settings.socket + std::string(std::string_view(one));
    return one.empty() || TEMP_FAILURE_RETRY(sendto(channel.get(), datagram.data(), datagram.size(), 0,
                                                    reinterpret_cast<const sockaddr*>(&address), sizeof address)) >= 0;
  });
}

/// A line may arrive twice, which does no harm.
void append(std::string lines) {
  if (settings.folder.empty() || lines.empty()) return;
  if (!log->announced.exchange(true)) {
    lines.insert(0, line({{"is", "start"}, {"pid", getpid()}, {"program", program_invocation_short_name}}));
  }
  {
    const Lock lock(log->backlog_mutex);
    lines.insert(0, std::exchange(log->backlog, {}));
  }
  if (write_to_file(lines) || send_to_socket(lines)) return;
  const Lock lock(log->backlog_mutex);
  log->backlog.insert(0, lines);
}

Json stack(Site site) { return site == Site::none ? Json::array() : Json::parse(text_of(site))["frames"]; }

Json history(const Steps& steps) {
  constexpr size_t most = 24;
  Json list = Json::array();
  for (const auto& [site, change] : steps | std::views::take(most)) list.push_back(Json::array({change, stack(site)}));
  return list;
}

std::string repeat_line(const Repeats& repeats) {
  return line({{"is", "repeat"}, {"number", repeats.number}, {"count", repeats.count}});
}

std::string line_for(const Fault& fault) {
  const Subject& subject = fault.subject;
  const Lock lock(log->mutex);
  const auto [entry, is_new] = log->seen.try_emplace(
      {fault.rule, fault.premise, subject.noun, fault.at, subject.created, fault.owned > 0 ? fault.history : Steps{}},
      Repeats{log->seen.size(), 0});
  Repeats& repeats = entry->second;
  repeats.count += fault.count;
  if (!is_new) {
    const bool due = repeats.count <= exact_repeats || std::has_single_bit(repeats.count);
    return due && !settings.folder.empty() ? repeat_line(repeats) : "";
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
               {"bytes", fault.bytes},
               {"owned", fault.owned},
               {"with_its_context", fault.with_its_context},
               {"history", history(fault.history)},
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

Steps history_of(const Object& object) {
  Steps steps;
  for (const History* history = object.history; history != nullptr; history = history->more) {
    for (const History::Step& step : history->steps) {
      if (step.change != 0) steps.emplace_back(step.site, step.change);
    }
  }
  return steps;
}

std::string sample_of(const Object& object) {
  return Json{{"owned", object.owned.load()}, {"history", history(history_of(object))}}.dump();
}

void report(const Fault& fault) { report({&fault, 1}); }

void report(std::span<const Fault> faults) {
  const int saved_errno = errno;
  std::string lines;
  for (const Fault& fault : faults) {
    if (fault.cuts_trace) cut_trace(fmt::format("{} at {}", info(fault.rule).id, fault.function));
    lines += line_for(fault);
  }
  append(lines);
  const bool alone = settings.folder.empty();
  const bool has_news = lines.contains(R"("is":"finding")");
  if (has_news && (alone || !settings.break_at.empty()) && run_printer(lines, !alone)) stop_for_debugger();
  errno = saved_errno;
}

void open_log() {
  // A child does not keep its parent's mutex, which another thread may have held at the fork.
  const Log* parent = std::exchange(log, new Log);
  log->process = fmt::format("{}-{}", getpid(), std::chrono::steady_clock::now().time_since_epoch().count());
  if (parent != nullptr) return;
  for (const auto& [setting, name] : {std::pair(&settings.folder, wire::folder_variable),
                                      {&settings.socket, wire::socket_variable},
                                      {&settings.suppressions, wire::suppressions_variable},
                                      {&settings.break_at, wire::break_variable}}) {
    if (const char* value = getenv(name)) *setting = value;
  }
  settings.traced = !settings.folder.empty() && getenv(wire::trace_variable) != nullptr;
  Dl_info self;
  std::error_code ignored;
  dladdr(reinterpret_cast<void*>(&open_log), &self);
  settings.printer = std::filesystem::canonical(self.dli_fname, ignored).replace_filename(wire::printer_name);
  append(line({{"is", "loaded"}}));
}

void close_log() {
  unlink(own_file(wire::ledger_suffix).c_str());
  if (!log->announced) return;
  std::string lines;
  const Lock lock(log->mutex);
  for (const auto& [key, repeats] : log->seen) {
    if (repeats.count > exact_repeats) lines += repeat_line(repeats);
  }
  append(lines + line({{"is", "end"}}));
  const Lock last(log->backlog_mutex);
  if (!log->backlog.empty()) run_printer(log->backlog, false);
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

std::string own_file(const char* suffix) {
  return settings.folder.empty() ? "" : settings.folder + '/' + log->process + suffix;
}

bool trace_is_wanted() { return settings.traced; }

}  // namespace cllife::layer

#include "watch/watch.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <ranges>

#include "model/error.hpp"
#include "model/text.hpp"
#include "support/escape.hpp"
#include "support/files.hpp"
#include "support/outputs.hpp"
#include "support/spawn.hpp"
#include "watch/calls.hpp"
#include "watch/channel.hpp"
#include "watch/driver_users.hpp"
#include "watch/process_tree.hpp"
#include "watch/render.hpp"

namespace cllife::watch {
namespace {

constexpr FileKind suppressions_file{"a file of suppressions that cllife wrote", "^# cllife suppressions"};

void say(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

std::string joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ':' + second;
}

/// A list of libraries cannot hold a path with a space or a colon, so such a one is reached by a link.
std::string library(const char* name, const fs::path& folder) {
  const fs::path path = part_path(name);
  if (!fs::exists(path)) throw InputError(fmt::format("{} is missing; build or install cllife again", path.string()));
  if (path.string().find_first_of(" :") == std::string::npos) return path;
  fs::create_symlink(path, folder / name);
  return folder / name;
}

/// Any word of the command may name a file that it reads.
std::vector<fs::path> inputs_of(const Request& request) {
  std::vector<fs::path> inputs(request.command.begin(), request.command.end());
  inputs.emplace_back(request.suppressions);
  return inputs;
}

std::string name_of(const std::string& program, int pid) { return fmt::format("{} (process {})", program, pid); }

class Watcher {
 public:
  explicit Watcher(const Request& request)
      : request_(request),
        collector_(request.suppressions.empty() ? Suppressions() : Suppressions::read(request.suppressions)) {}

  Result run() {
    write_reports(false);
    // If this run gives no trace, an earlier one must not be taken for it.
    if (fs::is_regular_file(fs::symlink_status(request_.trace)) && standard_stream_at(request_.trace) == nullptr)
      fs::remove(request_.trace);
    const Outcome outcome =
        run_process_tree(request_.command, variables_for(request_, channel_),
                         {.poll = [&] { return poll(); },
                          .signalled = [&](int signal) { signal == SIGUSR1 ? list_live() : remember_live(); },
                          .killed = [&](int pid, int signal) { killed_[pid] = signal; }});
    live_.clear();
    for (const Process& process : collector_.processes()) judge_end(process);
    show_findings();
    for (const auto site :
         live_ | std::views::chunk_by([](const auto& a, const auto& b) { return a.objects.pid == b.objects.pid; }))
      say(to_text(site));
    const bool all_reported = note_unreported();
    if (outcome.signal != 0)
      say(fmt::format("cllife: the command was ended by a signal ({})\n", strsignal(outcome.signal)));
    say(to_summary(collector_.findings(), coverage(true)));
    write_reports(true);
    if (!request_.new_suppressions.empty())
      write_file(request_.new_suppressions, to_suppressions(collector_.findings()));
    if (!request_.trace.empty()) write_traces();
    return {all_reported && !has_lost_records_, any_reaches(collector_.findings(), request_.fail_on), outcome.status};
  }

 private:
  /// Of a process that has not come to an orderly end.
  struct Fate {
    std::optional<uint64_t> gone_at;
    std::optional<Snapshot> at_signal;
    Death death;
  };

  bool poll() {
    driver_users_.look();
    channel_.read([&](std::string_view lines) { collector_.feed(lines); });
    if (show_findings()) update_reports();
    bool any_running = false;
    for (const Process& process : collector_.processes()) {
      if (process.ended || fates_[process.id].gone_at) continue;
      const bool is_running = process.pid > 0 && (kill(process.pid, 0) == 0 || errno == EPERM);
      any_running |= is_running;
      if (!is_running && process.pid > 0) fates_[process.id].gone_at = wire::milliseconds();
    }
    return any_running;
  }

  bool show_findings() {
    const std::span fresh =
        std::span(collector_.findings()).subspan(std::exchange(shown_, collector_.findings().size()));
    for (const Finding& finding : fresh) say(to_text(finding));
    return !fresh.empty();
  }

  std::optional<Snapshot> snapshot_of(const Process& process) {
    auto snapshot = process.ended ? std::nullopt : read_ledger(channel_.folder() / (process.id + wire::ledger_suffix));
    if (snapshot) snapshot->taken.milliseconds = fates_[process.id].gone_at.value_or(snapshot->taken.milliseconds);
    return snapshot;
  }

  void list_live() {
    poll();
    live_.clear();
    for (const Process& process : collector_.processes()) {
      const auto snapshot = fates_[process.id].gone_at ? std::nullopt : snapshot_of(process);
      if (!snapshot) continue;
      const auto live = live_objects(collector_, process, *snapshot);
      say(to_text(live));
      live_.append_range(live);
    }
    if (live_.empty()) say("cllife: no objects are alive\n");
    update_reports();
  }

  /// An interpreter frees what it holds before it dies of the signal.
  void remember_live() {
    for (const Process& process : collector_.processes()) {
      if (auto snapshot = snapshot_of(process)) fates_[process.id].at_signal = std::move(snapshot);
    }
  }

  void judge_end(const Process& process) {
    const std::string name = name_of(process.program, process.pid);
    if (!process.unchecked.empty()) {
      gaps_.push_back(fmt::format(
          "in {}, frees of host memory were unchecked and stale handles were not kept from reuse, because {}", name,
          process.unchecked));
    }
    if (process.ended) return;
    Fate& fate = fates_[process.id];
    auto last = snapshot_of(process);
    fate.death = judge_death(collector_, process, last.value_or(Snapshot{}), killed_[process.pid]);
    if (fate.at_signal && (!last || fate.at_signal->objects() > last->objects())) last = fate.at_signal;
    const bool has_list = last && !last->incomplete;
    has_lost_records_ |= !has_list;
    if (last) {
      judge_growth(collector_, process, *last);
      live_.append_range(live_objects(collector_, process, *last));
    }
    gaps_.push_back(fmt::format(
        "{} {}{}{}, so its leaks were not judged{}", name,
        fate.death.signal != 0 ? "died of " + signal_name(fate.death.signal) : "did not come to an orderly end",
        fate.death.calls.empty() ? "" : " during ", fmt::join(fate.death.calls, " and "),
        has_list ? ", except for sites that keep growing" : ", and it could not keep a list of its objects in TMPDIR"));
  }

  /// False if there was a process that used a driver and did not report, or none that reported.
  bool note_unreported() {
    const size_t known = gaps_.size();
    for (const auto& [pid, user] : driver_users_.found()) {
      if (std::ranges::contains(collector_.processes(), user.own_pid, &Process::pid)) continue;
      gaps_.push_back(fmt::format(
          "{} ran OpenCL unchecked: {}", name_of(user.program, pid),
          user.has_layer
              ? "it could reach neither the log in TMPDIR nor the socket of `cllife watch`"
              : "it loaded a driver without the layer, as with a cleared environment or an ICD loader without layers"));
    }
    if (collector_.processes().empty() && gaps_.size() == known) {
      gaps_.emplace_back(
          "the layer never loaded, so nothing was checked: the command made no OpenCL call, found no driver, cleared "
          "its environment, or uses an ICD loader without layers");
    }
    return gaps_.size() == known;
  }

  Coverage coverage(bool is_final) {
    Coverage coverage{collector_.processes().size(), collector_.suppressed(), gaps_, {}, live_};
    if (is_final) coverage.unused_suppressions = collector_.suppressions().unused();
    if (!is_final) coverage.unchecked.emplace_back("the command had not ended when this was written");
    return coverage;
  }

  /// Before the end, only plain files are written, since they can be written again.
  void write_reports(bool is_final) {
    for (const auto& [path, render] : {std::pair(request_.json, &to_json), std::pair(request_.sarif, &to_sarif)}) {
      if (path.empty()) continue;
      const fs::file_status status = fs::symlink_status(path);
      if (is_final || !fs::exists(status) || (fs::is_regular_file(status) && standard_stream_at(path) == nullptr))
        write_file(path, render(collector_.findings(), coverage(is_final)));
    }
  }

  void update_reports() {
    try {
      write_reports(false);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the last write says so.
    }
  }

  void write_traces() {
    size_t written = 0;
    for (const Process& process : collector_.processes()) {
      if (!process.driver && process.cut_cause.empty()) continue;
      const auto traced = trace_of(process, fates_[process.id].death, channel_.folder());
      if (!traced || !process.driver) {
        has_lost_records_ |= process.driver || process.cut_cause == wire::no_room;
        say(escape::line(fmt::format("cllife: {} has no trace: {}", name_of(process.program, process.pid),
                                     process.cut_cause.empty() ? "it is gone from TMPDIR" : process.cut_cause)) +
            '\n');
        continue;
      }
      const Trace& trace = *traced;
      const std::string name = ++written == 1 ? request_.trace : fmt::format("{}.{}", request_.trace, written);
      check_outputs({{name, file_kind::trace}}, inputs_of(request_));
      write_file(name, to_text(trace));
      const char* ending = trace.ending == Ending::crash ? ", and ends with a crash: " : ", and is cut: ";
      say(escape::line(fmt::format("cllife: {} holds {} calls of {}{}", name, trace.ops.size(), process.program,
                                   trace.cause.empty() ? "" : ending + trace.cause)) +
          '\n');
    }
    if (written == 0 && !has_lost_records_) say("cllife: no trace was written, since no process made a context\n");
  }

  const Request& request_;
  Collector collector_;
  Channel channel_;
  DriverUsers driver_users_;
  size_t shown_ = 0;
  std::map<std::string, Fate> fates_;
  std::map<int, int> killed_;  ///< The signal, by process.
  std::vector<LiveObjects> live_;
  std::vector<std::string> gaps_;
  bool has_lost_records_ = false;  ///< A ledger that was needed, or a trace.
};

}  // namespace

Environment variables_for(const Request& request, const Channel& channel) {
  // The last layer is the nearest to the application, and sees its calls as it makes them.
  const std::string layers = joined(variable("OPENCL_LAYERS"), library(wire::layer_name, channel.folder()));
  Environment variables{{wire::folder_variable, channel.folder()},
                        {wire::socket_variable, channel.socket()},
                        {"OPENCL_LAYERS", layers},
                        {wire::layers_variable, layers},
                        {"LD_PRELOAD", joined(library(wire::shim_name, channel.folder()), variable("LD_PRELOAD"))},
                        // The shim's default says the same, but a program may have defaults of its own.
                        {"ASAN_OPTIONS", joined(variable("ASAN_OPTIONS"), "verify_asan_link_order=0")}};
  if (!request.trace.empty()) variables[wire::trace_variable] = "1";
  if (request.stop) variables[wire::break_variable] = request.fail_on;
  if (!request.suppressions.empty()) variables[wire::suppressions_variable] = fs::absolute(request.suppressions);
  return variables;
}

Result watch(const Request& request) {
  check_outputs({{request.json, file_kind::watch_json},
                 {request.sarif, file_kind::sarif},
                 {request.trace, file_kind::trace},
                 {request.new_suppressions, suppressions_file}},
                inputs_of(request));
  return Watcher(request).run();
}

}  // namespace cllife::watch

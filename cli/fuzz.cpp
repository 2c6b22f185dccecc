// cllife fuzz and merge.

#include <fmt/format.h>

#include <cmath>
#include <csignal>
#include <mutex>
#include <random>

#include "campaign/campaign.hpp"
#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "model/error.hpp"
#include "report/terminal.hpp"
#include "runner/confinement.hpp"
#include "support/escape.hpp"
#include "support/outputs.hpp"

namespace cllife::cli {
namespace {

std::atomic<bool> interrupted = false;

void stop_on_signals() {
  for (int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { interrupted = true; });
  // A file that is too large is then an error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
  // Unlike SIG_IGN, a handler does not reach the workers.
  std::signal(SIGPIPE, [](int) {});
}

/// A campaign goes on to its report whatever becomes of its output. That nobody reads it any more is no error.
void say(const std::string& text) {
  if ((std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) && errno == EPIPE) std::clearerr(stdout);
}

int conclude(const Summary& summary, const fs::path& out) {
  const Totals& totals = summary.totals;
  std::vector<std::vector<std::string>> rows;
  rows.reserve(summary.buckets.size());
  for (const Bucket& bucket : summary.buckets) {
    rows.push_back({fmt::format("  {}", bucket.state()), bucket.name,
                    std::string(to_string(bucket.item.finding.verdict)), bucket.title});
  }
  for (const KnownStatus& bug : summary.known) {
    if (bug.occurrences != 0 && !std::ranges::contains(summary.buckets, bug.id, &Bucket::known))
      rows.push_back({"  known", bug.id, "known bug", bug.title});
    if (!bug.reproduces) rows.push_back({"  perhaps fixed", bug.id, "known bug", bug.title});
  }
  const auto fresh = std::ranges::count_if(summary.buckets, &Bucket::is_new);
  say(fmt::format(
      "{} programs and {} calls in {:.0f} s; {} states, {} notes, {} inconclusive. New findings: {}\n{}Report: {}\n",
      totals.executions, totals.calls, totals.seconds, totals.states, totals.notes, totals.inconclusive, fresh,
      to_columns(rows), escape::line((out / "report.html").string())));
  if (const size_t open = Folder(out).candidates().size(); open != 0)
    say(fmt::format("Failures left for the next run with this folder: {}\n", open));
  const int otherwise = unless_too_little(summary.too_little);
  return fresh != 0 ? new_finding : otherwise;
}

int fuzz(const DriverOptions& driver, const CampaignOptions& options) {
  if (options.fresh) check_holds_no_input(options.out / "corpus", options.known);
  const Target target = driver.choose();
  stop_on_signals();
  say(fmt::format("Fuzzing {} for {:.0f} s with {} job{}, seed {}\n", escape::line(target.driver.title()),
                  options.seconds, options.jobs, options.jobs == 1 ? "" : "s", options.seed));
  const bool live = isatty(STDERR_FILENO) != 0;
  const auto status_line = [&](const std::string& text) {
    if (live) std::fputs(fmt::format("\r{}\x1b[K", text).c_str(), stderr);
  };
  std::mutex printing;
  const CampaignWatcher watcher{
      .progress =
          [&, calls = 0](const Progress& now) mutable {
            if (calls++ % 10 != 0) return;
            const std::scoped_lock lock(printing);
            status_line(
                fmt::format("{} | {:.0f} programs/s | {} states | {} findings",
                            now.seconds_left > 0 ? fmt::format("{:.0f} s left", now.seconds_left) : "minimizing",
                            now.programs_a_second, now.states, now.findings));
          },
      .found =
          [&](const Bucket& bucket) {
            const std::scoped_lock lock(printing);
            status_line("");
            say(fmt::format("\n{}     {}\n", to_terminal(bucket),
                            escape::line((options.out / "findings" / bucket.name / "repro.c").string())));
          },
      .warn = warn,
      .interrupted = [] { return interrupted.load(); }};
  const Summary summary = run_campaign(target, options, watcher);
  status_line("");
  say("\n");
  return conclude(summary, options.out);
}

unsigned default_jobs() {
  const cpu_set_t allowed = allowed_processors();
  return std::clamp(static_cast<unsigned>(CPU_COUNT(&allowed)), 1U, most_jobs);
}

}  // namespace

void add_fuzz(CLI::App& app, int& status) {
  struct Arguments {
    DriverOptions driver;
    CampaignOptions options{.jobs = default_jobs(), .seed = std::random_device()()};
    std::string until;
    std::vector<std::string> known;
    std::vector<std::string> inputs;
    std::string out;
  };
  const auto given = std::make_shared<Arguments>();
  CampaignOptions& options = given->options;

  CLI::App* command = app.add_subcommand("fuzz", "Search a driver for lifetime bugs, and minimize what is found");
  given->driver.add_to(*command);
  command->add_option("--time", options.seconds, "Seconds of search (default: 60); minimizing may add as much again")
      ->check(CLI::Range(0.01, 1e9).description(""));
  command->add_option("--jobs", options.jobs, "Workers (default: one for each processor that it may use)")
      ->check(CLI::Range(1U, most_jobs).description(""));
  command->add_option("--seed", options.seed, "Fixes what is generated, not the driver's schedule (default: random)");
  command->add_flag(
      "--fresh", options.fresh,
      "Start with no corpus and without cllife's own list of known bugs; earlier findings move to earlier/");
  command->add_option("--out", given->out, "The campaign's folder; one that exists is resumed (default: out)");
  command->add_option("--known", given->known, known_help)->allow_extra_args(false);
  const std::string features =
      fmt::format("OpenCL functions, extensions or features ({})", fmt::join(feature_names(), ", "));
  for (const auto& [name, list, help] :
       {std::tuple("--only", &options.only, "Aim at these " + features),
        std::tuple("--without", &options.without, std::string("Never call these, named as for --only"))})
    command->add_option(name, *list, help)->delimiter(',')->allow_extra_args(false)->type_name("F,...");
  command->add_option("--programs", options.programs, "Stop after so many programs")
      ->check(CLI::Range(int64_t{1}, INT64_MAX).description(""));
  command->add_option("--until", given->until, "Stop at the first new finding under this rule");
  command->add_flag("--blind", options.blind, "Use no feedback, for comparison");
  command->callback([given, &status] {
    CampaignOptions options = given->options;
    if (std::isnan(options.seconds)) throw InputError("--time: that is not a number");
    options.known.assign(given->known.begin(), given->known.end());
    if (!given->out.empty()) options.out = given->out;
    if (!given->until.empty()) options.until = rule_named(given->until);
    status = fuzz(given->driver, options);
  });

  command = app.add_subcommand("merge", "Join campaigns from several machines");
  command->add_option("DIR", given->inputs, "Campaign folders")->required();
  command->add_option("--out", given->out, "The folder to join them into")->required();
  command->callback([given, &status] {
    status = conclude(merge_campaigns({given->inputs.begin(), given->inputs.end()}, given->out, warn), given->out);
  });
}

}  // namespace cllife::cli

// cllife fuzz, merge and minimize.

#include <fmt/format.h>

#include <cmath>
#include <csignal>
#include <mutex>
#include <random>

#include "campaign/campaign.hpp"
#include "campaign/causes.hpp"
#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "fuzz/investigator.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "report/terminal.hpp"
#include "runner/confinement.hpp"
#include "support/escape.hpp"

namespace cllife::cli {
namespace {

std::atomic<bool> interrupted = false;

void stop_on_signals() {
  for (int signal : {SIGINT, SIGTERM, SIGHUP}) std::signal(signal, [](int) { interrupted = true; });
  // A file that is too large is then an error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
}

std::string remark(const Entry& entry) {
  return rate_of(entry.item) + (entry.known.empty() ? "" : "; known bug " + entry.known);
}

int conclude(const Summary& summary, const fs::path& out) {
  const Totals& totals = summary.totals;
  std::vector<std::vector<std::string>> rows;
  rows.reserve(summary.entries.size());
  for (const Entry& entry : summary.entries) {
    rows.push_back({fmt::format("  {}", entry.state()), entry.name, std::string(to_string(entry.item.finding.verdict)),
                    entry.item.finding.observed});
  }
  for (const KnownStatus& bug : summary.known) {
    if (!bug.reproduces) rows.push_back({"  perhaps fixed", bug.id, "known bug", bug.title});
  }
  const auto fresh = std::ranges::count_if(summary.entries, &Entry::is_new);
  fmt::print(
      "{} programs and {} calls in {:.0f} s; {} states, {} notes, {} inconclusive. New findings: {}\n{}Report: {}\n",
      totals.executions, totals.calls, totals.seconds, totals.states, totals.notes, totals.inconclusive, fresh,
      to_columns(rows), (out / "report.html").string());
  if (const size_t open = Folder::list(out / "pending").size(); open != 0)
    fmt::print("Doubts left for the next run with this folder: {}\n", open);
  if (fresh != 0) return new_finding;
  return totals.executions == 0 && !interrupted ? nothing_judged : nothing_new;
}

int fuzz(const std::string& driver, const CampaignOptions& options) {
  const Target target = choose_driver(driver);
  stop_on_signals();
  fmt::print("Fuzzing {} for {:.0f} s with {} job{}, seed {}\n", escape::line(target.driver.title()), options.seconds,
             options.jobs, options.jobs == 1 ? "" : "s", options.seed);
  std::fflush(stdout);
  const bool live = isatty(STDERR_FILENO) != 0;
  const auto status_line = [&](const std::string& text) {
    if (live) fmt::print(stderr, "\r{}\x1b[K", text);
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
          [&](const Entry& entry) {
            const std::scoped_lock lock(printing);
            status_line("");
            fmt::print("\n{}     {}\n", to_terminal(entry.item.finding, entry.item.trace.driver, remark(entry)),
                       (options.out / "findings" / entry.name / "repro.c").string());
            std::fflush(stdout);
          },
      .interrupted = [] { return interrupted.load(); }};
  const Summary summary = run_campaign(target, options, watcher);
  status_line("");
  fmt::print("\n");
  return conclude(summary, options.out);
}

int minimize(const std::string& driver, const fs::path& file, fs::path out, const std::vector<fs::path>& known_files) {
  const Program program = load_program(file);
  if (program.probe) throw InputError(file.string() + ": a probe accuses no driver, so there is no failure to keep");
  const auto is_free = [](const fs::path& folder) {
    return !fs::exists(folder) ||
           (fs::is_directory(folder) && (fs::is_empty(folder) || fs::exists(folder / "finding.json")));
  };
  if (out.empty()) {
    out = file.stem().string() + ".minimized";
    for (int number = 2; fs::exists(out); ++number) out = fmt::format("{}.minimized-{}", file.stem().string(), number);
  }
  if (!is_free(out)) throw InputError(out.string() + ": this is not a finding's folder, and cllife leaves it alone");
  const Target target = choose_driver(driver);
  const std::vector<KnownBug> known = load_known_bugs(target.driver, true, known_files);
  const Machine plan = in_file(file, [&] { return admit(program, target.driver.support); });

  Investigator investigator(target, [] { return false; });
  std::optional<Sighting> seen;
  for (int processes = 0; processes < 3 && !seen; ++processes)
    seen = investigator.reproduce(plan, "", Investigator::most_runs);
  // No search is waiting, so a rare race or a slow driver gets more time than in a campaign.
  constexpr std::chrono::minutes limit(2);
  std::optional<Case> item = seen ? investigator.confirm(investigator.minimize(*seen, {}, limit)) : std::nullopt;
  if (!item) {
    fmt::print("{} {} on {}\n", escape::line(file.string()),
               seen ? "failed once, and not again with the full deadline," : "does not fail",
               escape::line(target.driver.title()));
    return seen ? nothing_judged : nothing_new;
  }
  const KnownBug* bug = find_known(known, item->finding, item->plan.program());
  const Entry entry{name_for(*item), std::move(*item), bug != nullptr ? bug->id : ""};
  write_bundle(out, entry);
  fmt::print("{}\n{}\nWritten to {}\n", to_text(entry.item.plan.written()),
             to_terminal(entry.item.finding, target.driver, remark(entry)), out.string());
  return entry.is_new() ? new_finding : nothing_new;
}

unsigned default_jobs() {
  const cpu_set_t allowed = allowed_processors();
  return std::clamp(static_cast<unsigned>(CPU_COUNT(&allowed)), 1U, most_jobs);
}

}  // namespace

void add_fuzz(CLI::App& app, int& status) {
  struct Arguments {
    std::string driver;
    CampaignOptions options{.jobs = default_jobs(), .seed = std::random_device()()};
    std::string until;
    std::vector<std::string> known;
    std::vector<std::string> inputs;
    std::string out;
  };
  const auto given = std::make_shared<Arguments>();
  CampaignOptions& options = given->options;

  CLI::App* command = app.add_subcommand("fuzz", "Search a driver for lifetime bugs, and minimize what is found");
  command->add_option("--driver", given->driver, driver_help);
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

  command = app.add_subcommand("minimize", "Shrink a failing program, and write its reproducer and issue");
  command->add_option("FILE", given->inputs, "A .life program, or a crash file of the libFuzzer target")
      ->required()
      ->expected(1);
  command->add_option("--driver", given->driver, driver_help);
  command->add_option("--out", given->out, "The folder to write (default: a new one, FILE's name with .minimized)");
  command->add_option("--known", given->known, known_help)->allow_extra_args(false);
  command->callback([given, &status] {
    status = minimize(given->driver, given->inputs.front(), given->out, {given->known.begin(), given->known.end()});
  });

  command = app.add_subcommand("merge", "Join campaigns from several machines");
  command->add_option("DIR", given->inputs, "Campaign folders")->required();
  command->add_option("--out", given->out, "The folder to join them into")->required();
  command->callback([given, &status] {
    status = conclude(merge_campaigns({given->inputs.begin(), given->inputs.end()}, given->out), given->out);
  });
}

}  // namespace cllife::cli

// cllife minimize, accept and verify.

#include <fmt/format.h>

#include "campaign/accept.hpp"
#include "campaign/buckets.hpp"
#include "campaign/campaign.hpp"
#include "campaign/verify.hpp"
#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"
#include "support/outputs.hpp"

namespace cllife::cli {
namespace {

struct FindingArguments {
  std::vector<std::string> inputs;
  DriverOptions driver;
  std::string out;
  std::vector<std::string> known;

  std::vector<Bucket> findings() const { return findings_in({inputs.begin(), inputs.end()}, warn); }
};

/// Where `minimize` is to write. It may hold a finding, which is replaced only by itself.
fs::path folder_for(const FindingArguments& given) {
  const std::string stem = fs::path(given.inputs.front()).stem();
  fs::path out = given.out;
  if (out.empty()) {
    out = stem + ".minimized";
    for (int number = 2; fs::exists(out); ++number) out = fmt::format("{}.minimized-{}", stem, number);
  }
  std::vector<fs::path> inputs(given.known.begin(), given.known.end());
  inputs.emplace_back(given.inputs.front());
  check_holds_no_input(out, inputs);
  if (fs::exists(out) && !(fs::is_directory(out) && (fs::is_empty(out) || fs::exists(out / "finding.json"))))
    throw InputError(out.string() + ": this is not a finding's folder, and cllife leaves it alone");
  return out;
}

int minimize(const FindingArguments& given) {
  const std::string& file = given.inputs.front();
  const Program program = load_program(file);
  if (program.probe) throw InputError(file + ": a probe accuses no driver, so there is no failure to keep");
  const fs::path out = folder_for(given);
  const auto earlier = fs::exists(out / "finding.json") ? std::optional(read_bundle(out)) : std::nullopt;
  const Target target = given.driver.choose();
  const auto known = load_known_bugs(target.driver, true, {given.known.begin(), given.known.end()});
  const Machine plan = in_file(file, [&] { return admit(program, target.driver.support); });

  Minimizer minimizer(target, [] { return false; });
  std::optional<Failure> seen;
  for (int processes = 0; processes < 3 && !seen; ++processes)
    seen = minimizer.reproduce(plan, {}, Minimizer::most_runs);
  if (!seen && !minimizer.blocked_by().empty()) return unless_too_little(file + ": " + minimizer.blocked_by());
  if (!seen) {
    fmt::print("{} does not fail on {}\n", escape::line(file), escape::line(target.driver.title()));
    return nothing_new;
  }
  // No search is waiting, so a rare race or a slow driver gets more time than in a campaign.
  constexpr std::chrono::minutes limit(2);
  std::optional<Confirmed> confirmed = minimizer.confirm(minimizer.minimize(*seen, {}, limit));
  if (!confirmed) return unless_too_little(file + " failed once, and not again with the full deadline");

  Bucket bucket = bucket_of(std::move(*confirmed));
  const Reproducer& item = bucket.item;
  if (const KnownBug* bug = find_known(known, item.finding, item.trace, bucket.signature)) bucket.known = bug->id;
  fmt::print("{}\n{}\n", to_text(item.plan.written()), to_terminal(bucket));
  if (earlier && (earlier->signature != bucket.signature || earlier->item.trace.driver != item.trace.driver)) {
    throw InputError(
        fmt::format("{}: this holds another finding ({}), and cllife leaves it alone", out.string(), earlier->title));
  }
  write_bundle(out, bucket);
  fmt::print("Written to {}\n", escape::line(out.string()));
  return bucket.is_new() ? new_finding : nothing_new;
}

void accept(const FindingArguments& given) {
  const std::string& file = given.known.front();
  const std::vector<KnownBug> added = accept_findings(given.findings(), file);
  std::vector<std::vector<std::string>> rows;
  rows.reserve(added.size());
  for (const KnownBug& bug : added) rows.push_back({"  " + bug.id, bug.title});
  fmt::print("{}Added to {}: {}\n", to_columns(rows), escape::line(file), added.size());
}

int verify(const FindingArguments& given) {
  std::vector<Bucket> buckets = given.findings();
  std::erase_if(buckets, [](const Bucket& bucket) { return !accuses(bucket.item.finding.verdict); });
  Minimizer minimizer(given.driver.choose(), [] { return false; });
  if (buckets.empty()) return unless_too_little("there is no finding to verify");
  std::map<std::string_view, size_t> counts;
  for (const Bucket& bucket : buckets) {
    const Retest result = verify_finding(bucket.item, minimizer);
    const std::string_view word = result.is == Retest::Is::there  ? "shows"
                                  : result.is == Retest::Is::gone ? "gone"
                                                                  : "cannot tell";
    ++counts[word];
    fmt::print("{:11}  {}  {}{}\n", word, escape::line(bucket.name), bucket.title,
               result.why.empty() ? "" : fmt::format(" ({})", escape::line(result.why)));
    std::fflush(stdout);
  }
  fmt::print("{}: {} still show, {} gone, {} cannot tell\n", escape::line(minimizer.driver().title()), counts["shows"],
             counts["gone"], counts["cannot tell"]);
  return counts["shows"] != 0 ? new_finding : counts["gone"] == buckets.size() ? nothing_new : nothing_judged;
}

}  // namespace

void add_findings(CLI::App& app, int& status) {
  const auto given = std::make_shared<FindingArguments>();
  CLI::App* command = app.add_subcommand("minimize", "Shrink a failing program, and write its reproducer and issue");
  command->add_option("FILE", given->inputs, "A .life program, or a crash file of the libFuzzer target")
      ->required()
      ->expected(1);
  given->driver.add_to(*command);
  command->add_option("--out", given->out, "The folder to write (default: a new one, FILE's name with .minimized)");
  command->add_option("--known", given->known, known_help)->allow_extra_args(false);
  command->callback([given, &status] { status = minimize(*given); });

  constexpr const char* folders_help = "Folders of campaigns, or of single findings";
  command = app.add_subcommand("accept", "Add findings to a file of known bugs");
  command->add_option("DIR", given->inputs, folders_help)->required();
  command->add_option("--known", given->known, "The file; it is made if need be")
      ->required()
      ->expected(1)
      ->allow_extra_args(false);
  command->callback([given] { accept(*given); });

  command = app.add_subcommand("verify", "Say whether findings still show on a driver, known or not");
  command->add_option("DIR", given->inputs, folders_help)->required();
  given->driver.add_to(*command);
  command->footer(
      "Exit status: 1 one still shows, 0 all have gone, 3 it cannot tell, 2 bad usage, bad input or no driver.");
  command->callback([given, &status] { status = verify(*given); });
}

}  // namespace cllife::cli

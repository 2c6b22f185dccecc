// cllife litmus and compare.

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "litmus/table.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"

namespace cllife::cli {
namespace {

struct Arguments {
  std::vector<std::string> files;
  std::vector<std::string> drivers;
  std::vector<std::string> saved;
  KnownOptions known;
  std::string format = "text";
  std::string json;
  std::string out;
  std::string question;
  uint32_t runs = 10;
  bool no_probes = false;
  bool all = false;

  std::vector<Litmus> suite() const { return load_suite({files.begin(), files.end()}); }
  Survey survey_of(const std::string& driver, const std::vector<Litmus>& programs) const {
    const Target target = choose_driver(driver);
    return survey(target, programs, {runs, !no_probes, known.load(target.driver)});
  }
};

bool judges_anything(const Survey& survey) {
  return std::ranges::any_of(survey.cells | std::views::values,
                             [](const Cell& cell) { return cell.is < Cell::Is::inconclusive; });
}

int litmus(const Arguments& given) {
  const std::vector<Litmus> suite = given.suite();
  const Survey result = given.survey_of(given.drivers.empty() ? "" : given.drivers.front(), suite);
  std::array<size_t, cell_words.size()> counts{};
  std::vector<std::vector<std::string>> rows;
  std::string failures;
  for (const auto& [name, cell] : result.cells) {
    const auto is = static_cast<size_t>(cell.is);
    ++counts.at(is);
    if (cell.is == Cell::Is::fails)
      failures +=
          fmt::format("\n{}, in {} of {} runs:\n{}", escape::line(name), cell.accusing, cell.runs(), cell.explanation);
    if (!given.all && (cell.is == Cell::Is::conforms || cell.is == Cell::Is::noted)) continue;
    rows.push_back(
        {std::string(cell_words.at(is)), name,
         cell.known.empty() ? fmt::format("{}", fmt::join(cell.outcomes | std::views::keys, " | ")) : cell.known});
  }
  const auto count = [&](Cell::Is is) { return counts.at(static_cast<size_t>(is)); };
  using enum Cell::Is;
  fmt::print(
      "{}{}\n{}: {} conform, {} fail, {} show known bugs, {} inconclusive, {} skipped, {} probes noted, {} illegal and "
      "refused\n",
      to_columns(rows), failures, escape::line(result.driver), count(conforms), count(fails), count(known),
      count(inconclusive), count(skipped), count(noted), suite.size() - result.cells.size());
  if (!given.json.empty()) write_file(given.json, to_json({result}));
  if (count(fails) != 0) return new_finding;
  return judges_anything(result) ? nothing_new : nothing_judged;
}

void write_comparison(const fs::path& out, const std::vector<Litmus>& suite, const std::vector<Survey>& surveys,
                      const Comparison& table) {
  fs::create_directories(out);
  write_file(out / "compare.json", to_json(surveys));
  write_file(out / "compare.md", to_markdown(table));
  write_file(out / "compare.html", to_html(table));
  for (const Comparison::Row& row : table.questions) {
    const fs::path folder = out / "questions" / info(row.rule).id;
    fs::create_directories(folder);
    write_file(folder / "issue.md", question_issue(row.rule, suite, table));
    write_file(folder / (absl::StrReplaceAll(row.program, {{"/", "-"}}) + ".c"),
               question_program(*std::ranges::find(suite, row.program, &Litmus::name), row.rule));
  }
}

int compare_drivers(const Arguments& given) {
  std::vector<Litmus> suite = given.suite();
  if (!given.question.empty()) {
    const Rule rule = rule_named(given.question);
    std::erase_if(suite, [&](const Litmus& one) { return std::ranges::count(one.subjects(), rule) == 0; });
  }
  std::vector<Survey> surveys;
  for (const std::string& file : given.saved) {
    std::ranges::move(parse_file(file, surveys_from_json), std::back_inserter(surveys));
  }
  bool fails = false;
  for (const std::string& driver :
       given.drivers.empty() && surveys.empty() ? std::vector<std::string>{""} : given.drivers) {
    surveys.push_back(given.survey_of(driver, suite));
    fails |= std::ranges::count(surveys.back().cells | std::views::values, Cell::Is::fails, &Cell::is) != 0;
  }
  const Comparison table = compare(suite, surveys);
  const std::string& format = given.format;
  fmt::print("{}", format == "json"       ? to_json(surveys)
                   : format == "html"     ? to_html(table)
                   : format == "markdown" ? to_markdown(table)
                                          : to_terminal(table));
  if (!given.out.empty()) write_comparison(given.out, suite, surveys, table);
  if (fails) return new_finding;
  return std::ranges::any_of(surveys, judges_anything) ? nothing_new : nothing_judged;
}

}  // namespace

void add_litmus(CLI::App& app, int& status) {
  const auto given = std::make_shared<Arguments>();
  CLI::App* runs = app.add_subcommand("litmus", "Run the litmus programs: a quick conformance check of a driver");
  runs->add_option("--driver", given->drivers, driver_help)->expected(1)->allow_extra_args(false);
  runs->add_option("--json", given->json, "Save the results, for compare --load");
  runs->add_flag("--all", given->all, "List every program");
  runs->callback([given, &status] { status = litmus(*given); });

  CLI::App* compares = app.add_subcommand("compare", "Show rules and open questions against drivers");
  compares->add_option("--driver", given->drivers, std::string(driver_help) + "; once for each")
      ->allow_extra_args(false);
  compares->add_option("--load", given->saved, "Join results that litmus or compare saved, perhaps on another machine")
      ->allow_extra_args(false);
  compares->add_option("--format", given->format, "What to print")
      ->check(CLI::IsMember({"text", "markdown", "json", "html"}));
  compares->add_option("--question", given->question, "Only this open question or rule");
  compares->add_option("--out", given->out, "Write every format to this folder, and an issue for each open question");
  compares->callback([given, &status] { status = compare_drivers(*given); });

  for (CLI::App* command : {runs, compares}) {
    command->add_option("PROGRAMS", given->files, "Files or folders (default: cllife's own)");
    command
        ->add_option(
            "--runs", given->runs,
            "Runs of each program (default: 10); 20 times as many with threads, a tenth with a build or a probe")
        ->check(CLI::Range(1U, 1'000'000U).description(""));
    command->add_flag("--no-probes", given->no_probes, "Run only legal programs");
    given->known.add_to(*command);
  }
}

}  // namespace cllife::cli

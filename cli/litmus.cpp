// cllife litmus and compare.

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "litmus/table.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"
#include "support/outputs.hpp"

namespace cllife::cli {
namespace {

struct LitmusArguments {
  std::vector<std::string> files;
  std::vector<std::string> drivers;
  DriverOptions devices;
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
  std::vector<fs::path> inputs(const std::vector<Litmus>& programs) const {
    std::vector<fs::path> paths(saved.begin(), saved.end());
    paths.append_range(known.files);
    paths.append_range(programs | std::views::transform(&Litmus::file));
    return paths;
  }
  Survey survey_of(const std::string& driver, const std::vector<Litmus>& programs) const {
    const Target target = DriverOptions{driver, devices.devices}.choose();
    return survey(target, programs, {runs, !no_probes, known.load(target.driver)});
  }
};

/// The status of a command that has seen no new failure.
int conclude_litmus(const std::vector<Litmus>& suite, const std::vector<Survey>& surveys) {
  int status = nothing_new;
  for (const Survey& survey : surveys) {
    if (const std::string why = survey.too_little(); !why.empty())
      status = unless_too_little(fmt::format("on {}, {}", survey.driver, why));
  }
  for (const Litmus& litmus : suite) {
    for (const std::string& claim : litmus.wrong_claims) {
      warn(fmt::format("{}: {}; 'cllife allowed' shows why", litmus.file.string(), claim));
      status = bad_input;
    }
  }
  return status;
}

int litmus(const LitmusArguments& given) {
  const std::vector<Litmus> suite = given.suite();
  check_outputs({{given.json, file_kind::survey}}, given.inputs(suite));
  const Survey result = given.survey_of(given.drivers.empty() ? "" : given.drivers.front(), suite);
  if (!given.json.empty()) write_file(given.json, to_json({result}));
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
  return count(fails) != 0 ? new_finding : conclude_litmus(suite, {result});
}

fs::path question_folder(const fs::path& out, Rule question) { return out / "questions" / info(question).id; }

std::string c_file_of(const std::string& program) { return absl::StrReplaceAll(program, {{"/", "-"}}) + ".c"; }

void check_comparison(const fs::path& out, const std::vector<Litmus>& suite, const std::vector<fs::path>& inputs) {
  constexpr FileKind markdown{"a table of cllife compare", R"(^## (Rules\n\n\| Rule \| Model|Open questions\n))"};
  constexpr FileKind html{"a page of cllife compare", "<title>Drivers side by side"};
  constexpr FileKind issue{"an issue of cllife compare", R"(\nThe \[specification\])"};
  constexpr FileKind program{"a C program of cllife", R"(^//[^]*(cllife|-lOpenCL -pthread))"};
  std::map<fs::path, FileKind> files{
      {out / "compare.json", file_kind::survey}, {out / "compare.md", markdown}, {out / "compare.html", html}};
  for (const Litmus& litmus : suite) {
    for (Rule rule : litmus.subjects()) {
      files.emplace(question_folder(out, rule) / "issue.md", issue);
      files.emplace(question_folder(out, rule) / c_file_of(litmus.name), program);
    }
  }
  fs::create_directories(out);
  for (const auto& [path, kind] : files) {
    if (fs::exists(path.parent_path())) check_outputs({{path, kind}}, inputs);
  }
}

void write_comparison(const fs::path& out, const std::vector<Litmus>& suite, const std::vector<Survey>& surveys,
                      const Comparison& table) {
  write_file(out / "compare.json", to_json(surveys));
  write_file(out / "compare.md", to_markdown(table));
  write_file(out / "compare.html", to_html(table));
  for (const Comparison::Row& row : table.questions) {
    const fs::path folder = question_folder(out, row.rule);
    fs::create_directories(folder);
    write_file(folder / "issue.md", question_issue(row.rule, suite, table));
    write_file(folder / c_file_of(row.program),
               question_program(*std::ranges::find(suite, row.program, &Litmus::name), row.rule));
  }
}

int compare_drivers(const LitmusArguments& given) {
  std::vector<Litmus> suite = given.suite();
  if (!given.question.empty()) {
    const Rule rule = rule_named(given.question);
    std::erase_if(suite, [&](const Litmus& one) { return std::ranges::count(one.subjects(), rule) == 0; });
  }
  std::vector<Survey> surveys;
  for (const std::string& file : given.saved) {
    std::ranges::move(parse_file(file, surveys_from_json), std::back_inserter(surveys));
  }
  if (!given.out.empty()) check_comparison(given.out, suite, given.inputs(suite));
  bool fails = false;
  for (const std::string& driver :
       given.drivers.empty() && surveys.empty() ? std::vector<std::string>{""} : given.drivers) {
    surveys.push_back(given.survey_of(driver, suite));
    fails |= std::ranges::count(surveys.back().cells | std::views::values, Cell::Is::fails, &Cell::is) != 0;
  }
  const Comparison table = compare(suite, surveys);
  if (!given.out.empty()) write_comparison(given.out, suite, surveys, table);
  const std::string& format = given.format;
  fmt::print("{}", format == "json"       ? to_json(surveys)
                   : format == "html"     ? to_html(table)
                   : format == "markdown" ? to_markdown(table)
                                          : to_terminal(table));
  return fails ? new_finding : conclude_litmus(suite, surveys);
}

}  // namespace

void add_litmus(CLI::App& app, int& status) {
  const auto given = std::make_shared<LitmusArguments>();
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
    given->devices.add_devices_to(*command);
    given->known.add_to(*command);
  }
}

}  // namespace cllife::cli

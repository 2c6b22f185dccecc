// cllife export.

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "campaign/folder.hpp"
#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "litmus/expectations.hpp"
#include "model/error.hpp"

namespace cllife::cli {
namespace {

struct ExportArguments {
  std::string input;
  std::string format;
  std::string name;
};

std::string identifier(std::string words) {
  std::ranges::replace_if(words, [](char c) { return !absl::ascii_isalnum(static_cast<unsigned char>(c)); }, '_');
  return words;
}

/// None if `input` is a program.
std::optional<Bucket> finding_at(const fs::path& input) {
  if (fs::is_directory(input)) {
    if (fs::exists(input / "finding.json")) return read_bundle(input);
    throw InputError(input.string() + ": this is not the folder of one finding, such as out/findings/NAME");
  }
  if (input.filename() == "finding.json") return read_bundle(fs::absolute(input).parent_path());
  return std::nullopt;
}

void export_test(const ExportArguments& given) {
  const std::optional<Bucket> finding = finding_at(given.input);
  std::vector<std::string> warnings;
  const auto program_test = [&] {
    const Program program = load_program(given.input);
    return in_file(given.input, [&] {
      if (std::ranges::all_of(program.ops, [](const Op& op) { return op.is(Effect::host); }))
        throw InputError("it makes no OpenCL call, so there is nothing to test");
      return test_of(program, warnings);
    });
  };
  TestCase test = finding ? test_of(finding->item) : program_test();
  if (finding) test.description.insert(test.description.begin(), finding->title);
  std::string name = given.name;
  if (name.empty()) name = finding ? finding->name : fs::path(given.input).stem().string();
  const std::string code =
      in_file(given.input, [&] { return given.format == "c" ? to_c(test) : to_cts(test, identifier(name)); });
  for (const std::string& warning : warnings) warn(fmt::format("{}: {}", given.input, warning));
  std::fputs(code.c_str(), stdout);
}

}  // namespace

void add_export(CLI::App& app, int& /*status*/) {
  const auto given = std::make_shared<ExportArguments>();
  CLI::App* command = app.add_subcommand("export", "Print a finding or a program as a test that needs no cllife");
  command->add_option("INPUT", given->input, "A finding's folder, or a .life program")->required();
  command->add_option("--as", given->format, "A standalone C program, or a file for the Khronos conformance suite")
      ->required()
      ->check(CLI::IsMember({"c", "cts"}));
  command->add_option("--name", given->name, "The test's name in the suite (default: that of INPUT)");
  command->callback([given] { export_test(*given); });
}

}  // namespace cllife::cli

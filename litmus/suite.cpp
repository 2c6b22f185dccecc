#include "litmus/suite.hpp"

#include <fmt/format.h>

#include "model/error.hpp"
#include "model/machine.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

Program checked_program(const std::string& text) {
  Program program = parse_program(text);
  if (!program.illegal) {
    admit(program);
    return program;
  }
  Machine machine;
  const auto found = first_breach(program, machine);
  if (!found || found->first.rule != *program.illegal) {
    throw InputError(fmt::format("this program says that it breaks {}, but it {}", info(*program.illegal).id,
                                 found ? fmt::format("breaks {}", info(found->first.rule).id) : "is legal"));
  }
  return program;
}

}  // namespace

std::vector<Rule> Litmus::subjects() const {
  std::vector<Rule> rules = program.about;
  if (program.probe && std::ranges::count(rules, *program.probe) == 0) rules.push_back(*program.probe);
  return rules;
}

std::vector<Litmus> load_suite(const std::vector<fs::path>& places) {
  std::vector<fs::path> files;
  for (const fs::path& place : places.empty() ? std::vector{data_path("litmus")} : places) {
    if (!fs::is_directory(place)) {
      files.push_back(place);
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(place)) {
      if (entry.path().extension() == ".life") files.push_back(entry.path());
    }
  }
  std::ranges::sort(files);
  files.erase(std::ranges::unique(files).begin(), files.end());
  std::map<fs::path, int> stems;
  for (const fs::path& file : files) ++stems[file.stem()];
  std::vector<Litmus> suite;
  for (const fs::path& file : files) {
    const std::string text = read_file(file);
    suite.push_back(
        {stems[file.stem()] == 1 ? file.stem() : file, text, in_file(file, [&] { return checked_program(text); })});
  }
  return suite;
}

}  // namespace cllife

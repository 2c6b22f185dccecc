// cllife rules and drivers.

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "report/reference.hpp"
#include "support/escape.hpp"

namespace cllife::cli {
namespace {

void rules(const std::string& id, bool markdown) {
  fmt::print("{}", !id.empty() ? describe_rule(rule_named(id)) : markdown ? rules_reference() : list_rules());
}

void drivers(const std::string& wanted) {
  std::vector<std::string> failures;
  const std::vector<Target> found =
      wanted.empty() ? find_drivers("", {}, &failures) : std::vector{choose_driver(wanted)};
  if (found.empty()) choose_driver("");  // It says why.
  for (const Target& target : found) {
    const Driver& driver = target.driver;
    const std::string lacks = describe_lack(driver.support, {{}, Support::everything().capabilities});
    fmt::print("{}\n  OpenCL {} on {}\n  from {}\n  lacks {}\n", escape::line(driver.title()),
               to_string(driver.support.version), escape::line(driver.device), escape::line(target.source),
               lacks.empty() ? "nothing" : lacks);
    for (const auto& [position, name] : target.devices | std::views::enumerate)
      fmt::print("  device {}: {}\n", position, name);
  }
  std::ranges::for_each(failures, warn);
}

}  // namespace

void add_lookups(CLI::App& app, int& /*status*/) {
  struct Arguments {
    std::string word;
    bool markdown = false;
  };
  const auto given = std::make_shared<Arguments>();
  CLI::App* command = app.add_subcommand("rules", "List the rules and open questions, or describe one");
  command->add_option("ID", given->word, "A rule's id");
  command->add_flag("--markdown", given->markdown, "Print the whole reference");
  command->callback([given] { rules(given->word, given->markdown); });

  command = app.add_subcommand("drivers", "List the drivers that the ICD loader finds");
  command->add_option("--driver", given->word, "Describe just this one");
  command->callback([given] { drivers(given->word); });
}

}  // namespace cllife::cli

#include "cli/common.hpp"

#include <fmt/format.h>

#include "model/error.hpp"
#include "model/text.hpp"
#include "support/escape.hpp"

namespace cllife::cli {

void KnownOptions::add_to(CLI::App& command) {
  command.add_option("--known", files, known_help)->allow_extra_args(false);
  command.add_flag("--no-known", not_shipped, "Ignore cllife's own list of known bugs");
}

std::vector<KnownBug> KnownOptions::load(const Driver& driver) const {
  return load_known_bugs(driver, !not_shipped, {files.begin(), files.end()});
}

Rule rule_named(const std::string& id) {
  const std::optional<Rule> rule = find_rule(id);
  if (!rule) throw InputError(id + " is not a rule or a question; 'cllife rules' lists them");
  return *rule;
}

Program load_program(const fs::path& file) {
  return parse_file(file, [](const std::string& text) {
    Program program = parse_program(text);
    admit(program);
    return program;
  });
}

void warn(const std::string& text) {
  std::fflush(stdout);
  std::fputs(fmt::format("cllife: {}\n", escape::line(text)).c_str(), stderr);
}

int unless_too_little(const std::string& why) {
  if (why.empty()) return nothing_new;
  warn("too little could be judged: " + why);
  return nothing_judged;
}

}  // namespace cllife::cli

#include "cli/common.hpp"

#include <fmt/format.h>

#include <set>

#include "model/error.hpp"
#include "model/text.hpp"
#include "support/escape.hpp"

namespace cllife::cli {

void DriverOptions::add_to(CLI::App& command) {
  command.add_option("--driver", name, driver_help);
  add_devices_to(command);
}

void DriverOptions::add_devices_to(CLI::App& command) {
  command
      .add_option("--device", devices,
                  "The devices to use, numbered as by 'cllife drivers' (default: the first, and those like it)")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("N,...");
}

Target DriverOptions::choose() const {
  if (devices.size() > max_devices) throw InputError(fmt::format("--device: the most is {} devices", max_devices));
  if (std::set(devices.begin(), devices.end()).size() != devices.size())
    throw InputError("--device: a device is named twice");
  return with_devices(choose_driver(name), devices);
}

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

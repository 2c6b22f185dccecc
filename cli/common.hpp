#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"
#include "known/known_bugs.hpp"
#include "runner/drivers.hpp"

namespace cllife::cli {

inline constexpr const char* driver_help =
    "Part of a platform's name, or an .icd file, a library or a conda prefix (default: PoCL, or the only driver)";
inline constexpr const char* known_help = "A file of known bugs, besides cllife's own";

/// The options that say which driver to test, and on which of its devices.
struct DriverOptions {
  std::string name;
  std::vector<unsigned> devices;

  void add_to(CLI::App& command);
  /// For a command that has its own way to take `name`.
  void add_devices_to(CLI::App& command);
  Target choose() const;
};

/// The options that say which bugs are known.
struct KnownOptions {
  std::vector<std::string> files;
  bool not_shipped = false;

  void add_to(CLI::App& command);
  std::vector<KnownBug> load(const Driver& driver) const;
};

/// Throws InputError if there is none.
Rule rule_named(const std::string& id);

/// Reads a program and checks that it is legal. Errors name the file and the line.
Program load_program(const fs::path& file);

/// Prints a line on standard error.
void warn(const std::string& text);
/// Says why a run with no new finding is no pass, unless `why` is empty, and gives the status that goes with that.
int unless_too_little(const std::string& why);

}  // namespace cllife::cli

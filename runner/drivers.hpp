#pragma once

#include <string>
#include <vector>

#include "model/driver.hpp"
#include "runner/process.hpp"

namespace cllife {

/// A driver, and how a worker gets the ICD loader to load it and nothing else.
struct Target {
  Driver driver;
  std::string source;  ///< Its .icd file or library.
  Environment environment;
  std::vector<std::string> sanitizers = {};  ///< That it was built with, as in "AddressSanitizer".
  std::vector<std::string> devices = {};     ///< The names of all that the platform has.
};

/// The platforms that have a device. `where` is an .icd file, a library, a folder of .icd files or a conda prefix; if
/// empty, wherever the loader would look. Each is asked in a process of its own. `failures` gets a line for each
/// driver that gives none, with the reason.
std::vector<Target> find_drivers(const std::string& where = "", const Environment& extra = {},
                                 std::vector<std::string>* failures = nullptr);

/// What `--driver` means. Throws InputError if there is no such driver, or more than one.
Target choose_driver(const std::string& wanted, const Environment& extra = {});
/// The same platform with the devices that `--device` numbers; as it is with none. Throws InputError.
Target with_devices(Target target, std::span<const unsigned> positions);

}  // namespace cllife

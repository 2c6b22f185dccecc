#include "model/driver.hpp"

#include <fmt/format.h>

#include <cctype>
#include <cstring>
#include <vector>

namespace cllife {

std::string to_string(Version version) { return fmt::format("{}.{}", version.major, version.minor); }

std::optional<Version> parse_version(std::string_view text) {
  constexpr std::string_view prefix = "OpenCL ";
  if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  const auto digit = [&](size_t at) { return std::isdigit(static_cast<unsigned char>(text[at])) != 0; };
  if (text.size() < 3 || !digit(0) || text[1] != '.' || !digit(2)) return std::nullopt;
  return Version{static_cast<uint8_t>(text[0] - '0'), static_cast<uint8_t>(text[2] - '0')};
}

bool Driver::is_named(std::string_view part) const {
  const std::string wanted(part);
  return strcasestr(platform.c_str(), strcasecmp(wanted.c_str(), "pocl") == 0 ? "Portable Computing Language"
                                                                              : wanted.c_str()) != nullptr;
}

std::string describe_lack(Support offered, Support need) {
  std::vector<std::string> parts;
  if (need.version > offered.version) parts.push_back("OpenCL " + to_string(need.version));
  for (Capability lacking : need.capabilities - offered.capabilities) {
    parts.emplace_back(capability_names.at(static_cast<size_t>(lacking)));
  }
  if (need.revision > offered.revision && offered.capabilities.has(Capability::command_buffers))
    parts.push_back(fmt::format("cl_khr_command_buffer 0.9.{}", need.revision));
  if (need.devices > offered.devices) parts.push_back(fmt::format("{} devices", need.devices));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace cllife

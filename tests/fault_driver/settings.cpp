#include "tests/fault_driver/settings.hpp"

#include <cstdio>
#include <span>
#include <sstream>

namespace cllife::fault_driver {
namespace {

std::string environment(const char* variable, const char* otherwise) {
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

std::uint64_t read_switches(const char* variable, std::span<const std::string_view> names) {
  std::uint64_t bits = 0;
  std::istringstream list(environment(variable, ""));
  for (std::string name; std::getline(list, name, ',');) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) die(std::string(variable) + ": unknown name '" + name + "'");
    bits |= std::uint64_t{1} << (found - names.begin());
  }
  return bits;
}

Version parse_version(const std::string& text) {
  constexpr std::array known{"1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"};
  if (std::ranges::find(known, text) == known.end()) die("CLLIFE_FAULT_VERSION: unknown version '" + text + "'");
  return (text[0] - '0') * 10 + (text[2] - '0');
}

// The last digit of the variable's value, which is one of `known`.
int read_choice(const char* variable, const char* otherwise, std::initializer_list<std::string_view> known) {
  const std::string text = environment(variable, otherwise);
  if (std::ranges::find(known, text) == known.end()) die(std::string(variable) + ": unknown value '" + text + "'");
  return text.back() - '0';
}

// Adds what the version, or another absent feature, rules out.
std::uint64_t all_absent(std::uint64_t absent, Version level) {
  constexpr std::uint64_t extensions = Feature("extensions").bit;
  constexpr std::uint64_t destructors = Feature("program-destructors").bit;
  if ((absent & Feature("svm").bit) != 0) absent |= Feature("cl_arm_shared_virtual_memory").bit;
  if (level < 12) absent |= extensions | Feature("sub-devices").bit | Feature("built-in-kernels").bit;
  if (level < 20) absent |= Feature("svm").bit | Feature("pipes").bit | Feature("device-queues").bit;
  if (level < 20) absent |= Feature("cl_intel_unified_shared_memory").bit;
  if ((absent & Feature("svm").bit) != 0) absent |= Feature("system-svm").bit;
  if (level < 21) absent |= Feature("il").bit;
  if (level < 22) absent |= destructors;
  if (level == 22) absent &= ~destructors;  // 2.2 requires them, and has no query that could deny them.
  if ((absent & extensions) != 0) absent |= ~(extensions - 1);
  return absent;
}

Settings read_settings() {
  Settings read;
  const std::string versions = environment("CLLIFE_FAULT_VERSION", "3.1");
  const std::size_t slash = versions.find('/');
  read.platform = parse_version(versions.substr(0, slash));
  read.device = slash == std::string::npos ? read.platform : parse_version(versions.substr(slash + 1));
  read.faults = read_switches("CLLIFE_FAULT", fault_names);
  read.absent = all_absent(read_switches("CLLIFE_FAULT_WITHOUT", feature_names), std::min(read.platform, read.device));
  read.seed = std::strtoull(environment("CLLIFE_FAULT_SEED", "1").c_str(), nullptr, 0);
  read.command_buffer = read_choice("CLLIFE_FAULT_COMMAND_BUFFER", "0.9.7", {"0.9.0", "0.9.4", "0.9.7", "0.9.8"});
  read.root_devices = read_choice("CLLIFE_FAULT_DEVICES", "2", {"1", "2"});
  read.cache = std::strtoull(environment("CLLIFE_FAULT_CACHE", "64").c_str(), nullptr, 0);
  read.only_in_batch = !environment("CLLIFE_FAULT_BATCH", "").empty();
  return read;
}

}  // namespace

const Settings& settings() {
  static const Settings once = read_settings();
  return once;
}

__attribute__((no_sanitize("undefined"))) void crash() {
  volatile int* volatile nowhere = nullptr;
  *nowhere = 0;
}

void die(const std::string& message) {
  std::fprintf(stderr, "cllife fault driver: %s\n", message.c_str());
  std::abort();
}

}  // namespace cllife::fault_driver

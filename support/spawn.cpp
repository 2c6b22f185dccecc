#include "support/spawn.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>

namespace cllife {
namespace {

std::vector<char*> pointers(const std::vector<std::string>& strings) {
  std::vector<char*> list;
  list.reserve(strings.size() + 1);
  for (const std::string& text : strings) list.push_back(const_cast<char*>(text.c_str()));
  list.push_back(nullptr);
  return list;
}

}  // namespace

std::string variable(const char* name, const std::string& otherwise) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : otherwise;
}

int spawn(pid_t& child, const std::vector<std::string>& command, const Environment& changes,
          const posix_spawnattr_t& attributes, const posix_spawn_file_actions_t* actions) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) variables.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) variables.push_back(fmt::format("{}={}", name, value));
  return posix_spawnp(&child, command.front().c_str(), actions, &attributes, pointers(command).data(),
                      pointers(variables).data());
}

}  // namespace cllife

#pragma once

#include <spawn.h>

#include <map>
#include <string>
#include <vector>

namespace cllife {

/// Variables to set on top of this process's own.
using Environment = std::map<std::string, std::string>;

/// Of this process; `otherwise` if it is unset or empty.
std::string variable(const char* name, const std::string& otherwise = "");

/// Starts `command` as posix_spawnp does, and like it gives 0 or an error number.
int spawn(pid_t& child, const std::vector<std::string>& command, const Environment& changes,
          const posix_spawnattr_t& attributes, const posix_spawn_file_actions_t* actions = nullptr);

}  // namespace cllife

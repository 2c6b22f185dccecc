#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>

#include "support/files.hpp"

namespace cllife::watch {

struct Seen {
  int status = 0;
  std::string out;
  std::string err;
  nlohmann::json report;

  const nlohmann::json& findings() const { return report.at("findings"); }
  std::vector<std::string> rules() const;
  /// The line that the program expects its finding to name.
  int blamed_line() const;
};

/// Runs shell commands on PoCL, with a folder of their own.
class Watched : public testing::Test {
 protected:
  Watched();
  ~Watched() override;

  Seen shell(const std::string& command) const;
  /// `cllife watch --json ... OPTIONS -- COMMAND`
  Seen watch(const std::string& command, const std::string& options = "") const;
  std::string path(const std::string& name) const { return folder_ / name; }

  std::string variables_;

 private:
  fs::path folder_;
};

/// Quoted for the shell.
std::string word(const std::string& text);
/// The command for a scenario.
std::string buggy(const std::string& name);
std::string legal(const std::string& name);
/// Of the scenarios in scenarios_callbacks.cpp.
std::string sanitized(const std::string& name_and_form);

}  // namespace cllife::watch

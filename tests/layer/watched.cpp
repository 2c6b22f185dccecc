#include "tests/layer/watched.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <sys/wait.h>

namespace cllife::watch {

int Seen::blamed_line() const {
  const size_t mark = out.rfind("blame ");
  return mark == std::string::npos ? 0 : std::stoi(out.substr(mark + 6));
}

std::vector<std::string> Seen::rules() const {
  std::vector<std::string> ids;
  for (const auto& finding : findings()) ids.push_back(finding["rule"]);
  return ids;
}

Watched::Watched() {
  std::string name = testing::TempDir() + "cllife-test-XXXXXX";
  folder_ = mkdtemp(name.data());
}

Watched::~Watched() { fs::remove_all(folder_); }

Seen Watched::shell(const std::string& command) const {
  // NOLINTNEXTLINE(bugprone-command-processor): the tests are shell commands, as a user would type them.
  const int status = std::system(fmt::format("cd {} && env OCL_ICD_VENDORS=pocl.icd {} {} >out 2>err </dev/null",
                                             word(folder_), variables_, command)
                                     .c_str());
  return {WEXITSTATUS(status), read_file(path("out")), read_file(path("err")), {}};
}

Seen Watched::watch(const std::string& command, const std::string& options) const {
  Seen run = shell(fmt::format("{} watch --json report.json {} -- {}", word(CLLIFE), options, command));
  if (fs::exists(path("report.json"))) run.report = nlohmann::json::parse(read_file(path("report.json")));
  return run;
}

std::string word(const std::string& text) { return "'" + absl::StrReplaceAll(text, {{"'", "'\\''"}}) + "'"; }
std::string buggy(const std::string& name) { return fmt::format("{} {} buggy", word(SCENARIOS), name); }
std::string legal(const std::string& name) { return fmt::format("{} {} legal", word(SCENARIOS), name); }

std::string sanitized(const std::string& name_and_form) { return word(SANITIZED_SCENARIOS) + ' ' + name_and_form; }

}  // namespace cllife::watch

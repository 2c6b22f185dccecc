#include "tests/helpers.hpp"

#include <fmt/format.h>
#include <sys/wait.h>

#include "model/error.hpp"

namespace cllife {

Scratch::Scratch() {
  std::string name = fs::temp_directory_path() / "cllife-test-XXXXXX";
  checked(mkdtemp(name.data()) == nullptr ? -1 : 0, "mkdtemp");
  root_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  fs::remove_all(root_, ignored);
}

fs::path Scratch::file(std::string_view name, std::string_view contents) const {
  write_file(root_ / name, contents);
  return root_ / name;
}

Scratch::Result Scratch::shell(const std::string& command) const {
  const fs::path script =
      file("script.sh",
           fmt::format("cd '{}'\nexport PATH='{}':$PATH FAULTY='{}' FUZZER='{}' SOURCE='{}'\n{}\n", root_.string(),
                       CLLIFE_BIN, FAULT_DRIVER, part_path("cllife-fuzzer").string(), CLLIFE_SOURCE, command));
  // NOLINTNEXTLINE(bugprone-command-processor): these tests are shell commands.
  const int status = std::system(fmt::format("bash '{0}' >'{0}.out' 2>&1 </dev/null", script.string()).c_str());
  return {WEXITSTATUS(status), read_file(script.string() + ".out")};
}

void Scratch::expect(const std::string& command, int status, const std::string& words) const {
  const Result result = shell(command);
  EXPECT_EQ(result.status, status) << command << "\n" << result.output;
  EXPECT_THAT(result.output, HasSubstr(words)) << command;
}

std::string compile_reproducer(const std::string& file) {
  const std::string_view sanitizers = CLLIFE_SANITIZE;
  const std::string compiler =
      sanitizers.empty() ? "cc" : fmt::format("cc -fsanitize={} -Wl,--no-as-needed -lstdc++", sanitizers);
  return fmt::format("{} -Wall -Werror {} -lOpenCL -pthread", compiler, file);
}

Target faulty(const std::string& faults, Environment switches) {
  if (!faults.empty()) switches["CLLIFE_FAULT"] = faults;
  return choose_driver(FAULT_DRIVER, switches);
}

Machine plan_of(std::string_view text, Support support) { return admit(parse_program(text), support); }

Trace run_on(const Target& target, std::string_view text) {
  const Machine plan = plan_of(text, target.driver.support);
  return Runner(target).run(plan, Patience::full(plan.program().compiles()));
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return fmt::format("{}: {}", error.line(), error.what());
  }
  return "";
}

}  // namespace cllife

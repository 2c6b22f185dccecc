#include "watch/watch.hpp"

#include <memory>

#include "cli/commands.hpp"
#include "layer/wire.hpp"

namespace cllife::cli {
namespace {

struct Usage : CLI::Formatter {
  std::string make_option_usage(const CLI::Option* /*option*/) const override { return "-- COMMAND..."; }
};

}  // namespace

void add_watch(CLI::App& app, int& status) {
  const auto request = std::make_shared<watch::Request>();
  CLI::App* command = app.add_subcommand("watch", "Run an application, and name the lines that misuse OpenCL objects");
  command->add_option("--json", request->json, "Write the findings as JSON")->type_name("FILE");
  command->add_option("--sarif", request->sarif, "Write the findings as SARIF")->type_name("FILE");
  command->add_option("--trace", request->trace, "Save a trace, for `cllife check` to judge the driver")
      ->type_name("FILE");
  command->add_option("--suppressions", request->suppressions, "Leave out the findings that this file lists")
      ->type_name("FILE")
      ->envname(wire::suppressions_variable);
  command
      ->add_option("--write-suppressions", request->new_suppressions, "Write lines that suppress this run's findings")
      ->type_name("FILE");
  command->add_option("--fail-on", request->fail_on, "The weakest verdict that gives status 1")
      ->check(CLI::IsMember({"violation", "suspect", "note", "none"}))
      ->capture_default_str();
  command->add_flag("--break", request->stop, "Raise SIGTRAP at each new finding that fails, for a debugger");
  // Every stack is whole, and scripts may still ask for that.
  command->add_flag("--stacks")->group("");
  // As a plain list, CLI11 would split a word like [a,b] in two.
  const CLI::Option* words = command->add_option("command", "The program and its arguments, after --")
                                 ->expected(CLI::detail::expected_max_vector_size - 1)
                                 ->allow_extra_args(false)
                                 ->take_all()
                                 ->option_text("...")
                                 ->required();
  command->footer(
      "SIGUSR1 lists the live objects.\n"
      "Exit status: 1 a violation or suspect, 2 bad usage, 3 a process went unchecked; otherwise the command's own.");
  command->positionals_at_end();
  command->formatter(std::make_shared<Usage>());
  command->callback([request, words, &status] {
    request->command = words->results();
    const watch::Result result = watch::watch(*request);
    status = result.accused ? new_finding : result.judged ? result.command_status : nothing_judged;
  });
}

}  // namespace cllife::cli

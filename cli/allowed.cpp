// cllife allowed.

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/common.hpp"
#include "litmus/answers.hpp"
#include "model/error.hpp"
#include "support/escape.hpp"

namespace cllife::cli {
namespace {

struct AllowedArguments {
  std::string file;
  std::string version = to_string(latest_version);
  bool all = false;
};

int allowed(const AllowedArguments& given) {
  const std::string& file = given.file;
  const Version version = *parse_version(given.version);
  const Program program = load_program(file);
  if (program.probe) throw InputError(file + ": a probe need not be legal, so the specification allows it anything");
  const Machine plan = in_file(file, [&] { return admit(program, Support::everything(version)); });
  Outcomes outcomes(plan, version);
  const std::vector<Reply> replies = answer_claims(plan, outcomes);
  fmt::print("{} under OpenCL {}\n", escape::line(file), given.version);
  for (const Reply& reply : replies) fmt::print("\n{}", to_terminal(reply, plan.program()));
  bool inconclusive = std::ranges::count(replies, Reply::Is::inconclusive, &Reply::is) != 0;
  constexpr size_t few = 12;
  if (replies.empty() || given.all || outcomes.landmarks().size() <= few) {
    fmt::print("\n{}", in_file(file, [&] { return list_orders(plan, outcomes, inconclusive); }));
  }
  if (std::ranges::count(replies, Reply::Is::otherwise, &Reply::is) != 0) return new_finding;
  return inconclusive ? nothing_judged : nothing_new;
}

}  // namespace

void add_allowed(CLI::App& app, int& status) {
  const auto given = std::make_shared<AllowedArguments>();
  CLI::App* command =
      app.add_subcommand("allowed", "Say what the specification allows a program to do, with no driver");
  command->add_option("FILE", given->file, "A .life program")->required();
  command->add_option("--opencl,--spec", given->version, "The version of the specification (default: 3.1)")
      ->check(CLI::IsMember({"1.0", "1.1", "1.2", "2.0", "2.1", "2.2", "3.0", "3.1"}));
  command->add_flag("--all", given->all, "List the orders beside the claims for up to 40 moments, instead of 12");
  command->footer("Exit status: 0, 1 if a claim is wrong, 2 for bad usage or input, 3 if the solver ran out of time.");
  command->callback([given, &status] { status = allowed(*given); });
}

}  // namespace cllife::cli

#pragma once

#include <CLI/CLI.hpp>

namespace cllife::cli {

enum Status : int {  // NOLINT(performance-enum-size): `watch` passes on any status of its command.
  nothing_new = 0,
  new_finding = 1,
  bad_input = 2,
  nothing_judged = 3,
};

// Each adds its subcommands, whose callbacks set `status`. An exception that leaves a callback is printed, and gives
// `bad_input`.
void add_fuzz(CLI::App& app, int& status);
void add_findings(CLI::App& app, int& status);
void add_export(CLI::App& app, int& status);
void add_run(CLI::App& app, int& status);
void add_allowed(CLI::App& app, int& status);
void add_litmus(CLI::App& app, int& status);
void add_watch(CLI::App& app, int& status);
void add_lookups(CLI::App& app, int& status);

}  // namespace cllife::cli

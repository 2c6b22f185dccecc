#include <fcntl.h>

#include <cstdio>

#include "cli/commands.hpp"

int main(int argc, char** argv) try {
  using namespace cllife::cli;
  // Were one of the three closed, the next file would get its number, and be printed into.
  for (int descriptor = 0; descriptor < 3; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0) open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
  CLI::App app("Judges OpenCL object lifetimes against the specification.", "cllife");
  app.set_version_flag("--version", "cllife " CLLIFE_VERSION);
  app.footer(
      "Exit status: 0 nothing new, 1 a new violation or suspect, 2 bad usage, bad input or no driver,\n3 nothing, or "
      "too "
      "little, could be judged.");
  app.require_subcommand(1);
  int status = nothing_new;
  for (auto add : {add_fuzz, add_findings, add_export, add_run, add_allowed, add_litmus, add_watch, add_lookups})
    add(app, status);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    status = app.exit(error) == 0 ? nothing_new : bad_input;
  }
  const bool flushed = std::fflush(stdout) == 0;
  if (!flushed || std::ferror(stdout) != 0)
    throw std::system_error(flushed ? EIO : errno, std::generic_category(), "cannot write to standard output");
  return status;
} catch (const std::exception& error) {
  std::fflush(stdout);
  const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  std::fprintf(stderr, "cllife: %s\n", no_memory ? "out of memory" : error.what());
  return cllife::cli::bad_input;
}

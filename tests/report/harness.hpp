#pragma once

#include <string>

#include "tests/helpers.hpp"

namespace cllife {

/// The command that builds a.out from an exported test, with the conformance suite's language and definitions.
inline std::string compile_in_harness(const std::string& file) {
  std::string flags =
      "-std=c++17 -I$SOURCE/tests/report/suite -DCL_TARGET_OPENCL_VERSION=300 -DCL_ENABLE_BETA_EXTENSIONS";
  for (const char* version : {"1_0", "1_1", "1_2", "2_0", "2_1", "2_2"})
    flags.append(" -DCL_USE_DEPRECATED_OPENCL_").append(version).append("_APIS");
  return compile_reproducer(flags + " " + file + " -lstdc++");
}

}  // namespace cllife

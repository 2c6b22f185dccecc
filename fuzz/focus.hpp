#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "model/functions.hpp"
#include "model/program.hpp"

namespace cllife {

using Topics = Flags<Topic>;

/// What `--only`, `--without` and the driver's sanitizer ask of a search.
struct Focus {
  /// Each name is that of a feature, an extension or an OpenCL function. Throws InputError for one that is none, and
  /// if nothing that `only` names is left to call on such a driver.
  static Focus of(const std::vector<std::string>& only, const std::vector<std::string>& without, Support support);

  /// Calls and topics.
  struct Selection {
    std::bitset<max_calls> calls;
    std::bitset<max_functions> functions;
    Topics topics;
  };
  Selection only;
  Selection without;
  bool races = false;  ///< The driver reports them, so most programs are to be made of threads.

  bool forbids(const Listing& program, const Op& op) const;
  /// Of randomly chosen topics, those that stay, with those that are asked for.
  Topics narrow(Topics topics) const;
};

/// The names of the features, as the options take them.
std::vector<std::string_view> feature_names();

}  // namespace cllife

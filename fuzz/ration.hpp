#pragma once

#include <array>
#include <chrono>

#include "fuzz/builder.hpp"

namespace cllife {

/// One build can take a driver as long as a thousand other programs. This keeps what builds from source add to a
/// search's time, and what builds from a binary add, to a fiftieth each.
class Ration {
 public:
  using Seconds = std::chrono::duration<double>;

  bool affords(const Machine& plan) const;
  /// `plan` without the builds that cannot be afforded now.
  Machine trim(const Machine& plan, Lookout& lookout) const;
  /// Gives the part of `took` that is put down to compiling: what it is above the time of a program that builds nothing.
  Seconds charge(const Machine& plan, Seconds took);

 private:
  bool affords(Call maker) const;

  Seconds total_{};
  Seconds typical_{};
  std::array<Seconds, 2> spent_{};  ///< On sources, and on binaries.
};

}  // namespace cllife

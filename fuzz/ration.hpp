#pragma once

#include <array>
#include <chrono>
#include <optional>

#include "model/machine.hpp"

namespace cllife {

/// One build can take a driver as long as a thousand other programs. This keeps programs that build from source, and
/// those that build from a binary, to a tenth of a search's time each.
class Ration {
 public:
  using Seconds = std::chrono::duration<double>;

  bool affords(const Machine& plan) const;
  /// `plan` without the builds that cannot be afforded now.
  Machine trim(const Machine& plan) const;
  void charge(const Machine& plan, Seconds took);

 private:
  bool affords(Call maker) const;

  Seconds total_{};
  std::array<Seconds, 2> spent_{};  ///< On sources, and on binaries.
};

}  // namespace cllife

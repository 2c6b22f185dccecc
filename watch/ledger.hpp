#pragma once

// Reads what a process keeps in its wire::Ledger, while it runs or after any end.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "layer/wire.hpp"

namespace cllife::watch {

/// The live objects of one site.
struct Population {
  std::string site;         ///< Its text.
  std::string sample = {};  ///< See wire::Tally.
  Kind kind = Kind::none;   ///< None for mappings.
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t peak = 0;
  wire::Moment first;
  wire::Moment peaked;

  /// It has set new records for a while, and did until lately. A pool or a cache fills and then stays as it is.
  bool keeps_growing(wire::Moment now) const;
};

struct OpenCall {
  std::string site;
  uintptr_t stranger = 0;
  bool crashed = false;
};

struct Snapshot {
  wire::Moment taken;
  std::vector<Population> live;
  std::vector<OpenCall> calls;
  int crash = 0;
  bool incomplete = false;

  uint64_t objects() const;
};

/// The process may have written anything there. None if there is no ledger.
std::optional<Snapshot> read_ledger(const std::filesystem::path& path);

}  // namespace cllife::watch

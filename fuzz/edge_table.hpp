#pragma once

#include <map>
#include <string>

#include "fuzz/driver_signal.hpp"
#include "runner/trace_buffer.hpp"

namespace cllife {

/// Where each edge of a driver lies. Workers fill it in, and all zeros is its start.
class EdgeTable {
 public:
  bool has(size_t edge) const { return offsets_[edge] != 0; }
  /// `code` is an address in this process.
  void set(size_t edge, const void* code);

  /// For each source file that debug information names: how many of its edges are reached, and how many are in the
  /// table.
  std::map<std::string, std::pair<uint32_t, uint32_t>> by_file(const DriverSignal& signal) const;

 private:
  static constexpr size_t most_libraries = 64;
  std::array<std::atomic<uint32_t>, edge_count> offsets_;
  std::array<uint8_t, edge_count> libraries_;
  std::array<Text<1024>, most_libraries> paths_;
  std::atomic<uint32_t> path_count_;
};

}  // namespace cllife

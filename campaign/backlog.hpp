#pragma once

#include <map>
#include <mutex>

#include "campaign/candidate.hpp"

namespace cllife {

/// The candidates that wait to be minimized. Each is also in the campaign's folder, so that a kill loses none. It is
/// thread-safe.
class Backlog {
 public:
  struct Item {
    Candidate candidate;
    fs::path file;
    double found_at;
  };

  void push(Item item);
  /// One of the symptom and place that have had the fewest turns, so that a flood of one does not hold up a new one.
  std::optional<Item> pop();
  bool has(const std::string& kind) const;
  size_t size() const;
  size_t kinds() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::vector<Item>> waiting_;
  std::map<std::string, size_t> turns_;
};

}  // namespace cllife

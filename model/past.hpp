#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>

#include "model/id.hpp"

namespace cllife {

/// Something that a thread or a command can be sure of, under every schedule.
enum class Fact : uint8_t {
  returned,  ///< The call has returned.
  done,      ///< The command or user event is complete, or the callback has begun.
  flushed,   ///< The command will be submitted with no further call.
};

/// A set of facts about operations: static happens-before.
class Past {
 public:
  bool has(Fact fact, Id id) const {
    const size_t at = bit(fact, id);
    return id != Id::none && at / 64 < words_.size() && (words_[at / 64] >> (at % 64) & 1) != 0;
  }
  void add(Fact fact, Id id) {
    const size_t at = bit(fact, id);
    if (at / 64 >= words_.size()) words_.resize(at / 64 + 1);
    words_[at / 64] |= uint64_t{1} << (at % 64);
  }
  Past& operator|=(const Past& other) {
    if (other.words_.size() > words_.size()) words_.resize(other.words_.size());
    std::transform(other.words_.begin(), other.words_.end(), words_.begin(), words_.begin(), std::bit_or{});
    return *this;
  }
  bool covers(const Past& other) const {
    return other.words_.size() <= words_.size() &&
           std::equal(other.words_.begin(), other.words_.end(), words_.begin(),
                      [](uint64_t theirs, uint64_t ours) { return (theirs & ~ours) == 0; });
  }

 private:
  static size_t bit(Fact fact, Id id) { return size_t{index(id)} * 3 + static_cast<size_t>(fact); }

  absl::InlinedVector<uint64_t, 6> words_;  ///< The last is never 0.
};

/// A set of operations.
class IdSet {
 public:
  bool has(Id id) const { return members_.has(Fact::returned, id); }
  void add(Id id) { members_.add(Fact::returned, id); }
  IdSet& operator|=(const IdSet& other) {
    members_ |= other.members_;
    return *this;
  }

 private:
  Past members_;
};

}  // namespace cllife

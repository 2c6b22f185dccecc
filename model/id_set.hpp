#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <iterator>
#include <memory>
#include <vector>

#include "model/id.hpp"

namespace cllife {

/// A set of operations. The model does little but combine these, so the first 128, which is all that most programs
/// have, take no allocation and no loop.
class IdSet {
 public:
  IdSet() = default;
  IdSet(const IdSet& other) : near_(other.near_), far_(other.far_ ? other.copy_far() : nullptr) {}
  IdSet(IdSet&&) noexcept = default;
  IdSet& operator=(const IdSet& other) {
    near_ = other.near_;
    if (far_ || other.far_) [[unlikely]] {
      far_.reset(other.far_ ? other.copy_far() : nullptr);
    }
    return *this;
  }
  IdSet& operator=(IdSet&&) noexcept = default;

  bool has(Id id) const { return (word(index(id) / 64) & bit(id)) != 0; }
  void add(Id id) { slot(index(id) / 64) |= bit(id); }
  void remove(Id id) { slot(index(id) / 64) &= ~bit(id); }

  IdSet& operator|=(const IdSet& other) {
    return merge(other, [](uint64_t ours, uint64_t theirs) { return ours | theirs; });
  }
  IdSet& operator&=(const IdSet& other) {
    return merge(other, [](uint64_t ours, uint64_t theirs) { return ours & theirs; });
  }
  IdSet& operator-=(const IdSet& other) {
    return merge(other, [](uint64_t ours, uint64_t theirs) { return ours & ~theirs; });
  }
  friend IdSet operator|(IdSet left, const IdSet& right) { return std::move(left |= right); }
  friend IdSet operator&(IdSet left, const IdSet& right) { return std::move(left &= right); }
  friend IdSet operator-(IdSet left, const IdSet& right) { return std::move(left -= right); }

  bool covers(const IdSet& other) const {
    uint64_t lacking = (other.near_[0] & ~near_[0]) | (other.near_[1] & ~near_[1]);
    for (size_t i = near_words; i < other.words(); ++i) lacking |= other.word(i) & ~word(i);
    return lacking == 0;
  }

  /// The least member that is not less than `from`, or none.
  Id first(Id from = Id{0}) const {
    uint64_t mask = ~(bit(from) - 1);
    for (size_t i = index(from) / 64; i < words(); ++i, mask = ~uint64_t{0}) {
      if (const uint64_t found = word(i) & mask) return id_at(64 * i + static_cast<size_t>(std::countr_zero(found)));
    }
    return Id::none;
  }
  bool empty() const { return (near_[0] | near_[1]) == 0 && (!far_ || first() == Id::none); }

  /// Goes through the members in ascending order.
  struct Iterator {
    const IdSet* set;
    size_t at;      ///< A word.
    uint64_t rest;  ///< What is left of it; 0 only at the end.
    Id operator*() const { return id_at(64 * at + static_cast<size_t>(std::countr_zero(rest))); }
    void operator++() {
      rest &= rest - 1;
      while (rest == 0 && ++at < set->words()) rest = set->word(at);
    }
    bool operator==(std::default_sentinel_t /*end*/) const { return rest == 0; }
  };
  Iterator begin() const {
    Iterator first{this, 0, near_[0]};
    if (first.rest == 0) ++first;
    return first;
  }
  static std::default_sentinel_t end() { return {}; }
  absl::InlinedVector<Id, 64> descending() const {
    absl::InlinedVector<Id, 64> ids;
    for (Id id : *this) ids.push_back(id);
    std::ranges::reverse(ids);
    return ids;
  }

 private:
  using Far = std::vector<uint64_t>;
  static constexpr size_t near_words = 2;

  // What is rare stays out of line, so that the rest is small enough to be inlined.
  struct Delete {
    [[gnu::noinline, gnu::cold]] void operator()(Far* far) const { delete far; }
  };
  [[gnu::noinline, gnu::cold]] Far* copy_far() const { return new Far(*far_); }

  static uint64_t bit(Id id) { return uint64_t{1} << (index(id) % 64); }
  size_t words() const { return near_words + (far_ ? far_->size() : 0); }
  uint64_t word(size_t i) const { return i < near_words ? near_[i] : i < words() ? (*far_)[i - near_words] : 0; }
  uint64_t& slot(size_t i) { return i < near_words ? near_[i] : far_slot(i); }
  [[gnu::noinline, gnu::cold]] uint64_t& far_slot(size_t i) {
    if (!far_) far_.reset(new Far);
    if (i >= words()) far_->resize(i + 1 - near_words);
    return (*far_)[i - near_words];
  }

  template <typename Combine>
  IdSet& merge(const IdSet& other, Combine combine) {
    for (size_t i = 0; i < near_words; ++i) near_[i] = combine(near_[i], other.near_[i]);
    if (far_ || other.far_) [[unlikely]] {
      merge_far(other, combine);
    }
    return *this;
  }
  template <typename Combine>
  [[gnu::noinline, gnu::cold]] void merge_far(const IdSet& other, Combine combine) {
    far_slot(std::max(words(), other.words()) - 1);
    for (size_t i = near_words; i < words(); ++i) (*far_)[i - near_words] = combine(word(i), other.word(i));
  }

  std::array<uint64_t, near_words> near_{};
  std::unique_ptr<Far, Delete> far_;  ///< Never empty, if it exists.
};

}  // namespace cllife

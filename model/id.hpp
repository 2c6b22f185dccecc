#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <memory_resource>
#include <vector>

namespace cllife {

/// The position of an operation in its program or trace. It is also the identity of whatever that operation made: an
/// object, a command, a callback. Unlike a handle, it never comes back.
enum class Id : uint32_t { none = UINT32_MAX };

constexpr uint32_t index(Id id) { return static_cast<uint32_t>(id); }
constexpr Id id_at(size_t position) { return static_cast<Id>(position); }

using IdList = absl::InlinedVector<Id, 4>;

struct IdRange {
  struct Iterator {
    uint32_t position;
    constexpr Id operator*() const { return id_at(position); }
    constexpr void operator++() { ++position; }
    constexpr bool operator==(const Iterator&) const = default;
  };
  uint32_t first;
  uint32_t last;
  constexpr Iterator begin() const { return {first}; }
  constexpr Iterator end() const { return {last}; }
};

/// One value for each operation. A program that makes very many can give them a pool, as the default memory resource.
template <typename T>
class ById : public std::pmr::vector<T> {
 public:
  using std::pmr::vector<T>::vector;
  T& operator[](Id id) { return std::pmr::vector<T>::operator[](index(id)); }
  const T& operator[](Id id) const { return std::pmr::vector<T>::operator[](index(id)); }
  Id next_id() const { return id_at(this->size()); }
  IdRange ids(Id from = Id{0}) const { return {index(from), index(next_id())}; }
};

}  // namespace cllife

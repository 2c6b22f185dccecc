// Checks of arguments that many calls share. Each throws Error.
#pragma once

#include <bit>
#include <span>

#include "tests/fault_driver/call.hpp"

namespace cllife::fault_driver {

// A list whose count and pointer have to agree.
template <class T>
std::span<T> list_of(cl_uint count, T* items, cl_int otherwise = CL_INVALID_VALUE) {
  check((count == 0) == (items == nullptr), otherwise);
  return {items, count};
}

template <class T>
std::span<T> nonempty_list(cl_uint count, T* items) {
  check(count != 0, CL_INVALID_VALUE);
  return list_of(count, items);
}

inline void check_flags(cl_bitfield flags, cl_bitfield allowed) { check((flags & ~allowed) == 0, CL_INVALID_VALUE); }

inline void check_exclusive(cl_bitfield flags, cl_bitfield group) {
  check(std::popcount(flags & group) <= 1, CL_INVALID_VALUE);
}

// Whether the range lies within `total`, even where its end would wrap around.
inline bool fits(std::size_t offset, std::size_t size, std::size_t total) {
  return offset <= total && size <= total - offset;
}

// Calls `visit(name, value)` for each pair of a property list, which may be null. Returns the list as a query gives it.
template <class Property>
std::vector<Property> read_properties(const Property* list, cl_int repeated, const auto& visit) {
  if (list == nullptr) return {};
  const Property* pair = list;
  for (; *pair != 0; pair += 2) {
    for (const Property* earlier = list; earlier != pair; earlier += 2) check(*earlier != *pair, repeated);
    visit(pair[0], pair[1]);
  }
  return {list, pair + 1};
}

}  // namespace cllife::fault_driver

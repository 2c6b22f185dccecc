#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>

namespace cllife {

/// A set of the members of a small enumeration.
template <typename Enum>
class Flags {
 public:
  constexpr Flags() = default;
  constexpr Flags(Enum member) : bits_(uint64_t{1} << static_cast<unsigned>(member)) {}
  constexpr Flags(std::initializer_list<Enum> members) {
    for (Enum member : members) *this |= member;
  }
  static constexpr Flags from_bits(uint64_t bits) {
    Flags set;
    set.bits_ = bits;
    return set;
  }
  static constexpr Flags all() { return from_bits(~uint64_t{0}); }

  constexpr bool has(Enum member) const { return meets(member); }
  constexpr bool meets(Flags other) const { return (bits_ & other.bits_) != 0; }
  constexpr bool covers(Flags other) const { return (other.bits_ & ~bits_) == 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr int size() const { return std::popcount(bits_); }
  constexpr uint64_t bits() const { return bits_; }

  constexpr Flags& operator|=(Flags other) { return *this = *this | other; }
  constexpr Flags operator|(Flags other) const { return from_bits(bits_ | other.bits_); }
  constexpr Flags operator&(Flags other) const { return from_bits(bits_ & other.bits_); }
  constexpr Flags operator-(Flags other) const { return from_bits(bits_ & ~other.bits_); }
  constexpr bool operator==(const Flags&) const = default;

  struct Iterator {
    uint64_t rest;
    constexpr Enum operator*() const { return static_cast<Enum>(std::countr_zero(rest)); }
    constexpr void operator++() { rest &= rest - 1; }
    constexpr bool operator==(const Iterator&) const = default;
  };
  constexpr Iterator begin() const { return {bits_}; }
  constexpr Iterator end() const { return {0}; }

 private:
  uint64_t bits_ = 0;
};

}  // namespace cllife

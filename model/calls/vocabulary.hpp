#pragma once

// The words in which calls are described. Only model/calls.cpp reads this folder.

#include <CL/cl_ext.h>

#include "model/calls.hpp"

#define CLLIFE_VALUE(name) (Argument{Pass::constant, 0, Constant{static_cast<int64_t>(name), #name}})

namespace cllife::described {

using enum Effect;
using C = Capability;
using K = Kind;
using N = Number;
using O = Option;
using T = Topic;

constexpr Support v(uint8_t major, uint8_t minor, Flags<Capability> capabilities = {}, uint8_t revision = 0) {
  return {{major, minor}, capabilities, revision};
}

// Operands.
inline constexpr Parameter a_context{K::context};
inline constexpr Parameter a_queue{K::queue};
inline constexpr Parameter a_program{K::program};
inline constexpr Parameter a_kernel{K::kernel};
inline constexpr Parameter an_event{kinds::events};
inline constexpr Parameter a_user_event{K::user_event};
inline constexpr Parameter changed_kernel{K::kernel, Role::change};
inline constexpr Parameter a_statement{Kinds::all(), Role::mention};
constexpr Parameter maybe(Kinds kinds, Role role = Role::use) { return {kinds, role, true}; }
constexpr Parameter reads(Kinds kinds) { return {kinds, Role::read}; }
constexpr Parameter writes(Kinds kinds) { return {kinds, Role::write}; }
inline constexpr Parameter a_device = maybe(kinds::devices);

// Effects.
inline constexpr Flags<Effect> enqueue{command, wait_list, may_event};
inline constexpr Flags<Number> range{N::size, N::offset};
inline constexpr Flags<Number> two_ranges{N::size, N::offset, N::from};

// Arguments.
constexpr Argument the(Pass pass, uint8_t operand = 0) { return {pass, operand}; }
constexpr Argument object(uint8_t operand) { return {Pass::object, operand}; }
constexpr Argument number(int64_t value) { return {Pass::constant, 0, {value}}; }
constexpr Argument list_of(std::string_view type, std::span<const Constant> members) {
  return {Pass::list, 0, {0, type}, members};
}
/// The flags of the statement's options, and `usual` unless one of them says how it is accessed.
constexpr Argument flags(Constant usual = {}) { return {Pass::flags, 0, usual}; }
constexpr Argument ranged(Pass pass, uint8_t operand) {
  return the(pass, operand).refused(Spoil::out_of_bounds, CL_INVALID_VALUE);
}
constexpr Argument offset(uint8_t operand) { return ranged(Pass::offset, operand); }
constexpr Argument origin(uint8_t operand) { return ranged(Pass::origin, operand); }
constexpr Argument rect_origin(uint8_t operand) { return ranged(Pass::rect_origin, operand); }
constexpr Argument pointer(uint8_t operand) { return the(Pass::pointer, operand); }
/// A count and the operands from that one on, of which there is at least one.
constexpr Argument some_objects(uint8_t operand) {
  return the(Pass::objects, operand).refused(Spoil::null_pointer, CL_INVALID_VALUE);
}
/// A list of properties, and the error for one with an unknown name in it.
constexpr Argument properties(Argument list, int32_t code) { return list.refused(Spoil::bad_property, code); }
/// The second object of a copy, which must not overlap the first.
constexpr Argument destination(uint8_t operand) { return object(operand).refused(Spoil::overlap, CL_MEM_COPY_OVERLAP); }

inline constexpr Argument null = the(Pass::null);
inline constexpr Argument zero = number(0);
inline constexpr Argument size = the(Pass::size);
inline constexpr Argument region = the(Pass::region).refused(Spoil::bad_value, CL_INVALID_VALUE);
inline constexpr Argument rect_region = the(Pass::rect_region).refused(Spoil::bad_value, CL_INVALID_VALUE);
inline constexpr Argument data = the(Pass::data).refused(Spoil::null_pointer, CL_INVALID_VALUE);
inline constexpr Argument pattern_size = the(Pass::pattern_size).refused(Spoil::bad_size, CL_INVALID_VALUE, {3});
inline constexpr Argument blocking = the(Pass::blocking);
inline constexpr Argument device = the(Pass::device);
inline constexpr Argument waits = the(Pass::wait_list);
inline constexpr Argument event = the(Pass::event);
inline constexpr Argument result = the(Pass::scratch).refused(Spoil::null_pointer, CL_INVALID_VALUE);
inline constexpr Argument error = the(Pass::error);
inline constexpr Argument answer = the(Pass::answer);
inline constexpr Argument callback = the(Pass::callback).refused(Spoil::null_callback, CL_INVALID_VALUE);
inline constexpr Argument user_data = the(Pass::user_data);
/// For a callback that may be left out.
inline constexpr Argument notify = the(Pass::callback);
inline constexpr Argument notify_data =
    user_data.refused(Spoil::user_data_without_callback, CL_INVALID_VALUE, {1, "(void*)1"});
/// The pitches of a rectangle in a buffer, and in host memory.
inline constexpr Argument buffer_pitch = number(128).refused(Spoil::bad_size, CL_INVALID_VALUE, {4});
inline constexpr Argument host_pitch = number(64);

}  // namespace cllife::described

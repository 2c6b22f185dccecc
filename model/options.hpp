#pragma once

// What a statement can say besides the objects that it names: options, numbers, and an argument to spoil.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "model/driver.hpp"
#include "model/flags.hpp"

namespace cllife {

/// A value of the API, with its spelling in C.
struct Constant {
  int64_t value = 0;
  std::string_view name = {};
};

#define CLLIFE_NAMED(name) (Constant{static_cast<int64_t>(name), #name})

/// Calls and options that the generator switches on and off together.
// clang-format off
enum class Topic : uint8_t {
  core, devices, queues, transfers, sub_buffers, images, maps, svm, kernels, builds, gates, failures, queries,
  event_callbacks, destructors, bodies, threads, native, extensions, command_buffers, usm, variants, ranges, refusals,
  never,
};

enum class Option : uint8_t {
  event,  ///< The command returns an event, or the recorded one a sync-point. In text, one that has a name does.
  blocking, notify, no_errcode,
  use_host_ptr, copy_host_ptr, alloc_host_ptr, read_only, write_only, host_read_only, host_write_only, host_no_access,
  fine_grained, image_1d, image_1d_array, image_2d_array, image_3d,
  out_of_order, profiling, as_default, wide, terminable, printf,
  broken, unresolved, helper, arg_info, library, slow, add, sample, speak, stage, no_pointer,
  for_writing, invalidate, to_host, undefined, simultaneous, holding, pending,
  groups, empty, long_pattern, size_only,
  safe, unsafe, open,  ///< The answer that `ask_free` expects.
};
// clang-format on
using Options = Flags<Option>;

inline constexpr Options host_ptr_options{Option::use_host_ptr, Option::copy_host_ptr, Option::alloc_host_ptr};
inline constexpr Options host_access_options{Option::host_read_only, Option::host_write_only, Option::host_no_access};
/// These take the place of a call's usual flag.
inline constexpr Options access_options{Option::read_only, Option::write_only, Option::for_writing, Option::invalidate};
inline constexpr Options image_options{Option::image_1d, Option::image_1d_array, Option::image_2d_array,
                                       Option::image_3d};
inline constexpr Options source_options{Option::broken, Option::unresolved, Option::helper};
inline constexpr Options kernel_options{Option::slow, Option::add, Option::sample, Option::speak, Option::stage};
/// A statement has at most one option of each.
inline constexpr std::array exclusive_options{host_ptr_options, host_access_options, access_options,
                                              image_options,    source_options,      kernel_options};

struct OptionInfo {
  Option option;
  std::string_view word;
  uint8_t odds = 3;  ///< The generator gives it to one statement in so many, if its topic is on.
  Topic topic = Topic::core;
  Support needs = {};
  Constant flag = {};  ///< What it adds to the call's flags.
};
const OptionInfo& info(Option option);
std::optional<Option> find_option(std::string_view word);

enum class Number : uint8_t {
  size,    ///< In bytes: of what a call makes, or of the range that it touches.
  offset,  ///< In bytes, into the object that is written or made from, or else into the one that is read.
  from,    ///< In bytes, into the source of a copy.
  index,   ///< Of a root device, among those that are in use.
  name,    ///< The `param_name` of a query.
};
inline constexpr auto number_words = std::to_array<std::string_view>({"size", "offset", "from", "index", "name"});

/// How a call is made invalid, so that the driver has to refuse it.
// clang-format off
enum class Spoil : uint8_t {
  none, null_first, null_second, null_third, null_pointer, null_callback, user_data_without_callback,
  count_without_list, list_without_count, null_in_list, other_context, other_device,
  out_of_bounds, overlap, bad_size, bad_flags, bad_value, bad_name, wrong_host_ptr, wrong_state, bad_property,
};
inline constexpr auto spoil_words = std::to_array<std::string_view>({
    "", "null_first", "null_second", "null_third", "null_pointer", "null_callback", "user_data_without_callback",
    "count_without_list", "list_without_count", "null_in_list", "other_context", "other_device",
    "out_of_bounds", "overlap", "bad_size", "bad_flags", "bad_value", "bad_name", "wrong_host_ptr", "wrong_state",
    "bad_property"});
// clang-format on
/// For each operand, the spoil that passes NULL in its place.
inline constexpr std::array null_spoils{Spoil::null_first, Spoil::null_second, Spoil::null_third};

}  // namespace cllife

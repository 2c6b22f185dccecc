#pragma once

// The C arguments of a statement, worked out once from its description. The runner turns them into machine words and
// the C writer into text, so a reproducer makes the very call that was run.

#include <span>
#include <string_view>

#include "model/program.hpp"

namespace cllife {

/// A value that is known only when the program runs. Each belongs to a statement, a device or nothing.
enum class Runtime : uint8_t {
  platform,
  device_type,
  compute_units,  ///< Of a device.
  binary,         ///< For a device.
  binary_size,
  il,
  built_in_name,
  source,  ///< The address of a pointer to it.
  host_memory,
  mapped,  ///< The pointer that a map gave.
  callback,
  printf_callback,
  user_data,
  native_block,
  native_block_size,
  native_place,  ///< Where in the block the memory object is.
  /// The queue of a recording call, and from revision 0.9.5 on its properties too. Both are NULL.
  recording,
  // Where the call puts a result.
  error,
  made,
  transients,
  answer,
  answer_size,
  scratch,
};

class ArgumentSink {
 public:
  /// The union of these; 0 if there are none.
  virtual void constants(std::span<const Constant> flags) = 0;
  /// It ends in a zero, and is never freed.
  virtual void text(std::string_view literal) = 0;
  /// A handle, or a pointer plus `offset`. None is the first root device.
  virtual void object(Id id, size_t offset) = 0;
  virtual void runtime(Runtime value, Id of) = 0;
  /// What follows until `close` is one argument: the address of an array of `type`, whose elements have `width` bytes,
  /// or with no width of a structure.
  virtual void open(std::string_view type, size_t width) = 0;
  virtual void member(std::string_view name, size_t offset) = 0;
  virtual void close() = 0;

 protected:
  ~ArgumentSink() = default;
};

void pass_arguments(const Listing& listing, Id id, ArgumentSink& sink);

}  // namespace cllife

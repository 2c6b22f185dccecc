#pragma once

// What a call's description says. The descriptions are in model/calls/. The text forms, the model, the oracle, the
// generator, the runner and the C writer know no more of an ordinary call than that.

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/kind.hpp"
#include "model/options.hpp"
#include "model/rules.hpp"

namespace cllife {

/// The position of a description in `call_table`. Only the calls that other code makes or records have a name here.
// clang-format off
enum class Call : uint8_t {
  device, sub_device, context, queue, queue_with_properties, device_queue, default_queue_again,
  buffer, sub_buffer, image, image_view, pipe, sampler, svm, svm_free, svm_arm, svm_free_arm,
  program, program_binary, build, compile, link, kernel, clone,
  set_buffer, set_svm, set_value, set_image, set_sampler,
  user_event, set, fail, retain, release,
  count, context_of, device_of, queue_of, parent_of, program_of, default_queue_of, status, map_count, build_status,
  on_submitted, on_running, on_complete, on_destroy_memory, on_destroy_context, on_destroy_program, on_destroy_apple,
  read, write, copy, fill, map, unmap, migrate, read_image, write_image, fill_image, copy_to_image,
  read_svm, fill_svm, enqueue_svm_free, enqueue_svm_free_arm,
  marker, barrier, old_marker, old_barrier, launch, native,
  command_buffer, record, finalize, submit, semaphore, signal, wait_semaphore, terminate,
  flush, finish, wait,
  set_again, set_running, rebuild, marker_terminated, spoiled,
  await, poll, free_host, ask_free, thread, at_exit, exit,
  unnamed,  ///< The first of the others.
};
// clang-format on
inline constexpr size_t max_calls = 192;
inline constexpr size_t max_operands = 4;

enum class Role : uint8_t {
  use,  ///< Owned during the call; a command holds it until it has ended.
  retain,
  release,
  read,     ///< A use by a command that reads its contents.
  write,    ///< A use by a command that replaces its contents.
  update,   ///< A use by a command that may do both.
  change,   ///< A use that is not thread-safe.
  mention,  ///< Names an earlier statement and passes no handle.
  mapping,  ///< Names the map of an object of its kinds, and so uses that object.
};

/// An object that a statement names.
struct Parameter {
  Kinds kinds;
  Role role = Role::use;
  bool optional = false;
  bool parent = false;  ///< What is made belongs to it.
  bool base = false;    ///< What is made shares its storage.
  /// Nothing promises that it outlives what is made, so a program that drops it sooner meets this rule.
  std::optional<Rule> kept = {};
  constexpr bool exists() const { return !kinds.empty(); }
};

/// What a call does besides using its operands in their roles.
enum class Effect : uint8_t {
  command,       ///< Goes to the queue that is its first operand.
  records,       ///< Goes to the command-buffer that is its first operand.
  wait_list,     ///< Takes a list of events, or of sync-points.
  may_event,     ///< Can return an event, or a sync-point.
  needs_event,   ///< Must return an event.
  needs_waits,   ///< Its list cannot be empty.
  blocks,        ///< Waits for the driver, whatever its options.
  may_block,     ///< A driver may wait in it until its command can run.
  heavy,         ///< Not allowed in a callback, though it may not block.
  flushes,       ///< Its queue.
  after_all,     ///< With no wait list, waits for every earlier command of its queue.
  fence,         ///< Later commands of its queue wait for it.
  to_host,       ///< Shows the host what it reads.
  from_host,     ///< Writes what the host gives it.
  copies_input,  ///< Its host memory may be reused as soon as it returns.
  strided,       ///< Touches every other cell of a buffer.
  maps,
  unmaps,
  runs_kernel,    ///< Its second operand, with the arguments that it has now.
  sets_argument,  ///< Of its first operand.
  submits,        ///< Runs what its second operand has recorded.
  remaps,         ///< Makes a copy of that.
  needs_order,    ///< A program that has it relies on commands completing.
  outlasts_termination,
  names_device,   ///< Passes a device of its context, if it names none.
  names_devices,  ///< Passes all of them.
  makes_migratable,
  needs_migratable,
  returns_nothing,
  may_fail,  ///< With any error.
  body,      ///< May be followed by a block of statements.
  query,
  build,
  host,  ///< Something that the host does by itself.
};

/// What a callback is for. Several share a C type, and must still not be mixed up.
enum class Intent : uint8_t {
  none,
  context_error,
  context_destructor,
  memory_destructor,
  apple_destructor,
  build,
  compile,
  link,
  program_release,
  event_status,
  svm_free,
  svm_free_arm,
  native_kernel,
  arm_printf,
};
inline constexpr auto intent_names = std::to_array<std::string_view>(
    {"none", "context_error", "context_destructor", "memory_destructor", "apple_destructor", "build", "compile", "link",
     "program_release", "event_status", "svm_free", "svm_free_arm", "native_kernel", "arm_printf"});
inline constexpr Flags<Intent> destructor_intents{Intent::context_destructor, Intent::memory_destructor,
                                                  Intent::apple_destructor, Intent::program_release};
inline constexpr Flags<Intent> host_function_intents{Intent::svm_free, Intent::svm_free_arm, Intent::native_kernel};

/// What a kernel's parameter takes. `indirect` is no parameter, but the SVM that clSetKernelExecInfo names.
enum class KernelParameter : uint8_t { none, data, value, image, sampler, extra, local, indirect };
inline constexpr size_t kernel_slots = 4;

/// Which calls make, take and free a pointer.
enum class Allocator : uint8_t { none, svm, system, arm, usm };

/// The type of one C argument, or of a few that always go together. model/arguments.cpp gives each its value.
// clang-format off
enum class Pass : uint8_t {
  nothing, constant, null, list, flags, flag_list,
  object, pointer, address_of, objects, mapping, mapped_pointer,
  platform, device, device_type, devices, context_devices, context_properties, partition,
  size, offset, origin, region, rect_origin, rect_region, sub_region, image_format, image_description, image_extent,
  data, host_ptr, pattern_size, blocking, work, slot, argument_or_null, native_arguments,
  source, binaries, il, built_in_name, kernel_name, build_options, headers,
  callback, user_data, wait_list, event, recording, sync_points, queues,
  made, transients, answer, answer_to_input, scratch, error,
};
// clang-format on

struct Argument {
  Pass pass = Pass::nothing;
  uint8_t operand = 0;
  Constant constant = {};
  std::span<const Constant> list = {};
  /// A way to make this argument invalid, what is then passed, and the error that the specification names.
  Spoil spoil = Spoil::none;
  Constant spoiled = {};
  int32_t error = 0;

  constexpr Argument refused(Spoil how, int32_t code, Constant instead = {0, "NULL"}) const {
    return {pass, operand, constant, list, how, instead, code};
  }
};

/// A call that is made in order to be refused.
struct Refusal {
  int32_t code = 0;
  Rule rule = Rule::refused_call_is_inert;
};

struct CallInfo {
  Call call = Call::unnamed;
  std::string_view verb;
  std::string_view function = {};                      ///< Empty for what the host does by itself.
  std::string_view KindInfo::* function_of_kind = {};  ///< In its place, where that depends on the first operand.
  Topic topic;
  uint8_t weight;  ///< How often the generator tries it, relative to others.
  std::array<Parameter, max_operands> parameters = {};
  std::array<Argument, 14> arguments = {};
  Kind creates = Kind::none;
  Kind transient = Kind::none;  ///< It makes any number of these, and the runner releases them at once.
  Flags<Effect> effects = {};
  Options options = {};
  Options always = {};  ///< Those of `options` that every statement has.
  Flags<Number> numbers = {};
  uint16_t size = 64;              ///< Unless the statement gives another.
  Intent callback = Intent::none;  ///< Always registered, unless `options` has `notify`.
  Support needs = {};
  Allocator allocator = Allocator::none;
  uint8_t slot = 0;  ///< The kernel argument that it sets,
  KernelParameter sets = KernelParameter::none;
  int32_t state_error = 0;  ///< What it returns when its objects are in the wrong state.
  int32_t may_return = 0;   ///< An error that it may give though it is valid, with no effect.
  Refusal refusal = {};

  constexpr bool is(Effect trait) const { return effects.has(trait); }
  constexpr bool passes(Pass pass) const {
    return std::ranges::find(arguments, pass, &Argument::pass) != arguments.end();
  }
};

extern const std::span<const CallInfo> call_table;
inline const CallInfo& info(Call call) { return call_table[static_cast<size_t>(call)]; }

/// The OpenCL function behind a call whose first operand has that kind; empty for what the host does by itself.
std::string function_name(Call call, Kind subject);

/// The `param_name` of a query.
struct QueryName {
  std::string_view name;
  uint32_t value;
  Version since;
  bool needs_several_bytes;  ///< A text or a list may not.
};
/// Of a query that always asks the same.
QueryName query_name(Call call, Kind subject);
/// What a query with a `name` can ask.
std::span<const QueryName> query_names(Call call, Kind subject);

enum class Answer : uint8_t { count, status, handle, other };
inline Answer answer_of(Call query) {
  if (query == Call::count || query == Call::map_count) return Answer::count;
  if (query == Call::status || query == Call::build_status || query == Call::poll) return Answer::status;
  return info(query).numbers.has(Number::name) ? Answer::other : Answer::handle;
}

/// The status that an event callback is registered for.
int32_t registered_status(Call call);

/// "CL_INVALID_EVENT", or the number where it has no name.
std::string error_name(int32_t code);
/// "CL_RUNNING", or the number of a negative status.
std::string status_name(int32_t status);

}  // namespace cllife

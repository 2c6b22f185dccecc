#pragma once

// The call table: everything that the model, the text forms, the generator and the C writer know about a call.

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/driver.hpp"
#include "model/flags.hpp"
#include "model/kind.hpp"
#include "model/rules.hpp"

namespace cllife {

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
  set_again, set_running, rebuild, read_null, launch_null, queue_null, retain_null, marker_terminated,
  await, poll, free_host, ask_free, thread, at_exit, exit,
};
// clang-format on
inline constexpr size_t call_count = static_cast<size_t>(Call::exit) + 1;

enum class Role : uint8_t {
  use,  ///< Owned during the call; a command holds it until it has ended.
  retain,
  release,
  read,     ///< A use by a command that reads its contents.
  write,    ///< A use by a command that replaces its contents.
  update,   ///< A use by a command that does both.
  change,   ///< A use that is not thread-safe.
  mention,  ///< Names an earlier statement and passes no handle.
};

struct Parameter {
  Kinds kinds;
  Role role = Role::use;
  bool optional = false;
  constexpr bool exists() const { return !kinds.empty(); }
};

enum class Trait : uint8_t {
  command,       ///< Goes to the queue that is its first argument.
  wait_list,     ///< Takes a list of events.
  may_event,     ///< Can return an event.
  needs_event,   ///< Must return an event.
  blocks,        ///< Waits for the driver, whatever its options.
  heavy,         ///< Not allowed in a callback, though it may not block.
  after_all,     ///< With no wait list, waits for every earlier command of its queue.
  fence,         ///< Later commands of its queue wait for it.
  to_host,       ///< Shows the host what it reads.
  names_device,  ///< Passes its context's device too.
  body,          ///< May be followed by a block of statements.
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

// clang-format off
enum class Option : uint8_t {
  event,  ///< The command returns an event. In text, a command that has a name does.
  blocking, notify, no_errcode, use_host_ptr, copy_host_ptr, alloc_host_ptr, upper, out_of_order, profiling,
  as_default, wide, terminable, printf, broken, unresolved, slow, add, sample, speak, for_writing, to_host,
  safe, unsafe, open,  ///< The answer that `ask_free` expects.
};
// clang-format on
using Options = Flags<Option>;
inline constexpr Options host_ptr_options{Option::use_host_ptr, Option::copy_host_ptr, Option::alloc_host_ptr};
inline constexpr Options kernel_options{Option::slow, Option::add, Option::sample, Option::speak};

struct OptionInfo {
  std::string_view word;
  Support needs = {};
};
const OptionInfo& info(Option option);
std::optional<Option> find_option(std::string_view word);

/// Calls that the generator switches on and off together.
// clang-format off
enum class Topic : uint8_t {
  core, devices, queues, transfers, sub_buffers, images, maps, svm, kernels, builds, gates, failures, queries,
  event_callbacks, destructors, bodies, threads, native, extensions, refusals, never,
};
// clang-format on

/// A call that is made in order to be refused.
struct Refusal {
  int32_t code = 0;
  Rule rule = Rule::owned_stays_valid;
};

struct CallInfo {
  Call call;
  std::string_view verb;
  /// The C call. `$0` to `$2` are the arguments; report/c_calls.cpp explains the other `$` words. A leading `$api` or
  /// `$query` depends on the kind of the first argument.
  std::string_view c;
  Topic topic;
  uint8_t weight;  ///< How often the generator tries it, relative to others.
  std::array<Parameter, 3> parameters = {};
  Kind creates = Kind::none;
  Flags<Trait> traits = {};
  Options options = {};
  Intent callback = Intent::none;  ///< Always registered, unless `options` has `notify`.
  Support needs = {};
  uint8_t slot = 0;  ///< The kernel argument that it sets.
  Refusal refusal = {};

  constexpr bool is(Trait trait) const { return traits.has(trait); }
  constexpr bool refused() const { return refusal.code != 0; }
};

extern const std::array<CallInfo, call_count> call_table;
inline const CallInfo& info(Call call) { return call_table[static_cast<size_t>(call)]; }

/// The OpenCL function behind a call whose first argument has that kind; empty for what the host does by itself.
std::string function_name(Call call, Kind subject);

/// The `param_name` of a query.
struct QueryName {
  std::string_view name;
  uint32_t value;
  Version since;
};
QueryName query_name(Call call, Kind subject);

enum class Answer : uint8_t { count, status, handle };
constexpr Answer answer_of(Call query) {
  if (query == Call::count || query == Call::map_count) return Answer::count;
  return query == Call::status || query == Call::build_status || query == Call::poll ? Answer::status : Answer::handle;
}

/// The status that an event callback is registered for.
int32_t registered_status(Call call);

/// "CL_INVALID_EVENT", or the number where it has no name.
std::string error_name(int32_t code);
/// "CL_RUNNING", or the number of a negative status.
std::string status_name(int32_t status);

}  // namespace cllife

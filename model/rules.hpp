#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/driver.hpp"

namespace cllife {

enum class Rule : uint8_t {
  // What a driver owes.
  owned_stays_valid,
  refcount_floor,
  destructor_after_release,
  handle_unique,
  null_handle_error,
  root_device_fixed,
  subdevice_outlives_users,
  default_queue_shared,
  context_outlives_children,
  context_eventually_deleted,
  context_destructor_lifo,
  context_notify_stops,
  queue_release_flushes,
  queue_outlives_commands,
  inflight_keeps_alive,
  subbuffer_keeps_parent,
  mem_eventually_deleted,
  mem_destructor_lifo,
  host_ptr_free_at_destructor,
  host_ptr_map,
  inputs_copied,
  kernel_arg_not_retained,
  clone_independent,
  kernel_keeps_program,
  program_release_lifo,
  build_callback,
  event_outlives_use,
  event_status_order,
  event_callback_delivered,
  event_callback_status,
  completion_synchronizes,
  user_event_once,
  host_function_is_command,
  api_thread_safe,
  command_buffer_lifetime,
  terminate_context,
  refused_call_is_inert,
  driver_frees_memory,
  // Failures that name no rule.
  crash,
  hang,
  // What an application owes.
  release_only_owned,
  no_use_after_drop,
  handle_kind,
  no_leak,
  callback_intent,
  no_release_while_gated,
  resolve_user_events,
  keep_kernel_args,
  keep_host_ptr,
  no_host_ptr_alias,
  keep_transfer_ptr,
  map_discipline,
  svm_free_when_idle,
  no_blocking_in_callback,
  destructor_handle_dead,
  callbacks_thread_safe,
  flush_for_progress,
  no_shared_mutation,
  no_data_race,
  no_wait_cycle,
  valid_call,
  supported_call,
  // What the specification leaves open.
  dropped_parent_query,
  mem_vs_context_destructor,
  context_drop_in_flight,
  destructor_timing,
  image_keeps_source,
  release_while_mapped,
  duplicate_map_pointer,
  early_host_ptr_free,
  callback_vs_wait,
  early_callback_on_error,
  failure_propagation,
  gated_release,
  release_blocks,
  early_release_flushes,
  failed_link,
  program_drop_or_rebuild,
  handle_reuse_window,
  refcount_meaning,
  exit_and_unload,
  apple_destructor,
};
inline constexpr size_t rule_count = static_cast<size_t>(Rule::apple_destructor) + 1;

/// Strongest first. The weakest premise of a finding decides, which is `std::max`.
enum class Verdict : uint8_t {
  violation,     ///< A stated rule is broken, or a legal program crashed.
  suspect,       ///< Rests on an inference, a deadline, an advisory rule or a context with a terminated command.
  note,          ///< Touches an open question. Never a failure.
  inconclusive,  ///< Out of resources or solver time, or neither reproduced nor proved.
};
constexpr bool accuses(Verdict verdict) { return verdict <= Verdict::suspect; }
std::string_view to_string(Verdict verdict);

enum class RuleGroup : uint8_t { driver, failure, application, question };

struct RuleInfo {
  Rule rule;
  std::string_view id;
  RuleGroup group;
  Version since;            ///< The first version in which a program can observe it.
  std::string_view source;  ///< Where the specification says so, or where the question is discussed.
  std::string_view anchor;  ///< In the API specification.
  std::string_view summary;
  Verdict strongest =
      group == RuleGroup::question ? Verdict::note : Verdict::violation;  ///< That a rejection can have.
};

std::span<const RuleInfo> all_rules();
const RuleInfo& info(Rule rule);
std::optional<Rule> find_rule(std::string_view id);
std::string specification_url(Rule rule);
std::string_view to_string(RuleGroup group);

}  // namespace cllife

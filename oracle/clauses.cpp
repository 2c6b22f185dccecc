#include <algorithm>
#include <array>

#include "oracle/order.hpp"

namespace cllife {
namespace {

constexpr bool stated = false;
constexpr bool inferred = true;
using enum Clause;

// clang-format off
constexpr auto table = std::to_array<ClauseInfo>({
    {command_keeps_memory, Rule::inflight_keeps_alive, stated, "command {0} uses {1}, which lasts until the command has finished"},
    {recorded_command_keeps_memory, Rule::command_buffer_lifetime, inferred, "the command-buffer of {0} holds {1}, which lasts until it has run"},
    {slice_deleted_first, Rule::subbuffer_keeps_parent, stated, "{0} is a sub-buffer of {1}, so it is deleted first"},
    {slice_destructors_first, Rule::subbuffer_keeps_parent, inferred, "{0} is a sub-buffer of {1}, so it is gone before the destructors of {1} begin"},
    {child_keeps_context, Rule::context_outlives_children, stated, "{1} lasts until its queues and memory objects are released, so until {4}"},
    {other_child_keeps_context, Rule::context_outlives_children, inferred, "{1} lasts until its programs, kernels and samplers are released, so until {4}"},
    {kernel_keeps_program, Rule::kernel_keeps_program, inferred, "{1} is deleted after its kernels, so its callbacks wait until {4}"},
    {memory_lifo, Rule::mem_destructor_lifo, stated, "destructor {0} was registered after {1}, so it is called first"},
    {context_lifo, Rule::context_destructor_lifo, stated, "destructor {0} was registered after {1}, so it is called first"},
    {program_lifo, Rule::program_release_lifo, stated, "callback {0} was registered after {1}, so it is called first"},
    {memory_lifo_across_threads, Rule::mem_destructor_lifo, inferred, "destructor {0} was registered after {1}, so it begins first, on whatever thread"},
    {context_lifo_across_threads, Rule::context_destructor_lifo, inferred, "destructor {0} was registered after {1}, so it begins first, on whatever thread"},
    {program_lifo_across_threads, Rule::program_release_lifo, inferred, "callback {0} was registered after {1}, so it begins first, on whatever thread"},
    {notify_stops, Rule::context_notify_stops, stated, "the error callback of {0} is over before destructor {1}, which may free its data"},
    {wait_list, Rule::event_status_order, stated, "{1} has {0} in its wait list, so it starts only when {0} is complete"},
    {queue_order, Rule::event_status_order, stated, "the queue holds {1} back until {0} is complete"},
    {function_after_start, Rule::host_function_is_command, inferred, "the host function of {1} is called only once its command has started"},
    {function_before_finish, Rule::host_function_is_command, inferred, "the host function of {0} returns before its command finishes"},
    {callback_after_completion, Rule::event_callback_status, stated, "callback {1} is for CL_COMPLETE, so it begins only when {0} is complete"},
    {callback_after_start, Rule::event_callback_status, stated, "callback {1} is for CL_RUNNING, so it begins only when {0} has started"},
    {finish_waits, Rule::completion_synchronizes, stated, "{3} returns only when {0} is complete"},
    {wait_waits, Rule::completion_synchronizes, stated, "{3} returns only when {0} is complete"},
    {blocking_waits, Rule::completion_synchronizes, stated, "{3} is blocking, so it returns only when its command is complete"},
    {released_first, Rule::destructor_after_release, stated, "{1} lasts until {4}"},
    {still_owned, Rule::destructor_after_release, stated, "{1} is still owned when the trace ends"},
    {set_is_prompt, Rule::user_event_once, inferred, "{0} has its new status by the time {3} returns"},

    {set_first, Rule::event_status_order, stated, "user event {1} is complete only after {4}"},
    {never_set, Rule::event_status_order, stated, "user event {1} has not been set when the trace ends"},
    {destructor_after_expiry, Rule::destructor_after_release, stated, "destructor {1} begins only when nothing keeps {0} any more"},
    {destructor_before_deletion, Rule::destructor_after_release, stated, "destructor {0} is called before {1} is deleted"},
    {expiry_before_deletion, Rule::destructor_after_release, stated, "{0} is deleted only when nothing keeps it any more"},
    {start_after_enqueue, Rule::event_status_order, stated, "{1} starts only after {4}"},
    {finish_after_start, Rule::event_status_order, stated, "{0} starts before it finishes"},
    {completion_after_finish, Rule::event_status_order, stated, "{0} finishes before it is complete"},
    {placed_after_entry, Rule::event_status_order, stated, "{0} takes effect after {4}"},
    {placed_before_return, Rule::event_status_order, stated, "{0} takes effect before {5}"},
    {placed_first, Rule::event_status_order, stated, "{0} takes effect before {1}, with which it races"},
    {disturbed, Rule::event_status_order, stated, "{4} before {5}, and commands may be terminated from then on"},
    {seen_complete, Rule::event_status_order, stated, "{3} said that {0} was complete"},
    {seen_running, Rule::event_status_order, stated, "{3} said that {0} was running"},
    {seen_incomplete, Rule::event_status_order, stated, "{2} said that {1} was not complete"},

    {program_order, Rule::owned_stays_valid, stated, "in the program, {4} before {5}"},
});
// clang-format on
static_assert(table.size() == clause_count && std::ranges::is_sorted(table, {}, &ClauseInfo::clause));

}  // namespace

const ClauseInfo& info(Clause clause) { return table[static_cast<size_t>(clause)]; }

Clauses stated_clauses() {
  Clauses clauses;
  for (const ClauseInfo& row : table) clauses[static_cast<size_t>(row.clause)] = !row.inferred;
  return clauses;
}

}  // namespace cllife

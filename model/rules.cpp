#include "model/rules.hpp"

#include <algorithm>
#include <array>

namespace cllife {
namespace {

using enum RuleGroup;

// clang-format off
constexpr auto rule_table = std::to_array<RuleInfo>({
    {Rule::owned_stays_valid, "owned-stays-valid", driver, {1, 0}, "Glossary: Reference Count, Valid Object", "_glossary",
     "An object works for as long as the application owns a reference to it."},
    {Rule::refcount_floor, "refcount-floor", driver, {1, 0}, "Glossary: Reference Count", "_glossary",
     "A reported count is never below the number of references that the application owns (inferred).", Verdict::suspect},
    {Rule::destructor_after_release, "destructor-after-release", driver, {1, 1}, "Glossary: Reference Count", "clSetMemObjectDestructorCallback",
     "An object's destructors begin only after the release that drops it has been entered."},
    {Rule::handle_unique, "handle-unique", driver, {1, 0}, "Glossary: Handle", "_glossary",
     "Living objects have different handles, and a query that names an object gives its one handle (inferred before 3.0)."},
    {Rule::null_handle_error, "null-handle-error", driver, {1, 0}, "Glossary: Valid Object", "_glossary",
     "NULL in place of a required object gives that call's invalid-object error."},
    {Rule::root_device_fixed, "root-device-fixed", driver, {1, 2}, "clRetainDevice, clReleaseDevice", "clReleaseDevice",
     "Retain and release succeed on a root device, and its count stays 1."},
    {Rule::subdevice_outlives_users, "subdevice-outlives-users", driver, {1, 2}, "clReleaseDevice", "clReleaseDevice",
     "A dropped sub-device lasts until its queues and other attached objects are released."},
    {Rule::default_queue_shared, "default-queue-shared", driver, {2, 0}, "clCreateCommandQueueWithProperties", "clCreateCommandQueueWithProperties",
     "Asking again for the default on-device queue gives the same queue, with one more reference."},
    {Rule::context_outlives_children, "context-outlives-children", driver, {1, 0}, "clReleaseContext", "clReleaseContext",
     "A context lasts while it, or an object attached to it, is owned."},
    {Rule::context_eventually_deleted, "context-eventually-deleted", driver, {3, 0}, "clReleaseContext", "clReleaseContext",
     "A context is deleted once it and everything attached to it are dropped."},
    {Rule::context_destructor_lifo, "context-destructor-lifo", driver, {3, 0}, "clSetContextDestructorCallback", "clSetContextDestructorCallback",
     "A context's destructors run newest first, with its handle, once each (once is inferred)."},
    {Rule::context_notify_stops, "context-notify-stops", driver, {3, 0}, "clSetContextDestructorCallback", "clSetContextDestructorCallback",
     "A context's error callback is not called after one of its destructors has been."},
    {Rule::queue_release_flushes, "queue-release-flushes", driver, {1, 0}, "clReleaseCommandQueue, clFlush", "clFlush",
     "The last release of a queue flushes it, and flushed commands get to run."},
    {Rule::queue_outlives_commands, "queue-outlives-commands", driver, {1, 0}, "clReleaseCommandQueue", "clReleaseCommandQueue",
     "A dropped queue lasts until its commands have finished."},
    {Rule::inflight_keeps_alive, "inflight-keeps-alive", driver, {1, 0}, "clReleaseMemObject, clReleaseKernel, clReleaseSampler", "clReleaseMemObject",
     "An object lasts until the enqueued commands that use it have finished."},
    {Rule::subbuffer_keeps_parent, "subbuffer-keeps-parent", driver, {1, 1}, "clReleaseMemObject", "clReleaseMemObject",
     "A buffer is deleted only after its sub-buffers, so their destructors begin first (the second part is inferred)."},
    {Rule::mem_eventually_deleted, "mem-eventually-deleted", driver, {1, 1}, "clReleaseMemObject", "clReleaseMemObject",
     "A dropped memory object is deleted once no command or sub-buffer needs it."},
    {Rule::mem_destructor_lifo, "mem-destructor-lifo", driver, {1, 1}, "clSetMemObjectDestructorCallback", "clSetMemObjectDestructorCallback",
     "A memory object's destructors run newest first, with its handle, once each (once is inferred)."},
    {Rule::host_ptr_free_at_destructor, "host-ptr-free-at-destructor", driver, {1, 1}, "clSetMemObjectDestructorCallback", "clSetMemObjectDestructorCallback",
     "A destructor may free the host pointer, so the driver leaves that memory alone from then on (the second part is inferred)."},
    {Rule::host_ptr_map, "host-ptr-map", driver, {1, 0}, "clEnqueueMapBuffer", "clEnqueueMapBuffer",
     "Mapping a CL_MEM_USE_HOST_PTR buffer brings the host memory up to date and points into it (the exact offset is inferred)."},
    {Rule::inputs_copied, "inputs-copied", driver, {1, 0}, "clCreateBuffer, clSetKernelArg, clEnqueueFillBuffer and others", "clEnqueueFillBuffer",
     "Initial data, argument values, patterns, lists and a blocking write's source may be reused as soon as the call returns."},
    {Rule::kernel_arg_not_retained, "kernel-arg-not-retained", driver, {1, 1}, "clSetKernelArg", "clSetKernelArg",
     "A kernel takes no reference to the objects that are set as its arguments."},
    {Rule::clone_independent, "clone-independent", driver, {2, 1}, "clCloneKernel", "clCloneKernel",
     "A clone is a kernel of its own, which starts with a copy of the source's arguments."},
    {Rule::kernel_keeps_program, "kernel-keeps-program", driver, {1, 0}, "clReleaseProgram, clBuildProgram", "clReleaseProgram",
     "A program lasts, and refuses to be built again, while it has kernels."},
    {Rule::program_release_lifo, "program-release-lifo", driver, {2, 2}, "clSetProgramReleaseCallback", "clSetProgramReleaseCallback",
     "A program's release callbacks run newest first, unless registration is refused with CL_INVALID_OPERATION."},
    {Rule::build_callback, "build-callback", driver, {1, 0}, "clBuildProgram, clCompileProgram, clLinkProgram", "clBuildProgram",
     "A build that starts calls its callback, and its outcome can be read by then (inferred before 3.0)."},
    {Rule::event_outlives_use, "event-outlives-use", driver, {1, 0}, "clReleaseEvent", "clReleaseEvent",
     "A dropped event lasts until its command has ended and nothing waits for it."},
    {Rule::event_status_order, "event-status-order", driver, {1, 0}, "Execution Model; Event Objects", "event-objects",
     "A command starts only when its prerequisites are complete, and a status never goes back (the second part is inferred)."},
    {Rule::event_callback_delivered, "event-callback-delivered", driver, {1, 1}, "clSetEventCallback", "clSetEventCallback",
     "Every event callback is called, and just once, even if it is registered late (once and late are inferred)."},
    {Rule::event_callback_status, "event-callback-status", driver, {1, 1}, "clSetEventCallback", "clSetEventCallback",
     "A callback fires when its status has been reached and is handed that status, or a negative one after a failure."},
    {Rule::completion_synchronizes, "completion-synchronizes", driver, {1, 0}, "Host-Side and Device-Side Commands; clFinish, clWaitForEvents", "clFinish",
     "After a wait, a finish or a blocking call, the commands are complete and their effects visible. Waiting for a failed event is an error."},
    {Rule::user_event_once, "user-event-once", driver, {1, 1}, "clSetUserEventStatus", "clSetUserEventStatus",
     "A user event is set once, to CL_COMPLETE or an error, and an error terminates the commands that wait for it."},
    {Rule::host_function_is_command, "host-function-is-command", driver, {1, 0}, "clEnqueueNativeKernel, clEnqueueSVMFree", "clEnqueueNativeKernel",
     "A native kernel or SVM free function runs once, within its command (inferred).", Verdict::suspect},
    {Rule::api_thread_safe, "api-thread-safe", driver, {1, 1}, "Multiple Host Threads", "_multiple_host_threads",
     "Calls may overlap, except those that change one kernel or one command-buffer."},
    {Rule::command_buffer_lifetime, "command-buffer-lifetime", driver, {1, 2}, "clReleaseCommandBufferKHR", "clReleaseCommandBufferKHR",
     "A dropped command-buffer lasts until it has finished executing. It holds the queue, memory objects and kernels that it names (the second part is advisory). A remapped one has its own copy of every command."},
    {Rule::terminate_context, "terminate-context", driver, {1, 2}, "clTerminateContextKHR", "clTerminateContextKHR",
     "A terminated context calls its error callback, fails its pending events and refuses new work."},
    {Rule::refused_call_is_inert, "refused-call-is-inert", driver, {1, 0}, "Error Codes; each call's list of errors", "introduction-error-codes",
     "A call with an invalid argument returns one of the errors that apply, and makes, holds and changes nothing (the second part is inferred)."},
    {Rule::driver_frees_memory, "driver-frees-memory", driver, {1, 0}, "Glossary: Reference Count", "_glossary",
     "Repeating a program that releases everything does not grow the driver's heap without bound (inferred).", Verdict::suspect},
    {Rule::crash, "crash", failure, {1, 0}, "Valid Usage and Undefined Behavior", "valid-usage",
     "A legal program does not bring the process down."},
    {Rule::hang, "hang", failure, {1, 0}, "Execution Model", "_execution_model",
     "A legal program comes to its end."},
    {Rule::release_only_owned, "release-only-owned", application, {1, 0}, "each clRelease function", "clReleaseMemObject",
     "Release only a reference that you got by creating or retaining."},
    {Rule::no_use_after_drop, "no-use-after-drop", application, {1, 0}, "Glossary: Reference Count, Valid Object", "_glossary",
     "Do not pass a handle after your last release, even if something else keeps the object alive."},
    {Rule::handle_kind, "handle-kind", application, {1, 0}, "Glossary: Valid Object", "_glossary",
     "Pass a handle only where its kind of object is expected."},
    {Rule::no_leak, "no-leak", application, {1, 0}, "Glossary: Reference Count", "_glossary",
     "Drop every object, free every SVM allocation and end every mapping (advisory).", Verdict::suspect},
    {Rule::callback_intent, "callback-intent", application, {2, 2}, "clBuildProgram, clSetProgramReleaseCallback", "clSetProgramReleaseCallback",
     "Do not use one function as both a build callback and a release callback (advisory).", Verdict::suspect},
    {Rule::no_release_while_gated, "no-release-while-gated", application, {1, 1}, "clSetUserEventStatus", "clSetUserEventStatus",
     "While a command waits for an unset user event, release nothing but events."},
    {Rule::resolve_user_events, "resolve-user-events", application, {1, 1}, "clReleaseEvent", "clReleaseEvent",
     "Set a user event that has waiters before you drop it (advisory).", Verdict::suspect},
    {Rule::keep_kernel_args, "keep-kernel-args", application, {1, 0}, "clSetKernelArg", "clSetKernelArg",
     "Own a kernel's argument until the last launch that uses it (inferred).", Verdict::suspect},
    {Rule::keep_host_ptr, "keep-host-ptr", application, {1, 0}, "clSetMemObjectDestructorCallback", "clSetMemObjectDestructorCallback",
     "Keep CL_MEM_USE_HOST_PTR memory while its object, or one built on it, is owned or in use (inferred).", Verdict::suspect},
    {Rule::no_host_ptr_alias, "no-host-ptr-alias", application, {1, 0}, "CL_MEM_USE_HOST_PTR", "CL_MEM_USE_HOST_PTR",
     "Do not run commands on buffers whose host memory overlaps."},
    {Rule::keep_transfer_ptr, "keep-transfer-ptr", application, {1, 0}, "clEnqueueReadBuffer, clEnqueueWriteBuffer", "clEnqueueReadBuffer",
     "Leave the host memory of a non-blocking transfer alone until it has completed."},
    {Rule::map_discipline, "map-discipline", application, {1, 0}, "Accessing Mapped Regions of a Memory Object", "accessing-mapped-regions",
     "Unmap before a command writes the object, or reads one that is mapped for writing."},
    {Rule::svm_free_when_idle, "svm-free-when-idle", application, {2, 0}, "clSVMFree", "clSVMFree",
     "Free SVM only with OpenCL's own functions, and only when no command and no buffer uses it."},
    {Rule::no_blocking_in_callback, "no-blocking-in-callback", application, {1, 1}, "clSetEventCallback, clSetMemObjectDestructorCallback", "callback-functions",
     "An event or memory destructor callback does not block, build, or create a context or queue. Nor does any other (inferred)."},
    {Rule::destructor_handle_dead, "destructor-handle-dead", application, {1, 1}, "clSetMemObjectDestructorCallback", "clSetMemObjectDestructorCallback",
     "Make no call with an object inside its own destructor."},
    {Rule::callbacks_thread_safe, "callbacks-thread-safe", application, {1, 0}, "each call that registers a callback", "clSetEventCallback",
     "Callbacks are thread-safe, and their data outlives their last call."},
    {Rule::flush_for_progress, "flush-for-progress", application, {1, 0}, "clFlush", "clFlush",
     "Flush a queue before another queue, a poll or a wait for a callback depends on its commands."},
    {Rule::no_shared_mutation, "no-shared-mutation", application, {1, 1}, "Multiple Host Threads", "_multiple_host_threads",
     "Do not change a kernel or a command-buffer while another thread uses it."},
    {Rule::no_data_race, "no-data-race", application, {1, 0}, "Shared OpenCL Objects", "shared-opencl-objects",
     "Order two commands that touch the same memory, unless both only read it."},
    {Rule::no_wait_cycle, "no-wait-cycle", application, {1, 0}, "Execution Model", "_execution_model",
     "Wait only for what must happen under every schedule, even if a release blocks."},
    {Rule::valid_call, "valid-call", application, {1, 0}, "each call's list of errors", "valid-usage",
     "Give a call arguments that belong together and are in the state that it needs."},
    {Rule::supported_call, "supported-call", application, {1, 0}, "Unified Specification", "unified-spec",
     "Make no call that is newer than the platform. A call that needs a missing optional feature only returns an error."},
    {Rule::dropped_parent_query, "dropped-parent-query", question, {1, 0}, "OpenCL-Docs issue 620", "_glossary",
     "What does a query give for a parent that was dropped, and does that handle work?"},
    {Rule::mem_vs_context_destructor, "mem-vs-context-destructor", question, {3, 0}, "no thread found", "clReleaseContext",
     "Do a memory object's destructors run before those of its context?"},
    {Rule::context_drop_in_flight, "context-drop-in-flight", question, {1, 0}, "OpenCL-Docs issues 1238, 1341", "clReleaseContext",
     "Do pending commands complete when their context is deleted?"},
    {Rule::destructor_timing, "destructor-timing", question, {1, 1}, "no thread found", "clSetMemObjectDestructorCallback",
     "When, and on which thread, does a destructor run?"},
    {Rule::image_keeps_source, "image-keeps-source", question, {1, 2}, "no thread found", "clCreateImage",
     "Does an image hold the buffer that it was made from, or a sub-device its parent?"},
    {Rule::release_while_mapped, "release-while-mapped", question, {1, 0}, "no thread found", "unmapping-mapped-memory",
     "Does a live mapping delay an object's deletion?"},
    {Rule::duplicate_map_pointer, "duplicate-map-pointer", question, {1, 0}, "OpenCL-Docs issue 165", "unmapping-mapped-memory",
     "Which mapping does an unmap end when two have the same address?"},
    {Rule::early_host_ptr_free, "early-host-ptr-free", question, {1, 0}, "OpenCL-Docs issues 1443, 1479", "clSetMemObjectDestructorCallback",
     "May host memory be freed after a finish and the last release, with no destructor?"},
    {Rule::callback_vs_wait, "callback-vs-wait", question, {1, 1}, "OpenCL-Docs issue 977", "clSetEventCallback",
     "Have an event's callbacks run when a wait for it returns?"},
    {Rule::early_callback_on_error, "early-callback-on-error", question, {1, 2}, "OpenCL-Docs issue 1068", "clSetEventCallback",
     "What do CL_SUBMITTED and CL_RUNNING callbacks get from a terminated command, and CL_RUNNING ones from a user event?"},
    {Rule::failure_propagation, "failure-propagation", question, {1, 1}, "OpenCL-Docs issues 483, 1564", "clSetUserEventStatus",
     "What becomes of the commands and the context around a terminated command?"},
    {Rule::gated_release, "gated-release", question, {1, 1}, "no thread found", "clSetUserEventStatus",
     "What does a release do behind an unset user event?"},
    {Rule::release_blocks, "release-blocks", question, {1, 0}, "OpenCL-Docs issue 1248", "clReleaseCommandQueue",
     "May a release wait for pending work?"},
    {Rule::early_release_flushes, "early-release-flushes", question, {1, 0}, "OpenCL-Docs issue 1248", "clReleaseCommandQueue",
     "Does a release of a queue flush it if it is not the last?"},
    {Rule::failed_link, "failed-link", question, {1, 0}, "OpenCL-Docs issues 798, 1075", "clLinkProgram",
     "Does a failed link give a program, and does a build that returns an error call its callback?"},
    {Rule::program_drop_or_rebuild, "program-drop-or-rebuild", question, {1, 0}, "no thread found", "clBuildProgram",
     "May a program be dropped while it builds, and when does a dropped kernel stop blocking a rebuild?"},
    {Rule::handle_reuse_window, "handle-reuse-window", question, {1, 0}, "OpenCL-Docs issue 797", "_glossary",
     "May a handle come back after the drop but before the deletion, or for another kind of object?"},
    {Rule::refcount_meaning, "refcount-meaning", question, {1, 0}, "OpenCL-Docs issues 45, 1511", "_glossary",
     "Which of the driver's own references does a reported count include?"},
    {Rule::exit_and_unload, "exit-and-unload", question, {1, 0}, "OpenCL-Docs issues 346, 1238", "_global_constructors_and_destructors",
     "What happens to objects and callbacks when the process exits?"},
    {Rule::apple_destructor, "apple-destructor", question, {1, 0}, "no thread found", "clSetMemObjectDestructorCallback",
     "What does clSetMemObjectDestructorAPPLE promise?"},
});
// clang-format on
static_assert(rule_table.size() == rule_count && std::ranges::is_sorted(rule_table, {}, &RuleInfo::rule));

}  // namespace

std::span<const RuleInfo> all_rules() { return rule_table; }

const RuleInfo& info(Rule rule) { return rule_table[static_cast<size_t>(rule)]; }

std::optional<Rule> find_rule(std::string_view id) {
  const auto* found = std::ranges::find(rule_table, id, &RuleInfo::id);
  return found == rule_table.end() ? std::nullopt : std::optional(found->rule);
}

std::string specification_url(Rule rule) {
  return "https://registry.khronos.org/OpenCL/specs/3.0-unified/html/OpenCL_API.html#" + std::string(info(rule).anchor);
}

std::string_view to_string(RuleGroup group) {
  return std::array{"driver", "failure", "application", "question"}.at(static_cast<size_t>(group));
}

std::string_view to_string(Verdict verdict) {
  return std::array{"violation", "suspect", "note", "inconclusive"}.at(static_cast<size_t>(verdict));
}

}  // namespace cllife

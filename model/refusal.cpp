#include "model/refusal.hpp"

#include <CL/cl_ext.h>

namespace cllife {
namespace {

int32_t null_error(Kind kind) {
  if (kinds::memory.has(kind)) return CL_INVALID_MEM_OBJECT;
  if (kinds::queues.has(kind)) return CL_INVALID_COMMAND_QUEUE;
  if (kinds::devices.has(kind)) return CL_INVALID_DEVICE;
  switch (kind) {
    case Kind::kernel: return CL_INVALID_KERNEL;
    case Kind::program: return CL_INVALID_PROGRAM;
    case Kind::command_buffer: return CL_INVALID_COMMAND_BUFFER_KHR;
    case Kind::semaphore: return CL_INVALID_SEMAPHORE_KHR;
    default: return 0;
  }
}

/// What follows from the type of an argument, whatever the call.
int32_t error_by_type(const Listing& listing, const Op& op, const Argument& argument) {
  const bool miscounted = op.spoil == Spoil::count_without_list || op.spoil == Spoil::list_without_count;
  switch (argument.pass) {
    case Pass::object:
    case Pass::objects:
    case Pass::mapping: {
      if (argument.operand >= null_spoils.size() || op.spoil != null_spoils.at(argument.operand)) return 0;
      const Kind kind = listing.kind(listing.object(op, argument.operand));
      // For a core function the loader needs the first handle, and so answers by itself.
      const bool reaches_driver = argument.operand != 0 || (op.form().needs.capabilities.meets(extensions) &&
                                                            !op.form().is(Effect::query) && !kinds::memory.has(kind));
      return reaches_driver ? null_error(kind) : 0;
    }
    case Pass::wait_list:
      // The commands that free SVM name no such error.
      if (op.spoil == Spoil::other_context)
        return op.form().parameters[1].role == Role::release ? 0 : CL_INVALID_CONTEXT;
      if (!miscounted && op.spoil != Spoil::null_in_list) return 0;
      if (!op.form().is(Effect::needs_waits)) return CL_INVALID_EVENT_WAIT_LIST;
      if (miscounted) return CL_INVALID_VALUE;
      return op.form().is(Effect::command) ? 0 : CL_INVALID_EVENT;
    case Pass::sync_points:
      if (op.spoil == Spoil::other_context) return CL_INVALID_CONTEXT;
      return miscounted ? CL_INVALID_SYNC_POINT_WAIT_LIST_KHR : 0;
    case Pass::sub_region: return op.spoil == Spoil::bad_size ? CL_INVALID_BUFFER_SIZE : 0;
    case Pass::kernel_name: return op.spoil == Spoil::null_pointer ? CL_INVALID_VALUE : 0;
    case Pass::work: return op.spoil == Spoil::bad_size ? CL_INVALID_WORK_GROUP_SIZE : 0;
    case Pass::partition: return op.spoil == Spoil::bad_size ? CL_INVALID_DEVICE_PARTITION_COUNT : 0;
    case Pass::answer: {
      const bool needs_several_bytes = answer_of(op.form().call) != Answer::handle && !op.has(Option::size_only) &&
                                       listing.question(op).needs_several_bytes;
      return op.spoil == Spoil::bad_name || (op.spoil == Spoil::bad_size && needs_several_bytes) ? CL_INVALID_VALUE : 0;
    }
    default: return 0;
  }
}

}  // namespace

absl::InlinedVector<int32_t, 3> refusal_errors(const Listing& listing, const Op& op) {
  const CallInfo& row = op.form();
  if (op.spoil == Spoil::none) return {row.refusal.code};
  if (row.refusal.code != 0) return {};
  int32_t error = op.spoil == Spoil::wrong_state ? row.state_error : 0;
  for (const Argument& argument : row.arguments) {
    if (error == 0) error = argument.spoil == op.spoil ? argument.error : error_by_type(listing, op, argument);
  }
  if (error == 0) return {};
  absl::InlinedVector<int32_t, 3> errors{error};
  if (row.may_return != 0) errors.push_back(row.may_return);
  if (error == CL_INVALID_WORK_GROUP_SIZE) errors.push_back(CL_INVALID_WORK_ITEM_SIZE);
  // A range that is moved may come to overlap the other.
  if (op.spoil == Spoil::out_of_bounds && op.args[2] != Id::none &&
      listing.storage(op.args[1]) == listing.storage(op.args[2]))
    errors.push_back(CL_MEM_COPY_OVERLAP);
  // Another mapping may overlap it.
  if (row.is(Effect::maps) && row.state_error != error && row.state_error != 0) errors.push_back(row.state_error);
  return errors;
}

Rule refusal_rule(const Op& op) {
  if (op.spoil == Spoil::none) return op.row().refusal.rule;
  const bool null_object =
      std::ranges::count(null_spoils, op.spoil) != 0 && !op.form().parameters[1].kinds.meets(kinds::allocations);
  return null_object ? Rule::null_handle_error : Rule::refused_call_is_inert;
}

std::string_view fault_of(Spoil spoil) {
  constexpr auto faults = std::to_array<std::string_view>({"",
                                                           "is given NULL for its first object",
                                                           "is given NULL for its second object",
                                                           "is given NULL for its third object",
                                                           "is given NULL for a pointer that it needs",
                                                           "is given NULL for its callback",
                                                           "is given user data but no callback",
                                                           "is given a count but no wait list",
                                                           "is given a wait list with a count of 0",
                                                           "is given a wait list with NULL in it",
                                                           "is given an object of another context",
                                                           "is given a device that is not in its context",
                                                           "is given a range or an index that is out of bounds",
                                                           "is given a destination that overlaps its source",
                                                           "is given a size that it cannot take",
                                                           "is given flags that it cannot take",
                                                           "is given a value that it cannot take",
                                                           "is given a name that does not exist",
                                                           "is given a host pointer that does not fit its flags",
                                                           "is made on an object that is in the wrong state for it",
                                                           "is given a property that does not exist"});
  static_assert(faults.size() == spoil_words.size());
  return faults.at(static_cast<size_t>(spoil));
}

bool has_context_error(const Op& op, Kind kind) {
  return kinds::events.has(kind) || ((kinds::memory | Kind::kernel).has(kind) && op.intent() != Intent::native_kernel);
}

}  // namespace cllife

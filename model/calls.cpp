#include "model/calls.hpp"

#include "model/calls/extensions.hpp"
#include "model/calls/kernels.hpp"
#include "model/calls/memory.hpp"
#include "model/calls/objects.hpp"

namespace cllife {
namespace {

using namespace described;

// clang-format off
constexpr auto option_table = std::to_array<OptionInfo>({
    {O::event, "event"}, {O::blocking, "blocking"}, {O::notify, "notify", 2}, {O::no_errcode, "no_errcode", 8},
    {O::use_host_ptr, "use_host_ptr", 3, T::core, {}, CLLIFE_NAMED(CL_MEM_USE_HOST_PTR)},
    {O::copy_host_ptr, "copy_host_ptr", 2, T::core, {}, CLLIFE_NAMED(CL_MEM_COPY_HOST_PTR)},
    {O::alloc_host_ptr, "alloc_host_ptr", 3, T::core, {}, CLLIFE_NAMED(CL_MEM_ALLOC_HOST_PTR)},
    {O::read_only, "read_only", 6, T::variants, {}, CLLIFE_NAMED(CL_MEM_READ_ONLY)},
    {O::write_only, "write_only", 6, T::variants, {}, CLLIFE_NAMED(CL_MEM_WRITE_ONLY)},
    {O::host_read_only, "host_read_only", 8, T::variants, v(1, 2), CLLIFE_NAMED(CL_MEM_HOST_READ_ONLY)},
    {O::host_write_only, "host_write_only", 8, T::variants, v(1, 2), CLLIFE_NAMED(CL_MEM_HOST_WRITE_ONLY)},
    {O::host_no_access, "host_no_access", 8, T::variants, v(1, 2), CLLIFE_NAMED(CL_MEM_HOST_NO_ACCESS)},
    {O::fine_grained, "fine_grained", 4, T::core, v(2, 0, C::fine_svm), CLLIFE_NAMED(CL_MEM_SVM_FINE_GRAIN_BUFFER)},
    {O::image_1d, "1d", 8}, {O::image_1d_array, "1d_array", 8}, {O::image_2d_array, "2d_array", 8}, {O::image_3d, "3d", 6},
    {O::out_of_order, "out_of_order", 3, T::core, v(1, 0, C::out_of_order), CLLIFE_NAMED(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE)},
    {O::profiling, "profiling", 6, T::core, {}, CLLIFE_NAMED(CL_QUEUE_PROFILING_ENABLE)},
    {O::as_default, "default", 2, T::core, {}, CLLIFE_NAMED(CL_QUEUE_ON_DEVICE_DEFAULT)},
    {O::wide, "wide"},
    {O::terminable, "terminable", 3, T::extensions, v(1, 2, C::terminate)},
    {O::printf, "printf", 3, T::extensions, v(1, 2, C::arm_printf)},
    {O::broken, "broken", 6}, {O::unresolved, "unresolved", 8}, {O::helper, "helper", 8},
    {O::arg_info, "arg_info", 3, T::builds, v(1, 2)}, {O::library, "library", 4},
    {O::slow, "slow"}, {O::add, "add", 4}, {O::sample, "sample", 5, T::core, v(1, 2, C::images)},
    {O::speak, "speak", 3, T::extensions, v(1, 2, C::arm_printf)}, {O::stage, "stage"}, {O::no_pointer, "no_pointer", 2},
    {O::for_writing, "for_writing", 3, T::core, {}, CLLIFE_NAMED(CL_MAP_READ | CL_MAP_WRITE)},
    {O::invalidate, "invalidate", 5, T::core, v(1, 2), CLLIFE_NAMED(CL_MAP_WRITE_INVALIDATE_REGION)},
    {O::to_host, "to_host", 3, T::core, {}, CLLIFE_NAMED(CL_MIGRATE_MEM_OBJECT_HOST)},
    {O::undefined, "undefined", 6, T::core, {}, CLLIFE_NAMED(CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)},
    // Not every revision of the headers has a name for this flag.
    {O::simultaneous, "simultaneous", 2, T::core, v(1, 2, C::simultaneous_use), {1, "1 /* CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR */"}},
    {O::holding, "holding", 2, T::core, v(1, 2, {}, revision::holds_objects)},
    {O::pending, "pending", 2, T::core, v(1, 2, {}, revision::no_pending_state)},
    {O::groups, "groups", 4}, {O::empty, "empty", 10, T::variants, v(2, 1)}, {O::long_pattern, "long_pattern"},
    {O::size_only, "size_only", 4},
    {O::safe, "safe"}, {O::unsafe, "unsafe"}, {O::open, "open"},
});
// clang-format on
static_assert(std::ranges::all_of(option_table, [](const OptionInfo& row) {
  return &option_table.at(static_cast<size_t>(row.option)) == &row;
}));

/// A description with a name goes to that position, and the others follow.
constexpr auto table = [] {
  std::array<CallInfo, objects.size() + memory.size() + kernels.size() + extension_calls.size()> rows{};
  auto next = static_cast<size_t>(Call::unnamed);
  for (std::span<const CallInfo> part :
       std::initializer_list<std::span<const CallInfo>>{objects, memory, kernels, extension_calls}) {
    for (CallInfo row : part) {
      if (row.call == Call::unnamed) row.call = static_cast<Call>(next++);
      rows.at(static_cast<size_t>(row.call)) = row;
    }
  }
  return rows;
}();
static_assert(table.size() <= max_calls);
static_assert(std::ranges::adjacent_find(table, std::greater_equal{}, &CallInfo::call) == table.end());

}  // namespace

constexpr std::span<const CallInfo> call_table = table;

const OptionInfo& info(Option option) { return option_table[static_cast<size_t>(option)]; }

std::optional<Option> find_option(std::string_view word) {
  const auto* found = std::ranges::find(option_table, word, &OptionInfo::word);
  return found == option_table.end() ? std::nullopt : std::optional(found->option);
}

std::string function_name(Call call, Kind subject) {
  const CallInfo& row = info(call);
  return std::string(row.function_of_kind != nullptr ? info(subject).*row.function_of_kind : row.function);
}

int32_t registered_status(Call call) { return static_cast<int32_t>(info(call).arguments[1].constant.value); }

}  // namespace cllife

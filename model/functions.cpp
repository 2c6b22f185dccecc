#include "model/functions.hpp"

#include <map>
#include <stdexcept>
#include <vector>

namespace cllife {
namespace {

Support support_of(Kind kind, std::string_view KindInfo::* function) {
  Support need{info(kind).since, {}};
  // Only its count came later.
  if (kind == Kind::root_device && function == &KindInfo::query) need = {};
  if (kind == Kind::command_buffer) need.capabilities = Capability::command_buffers;
  if (kind == Kind::semaphore) need.capabilities = Capability::semaphores;
  if (kind == Kind::sampler) need.capabilities = Capability::images;
  return need;
}

struct Index {
  std::vector<Function> functions;
  std::vector<std::array<uint8_t, kind_table.size()>> positions{call_table.size()};

  /// Calls `visit` with each call, kind of first operand, function and need.
  static void each(const auto& visit) {
    for (const CallInfo& row : call_table) {
      for (size_t i = 0; i < kind_table.size(); ++i) {
        const auto kind = static_cast<Kind>(i);
        if (!row.function.empty()) visit(row.call, i, row.function, row.needs);
        if (row.function_of_kind != nullptr && row.parameters[0].kinds.has(kind))
          visit(row.call, i, info(kind).*row.function_of_kind, row.needs | support_of(kind, row.function_of_kind));
      }
    }
  }

  Index() {
    std::map<std::string_view, Support> least;
    each([&](Call /*call*/, size_t /*kind*/, std::string_view name, Support needs) {
      Support& known = least.try_emplace(name, needs).first->second;
      known = {std::min(known.version, needs.version), known.capabilities & needs.capabilities,
               std::min(known.revision, needs.revision)};
    });
    if (least.size() > max_functions) throw std::logic_error("max_functions is too small");
    for (const auto& [name, needs] : least) functions.push_back({name, needs});
    each([&](Call call, size_t kind, std::string_view name, Support /*needs*/) {
      positions[static_cast<size_t>(call)][kind] =
          static_cast<uint8_t>(std::ranges::lower_bound(functions, name, {}, &Function::name) - functions.begin());
    });
  }
};

/// Never destroyed, since a program may make calls while the process exits.
const Index& the_index() {
  static const Index& built = *new Index;
  return built;
}

}  // namespace

std::span<const Function> all_functions() { return the_index().functions; }

size_t function_index(Call call, Kind subject) {
  return the_index().positions[static_cast<size_t>(call)][static_cast<size_t>(subject)];
}

std::span<const std::pair<std::string_view, std::string_view>> functions_left_out() {
  constexpr std::string_view set_up = "only called to find the device and its functions";
  static constexpr auto reasons = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"clGetPlatformIDs", set_up},
       {"clGetPlatformInfo", set_up},
       {"clGetDeviceIDs", set_up},
       {"clGetExtensionFunctionAddressForPlatform", set_up},
       {"clGetExtensionFunctionAddress", "takes no object"},
       {"clSetCommandQueueProperty", "only OpenCL 1.0 has it"}});
  return reasons;
}

}  // namespace cllife

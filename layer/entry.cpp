// What the ICD loader sees of the layer.

#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <mutex>

#include "layer/driver.hpp"
#include "layer/process.hpp"
#include "layer/recorder.hpp"
#include "layer/wrap.hpp"

namespace cllife::layer {
namespace {

constexpr size_t table_entries = sizeof(cl_icd_dispatch) / sizeof(void*);

Api api;
cl_icd_dispatch dispatch{};

void*& entry_at(cl_icd_dispatch& table, size_t offset) {
  return *reinterpret_cast<void**>(reinterpret_cast<char*>(&table) + offset);
}

/// By their names, these neither make an object nor wait for a command.
bool is_harmless(std::string_view name) {
  return std::ranges::any_of(std::array{"clGet", "clIcd", "clCommand", "clLog", "clSetContentSize", "clSetPerf"},
                             [&](const char* prefix) { return name.starts_with(prefix); });
}

void* wrapped(const char* name, void* target) {
  // The loader's own functions come back through the dispatch table.
  if (target == nullptr || name == nullptr || is_hidden(target)) return target;
  const auto known = std::ranges::find(api.known, name, &Api::Known::name);
  if (void* wrapper = known != api.known.end() ? known->bind(target) : nullptr) return wrapper;
  if (!is_harmless(name)) {
    unseen_calls = true;
    if (std::string_view(name).starts_with("clSetKernelArg")) unseen_arguments = true;
    cut_trace(std::string("the program may call ") + name + ", which the layer does not know");
  }
  return target;
}

/// ocl-icd cuts the variable at each colon, which would leave child processes with the first layer only.
void restore_layer_list() {
  const char* whole = std::getenv(wire::layers_variable);
  const char* left = std::getenv("OPENCL_LAYERS");
  if (whole != nullptr && left != nullptr && std::string_view(whole).starts_with(std::string(left) + ':')) {
    setenv("OPENCL_LAYERS", whole, 1);
  }
}

void start(const cl_icd_dispatch& target, size_t entries, const void* loader) {
  std::memcpy(&below, &target, std::min(entries, table_entries) * sizeof(void*));
  hide_module(loader);
  hide_module(reinterpret_cast<void*>(&start));
  // The layer outlives a `dlclose` of the loader, and keeps pointers into it.
  if (Dl_info module; dladdr(loader, &module) != 0) dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  restore_layer_list();
  watch_process();

  for (const auto add : {add_object_functions, add_memory_functions, add_command_functions, add_svm_functions})
    add(api);
  for (const Api::Known& known : api.known) {
    void* real = known.offset ? entry_at(below, *known.offset) : nullptr;
    if (real != nullptr) entry_at(dispatch, *known.offset) = known.bind(real);
  }
  dispatch.clGetExtensionFunctionAddress = [](const char* name) {
    return wrapped(name, below.clGetExtensionFunctionAddress(name));
  };
  dispatch.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    return wrapped(name, below.clGetExtensionFunctionAddressForPlatform(platform, name));
  };
}

}  // namespace
}  // namespace cllife::layer

extern "C" [[gnu::visibility("default")]] cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size,
                                                                void* param_value, size_t* param_value_size_ret) {
  static constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  static constexpr auto name = std::to_array("cllife");
  if (param_name != CL_LAYER_API_VERSION && param_name != CL_LAYER_NAME) return CL_INVALID_VALUE;
  const auto answer =
      param_name == CL_LAYER_NAME ? std::as_bytes(std::span<const char>(name)) : std::as_bytes(std::span(&version, 1));
  if (param_value != nullptr && param_value_size < answer.size()) return CL_INVALID_VALUE;
  if (param_value != nullptr) std::memcpy(param_value, answer.data(), answer.size());
  if (param_value_size_ret != nullptr) *param_value_size_ret = answer.size();
  return CL_SUCCESS;
}

namespace {

cl_int initialize(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries, const cl_icd_dispatch** own,
                  const void* loader) {
  using namespace cllife::layer;
  if (target == nullptr || own_entries == nullptr || own == nullptr) return CL_INVALID_VALUE;
  // A process with two loaders sends the calls of both down the first one's chain.
  static std::once_flag started;
  std::call_once(started, start, *target, entries, loader);
  *own_entries = table_entries;
  *own = &dispatch;
  return CL_SUCCESS;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] cl_int clInitLayer(cl_uint num_entries,
                                                             const cl_icd_dispatch* target_dispatch,
                                                             cl_uint* num_entries_ret,
                                                             const cl_icd_dispatch** layer_dispatch_ret) {
  return initialize(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret, __builtin_return_address(0));
}

// The Khronos loader asks for this one alone. No property is defined yet.
extern "C" [[gnu::visibility("default")]] cl_int clInitLayerWithProperties(cl_uint num_entries,
                                                                           const cl_icd_dispatch* target_dispatch,
                                                                           cl_uint* num_entries_ret,
                                                                           const cl_icd_dispatch** layer_dispatch_ret,
                                                                           const cl_properties* /*properties*/) {
  return initialize(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret, __builtin_return_address(0));
}

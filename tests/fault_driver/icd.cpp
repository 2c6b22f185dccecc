// What the ICD loader sees: the exported functions and the dispatch table.
#include <bit>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

[[noreturn]] void unimplemented() { die("the application made a call that this driver does not implement"); }

cl_int CL_API_CALL get_platforms(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  static_cast<void>(settings());  // A bad switch stops the process as it loads the driver.
  if (platforms != nullptr && capacity != 0) *platforms = the_platform();
  if (count != nullptr) *count = 1;
  return CL_SUCCESS;
}

void* CL_API_CALL find_extension(const char* name) {
  const auto found = api().extensions.find(name);
  return found == api().extensions.end() ? nullptr : found->second;
}

void* find_platform_extension(cl_platform_id /*platform*/, const char* name) { return find_extension(name); }

void add_all_calls(Api& api) {
  std::array<void (*)(), sizeof(cl_icd_dispatch) / sizeof(void*)> stubs{};
  stubs.fill(unimplemented);
  api.table = std::bit_cast<cl_icd_dispatch>(stubs);
  for (const auto add : {add_device_calls, add_device_info_calls, add_context_calls, add_queue_calls, add_memory_calls,
                         add_image_calls, add_sampler_calls, add_transfer_calls, add_map_calls, add_svm_calls,
                         add_usm_calls, add_program_calls, add_build_calls, add_kernel_calls, add_launch_calls,
                         add_event_calls, add_command_buffer_calls, add_semaphore_calls}) {
    add(api);
  }
  api.table.clGetPlatformIDs = get_platforms;
  api.table.clGetExtensionFunctionAddress = find_extension;
  CLLIFE_CORE(clGetExtensionFunctionAddressForPlatform, find_platform_extension, 12);
  api.extensions["clIcdGetPlatformIDsKHR"] = reinterpret_cast<void*>(get_platforms);
  api.extensions["clGetPlatformInfo"] = reinterpret_cast<void*>(api.table.clGetPlatformInfo);
}

}  // namespace

const Api& api() {
  static const Api* const once = [] {
    auto* filled = new Api;
    add_all_calls(*filled);
    return filled;
  }();
  return *once;
}

cl_platform_id the_platform() {
  static Slot platform{&api().table, nullptr};
  return reinterpret_cast<cl_platform_id>(&platform);
}

}  // namespace cllife::fault_driver

extern "C" __attribute__((visibility("default"))) void* CL_API_CALL clGetExtensionFunctionAddress(const char* name) {
  return cllife::fault_driver::find_extension(name);
}

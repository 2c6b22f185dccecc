// Somebody else's layer, which says when it sees a context being made. It also stands for a driver that crashes, and
// for one that exports semaphores.

#include <CL/cl_layer.h>

#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace {
const cl_icd_dispatch* below;
cl_icd_dispatch dispatch;
clCreateSemaphoreWithPropertiesKHR_fn create_semaphore;

cl_semaphore_khr create_exportable(cl_context context, const cl_semaphore_properties_khr* /*properties*/,
                                   cl_int* error) {
  const cl_semaphore_properties_khr plain[]{CL_SEMAPHORE_TYPE_KHR, CL_SEMAPHORE_TYPE_BINARY_KHR, 0};
  return create_semaphore(context, plain, error);
}
}  // namespace

cl_int clGetLayerInfo(cl_layer_info /*param_name*/, size_t /*param_value_size*/, void* param_value,
                      size_t* /*param_value_size_ret*/) {
  *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  below = target_dispatch;
  dispatch.clCreateContext = [](auto... arguments) {
    std::puts("the other layer saw a context");
    return below->clCreateContext(arguments...);
  };
  if (std::getenv("CRASH_IN_RELEASE") != nullptr) dispatch.clReleaseMemObject = [](cl_mem) -> cl_int { std::abort(); };
  dispatch.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    void* function = below->clGetExtensionFunctionAddressForPlatform(platform, name);
    if (std::string_view(name) != "clCreateSemaphoreWithPropertiesKHR") return function;
    create_semaphore = reinterpret_cast<clCreateSemaphoreWithPropertiesKHR_fn>(function);
    return reinterpret_cast<void*>(create_exportable);
  };
  *num_entries_ret = num_entries;
  *layer_dispatch_ret = &dispatch;
  return CL_SUCCESS;
}

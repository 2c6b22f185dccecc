// Somebody else's layer, which says when it sees a context being made.

#include <CL/cl_layer.h>

#include <cstdio>

namespace {
const cl_icd_dispatch* below;
cl_icd_dispatch dispatch;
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
  *num_entries_ret = num_entries;
  *layer_dispatch_ret = &dispatch;
  return CL_SUCCESS;
}

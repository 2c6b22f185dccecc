// A layer that breaks every call of the function that BROKEN_CALL names, in the way that BROKEN_WAY names.

#include <CL/cl_layer.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string_view>
#include <tuple>

#include "tests/campaign/broken_layer.hpp"

namespace {

cl_icd_dispatch dispatch;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

template <typename Result, typename... Arguments>
Result broken(Arguments... arguments) {
  const std::string_view way = variable("BROKEN_WAY");
  std::puts("the layer is about to fail");
  if (way == "abort") std::abort();
  if (way == "exit") std::exit(0);
  if (way == "throw") throw std::logic_error("the layer's own exception");
  if (way == "bad_alloc") throw std::bad_alloc();
  while (way == "hang") pause();
  if constexpr (std::is_pointer_v<Result>) {
    if (cl_int* code = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...))) *code = CL_OUT_OF_RESOURCES;
    return nullptr;
  } else {
    return CL_OUT_OF_RESOURCES;
  }
}

}  // namespace

cl_int clGetLayerInfo(cl_layer_info /*param_name*/, size_t /*param_value_size*/, void* param_value,
                      size_t* /*param_value_size_ret*/) {
  *static_cast<cl_layer_api_version*>(param_value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* /*target_dispatch*/, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
#define CLLIFE_BREAK(name) \
  if (variable("BROKEN_CALL") == #name) dispatch.name = broken;
  CLLIFE_CORE_CALLS(CLLIFE_BREAK)
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof dispatch / sizeof(void*));
  *layer_dispatch_ret = &dispatch;
  return CL_SUCCESS;
}

// A loader layer that counts the calls of a program, and prints their number when it exits.

#include <CL/cl_layer.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstring>
#include <utility>

namespace {

constexpr size_t entry_count = sizeof(cl_icd_dispatch) / sizeof(void*);
std::array<void*, entry_count> below;

struct Counter {
  std::atomic<unsigned long> calls;
  ~Counter() { std::fprintf(stderr, "calls: %lu\n", calls.load()); }
} counter;

/// Every OpenCL parameter travels as one word, so the longest signature can stand in for all.
template <size_t entry, typename... Words>
uintptr_t forward(Words... words) {
  counter.calls.fetch_add(1, std::memory_order_relaxed);
  return reinterpret_cast<uintptr_t (*)(Words...)>(below[entry])(words...);
}

const auto entries = []<size_t... entry>(std::index_sequence<entry...>) {
  using W = uintptr_t;
  return std::array{&forward<entry, W, W, W, W, W, W, W, W, W, W, W, W, W, W>...};
}(std::make_index_sequence<entry_count>());

}  // namespace

extern "C" cl_int clGetLayerInfo(cl_layer_info /*name*/, size_t /*size*/, void* value, size_t* /*size_out*/) {
  *static_cast<cl_layer_api_version*>(value) = CL_LAYER_API_VERSION_100;
  return CL_SUCCESS;
}

extern "C" cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_out,
                              const cl_icd_dispatch** dispatch) {
  *count_out = std::min<cl_uint>(count, entry_count);
  std::memcpy(below.data(), target, *count_out * sizeof(void*));
  *dispatch = reinterpret_cast<const cl_icd_dispatch*>(entries.data());
  return CL_SUCCESS;
}

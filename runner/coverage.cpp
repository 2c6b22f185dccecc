// The hooks that a driver with coverage calls. Those that the libFuzzer target exports come first.

#include <cstring>

#include "runner/edges.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier)
#define CLLIFE_HOOK(name) \
  extern "C" void __sanitizer_cov_##name() {}
#define CLLIFE_SIZED_HOOKS(name) CLLIFE_HOOK(name##1) CLLIFE_HOOK(name##2) CLLIFE_HOOK(name##4) CLLIFE_HOOK(name##8)

CLLIFE_HOOK(8bit_counters_init)
CLLIFE_HOOK(bool_flag_init)
CLLIFE_HOOK(pcs_init)
CLLIFE_HOOK(trace_pc_guard_init)
CLLIFE_HOOK(trace_pc_indir)
CLLIFE_HOOK(trace_switch)
CLLIFE_HOOK(trace_gep)
CLLIFE_HOOK(trace_cmpf)
CLLIFE_HOOK(trace_cmpd)
CLLIFE_SIZED_HOOKS(trace_cmp)
CLLIFE_SIZED_HOOKS(trace_const_cmp)
CLLIFE_SIZED_HOOKS(trace_div)

extern "C" {
thread_local uintptr_t __sancov_lowest_stack = 0;
cllife::TracedEdges cllife_traced_edges;

// The end of a call instruction tells it from others, wherever its library is loaded.
void __sanitizer_cov_trace_pc() {
  const char* address = static_cast<const char*>(__builtin_return_address(0)) - sizeof(uint32_t);
  uint32_t code = 0;
  std::memcpy(&code, address, sizeof code);
  const size_t edge = (uint64_t{code} * 0x9E3779B97F4A7C15 >> 32) % cllife::TracedEdges::count;
  if (cllife_traced_edges.counters[edge] != 0) return;
  cllife_traced_edges.counters[edge] = 1;
  cllife_traced_edges.addresses[edge] = address;
  cllife_traced_edges.used = true;
}
[[gnu::alias("__sanitizer_cov_trace_pc")]] void __sanitizer_cov_trace_pc_guard();
}
// NOLINTEND(bugprone-reserved-identifier)

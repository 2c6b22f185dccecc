// The hooks that a driver with coverage calls, for a worker with no use for them. The libFuzzer target's own come
// first.

#include <cstdint>

// NOLINTBEGIN(bugprone-reserved-identifier)
#define CLLIFE_HOOK(name) \
  extern "C" void __sanitizer_cov_##name() {}
#define CLLIFE_SIZED_HOOKS(name) CLLIFE_HOOK(name##1) CLLIFE_HOOK(name##2) CLLIFE_HOOK(name##4) CLLIFE_HOOK(name##8)

CLLIFE_HOOK(8bit_counters_init)
CLLIFE_HOOK(bool_flag_init)
CLLIFE_HOOK(pcs_init)
CLLIFE_HOOK(trace_pc)
CLLIFE_HOOK(trace_pc_guard)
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
}
// NOLINTEND(bugprone-reserved-identifier)

#pragma once

// What libcllife_hooks.so offers a worker. That library stands between a driver and the C library's locks and heap.

#include <stddef.h>  // NOLINT(modernize-deprecated-headers)

#ifdef __cplusplus
extern "C" {
#endif

// scheduler.c, which includes nothing of cllife's, since reproducers hold a copy of it.
/// How often the code that locks or allocates has passed each place, up to 255.
extern unsigned char schedule_visits[8192];
/// Counts a visit to the call that returns to that address, and gives its place.
unsigned schedule_visit(const char* return_address);
/// All threads must share one processor. It holds until `schedule_settle`.
void schedule_start(unsigned seed, unsigned one_in);
/// Lets the other threads run until they block, within a bound, and ends any schedule.
void schedule_settle(void);

// heap.c
void heap_install_hooks(void (*allocated)(const volatile void* block, size_t size),
                        void (*freed)(const volatile void* block));

#ifdef __cplusplus
}
#endif

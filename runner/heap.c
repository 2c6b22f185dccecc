// Gives glibc's allocator the hooks that a sanitizer's has. A sanitizer's runtime is loaded before this, and then none
// of these functions is called.

#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "runner/hooks.h"

// NOLINTBEGIN(bugprone-reserved-identifier)
void* __libc_malloc(size_t size);
void* __libc_calloc(size_t count, size_t size);
void* __libc_realloc(void* block, size_t size);
void* __libc_memalign(size_t alignment, size_t size);
void __libc_free(void* block);
// NOLINTEND(bugprone-reserved-identifier)

static void (*on_allocation)(const volatile void* block, size_t size);
static void (*on_free)(const volatile void* block);

void heap_install_hooks(void (*allocated)(const volatile void*, size_t), void (*freed)(const volatile void*)) {
  on_allocation = allocated;
  on_free = freed;
}

static void* made(void* block, size_t size, const char* return_address) {
  schedule_visit(return_address);
  if (block && on_allocation) on_allocation(block, size);
  return block;
}
#define MADE(block, size) made(block, size, __builtin_return_address(0))

// glibc fills each block of a poisoned heap. For the large buffers with which a driver starts, and which it hardly
// touches, that would be most of the time that a new worker takes.
static void* allocate(size_t alignment, size_t size) {
  static const char tunable[] = "glibc.malloc.perturb=";
  const char* tunables = size >= 256 << 10 ? getenv("GLIBC_TUNABLES") : NULL;
  const char* poison = tunables ? strstr(tunables, tunable) : NULL;
  if (poison) mallopt(M_PERTURB, 0);
  void* block = alignment == 0 ? __libc_malloc(size) : __libc_memalign(alignment, size);
  if (poison) mallopt(M_PERTURB, (int)strtol(poison + strlen(tunable), NULL, 0));
  return block;
}

void* malloc(size_t size) { return MADE(allocate(0, size), size); }
void* calloc(size_t count, size_t size) { return MADE(__libc_calloc(count, size), count * size); }
void* memalign(size_t alignment, size_t size) { return MADE(allocate(alignment, size), size); }
void* aligned_alloc(size_t alignment, size_t size) { return MADE(allocate(alignment, size), size); }

int posix_memalign(void** result, size_t alignment, size_t size) {
  if (alignment < sizeof(void*) || (alignment & (alignment - 1)) != 0) return EINVAL;
  void* block = MADE(allocate(alignment, size), size);
  if (!block) return ENOMEM;
  *result = block;
  return 0;
}

void* realloc(void* block, size_t size) {
  if (block && on_free) on_free(block);
  void* moved = __libc_realloc(block, size);
  if (!moved && size != 0) MADE(block, malloc_usable_size(block));
  return MADE(moved, size);
}

void free(void* block) {
  schedule_visit(__builtin_return_address(0));
  if (block && on_free) on_free(block);
  __libc_free(block);
}

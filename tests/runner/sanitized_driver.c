// The fault driver with a function replaced, which tests build with a sanitizer. $BUG chooses what is wrong with it.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl_icd.h>
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static cl_int (*real_flush)(cl_command_queue);
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
// ThreadSanitizer reports one race for each eight bytes.
static _Alignas(8) volatile int flushes, left;

static void count_down(void) { --left; }

static cl_int buggy_flush(cl_command_queue queue) {
  const char* bug = getenv("BUG");
  if (strcmp(bug, "race") == 0 || strcmp(bug, "two-races") == 0) ++flushes;
  if (strcmp(bug, "other-race") == 0 || strcmp(bug, "two-races") == 0) count_down();
  if (strcmp(bug, "start-and-abort") == 0) abort();
  if (strcmp(bug, "overflow") == 0) flushes = flushes + 1 + (volatile int){INT_MAX};
  if (strcmp(bug, "freed") == 0) {
    int* volatile block = calloc(1, sizeof *block);
    free(block);
    flushes = *block;
  }
  if (strcmp(bug, "order") == 0) {
    const int first = ++flushes % 2;
    pthread_mutex_lock(&locks[first]);
    pthread_mutex_lock(&locks[!first]);
    pthread_mutex_unlock(&locks[0]);
    pthread_mutex_unlock(&locks[1]);
  }
  // Right, and only of interest to libFuzzer, which can intercept it.
  if (strcmp(bug, "search") == 0 && strstr(bug, getenv("FAULTY")) != NULL) abort();
  return real_flush(queue);
}

static cl_int calls_back_with_other_data(cl_event event, cl_int status,
                                         void(CL_CALLBACK* notify)(cl_event, cl_int, void*), void* data) {
  notify(event, status, (char*)data + 1);
  return CL_SUCCESS;
}

void* clGetExtensionFunctionAddress(const char* name) {
  void* (*find)(const char*) = dlsym(dlopen(getenv("FAULTY"), RTLD_NOW), "clGetExtensionFunctionAddress");
  cl_platform_id platform;
  ((clIcdGetPlatformIDsKHR_fn)find("clIcdGetPlatformIDsKHR"))(1, &platform, NULL);
  cl_icd_dispatch* table = *(cl_icd_dispatch**)platform;
  if (!real_flush && strncmp(getenv("BUG"), "start", 5) == 0) pthread_mutex_unlock(&locks[0]);
  if (!real_flush) real_flush = table->clFlush;
  table->clFlush = buggy_flush;
  if (strcmp(getenv("BUG"), "data") == 0) table->clSetEventCallback = calls_back_with_other_data;
  return find(name);
}

// A seeded schedule for threads that share one processor, after PCT (Burckhardt and others, ASPLOS 2010). At each lock,
// unlock, signal and wait, a thread gives way to any of higher priority that can run. It gets its priority from the
// place where it last waited, and drops to the lowest at a change point. The real functions do all the synchronizing,
// so this only ever makes a thread late, and the kernel tells who can run, so a driver may block in any other way too.

#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#endif
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PLACES = 8192, MOST_THREADS = 512, MOST_CHANGES = 48, MOST_HOGS = 3, HOG_NANOSECONDS = 5000000 };

struct thread {
  atomic_int id, priority;
  atomic_int file;  // Its line in /proc, once that has been read.
  atomic_uint waited_at;
  atomic_bool stirred;  // It may have been woken since it was last seen to sleep.
  atomic_bool held;     // It is giving way.
  pthread_cond_t* _Atomic condition;
  pthread_mutex_t* _Atomic mutex;  // That it needs in order to go on.
};

unsigned char schedule_visits[PLACES];
static struct thread threads[MOST_THREADS];
static atomic_int thread_count, lowest, changes, hogs, held_threads, turn;
static atomic_uint schedule_seed, schedule_one_in;
static atomic_bool scheduling;

static unsigned draw(unsigned place, unsigned visit) {
  uint64_t bits = ((uint64_t)schedule_seed << 32 | place) * 0x9E3779B97F4A7C15U + visit;
  for (int round = 0; round < 2; ++round) bits = (bits ^ bits >> 31) * 0xBF58476D1CE4E5B9U;
  return (unsigned)(bits >> 34);
}

// The end of a call instruction tells it from others, wherever its library is loaded.
unsigned schedule_visit(const char* return_address) {
  uint32_t code;
  memcpy(&code, return_address - sizeof code, sizeof code);
  const unsigned place = (code ^ (uint32_t)((uintptr_t)return_address << 20)) * 0x9E3779B1U >> 8;
  if (schedule_visits[place % PLACES] < 255) ++schedule_visits[place % PLACES];
  return place;
}
#define PLACE schedule_visit(__builtin_return_address(0))

// Null if there are too many.
static struct thread* thread_with(int id) {
  for (int i = 0; i < thread_count; ++i)
    if (threads[i].id == id) return &threads[i];
  for (int i = 0; i < MOST_THREADS; ++i) {
    int none = 0;
    if (!atomic_compare_exchange_strong(&threads[i].id, &none, id)) continue;
    threads[i].stirred = 1;
    threads[i].priority = (int)draw(0, 0);
    for (int count = thread_count; count <= i;) atomic_compare_exchange_strong(&thread_count, &count, i + 1);
    return &threads[i];
  }
  return NULL;
}

static _Thread_local struct thread* this_thread;
static struct thread* self(void) {
  static _Thread_local struct thread unlisted;
  if (!this_thread) this_thread = thread_with(gettid());
  if (!this_thread) this_thread = &unlisted;
  return this_thread;
}

// Files are read by system calls here, since a race detector takes the library's for synchronization.
static int can_run(struct thread* other) {
  if (other->held) return 1;
  const pthread_mutex_t* needed = other->mutex;
  if (!other->stirred || (needed && needed->__data.__lock)) return 0;
  char text[64];
  if (other->file <= 0) {
    snprintf(text, sizeof text, "/proc/self/task/%d/stat", other->id);
    other->file = (int)syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
  }
  memset(text, 0, sizeof text);
  const int failed = other->file < 0 || syscall(SYS_pread64, other->file, text, sizeof text - 3, 0L) < 0;
  if (failed && (errno == ENOENT || errno == ESRCH) && other != self()) {
    const int file = atomic_exchange(&other->file, 0);
    if (file > 0) syscall(SYS_close, file);
    other->id = 0;
  }
  const char* name_end = strrchr(text, ')');
  return other->stirred = name_end && (name_end[2] == 'R' || name_end[2] == 'D');
}

static void list_threads(void) {
  _Alignas(struct dirent64) char list[4096];
  const long folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
  for (long size; (size = syscall(SYS_getdents64, folder, list, sizeof list)) > 0;) {
    for (long at = 0; at < size; at += ((struct dirent64*)(list + at))->d_reclen) {
      const int id = (int)strtol(list + at + offsetof(struct dirent64, d_name), NULL, 10);
      if (id > 0) thread_with(id);
    }
  }
  if (folder >= 0) syscall(SYS_close, folder);
}

// Threads may have been started, or woken, in ways that pass no function below.
static void look_around(void) {
  nlink_t links = 2;  // Of a folder that holds those that are known.
  for (int i = 0; i < thread_count; ++i) {
    links += threads[i].id != 0;
    if (!threads[i].condition) threads[i].stirred = 1;
  }
  struct stat folder;
  if (stat("/proc/self/task", &folder) == 0 && folder.st_nlink != links) list_threads();
}

static void wake_held_threads(void) {
  if (!held_threads) return;
  ++turn;
  syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, MOST_THREADS);
}

static struct thread* thread_above(const struct thread* me) {
  for (int i = 0; scheduling && i < thread_count; ++i)
    if (threads[i].id && threads[i].priority > me->priority && can_run(&threads[i])) return &threads[i];
  return NULL;
}

static int64_t processor_time(void) {
  struct timespec time;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

// A thread that runs on and on may be spinning for one that gives way, so it loses its priority.
static void give_way(struct thread* me) {
  const int error = errno;
  int64_t since = 0;
  for (struct thread* other; (other = thread_above(me));) {
    const int seen = turn;
    const int64_t now = processor_time();
    if (!since) since = now;
    if (now - since > HOG_NANOSECONDS) {
      other->priority = --lowest;
      if (++hogs >= MOST_HOGS) scheduling = 0;
      since = now;
      continue;
    }
    me->held = 1;
    ++held_threads;
    syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, seen, &(struct timespec){0, 50000});
    --held_threads;
    me->held = 0;
    me->stirred = 1;
  }
  errno = error;
}

static void go_last(struct thread* me) {
  const int error = errno;
  look_around();
  me->priority = --lowest;
  wake_held_threads();
  errno = error;
  give_way(me);
}

// A change point is every visit to a place, or a single one. The first sort outlasts changes to the program.
static void pass(unsigned place) {
  if (!scheduling) return;
  struct thread* me = self();
  me->stirred = 1;
  const unsigned odds = schedule_one_in, visit = schedule_visits[place % PLACES];
  const int changes_here = odds && (draw(place, 256) % odds == 0 || draw(place, visit) % (4 * odds) == 0);
  if (changes_here && ++changes <= MOST_CHANGES)
    go_last(me);
  else
    give_way(me);
}

// Lets the other threads run until they block.
void schedule_settle(void) {
  hogs = schedule_one_in = 0;
  scheduling = 1;
  go_last(self());
  scheduling = 0;
}

void schedule_start(unsigned seed, unsigned one_in) {
  schedule_settle();
  schedule_seed = seed;
  schedule_one_in = one_in;
  lowest = changes = hogs = 0;
  memset(schedule_visits, 0, sizeof schedule_visits);
  for (int i = 0; i < thread_count; ++i)
    threads[i].priority = (int)draw(threads[i].condition ? threads[i].waited_at : 0, 0);
  scheduling = 1;
}

static void forget_threads(void) {
  memset(threads, 0, sizeof threads);
  this_thread = NULL;
}
__attribute__((constructor)) static void watch_forks(void) { pthread_atfork(NULL, NULL, forget_threads); }

// Before version 2.36, glibc gives the oldest version of a function, not the usual one.
static void* next_function(void* _Atomic* kept, const char* name) {
  if (*kept) return *kept;
  void* next = dlsym(RTLD_NEXT, name);
  void* usual = strstr(name, "_cond_") ? dlvsym(RTLD_NEXT, name, "GLIBC_2.3.2") : NULL;
  return *kept = usual && next == dlvsym(RTLD_NEXT, name, "GLIBC_2.2.5") ? usual : next;
}
#define REAL(name)                                    \
  ({                                                  \
    static void* _Atomic kept;                        \
    (__typeof__(&(name)))next_function(&kept, #name); \
  })

static int lock(pthread_mutex_t* mutex) {
  if (!scheduling) return REAL(pthread_mutex_lock)(mutex);
  struct thread* me = self();
  me->mutex = mutex;
  if (mutex->__data.__lock) wake_held_threads();
  const int result = REAL(pthread_mutex_lock)(mutex);
  me->mutex = NULL;
  return result;
}

static void before_wait(pthread_cond_t* condition, pthread_mutex_t* mutex, unsigned place) {
  struct thread* me = self();
  me->priority = (int)draw(me->waited_at = place, 0);
  me->stirred = 0;
  me->condition = condition;
  me->mutex = mutex;
  wake_held_threads();
}

// To give way without the mutex is to have been woken later.
static int after_wait(pthread_mutex_t* mutex, int result) {
  struct thread* me = self();
  me->condition = NULL;
  me->mutex = NULL;
  me->stirred = 1;
  if (!scheduling || result != 0) return result;
  REAL(pthread_mutex_unlock)(mutex);
  give_way(me);
  return lock(mutex);
}

static int after_signal(const pthread_cond_t* condition, unsigned place, int result) {
  for (int i = 0; i < thread_count; ++i)
    if (threads[i].condition == condition) threads[i].stirred = 1;
  pass(place);
  return result;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) {
  pass(PLACE);
  return lock(mutex);
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  const int result = REAL(pthread_mutex_unlock)(mutex);
  pass(PLACE);
  return result;
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  before_wait(condition, mutex, PLACE);
  return after_wait(mutex, REAL(pthread_cond_wait)(condition, mutex));
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex, const struct timespec* end) {
  before_wait(condition, mutex, PLACE);
  return after_wait(mutex, REAL(pthread_cond_timedwait)(condition, mutex, end));
}

int pthread_cond_signal(pthread_cond_t* condition) {
  return after_signal(condition, PLACE, REAL(pthread_cond_signal)(condition));
}

int pthread_cond_broadcast(pthread_cond_t* condition) {
  return after_signal(condition, PLACE, REAL(pthread_cond_broadcast)(condition));
}

int sched_yield(void) {
  if (!scheduling) return (int)syscall(SYS_sched_yield);
  go_last(self());
  return 0;
}

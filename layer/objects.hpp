#pragma once

// The objects that the application was given, by handle: all that are owned, and the last few that each thread dropped.
// A look-up takes no lock. A record is reused but never freed, so a pointer to one can always be read.

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>

#include "layer/shim.hpp"
#include "layer/sites.hpp"
#include "model/obligations.hpp"
#include "model/trace.hpp"

namespace cllife::layer {

struct Object;

/// What an object inherits from the one that it is made from.
struct Home {
  uint32_t context = 0;              ///< A serial number; 0 for none, or one of unknown origin.
  Version version = latest_version;  ///< Of the platform.
  uint8_t revision = 0;              ///< Of cl_khr_command_buffer.
  bool system_svm : 1 = true;        ///< Whether any host pointer may be passed as an SVM pointer.
  bool several_devices : 1 = false;
};

/// What is known of an object beyond its count. Each kind has at most one type of it.
struct Detail {
  virtual ~Detail() = default;
  virtual void dropped(const Object& /*object*/, const char* /*function*/) {}
  virtual void revived() {}
  /// The record of the dropped object is about to be reused.
  virtual void evicted() {}
};

/// Where an object was retained, or released by other than its last release. Records are claimed without a lock, and
/// where threads race a count may be low.
struct History {
  struct Step {
    std::atomic<Site> site = Site::none;
    std::atomic<int64_t> change = 0;  ///< In all.
  };
  std::array<Step, 4> steps;
  std::atomic<History*> more = nullptr;
};

struct alignas(64) Object {
  std::atomic<const void*> handle = nullptr;
  std::atomic<Object*> next = nullptr;
  std::atomic<int32_t> owned = 0;
  std::atomic<uint32_t> generation = 0;  ///< Counts the reuses of this record.
  Kind kind = Kind::none;
  std::atomic<bool> requeried = false;  ///< A query has given its handle since it was dropped.
  std::atomic<bool> buried = false;
  bool from_failed_call = false;
  Home home;
  Stamp op = Stamp::never;
  std::shared_ptr<Detail> detail;
  std::atomic<History*> history = nullptr;

  bool write_only = false;  ///< A kernel can do nothing but write it.
  uint32_t process = 0;     ///< The value of `forks` when it was made.
  Site created = Site::none;
  const char* maker = nullptr;
  std::atomic<Site> released = Site::none;  ///< By the release that dropped it.
  size_t size = 0;                          ///< Of the memory that it has to itself.
  wire::Tally* tally = nullptr;
  std::atomic<void*> block = nullptr;  ///< The driver has freed this, and it is held so that the handle stays unused.

  obligation::Ownership ownership() const { return {kind, owned.load(std::memory_order_relaxed)}; }
  template <typename T>
  std::shared_ptr<T> as() const {
    return std::dynamic_pointer_cast<T>(detail);
  }
};

/// Names an object even after its record has gone to another.
struct Ref {
  Ref() = default;
  explicit Ref(Object* to) : object(to), generation(to ? to->generation.load(std::memory_order_relaxed) : 0) {}
  /// Null if the object was dropped long ago.
  Object* get() const { return object != nullptr && object->generation == generation ? object : nullptr; }

  Object* object = nullptr;
  uint32_t generation = 0;
};

/// How many forks lie between this process and the one that loaded the layer.
inline uint32_t forks = 0;

namespace table {

/// Each is the head of a chain, with a lock in its lowest bit.
extern std::array<std::atomic<uintptr_t>, size_t{1} << 20> buckets;

/// Neighbouring addresses have neighbouring buckets, so that a block is searched for handles in one cache line.
inline std::atomic<uintptr_t>& bucket_of(const void* handle) {
  const auto address = reinterpret_cast<uintptr_t>(handle);
  return buckets[(address >> 4 ^ address >> 20) % buckets.size()];
}

inline Object* head(const std::atomic<uintptr_t>& bucket) {
  return reinterpret_cast<Object*>(bucket.load(std::memory_order_acquire) & ~uintptr_t{1});
}

}  // namespace table

/// Null for a handle of unknown origin. Very rarely also for another, if a record is reused while this walks past it.
inline Object* glance(const void* handle) {
  Object* object = table::head(table::bucket_of(handle));
  while (object != nullptr && object->handle.load(std::memory_order_acquire) != handle) [[unlikely]] {
    object = object->next.load(std::memory_order_acquire);
  }
  return handle != nullptr ? object : nullptr;
}

/// Null for a handle of unknown origin, and only then.
Object* find(const void* handle);

struct Birth {
  Kind kind;
  Home home;
  Site site;
  const char* maker;
  Stamp op;
  size_t size = 0;
};

/// Records a new object with one reference, in place of any that had this handle before.
Object& adopt(const void* handle, const Birth& birth, std::shared_ptr<Detail> detail = {});

/// Counts a mapping among the live objects of a site, for as long as the result lasts.
std::shared_ptr<void> count_mapping(Site site, size_t size);
/// For the child of a fork, which has a ledger of its own.
void forget_tallies();

/// The record is kept until this thread has dropped many more.
void drop(Object& object, const char* function);
void revive(Object& object);

/// Null if the object has been counted at too many sites.
History::Step* find_step(Object& object, Site site);

[[gnu::always_inline]] inline void note_step(Object& object, Site site, int64_t change) {
  using enum std::memory_order;
  History* history = object.history.load(acquire);
  // Retains and releases mostly take turns, from one site each.
  History::Step* step = history != nullptr ? &history->steps[change > 0 ? 0 : 1] : nullptr;
  if (step == nullptr || step->site.load(relaxed) != site) [[unlikely]] {
    step = find_step(object, site);
    if (step == nullptr) return;
  }
  step->change.store(step->change.load(relaxed) + change, relaxed);
}

/// Gives the application one more reference, even to an object that it had dropped.
[[gnu::always_inline]] inline void add_reference(Object& object, Site site) {
  note_step(object, site, 1);
  if (object.owned++ == 0) [[unlikely]] {
    revive(object);
  }
}

/// Takes one reference, and drops the object if that was the last. False if there was none.
[[gnu::always_inline]] inline bool take_reference(Object& object, const char* function, Site site) {
  int32_t owned = object.owned.load(std::memory_order_relaxed);
  do {
    if (owned <= 0) return false;
    if (owned == 1) object.released.store(site, std::memory_order_relaxed);
  } while (!object.owned.compare_exchange_weak(owned, owned - 1));
  owned > 1 ? note_step(object, site, -1) : drop(object, function);
  return true;
}

/// Some drivers put a header before what the handle points at.
inline constexpr uintptr_t handle_reach = 64;

/// False if no handle, and no SVM, points into the start of a block.
inline bool may_have_handle(const void* block, size_t size) {
  uintptr_t heads = 0;
  for (uintptr_t offset = 0; offset < handle_reach; offset += 16) {
    const auto& bucket = table::bucket_of(static_cast<const char*>(block) + (offset < size ? offset : 0));
    heads |= bucket.load(std::memory_order_relaxed);
  }
  return heads != 0;
}

/// Holds back a block that is being freed if a dropped handle points into its start.
bool quarantine(void* block, size_t size);
void free_quarantined_with(FreeFunction free);
/// Whether the driver is known not to have given the handle of a dropped object to another.
bool handle_is_reserved(const Object& object);

void each_object(const std::function<void(const Object&)>& action);

}  // namespace cllife::layer

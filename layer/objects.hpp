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
  bool system_svm = true;            ///< Whether any host pointer may be passed as an SVM pointer.
};

/// What is known of an object beyond its count. Each kind has at most one type of it.
struct Detail {
  virtual ~Detail() = default;
  virtual void dropped(const Object& /*object*/, const char* /*function*/) {}
  virtual void revived() {}
  /// The record of the dropped object is about to be reused.
  virtual void evicted() {}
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

  uint32_t process = 0;  ///< The value of `forks` when it was made.
  Site created = Site::none;
  const char* maker = nullptr;
  std::atomic<Site> released = Site::none;  ///< By the release that dropped it.
  size_t svm_size = 0;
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
};

/// Records a new object with one reference, in place of any that had this handle before.
Object& adopt(const void* handle, const Birth& birth, std::shared_ptr<Detail> detail = {});

/// Keeps the record of a dropped object until this thread has dropped many more.
void bury(Object& object);

/// Gives the application one more reference, even to an object that it had dropped.
inline void add_reference(Object& object) {
  if (object.owned++ == 0 && object.detail) object.detail->revived();
}

/// Takes one reference, and drops the object if that was the last. False if there was none.
inline bool take_reference(Object& object, const char* function, const void* caller) {
  int32_t owned = object.owned.load(std::memory_order_relaxed);
  do {
    if (owned <= 0) return false;
    if (owned == 1) object.released.store(site_of(caller), std::memory_order_relaxed);
  } while (!object.owned.compare_exchange_weak(owned, owned - 1));
  if (owned > 1) return true;
  if (object.detail) object.detail->dropped(object, function);
  bury(object);
  return true;
}

/// Holds back a block that is being freed if a dropped handle points into its start.
bool quarantine(void* block, size_t size);
void free_quarantined_with(FreeFunction free);
/// Whether the driver is known not to have given the handle of a dropped object to another.
bool handle_is_reserved(const Object& object);

void each_object(const std::function<void(const Object&)>& visit);

}  // namespace cllife::layer

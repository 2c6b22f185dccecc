#include "layer/objects.hpp"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <map>
#include <vector>

#include "layer/lock.hpp"
#include "layer/report.hpp"

namespace cllife::layer {

std::array<std::atomic<uintptr_t>, size_t{1} << 20> table::buckets;

namespace {

using enum std::memory_order;

constexpr size_t batch = 256;
constexpr size_t most_history_blocks = 64;
constexpr size_t largest_handle_block = size_t{32} << 10;
constexpr size_t most_held_svm = size_t{512} << 20;

/// A chain, locked.
class Chain {
 public:
  explicit Chain(const void* handle) : bucket_(table::bucket_of(handle)) {
    while ((bucket_.fetch_or(1, acquire) & 1) != 0) sched_yield();
    head_ = table::head(bucket_);
  }
  ~Chain() { bucket_.store(reinterpret_cast<uintptr_t>(head_), release); }

  Object* find(const void* handle) const {
    Object* object = head_;
    while (object != nullptr && object->handle.load(relaxed) != handle) object = object->next.load(relaxed);
    return object;
  }
  void push(Object& object) {
    object.next.store(head_, relaxed);
    head_ = &object;
  }
  void remove(const Object& object) {
    if (head_ == &object) head_ = object.next.load(relaxed);
    for (Object* before = head_; before != nullptr; before = before->next.load(relaxed)) {
      if (before->next.load(relaxed) == &object) before->next.store(object.next.load(relaxed), release);
    }
  }

 private:
  std::atomic<uintptr_t>& bucket_;
  Object* head_;
};

struct Ring {
  std::vector<Object*> objects;  ///< A power of two of them.
  size_t oldest = 0;
};

/// One thread's dropped objects and unused records.
struct Graveyard {
  /// Events have their own ring, or a stream of them would push out everything else.
  Ring events{std::vector<Object*>(4096)};
  Ring svm{std::vector<Object*>(64)};
  Ring others{std::vector<Object*>(16384)};
  Object* newest = nullptr;
  std::vector<Object*> spare;
};

struct Slab {
  std::array<Object, batch> objects;
  Slab* older = nullptr;
};

/// Entered once for a batch of records, and not at all by a thread that drops as much as it creates.
std::mutex pool_mutex;
std::vector<Object*> pool;
std::atomic<Slab*> newest_slab;

FreeFunction real_free = nullptr;
/// The kinds whose handles the driver was seen to free through the shim.
std::atomic<uint32_t> quarantined_kinds;
std::atomic<size_t> held_svm;

Graveyard& graveyard() { return PerThread<Graveyard>::get(); }

void move_batch(std::vector<Object*>& from, std::vector<Object*>& to) {
  to.insert(to.end(), from.end() - batch, from.end());
  from.resize(from.size() - batch);
}

Object& unused_record() {
  std::vector<Object*>& spare = graveyard().spare;
  if (spare.empty()) {
    const Lock lock(pool_mutex);
    if (pool.empty()) {
      auto* slab = new Slab{.objects = {}, .older = newest_slab};
      newest_slab = slab;
      for (Object& object : slab->objects) pool.push_back(&object);
    }
    move_batch(pool, spare);
  }
  Object* object = spare.back();
  spare.pop_back();
  return *object;
}

void evict(Object& object, std::vector<Object*>& spare) {
  void* block = nullptr;
  {
    Chain chain(object.handle.load(relaxed));
    object.buried.store(false, relaxed);
    if (object.owned.load(relaxed) > 0) return;
    chain.remove(object);
    object.handle.store(nullptr, relaxed);
    object.generation.store(object.generation.load(relaxed) + 1, relaxed);
    block = object.block.load(relaxed);
  }
  if (object.detail) std::exchange(object.detail, nullptr)->evicted();
  if (block != nullptr) real_free(block);
  if (block != nullptr && kinds::allocations.has(object.kind)) held_svm -= object.size;
  spare.push_back(&object);
  if (spare.size() >= 2 * batch) {
    const Lock lock(pool_mutex);
    move_batch(spare, pool);
  }
}

/// Only the address of a held block is needed.
void give_up_pages(void* block, size_t size) {
  const auto page = static_cast<size_t>(getpagesize());
  if (std::align(page, page, block, size) != nullptr) madvise(block, size - size % page, MADV_DONTNEED);
}

bool hold(Object& object, void* block, size_t size) {
  if (kinds::allocations.has(object.kind)) {
    // A block of another size is one that has merely come to the same address.
    const bool its_own = size >= object.size && size - object.size <= largest_handle_block;
    if (!its_own || held_svm + object.size > most_held_svm) return false;
    held_svm += object.size;
    if (size > largest_handle_block) give_up_pages(block, size);
  } else if (size > largest_handle_block) {
    return false;
  }
  object.block.store(block, relaxed);
  const Kinds kind = object.kind;
  if ((quarantined_kinds.load(relaxed) & kind.bits()) == 0) quarantined_kinds |= kind.bits();
  return true;
}

/// One thread's side of its tallies.
struct Census {
  struct Entry {
    wire::Tally* tally = nullptr;
    Ref survivor;
  };
  Entry& at(Site site, Kind kind) {
    if (latest != nullptr && Site{latest->tally->site} == site && latest->tally->kind == kind) return *latest;
    latest = &entries[{site, kind}];
    if (latest->tally == nullptr) latest->tally = &ledger::add_tally(text_of(site), kind);
    return *latest;
  }

  std::map<std::pair<Site, Kind>, Entry> entries;
  Entry* latest = nullptr;
};

/// `object` is null for a mapping.
wire::Tally& count_birth(Site site, Kind kind, size_t size, Object* object) {
  auto& [tally, survivor] = PerThread<Census>::get().at(site, kind);
  tally->made_bytes += size;
  const uint64_t alive = ++tally->made - std::atomic_ref(tally->dropped).load(relaxed);
  if (alive <= tally->peak) return *tally;
  tally->peak = alive;
  tally->peaked = ledger::now();
  if (const Object* old = survivor.get(); old == nullptr || old->owned <= 0) {
    survivor = Ref(object);
  } else if (alive >= 32 && std::has_single_bit(alive)) {
    tally->sample = reinterpret_cast<uintptr_t>(ledger::add_text(sample_of(*old)));
  }
  return *tally;
}

/// `drops` is -1 for an object that is owned again. A fork's child leaves its parent's ledger alone.
void count_drop(wire::Tally& tally, uint32_t process, size_t size, int drops) {
  if (process != forks) return;
  const auto change = static_cast<uint64_t>(drops);
  std::atomic_ref(tally.dropped).fetch_add(change, relaxed);
  if (size != 0) std::atomic_ref(tally.dropped_bytes).fetch_add(change * size, relaxed);
}

void count_drop(const Object& object, int drops) { count_drop(*object.tally, object.process, object.size, drops); }

void bury(Object& object) {
  if (object.buried.load(relaxed)) return;
  object.buried.store(true, relaxed);
  Graveyard& yard = graveyard();
  Ring& ring = kinds::events.has(object.kind)        ? yard.events
               : kinds::allocations.has(object.kind) ? yard.svm
                                                     : yard.others;
  Object* oldest = std::exchange(ring.objects[ring.oldest], &object);
  if (++ring.oldest == ring.objects.size()) ring.oldest = 0;
  yard.newest = &object;
  if (oldest != nullptr) evict(*oldest, yard.spare);
  // What comes next has been out of use for long, and out of the cache.
  if (const Object* next = ring.objects[ring.oldest]) {
    __builtin_prefetch(&table::bucket_of(next->handle.load(relaxed)), 1);
    const char* block = static_cast<const char*>(next->block.load(relaxed));
    for (size_t line = 0; block != nullptr && line < 8; ++line) __builtin_prefetch(block + line * 64 - 8, 1);
  }
  if (const Object* later = ring.objects[(ring.oldest + 1) & (ring.objects.size() - 1)]) {
    __builtin_prefetch(later, 1);
    __builtin_prefetch(&later->block, 1);
  }
}

}  // namespace

Object* find(const void* handle) {
  Object* found = glance(handle);
  if (found != nullptr || handle == nullptr || table::head(table::bucket_of(handle)) == nullptr) return found;
  return Chain(handle).find(handle);
}

Object& adopt(const void* handle, const Birth& birth, std::shared_ptr<Detail> detail) {
  Object& object = unused_record();
  object.kind = birth.kind;
  object.home = birth.home;
  object.op = birth.op;
  object.created = birth.site;
  object.maker = birth.maker;
  object.process = forks;
  object.detail = std::move(detail);
  object.size = birth.size;
  object.from_failed_call = object.write_only = false;
  object.tally = &count_birth(birth.site, birth.kind, birth.size, &object);
  for (History* history = object.history; history != nullptr; history = history->more) {
    for (History::Step& step : history->steps) {
      step.site.store(Site::none, relaxed);
      step.change.store(0, relaxed);
    }
  }
  object.requeried.store(false, relaxed);
  object.released.store(Site::none, relaxed);
  object.block.store(nullptr, relaxed);
  object.owned.store(1, relaxed);
  object.handle.store(handle, release);

  Object* former = nullptr;
  {
    Chain chain(handle);
    former = chain.find(handle);
    if (former != nullptr) chain.remove(*former);
    chain.push(object);
  }
  // It was released in some way that the layer does not see.
  if (former != nullptr && former->owned.load(relaxed) > 0 && former->owned.exchange(0) > 0) {
    count_drop(*former, 1);
    bury(*former);
  }
  return object;
}

std::shared_ptr<void> count_mapping(Site site, size_t size) {
  return {&count_birth(site, Kind::none, size, nullptr),
          [size, process = forks](wire::Tally* tally) { count_drop(*tally, process, size, 1); }};
}

void forget_tallies() { PerThread<Census>::forget(); }

void drop(Object& object, const char* function) {
  count_drop(object, 1);
  if (object.detail) object.detail->dropped(object, function);
  bury(object);
}

void revive(Object& object) {
  count_drop(object, -1);
  if (object.detail) object.detail->revived();
}

History::Step* find_step(Object& object, Site site) {
  std::atomic<History*>* link = &object.history;
  for (size_t blocks = 0; blocks < most_history_blocks; ++blocks, link = &link->load()->more) {
    if (*link == nullptr) {
      auto* added = new History;
      if (History* none = nullptr; !link->compare_exchange_strong(none, added)) delete added;
    }
    for (History::Step& step : link->load()->steps) {
      Site held = step.site.load(relaxed);
      if ((held == Site::none && step.site.compare_exchange_strong(held, site)) || held == site) return &step;
    }
  }
  return nullptr;
}

bool quarantine(void* block, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(block);
  const uintptr_t reach = std::min(size, handle_reach);
  const auto is_inside = [&](const Object& object) {
    return reinterpret_cast<uintptr_t>(object.handle.load(acquire)) - start < reach && object.owned.load(relaxed) <= 0;
  };
  // Most drivers free an object inside its release, and no other thread evicts what this one has just buried.
  const Graveyard* yard = PerThread<Graveyard>::peek();
  Object* newest = yard != nullptr ? yard->newest : nullptr;
  if (newest != nullptr && is_inside(*newest)) return hold(*newest, block, size);
  for (uintptr_t offset = 0; offset < reach; offset += 16) {
    const void* near = reinterpret_cast<void*>(start + offset);
    for (Object* object = table::head(table::bucket_of(near)); object != nullptr; object = object->next.load(acquire)) {
      if (!is_inside(*object)) continue;
      const Chain chain(near);
      return is_inside(*object) && hold(*object, block, size);
    }
  }
  return false;
}

void free_quarantined_with(FreeFunction free) { real_free = free; }

bool handle_is_reserved(const Object& object) {
  return object.block != nullptr ||
         (!kinds::allocations.has(object.kind) && Kinds::from_bits(quarantined_kinds).has(object.kind));
}

void each_object(const std::function<void(const Object&)>& action) {
  for (const Slab* slab = newest_slab; slab != nullptr; slab = slab->older) {
    for (const Object& object : slab->objects) {
      if (object.handle != nullptr) action(object);
    }
  }
}

}  // namespace cllife::layer

#include "tests/fault_driver/object.hpp"

#include <deque>
#include <utility>

#include "tests/fault_driver/kinds.hpp"

namespace cllife::fault_driver {
namespace {

struct Slots {
  std::deque<Slot> all;
  std::deque<Slot*> unused;
};

Slots& slots() {
  static Slots& once = *new Slots;
  return once;
}

Slot* take_slot(Object& object) {
  auto& [all, unused] = slots();
  if (unused.empty()) return &all.emplace_back(&api().table, &object);
  Slot* slot = unused.back();
  unused.pop_back();
  slot->object = &object;
  return slot;
}

// Most handles come back with the very next object, of whatever kind.
void give_back(Slot* slot) {
  if (slot == nullptr) return;
  slot->object = nullptr;
  auto& unused = slots().unused;
  unused.insert(one_in(4) ? unused.begin() : unused.end(), slot);
}

void call_destructors(Object& object) {
  std::vector<Task> due = std::exchange(object.destructors, {});
  std::ranges::reverse(due);
  object.distort(due);
  for (const Task& destructor : due) unlocked(destructor);
}

void free_object(Object* object) {
  give_back(object->slot);
  give_back(object->alias);
  delete object;
}

// Stays in the call for a moment, so that another thread's call on the object has a chance to overlap it.
bool loses_race(const Object& object) {
  if (!fault("api-thread-safe")) return false;
  const unsigned before = object.visits;
  pause_briefly();
  return object.visits != before;
}

}  // namespace

void delete_object(Object* object) {
  if (object->destructors.empty()) return free_object(object);
  const auto poster = fault("host-ptr-free-at-destructor") || fault("context-notify-stops") ? post_inline : post;
  poster([object] {
    call_destructors(*object);
    free_object(object);
  });
}

void destruct_early(Object& object, void (*poster)(Task)) {
  if (object.destructors.empty()) return;
  object.destructors_due = true;
  poster([held = object.shared_from_this()] { call_destructors(*held); });
}

Slot* own(Object& object) {
  if (object.owned++ == 0) {
    object.self = object.shared_from_this();
    object.slot = take_slot(object);
    if (object.attached()) ++object.context->attachments;
  }
  return object.slot;
}

Slot* queried_handle(const Ref<Object>& object) {
  if (!object) return nullptr;
  if (!fault("handle-unique")) return object->slot;
  if (object->alias == nullptr) object->alias = take_slot(*object);
  return object->alias;
}

cl_uint reported_count(const Object& object) {
  if (fault("refcount-floor")) return object.owned - 1;
  constexpr cl_uint self_and_query = 2;
  return object.owned + (object.counts_refs ? object.self.use_count() - self_and_query : 0);
}

Object& resolve(void* handle, const std::type_info& kind, cl_int invalid) {
  check(handle != nullptr, fault("null-handle-error") ? CL_INVALID_VALUE : invalid);
  Object* object = static_cast<Slot*>(handle)->object;
  if (object == nullptr || object->owned == 0) illegal("was given a dropped handle");
  if (typeid(*object) != kind) illegal("was given a handle of the wrong kind, or a dropped one that has been reused");
  ++object->visits;
  return *object;
}

// A retain or release that a fault fails still counts, so that the application's later releases stay legal.
void retain_object(Object& object, cl_int invalid) {
  own(object);
  object.retained = true;
  check(!loses_race(object), invalid);
}

void release_object(Object& object, cl_int invalid) {
  const bool lost = loses_race(object);
  if (--object.owned == 0) {
    object.self.reset();
  } else {
    if (fault("owned-stays-valid") && object.retained) object.zombie = true;
    if (fault("destructor-after-release")) destruct_early(object);
  }
  object.released();
  if (object.owned == 0 && object.attached()) object.context->detach();
  check(!lost, invalid);
}

}  // namespace cllife::fault_driver

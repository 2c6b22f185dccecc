// Handles, owned counts and deletion, common to every kind of object.
// The application's references are `owned`; the driver's own are Refs. An object is deleted when both are gone.
#pragma once

#include "tests/fault_driver/entry.hpp"

namespace cllife::fault_driver {

template <class T>
using Ref = std::shared_ptr<T>;

struct Context;
struct Object;

// What a handle points to. The loader reads the first member. Slots are reused and never freed.
struct Slot {
  const cl_icd_dispatch* dispatch;
  Object* object;
};

struct Object : std::enable_shared_from_this<Object> {
  virtual ~Object() = default;

  // After each release by the application, the last or not.
  virtual void released() {}
  // Whether owning this object keeps its context from deletion.
  virtual bool attached() const { return context != nullptr; }
  // Lets a fault rearrange `due`, which holds the destructors in the order that they will be called.
  virtual void distort(std::vector<Task>& /*due*/) {}

  bool dropped() const { return slot != nullptr && owned == 0; }

  Ref<Context> context;  // Null for devices and contexts.
  Ref<Object> self;      // Set while owned.
  Slot* slot = nullptr;
  Slot* alias = nullptr;  // A second handle, for the handle-unique fault.
  std::vector<Task> destructors;
  cl_uint owned = 0;
  unsigned commands = 0;  // Unfinished commands that use it.
  unsigned visits = 0;    // Calls that have named it.
  bool destructors_due = false;
  bool retained = false;
  bool zombie = false;  // A fault has made calls reject it.
  bool counts_refs = one_in(2);
};

// Base of each kind: the type of its handles, and the error for a handle that is not valid.
template <class HandleType, cl_int invalid_code>
struct Kind : Object {
  using Handle = HandleType;
  static constexpr cl_int invalid = invalid_code;
};

void delete_object(Object* object);
void check_not_terminated(const Context& context);

template <class T>
Ref<T> make(const Ref<Context>& context = nullptr) {
  if (context) check_not_terminated(*context);
  Ref<T> object(new T, delete_object);
  object->context = context;
  return object;
}

// Gives the application a reference, and the handle.
Slot* own(Object& object);
template <class T>
T::Handle publish(const Ref<T>& object) {
  return reinterpret_cast<T::Handle>(own(*object));
}

template <class T>
T::Handle handle_of(const T& object) {
  return reinterpret_cast<T::Handle>(object.slot);
}

// The handle by which a query names an object, which may be null.
Slot* queried_handle(const Ref<Object>& object);
template <class T>
std::vector<Slot*> queried_handles(const std::vector<Ref<T>>& objects) {
  std::vector<Slot*> handles;
  handles.reserve(objects.size());
  for (const Ref<T>& object : objects) handles.push_back(queried_handle(object));
  return handles;
}
cl_uint reported_count(const Object& object);

// Aborts on a handle that is dropped or of another kind.
Object& resolve(void* handle, const std::type_info& kind, cl_int invalid);

// As get(), for calls that must do their work even on a zombie, or the application would hang.
template <class T>
Ref<T> get_even_zombie(typename T::Handle handle, cl_int invalid = T::invalid) {
  return std::static_pointer_cast<T>(resolve(handle, typeid(T), invalid).shared_from_this());
}

template <class T>
Ref<T> get(typename T::Handle handle, cl_int invalid = T::invalid) {
  Ref<T> object = get_even_zombie<T>(handle, invalid);
  check(!object->zombie, invalid);
  return object;
}

void retain_object(Object& object, cl_int invalid);
void release_object(Object& object, cl_int invalid);

template <class T>
void retain(typename T::Handle handle) {
  retain_object(*get_even_zombie<T>(handle), T::invalid);
}

template <class T>
void release(typename T::Handle handle) {
  release_object(*get_even_zombie<T>(handle), T::invalid);
}

template <class T>
void add_destructor(typename T::Handle handle, void(CL_CALLBACK* callback)(typename T::Handle, void*), void* data) {
  const Ref<T> object = get<T>(handle);
  check(callback != nullptr, CL_INVALID_VALUE);
  object->destructors.emplace_back([=] { callback(handle, data); });
}

// Has the destructors called now, by way of `poster`, although the driver still refers to the object.
void destruct_early(Object& object, void (*poster)(Task) = post_inline);

}  // namespace cllife::fault_driver

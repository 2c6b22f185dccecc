#pragma once

// The application's callbacks run inside the layer's, which is how it knows what a thread is inside, and what a
// callback tells the application about its commands.

#include <CL/cl.h>

#include <mutex>

#include "layer/intercepted_call.hpp"

namespace cllife::layer {

struct Callback {
  /// The program that a link has made. Its callback may get to see it before the caller does.
  Object& linked(const void* program);
  /// The registering call has failed.
  void refused();

  Intent intent = Intent::none;
  void (*function)() = nullptr;
  void* user_data = nullptr;
  Birth birth = {};  ///< Of the registering call.
  CommandPtr command;
  std::optional<Awaited> event;
  cl_int status = CL_COMPLETE;  ///< That it is registered for.
  std::shared_ptr<Storage> storage;
  const Object* object = nullptr;
  bool has_arguments = false;  ///< Of a native kernel.

  std::atomic<bool> settled = false;
  std::mutex linking;
  Object* link_result = nullptr;
};

/// The innermost callback that this thread is inside, if any.
const Callback* running_callback();
bool inside_callback_on(const void* handle);
bool inside_destructor_of(const void* handle);

template <typename Handle>
using Notify = void(CL_CALLBACK*)(Handle, void*);
using EventNotify = void(CL_CALLBACK*)(cl_event, cl_int, void*);
using SvmFreeNotify = void(CL_CALLBACK*)(cl_command_queue, cl_uint, void**, void*);
using NativeKernel = void(CL_CALLBACK*)(void*);

// Each puts the layer's callback in place of the application's, unless that is NULL.
void wrap_callback(InterceptedCall& call, Notify<cl_mem>& function, void*& user_data);
void wrap_callback(InterceptedCall& call, Notify<cl_context>& function, void*& user_data);
void wrap_callback(InterceptedCall& call, Notify<cl_program>& function, void*& user_data);
void wrap_callback(InterceptedCall& call, SvmFreeNotify& function, void*& user_data);
void wrap_callback(InterceptedCall& call, cl_int status, EventNotify& function, void*& user_data);
void wrap_native_kernel(InterceptedCall& call, NativeKernel& function, void*& arguments, size_t& size,
                        cl_uint memory_count, const void**& memory_places);

/// A callback that is still on its way may yet release something.
void await_callbacks();
/// Tells a trace that the process has begun to exit, and has given the callbacks that are due time to come.
void note_exit();
void forget_callbacks();

}  // namespace cllife::layer

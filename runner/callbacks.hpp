#pragma once

// One function for each intent, each checked against the parameter that the headers declare for it. Several have the
// same C type; a description names the intent, and so cannot register one for another.

#include <CL/cl_ext.h>

#include <tuple>
#include <type_traits>

#include "runner/executor.hpp"

namespace cllife {

/// The argument block of a native kernel. The driver copies it, and puts a pointer in place of `memory`.
struct NativeArguments {
  void* token;
  void* memory;
};

template <Intent intent>
struct Callback;

template <Intent intent, typename Handle>
struct HandleCallback {
  static void CL_CALLBACK call(Handle handle, void* token) { Executor::called_back(token, intent, 0, handle); }
};

template <Intent intent>
struct SvmFreeCallback {
  static void CL_CALLBACK call(cl_command_queue /*queue*/, cl_uint count, void** pointers, void* token) {
    Executor::called_back(token, intent, 0, count != 0 ? pointers[0] : nullptr);
  }
};

// clang-format off
template <> struct Callback<Intent::context_destructor> : HandleCallback<Intent::context_destructor, cl_context> {};
template <> struct Callback<Intent::memory_destructor> : HandleCallback<Intent::memory_destructor, cl_mem> {};
template <> struct Callback<Intent::apple_destructor> : HandleCallback<Intent::apple_destructor, cl_mem> {};
template <> struct Callback<Intent::build> : HandleCallback<Intent::build, cl_program> {};
template <> struct Callback<Intent::compile> : HandleCallback<Intent::compile, cl_program> {};
template <> struct Callback<Intent::link> : HandleCallback<Intent::link, cl_program> {};
template <> struct Callback<Intent::program_release> : HandleCallback<Intent::program_release, cl_program> {};
template <> struct Callback<Intent::svm_free> : SvmFreeCallback<Intent::svm_free> {};
template <> struct Callback<Intent::svm_free_arm> : SvmFreeCallback<Intent::svm_free_arm> {};
// clang-format on

template <>
struct Callback<Intent::event_status> {
  static void CL_CALLBACK call(cl_event event, cl_int status, void* token) {
    Executor::called_back(token, Intent::event_status, status, event);
  }
};

template <>
struct Callback<Intent::context_error> {
  static void CL_CALLBACK call(const char* /*text*/, const void* /*details*/, size_t /*size*/, void* token) {
    Executor::called_back(token, Intent::context_error, 0, nullptr);
  }
};

/// cl_arm_printf passes it as a context property, so no header declares its type.
template <>
struct Callback<Intent::arm_printf> {
  static void CL_CALLBACK call(const char* /*text*/, size_t /*length*/, size_t /*complete*/, void* token) {
    Executor::called_back(token, Intent::arm_printf, 0, nullptr);
  }
};

template <>
struct Callback<Intent::native_kernel> {
  static void CL_CALLBACK call(void* block) {
    const auto& arguments = *static_cast<NativeArguments*>(block);
    Executor::called_back(arguments.token, Intent::native_kernel, 0, nullptr, static_cast<uint32_t*>(arguments.memory));
  }
};

/// The address of the function for an intent.
inline uint64_t callback_for(Intent intent) {
  static const auto all = []<size_t... earlier>(std::index_sequence<earlier...> /*intents*/) {
    return std::array{uint64_t{0}, reinterpret_cast<uint64_t>(&Callback<static_cast<Intent>(earlier + 1)>::call)...};
  }(std::make_index_sequence<intent_names.size() - 1>());
  return all.at(static_cast<size_t>(intent));
}

template <Intent intent, size_t position, typename Result, typename... Parameters>
constexpr bool fits(Result (* /*registrar*/)(Parameters...)) {
  return std::is_same_v<decltype(&Callback<intent>::call), std::tuple_element_t<position, std::tuple<Parameters...>>>;
}

static_assert(fits<Intent::context_error, 3>(clCreateContext));
static_assert(fits<Intent::context_destructor, 1>(clSetContextDestructorCallback));
static_assert(fits<Intent::memory_destructor, 1>(clSetMemObjectDestructorCallback));
static_assert(fits<Intent::apple_destructor, 1>(clSetMemObjectDestructorAPPLE));
static_assert(fits<Intent::build, 4>(clBuildProgram));
static_assert(fits<Intent::compile, 7>(clCompileProgram));
static_assert(fits<Intent::link, 6>(clLinkProgram));
static_assert(fits<Intent::program_release, 1>(clSetProgramReleaseCallback));
static_assert(fits<Intent::event_status, 2>(clSetEventCallback));
static_assert(fits<Intent::svm_free, 3>(clEnqueueSVMFree));
static_assert(fits<Intent::svm_free_arm, 3>(clEnqueueSVMFreeARM));
static_assert(fits<Intent::native_kernel, 1>(clEnqueueNativeKernel));

}  // namespace cllife

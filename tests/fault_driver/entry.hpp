// Turns plain functions, which throw Error, into OpenCL entry points.
#pragma once

#include <cstring>
#include <map>
#include <type_traits>

#include "tests/fault_driver/checks.hpp"

namespace cllife::fault_driver {

template <std::size_t size>
struct CallName {
  consteval CallName(const char (&literal)[size]) { std::copy_n(literal, size, text); }
  char text[size]{};
};

template <CallName name, auto function, Version least = 10, Feature feature = Feature{}>
struct Entry;

// The type of the pointer that `call` is assigned to picks the overload.
template <CallName name, class Result, class... Args, Result (*function)(Args...), Version least, Feature feature>
struct Entry<name, function, least, feature> {
  static Result CL_API_CALL call(Args... args, cl_int* code_out) {
    Result result = nullptr;
    const Error error = guarded([&] { result = function(args...); });
    if (code_out != nullptr) *code_out = error.code;
    return error.code == CL_SUCCESS ? result : static_cast<Result>(error.object);
  }

  template <class Out>
  static Out CL_API_CALL call(Args... args) {
    if constexpr (std::is_pointer_v<Out>) {
      return call(args..., static_cast<cl_int*>(nullptr));
    } else {
      return static_cast<Out>(guarded([&] { function(args...); }).code);
    }
  }

  // For a function that returns a code, where the headers may have another signature or none.
  static void* address() { return reinterpret_cast<void*>(static_cast<cl_int(CL_API_CALL*)(Args...)>(call)); }

 private:
  static Error guarded(const auto& body) {
    const Call stay(name.text);
    require(least, feature);
    copy_overdue_inputs();
    Error outcome{CL_SUCCESS};
    try {
      body();
    } catch (const Error& error) {
      outcome = error;
    }
    run_inline_tasks();
    return outcome;
  }
};

struct Api {
  cl_icd_dispatch table{};
  std::map<std::string_view, void*> extensions;
};

const Api& api();

// Both fill in a variable named `api`. After the function come the least version and the feature that it needs.
#define CLLIFE_CORE(name, ...) api.table.name = Entry<#name, __VA_ARGS__>::call
#define CLLIFE_EXTENSION(name, function, feature) \
  (api.extensions[#name] =                        \
       has(feature) ? reinterpret_cast<void*>(static_cast<decltype(&(name))>(Entry<#name, function>::call)) : nullptr)

void add_device_calls(Api& api);
void add_device_info_calls(Api& api);
void add_context_calls(Api& api);
void add_queue_calls(Api& api);
void add_memory_calls(Api& api);
void add_image_calls(Api& api);
void add_sampler_calls(Api& api);
void add_transfer_calls(Api& api);
void add_map_calls(Api& api);
void add_svm_calls(Api& api);
void add_usm_calls(Api& api);
void add_program_calls(Api& api);
void add_build_calls(Api& api);
void add_kernel_calls(Api& api);
void add_launch_calls(Api& api);
void add_event_calls(Api& api);
void add_command_buffer_calls(Api& api);
void add_semaphore_calls(Api& api);

// The last three arguments of every clGet*Info.
struct Reply {
  std::size_t capacity;
  void* out;
  std::size_t* size_out;

  void bytes(const void* data, std::size_t size) const {
    check(out == nullptr || capacity >= size, CL_INVALID_VALUE);
    if (out != nullptr && size != 0) std::memcpy(out, data, size);
    if (size_out != nullptr) *size_out = size;
  }
  template <class T>
  void value(T answer) const {
    bytes(&answer, sizeof answer);
  }
  // For a query that came with a later version or with an extension.
  template <class T>
  void value(T answer, Version least, Feature feature = {}) const {
    require(least, feature);
    value<T>(answer);
  }
  template <class T>
  void list(const std::vector<T>& answer, Version least = 10) const {
    require(least);
    bytes(answer.data(), answer.size() * sizeof(T));
  }
  void text(const std::string& answer, Version least = 10) const {
    require(least);
    bytes(answer.c_str(), answer.size() + 1);
  }
};

}  // namespace cllife::fault_driver

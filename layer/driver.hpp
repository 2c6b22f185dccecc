#pragma once

// What the layer asks the driver for itself. It asks only through objects that the application owns.

#include <CL/cl_icd.h>

#include <atomic>
#include <string>

#include "layer/objects.hpp"

namespace cllife::layer {

/// The next layer, or the loader's way to the drivers.
inline cl_icd_dispatch below{};

/// Set once the application has the address of an extension function that the layer does not know, and that may
/// create objects or wait for commands.
inline std::atomic<bool> unseen_calls = false;

/// A value of fixed size from a clGet...Info function; zero if there is none.
template <typename Value, typename Query, typename... Subject>
Value ask(Query query, cl_uint name, Subject... subject) {
  Value value{};
  return query(subject..., name, sizeof value, &value, nullptr) == CL_SUCCESS ? value : Value{};
}

template <typename Element, typename Query, typename... Subject>
std::vector<Element> ask_list(Query query, cl_uint name, Subject... subject) {
  size_t size = 0;
  if (query(subject..., name, 0, nullptr, &size) != CL_SUCCESS) return {};
  std::vector<Element> list(size / sizeof(Element));
  if (list.empty() || query(subject..., name, size, list.data(), nullptr) != CL_SUCCESS) return {};
  return list;
}

template <typename Query, typename... Subject>
std::string ask_text(Query query, cl_uint name, Subject... subject) {
  const std::vector<char> text = ask_list<char>(query, name, subject...);
  return {text.begin(), std::ranges::find(text, '\0')};
}

Home home_of(cl_device_id device);
/// Gives a new context its serial number, unless it has no device, and tells the trace which driver it is of.
Home home_of(cl_context context);
bool any_context_was_made();

}  // namespace cllife::layer

#pragma once

// The clGet...Info functions, whether they come from the loader or from a dispatch table.

#include <CL/cl.h>

#include <algorithm>
#include <string>
#include <vector>

#include "model/driver.hpp"

namespace cllife {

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
  std::string value(text.begin(), std::ranges::find(text, '\0'));
  return value.erase(value.find_last_not_of(' ') + 1);
}

/// N of revision 0.9.N of cl_khr_command_buffer; none if the device does not tell.
template <typename Query>
std::optional<uint8_t> ask_command_buffer_revision(Query query, cl_device_id device) {
  if (parse_version(ask_text(query, CL_DEVICE_VERSION, device)) < Version{3, 0} &&
      !ask_text(query, CL_DEVICE_EXTENSIONS, device).contains("cl_khr_extended_versioning"))
    return std::nullopt;
  for (const auto& extension : ask_list<cl_name_version>(query, CL_DEVICE_EXTENSIONS_WITH_VERSION, device)) {
    if (std::string_view(extension.name) != "cl_khr_command_buffer") continue;
    const bool later = extension.version > CL_MAKE_VERSION(0, 9, revision::latest);
    return later ? revision::latest : static_cast<uint8_t>(CL_VERSION_PATCH(extension.version));
  }
  return std::nullopt;
}

/// Its names and its version of OpenCL, without its capabilities.
template <typename PlatformQuery, typename DeviceQuery>
Driver ask_driver(PlatformQuery of_platform, cl_platform_id platform, DeviceQuery of_device, cl_device_id device) {
  Driver driver;
  driver.platform = ask_text(of_platform, CL_PLATFORM_NAME, platform);
  driver.platform_version = ask_text(of_platform, CL_PLATFORM_VERSION, platform);
  driver.device = ask_text(of_device, CL_DEVICE_NAME, device);
  driver.version = ask_text(of_device, CL_DRIVER_VERSION, device);
  if (driver.version.starts_with(driver.platform + " ")) driver.version.erase(0, driver.platform.size() + 1);
  driver.support = {std::min(parse_version(driver.platform_version).value_or(Version{}),
                             parse_version(ask_text(of_device, CL_DEVICE_VERSION, device)).value_or(Version{})),
                    {}};
  return driver;
}

}  // namespace cllife

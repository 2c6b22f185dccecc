#pragma once

#include <nlohmann/json.hpp>
#include <string>

namespace cllife {

/// The text of a JSON file. Bytes that are not UTF-8, as a driver's or a path's may be, are replaced.
inline std::string json_file(const nlohmann::ordered_json& json, int indent = 2) {
  return json.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace cllife

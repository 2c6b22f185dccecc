#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace cllife {

/// Bad usage or bad input. Whoever knows the file's name puts it in front of the line.
class InputError : public std::runtime_error {
 public:
  explicit InputError(const std::string& cause, uint32_t line = 0) : std::runtime_error(cause), line_(line) {}
  uint32_t line() const { return line_; }

 private:
  uint32_t line_;
};

/// Refuses a file whose `format` is newer than the `newest` that can be read. `what` is as in "trace".
inline void check_format(const std::string& what, int64_t format, int newest, uint32_t line = 0) {
  if (format <= newest) return;
  throw InputError(what + " format " + std::to_string(format) + " is newer than this cllife, which reads up to " +
                       std::to_string(newest),
                   line);
}

/// Runs `read`, and names `file` in any InputError that it throws.
template <typename Read>
auto in_file(const std::string& file, const Read& read) {
  try {
    return read();
  } catch (const InputError& error) {
    throw InputError(file + (error.line() != 0 ? ":" + std::to_string(error.line()) : "") + ": " + error.what());
  }
}

}  // namespace cllife

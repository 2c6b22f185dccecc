#pragma once

// Text from a driver or a user stays text, wherever it is put.

#include <string>
#include <string_view>

namespace cllife::escape {

/// One line of valid UTF-8 without control characters. The others all start from this.
std::string line(std::string_view text);
/// For HTML and XML, in content and in attributes.
std::string markup(std::string_view text);
std::string markdown(std::string_view text);
std::string mermaid(std::string_view text);
/// For a `//` comment in C.
std::string c_comment(std::string_view text);
/// A C string literal, with its quotes. It keeps newlines.
std::string c_string(std::string_view text);

/// A Markdown code block that nothing inside can close.
std::string fenced(std::string_view language, std::string_view code);

}  // namespace cllife::escape

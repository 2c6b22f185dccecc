#include "support/escape.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace cllife::escape {
namespace {

template <typename Replace>
std::string each_of(std::string_view special, std::string_view text, const Replace& replace) {
  std::string result;
  for (char c : line(text)) result += special.contains(c) ? replace(c) : std::string(1, c);
  return result;
}

}  // namespace

std::string line(std::string_view text) {
  const std::string quoted = fmt::format("{:?}", text);
  return absl::StrReplaceAll(quoted.substr(1, quoted.size() - 2), {{R"(\\)", R"(\)"}, {R"(\")", R"(")"}});
}

std::string markup(std::string_view text) {
  return each_of("&<>\"'", text, [](char c) { return fmt::format("&#{};", int{c}); });
}

std::string markdown(std::string_view text) {
  // An underscore inside a word, as in CL_COMPLETE, opens no emphasis.
  std::string escaped;
  for (char c : line(text)) {
    const bool opens = c == '_' && (escaped.empty() || !absl::ascii_isalnum(escaped.back()));
    if (opens || std::string_view("\\`*[]<>|&!#~$@").contains(c)) escaped += '\\';
    escaped += c;
  }
  return absl::StrReplaceAll(escaped, {{"://", ":\\/\\/"}, {"www.", "www\\."}});
}

std::string mermaid(std::string_view text) {
  return each_of("#;<>&%`\"", text, [](char c) { return fmt::format("#{};", int{c}); });
}

std::string c_comment(std::string_view text) { return absl::StrReplaceAll(line(text), {{"\\", "/"}, {"??", "? ?"}}); }

std::string c_string(std::string_view text) {
  return '"' +
         absl::StrReplaceAll(absl::CEscape({text.data(), text.size()}),
                             {{"?", "\\?"}, {"\\'", "'"}, {"\\\\", "\\\\"}}) +
         '"';
}

std::string fenced(std::string_view language, std::string_view code) {
  std::string fence = "```";
  while (code.contains(fence)) fence += '`';
  return fmt::format("{0}{1}\n{2}{3}{0}\n", fence, language, code, code.ends_with('\n') ? "" : "\n");
}

}  // namespace cllife::escape

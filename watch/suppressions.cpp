#include "watch/suppressions.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>

#include "model/error.hpp"
#include "support/files.hpp"

namespace cllife::watch {
namespace {

bool matches(const std::string& pattern, const Frame& frame) {
  const std::string file_name = fs::path(frame.file).filename();
  const auto at_line = [&](const std::string& file) { return fmt::format("{}:{}", file, frame.line); };
  const std::array<std::string, 8> names{frame.function, frame.function.substr(0, frame.function.find('(')),
                                         frame.file,     at_line(frame.file),
                                         file_name,      at_line(file_name),
                                         frame.module,   fs::path(frame.module).filename()};
  return std::ranges::any_of(names, [&](const std::string& name) {
    return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  });
}

}  // namespace

Suppressions Suppressions::parse(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.find('\0') != std::string_view::npos) throw InputError("this is not UTF-8 text");
  Suppressions result;
  uint32_t number = 0;
  for (const std::string& written : std::vector<std::string>(absl::StrSplit(std::string(text), '\n'))) {
    ++number;
    const std::string line(absl::StripAsciiWhitespace(written));
    if (line.empty() || line.starts_with('#')) continue;
    const size_t gap = line.find_first_of(" \t");
    const std::string id = line.substr(0, gap);
    const auto rule = find_rule(id);
    if (!rule && id != "*") throw InputError(fmt::format("{:?} is not a rule; `cllife rules` lists them", id), number);
    if (gap == std::string::npos) throw InputError("a pattern must follow the rule; * stands for anywhere", number);
    result.entries_.push_back({rule, line.substr(line.find_first_not_of(" \t", gap))});
  }
  return result;
}

Suppressions Suppressions::read(const std::string& path) { return parse_file(path, parse); }

bool Suppressions::cover(const Finding& finding) const {
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    const auto in = [&](const Stack& stack) {
      return std::ranges::any_of(stack, [&](const Frame& frame) { return matches(entry.pattern, frame); });
    };
    return entry.rule.value_or(finding.rule) == finding.rule && (in(finding.stack) || in(finding.created));
  });
}

}  // namespace cllife::watch

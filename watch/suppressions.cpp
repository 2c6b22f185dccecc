#include "watch/suppressions.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "model/error.hpp"
#include "support/files.hpp"

namespace cllife::watch {
namespace {

bool matches(const std::string& pattern, const std::string& name) {
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

std::string without_parameters(const std::string& function) { return function.substr(0, function.find('(')); }
std::string at_line(const std::string& file, const Frame& frame) { return fmt::format("{}:{}", file, frame.line); }

bool matches(const std::string& pattern, const Frame& frame) {
  const std::string file_name = fs::path(frame.file).filename();
  const std::array<std::string, 9> names{
      frame.function, without_parameters(frame.function), frame.file,   at_line(frame.file, frame),
      file_name,      at_line(file_name, frame),          frame.module, fs::path(frame.module).filename(),
      frame.address()};
  return std::ranges::any_of(names, [&](const std::string& name) { return matches(pattern, name); });
}

/// Each pattern matches a frame further out than the one before.
bool matches(std::span<const std::string> patterns, const std::string& call, const Stack& stack) {
  if (!call.empty() && matches(patterns.front(), call)) patterns = patterns.subspan(1);
  for (const Frame& frame : stack) {
    if (!patterns.empty() && matches(patterns.front(), frame)) patterns = patterns.subspan(1);
  }
  return patterns.empty();
}

/// A comment starts at a # that starts a word. The name of a C++ lambda has one inside.
std::string_view without_comment(std::string_view line) {
  return line.substr(0, line.starts_with('#') ? 0 : std::min(line.find(" #"), line.find("\t#")));
}

std::string literal(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    const bool is_special = std::string_view("*?[\\").contains(letter) ||
                            (pattern.empty() || pattern.ends_with(' ') ? letter == '#' || letter == '<' : false);
    if (is_special) pattern += '\\';
    pattern += static_cast<unsigned char>(letter) < ' ' ? '?' : letter;
  }
  return pattern;
}

/// The line of the site, so that another mistake in that function still shows, and its callers by name, so that an edit
/// elsewhere changes nothing.
std::string line_for(const Finding& finding) {
  constexpr size_t most_frames = 6;
  std::vector<std::string> patterns{literal(finding.call)};
  const Stack& blamed = finding.blamed();
  const Frame* site = site_of(blamed);
  for (const Frame& frame :
       std::span(site, site != nullptr ? std::to_address(blamed.end()) : site) | std::views::take(most_frames)) {
    const std::string function = without_parameters(frame.function);
    const bool by_name = !function.empty() && (&frame != site || frame.line == 0);
    patterns.push_back(literal(by_name           ? function
                               : frame.line != 0 ? at_line(fs::path(frame.file).filename(), frame)
                                                 : frame.address()));
  }
  return fmt::format("{} {}\n", info(finding.rule).id, fmt::join(patterns, " < "));
}

}  // namespace

Suppressions Suppressions::parse(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.contains('\0')) throw InputError("this is not UTF-8 text");
  Suppressions result;
  uint32_t number = 0;
  for (const std::string& written : std::vector<std::string>(absl::StrSplit(std::string(text), '\n'))) {
    ++number;
    const std::string line(absl::StripAsciiWhitespace(std::string(without_comment(written))));
    if (line.empty()) continue;
    const size_t gap = line.find_first_of(" \t");
    const std::string id = line.substr(0, gap);
    const auto rule = find_rule(id);
    if (!rule && id != "*") throw InputError(fmt::format("{:?} is not a rule; `cllife rules` lists them", id), number);
    if (gap == std::string::npos) throw InputError("a pattern must follow the rule; * stands for anywhere", number);
    const std::string patterns = line.substr(line.find_first_not_of(" \t", gap));
    result.entries_.push_back(
        {rule, absl::StrSplit(patterns, " < "), fmt::format("line {}: {} {}", number, id, patterns)});
  }
  return result;
}

Suppressions Suppressions::read(const std::string& path) { return parse_file(path, parse); }

bool Suppressions::cover(const Finding& finding) {
  bool covered = false;
  for (Entry& entry : entries_) {
    if (entry.rule.value_or(finding.rule) != finding.rule) continue;
    if (matches(entry.patterns, finding.call, finding.stack) || matches(entry.patterns, finding.call, finding.created))
      covered = entry.used = true;
  }
  return covered;
}

std::vector<std::string> Suppressions::unused() const {
  return entries_ | std::views::filter([](const Entry& entry) { return !entry.used; }) |
         std::views::transform(&Entry::written) | std::ranges::to<std::vector>();
}

std::string to_suppressions(std::span<const Finding> findings) {
  const std::set lines(std::from_range, findings | std::views::transform(line_for));
  return fmt::format("# cllife suppressions\n{}", fmt::join(lines, ""));
}

}  // namespace cllife::watch

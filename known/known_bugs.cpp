#include "known/known_bugs.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <toml++/toml.h>

#include <charconv>
#include <sstream>

#include "minimize/signature.hpp"
#include "model/error.hpp"
#include "model/text.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

[[noreturn]] void refuse(const toml::node& where, const std::string& cause) {
  throw InputError(cause, where.source().begin.line);
}

std::string text(const toml::table& entry, std::string_view key, bool required) {
  const toml::node* node = entry.get(key);
  if (node == nullptr && required) refuse(entry, fmt::format("this bug has no {}", key));
  if (node != nullptr && !node->is_string()) refuse(*node, fmt::format("{} must be text in quotes", key));
  return node == nullptr ? "" : *node->value<std::string>();
}

std::vector<int> version(const toml::table& entry, std::string_view key) {
  const std::string given = text(entry, key, false);
  std::vector<int> numbers = version_numbers(given);
  if (!given.empty() && numbers.empty())
    refuse(*entry.get(key), fmt::format("{} must be a version, such as \"3.1\"", key));
  return numbers;
}

Shape shape(const toml::node& node) {
  if (!node.is_string()) refuse(node, "a shape must be a program in quotes");
  try {
    const Program program = parse_program(*node.value<std::string>());
    if (program.ops.empty() || program.probe)
      throw InputError("it must be a program with at least one statement, and no probe");
    return Shape(program);
  } catch (const InputError& error) {
    // A string of several lines starts on the line after its quotes.
    const toml::source_region& place = node.source();
    throw InputError(fmt::format("in this shape: {}", error.what()),
                     std::min(place.begin.line + error.line(), place.end.line));
  }
}

const toml::array& list(const toml::table& entry, std::string_view key) {
  static const toml::array none;
  const toml::node* node = entry.get(key);
  if (node != nullptr && !node->is_array()) refuse(*node, fmt::format("{} must be a list in brackets", key));
  return node == nullptr ? none : *node->as_array();
}

std::string in_quotes(std::string_view text) {
  std::ostringstream out;
  out << toml::toml_formatter(toml::value<std::string>(escape::line(text)), toml::format_flags::allow_unicode_strings);
  return std::move(out).str();
}

template <typename Test>
const KnownBug* first_of(const std::vector<KnownBug>& bugs, const Test& test) {
  const auto found = std::ranges::find_if(bugs, test);
  return found == bugs.end() ? nullptr : &*found;
}

KnownBug bug(const toml::node& node) {
  if (!node.is_table()) refuse(node, "each bug must be a [[bug]] table");
  const toml::table& entry = *node.as_table();
  for (const auto& [key, value] : entry) {
    constexpr auto keys = std::to_array<std::string_view>({"id", "title", "link", "driver", "from", "to", "rule",
                                                           "symptom", "flaky", "signatures", "patterns", "shapes"});
    if (std::ranges::count(keys, key.str()) == 0)
      refuse(value, fmt::format("unknown key {:?}; a bug has {}", key.str(), fmt::join(keys, ", ")));
  }
  const auto rule = find_rule(text(entry, "rule", true));
  if (!rule || info(*rule).group == RuleGroup::application)
    refuse(*entry.get("rule"), "rule must be a driver rule, crash or hang; 'cllife rules' lists them");
  if (entry.contains("flaky") && !entry["flaky"].is_boolean())
    refuse(*entry.get("flaky"), "flaky must be true or false");
  KnownBug known{text(entry, "id", true),
                 text(entry, "title", false),
                 text(entry, "link", false),
                 text(entry, "driver", true),
                 version(entry, "from"),
                 version(entry, "to"),
                 *rule,
                 text(entry, "symptom", false),
                 entry["flaky"].value_or(false)};
  for (const toml::node& member : list(entry, "shapes")) known.shapes.push_back(shape(member));
  for (const auto& [key, texts] :
       {std::pair("signatures", &known.signatures), std::pair("patterns", &known.patterns)}) {
    for (const toml::node& member : list(entry, key)) {
      if (texts->emplace_back(member.value_or("")).empty()) refuse(member, "a signature must be text in quotes");
    }
  }
  if (known.shapes.empty() && known.signatures.empty() && known.patterns.empty())
    refuse(entry, "this bug needs signatures or shapes");
  return known;
}

}  // namespace

std::vector<int> version_numbers(std::string_view text) {
  std::vector<int> numbers;
  const char* at = std::ranges::find_if(text, absl::ascii_isdigit);
  for (int number = 0; at != text.end(); ++at) {
    const auto [next, error] = std::from_chars(at, text.end(), number);
    if (error != std::errc()) break;
    numbers.push_back(number);
    at = next;
    if (at == text.end() || *at != '.') break;
  }
  return numbers;
}

bool KnownBug::applies_to(const Driver& candidate) const {
  const std::vector<int> numbers = version_numbers(candidate.version);
  // A bound of 3.1 takes in 3.1.4.
  const auto cut_to = [&](const std::vector<int>& bound) {
    std::vector<int> part = numbers;
    part.resize(bound.size());
    return part;
  };
  return candidate.is_named(driver) && cut_to(from) >= from && cut_to(to) <= to;
}

bool KnownBug::lists(Rule broken, std::string_view signature) const {
  const auto fits = [&](const std::string& pattern) {
    const std::string literal = absl::StrReplaceAll(pattern, {{"\\", "\\\\"}, {"?", "\\?"}, {"[", "\\["}});
    return fnmatch(literal.c_str(), std::string(signature).c_str(), 0) == 0;
  };
  return std::ranges::contains(signatures, signature) ||
         (broken == rule && !signature.empty() && std::ranges::any_of(patterns, fits));
}

bool KnownBug::has_symptom_of(const Finding& finding) const {
  return finding.rule == rule && (symptom.empty() || symptom == finding.symptom);
}

bool KnownBug::has_shape_of(const Finding& finding, const Listing& program) const {
  return has_symptom_of(finding) && contains_any(program, shapes);
}

std::string to_toml(const KnownBug& bug) {
  std::string text = "\n[[bug]]\n";
  const auto add = [&](std::string_view key, std::string_view value, bool always = false) {
    if (always || !value.empty()) text += fmt::format("{} = {}\n", key, in_quotes(value));
  };
  add("id", bug.id, true);
  add("title", bug.title);
  add("link", bug.link);
  add("driver", bug.driver, true);
  add("from", fmt::format("{}", fmt::join(bug.from, ".")));
  add("to", fmt::format("{}", fmt::join(bug.to, ".")));
  add("rule", info(bug.rule).id);
  add("symptom", bug.symptom);
  if (bug.flaky) text += "flaky = true\n";
  if (!bug.signatures.empty())
    text += fmt::format("signatures = [{}]\n", fmt::join(bug.signatures | std::views::transform(in_quotes), ",\n  "));
  const auto statements = [](const Shape& shape) {
    return fmt::format("'''{}'''", shape.text().substr(shape.text().find('\n')));
  };
  if (!bug.shapes.empty())
    text += fmt::format("shapes = [{}]\n", fmt::join(bug.shapes | std::views::transform(statements), ", "));
  return text;
}

std::vector<KnownBug> parse_known_bugs(std::string_view toml) {
  toml::table file;
  try {
    file = toml::parse(toml);
  } catch (const toml::parse_error& error) {
    throw InputError(std::string(error.description()), error.source().begin.line);
  }
  if (const toml::node* format = file.get("format"))
    check_format("known-bug", format->value_or(int64_t{0}), known_bugs_format, format->source().begin.line);
  std::vector<KnownBug> bugs;
  for (const auto& [key, value] : file) {
    if (key == "format" && value.is_integer()) continue;
    if (key != "bug" || !value.is_array()) refuse(value, "expected 'format = 1' or a [[bug]] table");
    for (const toml::node& entry : *value.as_array()) bugs.push_back(bug(entry));
  }
  return bugs;
}

std::vector<KnownBug> load_known_bugs(const Driver& driver, bool shipped, const std::vector<fs::path>& files) {
  std::vector<fs::path> paths = files;
  if (shipped) {
    for (const auto& entry : fs::directory_iterator(data_path("known"))) paths.push_back(entry.path());
    std::sort(paths.begin() + std::ssize(files), paths.end());
  }
  std::vector<KnownBug> bugs;
  for (const fs::path& path : paths) {
    for (KnownBug& entry : parse_file(path, parse_known_bugs)) {
      if (entry.applies_to(driver)) bugs.push_back(std::move(entry));
    }
  }
  return bugs;
}

const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Finding& finding, const Trace& trace,
                           std::string_view signature) {
  if (const KnownBug* listed = first_of(bugs, [&](const KnownBug& bug) { return bug.lists(finding.rule, signature); }))
    return listed;
  if (is_recoverable_report(signature)) return nullptr;
  const Listing ran = part_that_ran(trace);
  return first_of(bugs, [&](const KnownBug& bug) { return bug.has_shape_of(finding, ran); });
}

const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Failure& failure, Minimizer& minimizer) {
  const std::string place = early_signature(failure.finding, failure.trace);
  if (const KnownBug* listed =
          first_of(bugs, [&](const KnownBug& bug) { return bug.lists(failure.finding.rule, place); }))
    return listed;
  if (is_recoverable_report(place) ||
      first_of(bugs, [&](const KnownBug& bug) { return bug.has_symptom_of(failure.finding); }) == nullptr)
    return nullptr;
  const Failure minimal = minimizer.minimize(failure, {}, std::chrono::seconds(3));
  return find_known(bugs, minimal.finding, minimal.trace,
                    signature_of(minimal.finding, minimal.trace, minimal.plan.written()));
}

const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Finding& finding, const Trace& trace) {
  if (bugs.empty()) return nullptr;
  const std::string place = early_signature(finding, trace);
  const Listing ran = part_that_ran(trace);
  return first_of(bugs, [&](const KnownBug& bug) {
    return bug.lists(finding.rule, place) || ((place.empty() || bug.signatures.empty()) &&
                                              !is_recoverable_report(place) && bug.has_shape_of(finding, ran));
  });
}

Avoidance avoidance_of(const std::vector<KnownBug>& bugs) {
  Avoidance avoidance;
  for (const KnownBug& bug : bugs) avoidance.shapes.append_range(bug.shapes);
  return avoidance;
}

}  // namespace cllife

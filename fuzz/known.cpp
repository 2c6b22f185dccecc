#include "fuzz/known.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <toml++/toml.h>

#include <charconv>

#include "model/error.hpp"
#include "model/machine.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

/// The first run of dotted numbers: {3, 1} of "3.1+debian", {21, 10} of "Oclgrind 21.10".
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
      throw InputError("it must be a legal program with at least one statement");
    admit(program);
    return Shape(program);
  } catch (const InputError& error) {
    // A string of several lines starts on the line after its quotes.
    const toml::source_region& place = node.source();
    throw InputError(fmt::format("in this shape: {}", error.what()),
                     std::min(place.begin.line + error.line(), place.end.line));
  }
}

KnownBug bug(const toml::node& node) {
  if (!node.is_table()) refuse(node, "each bug must be a [[bug]] table");
  const toml::table& entry = *node.as_table();
  for (const auto& [key, value] : entry) {
    constexpr auto keys = std::to_array<std::string_view>(
        {"id", "title", "link", "driver", "from", "to", "rule", "symptom", "flaky", "shapes"});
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
                 entry["flaky"].value_or(false),
                 {}};
  const toml::array* shapes = entry["shapes"].as_array();
  if (shapes == nullptr || shapes->empty()) refuse(entry, "this bug needs shapes: a list of at least one program");
  for (const toml::node& member : *shapes) known.shapes.push_back(shape(member));
  return known;
}

}  // namespace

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

bool KnownBug::explains(const Finding& finding, const Listing& plan) const {
  return finding.rule == rule && (symptom.empty() || symptom == finding.symptom) && contains_any(plan, shapes);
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

const KnownBug* find_known(const std::vector<KnownBug>& bugs, const Finding& finding, const Listing& plan) {
  const auto found = std::ranges::find_if(bugs, [&](const KnownBug& entry) { return entry.explains(finding, plan); });
  return found == bugs.end() ? nullptr : &*found;
}

void add_to(Avoidance& avoidance, const KnownBug& bug) {
  avoidance.shapes.insert(avoidance.shapes.end(), bug.shapes.begin(), bug.shapes.end());
  std::vector<Program> ways;
  std::ranges::transform(bug.shapes, std::back_inserter(ways), &Shape::pattern);
  avoidance.damp(ways, ways.size());
}

Avoidance avoidance_of(const std::vector<KnownBug>& bugs) {
  Avoidance avoidance;
  for (const KnownBug& bug : bugs) add_to(avoidance, bug);
  return avoidance;
}

}  // namespace cllife

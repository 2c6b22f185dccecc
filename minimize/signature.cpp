#include "minimize/signature.hpp"

#include <fmt/format.h>

#include <regex>

#include "minimize/ingredients.hpp"
#include "runner/process.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

/// `format` with the groups of the first match; empty if there is none.
std::string extract(const std::string& text, const std::regex& pattern, const char* format) {
  constexpr ptrdiff_t longest = 1000;  // The matcher recurses.
  std::smatch match;
  const auto end = text.begin() + std::min(std::ssize(text), longest);
  return std::regex_search(text.begin(), end, match, pattern) ? match.format(format) : "";
}

/// Of a frame as `to_text` writes it: its function, without what differs between builds. Empty if it has none.
std::string function_in(std::string_view frame) {
  if (!frame.contains(' ')) return "";
  frame.remove_prefix(frame.find(' ') + 1);
  if (frame.starts_with("at ")) return "";
  std::string name(frame.substr(0, frame.rfind(" at ")));
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  for (size_t at = 0; (at = name.find(anonymous)) != std::string::npos;) name.erase(at, anonymous.size());
  std::string plain;
  int depth = 0;
  for (char c : name) {
    if (depth == 0 && (c == '(' || c == '.')) break;  // Parameters, or a compiler's ".part.0".
    depth += static_cast<int>(c == '<');
    if (depth == 0) plain += c;
    if (depth == 0 && c == ' ') plain.clear();  // A template's name has its result's type in front.
    depth -= static_cast<int>(c == '>' && depth > 0);
  }
  return plain;
}

/// A driver's own assertion or panic says where it stands. Those of glibc's locks say only that memory is bad.
std::string assertion_in(const Trace& trace) {
  static const std::regex assertion(R"(:\d+: (.*): Assertion `(.*?)(' failed|\)?$))");
  static const std::regex panic(R"( panicked at (.*?)(:\d+:\d+:?)?\)$)");
  if (const std::string words = extract(trace.cause, panic, "panic at $1"); !words.empty()) return words;
  const std::string function = function_in("module " + extract(trace.cause, assertion, "$1"));
  if (function.empty() || function.contains("pthread_mutex") || function.starts_with("__pthread")) return "";
  return fmt::format("assertion in {}: {}", function, extract(trace.cause, assertion, "$2"));
}

/// A program with nothing particular in it is told from others by all that it does.
std::vector<std::string> verbs_of(const Program& program) {
  std::vector<std::string> verbs;
  for (const Op& op : program.ops) verbs.emplace_back(op.row().verb);
  std::ranges::sort(verbs);
  verbs.erase(std::ranges::unique(verbs).begin(), verbs.end());
  return verbs;
}

}  // namespace

std::string kind_of_crash(const Trace& trace) {
  static const std::regex error(R"(^\w+Sanitizer: (data race|double lock|unlock of an unlocked mutex|[\w-]+))");
  const std::string reported = extract(trace.cause, error, "$&");
  return !reported.empty() ? reported
                           : trace.cause.substr(0, std::min(trace.cause.find(" ("), trace.cause.find(" on ")));
}

bool is_recoverable_report(std::string_view signature) {
  if (signature.starts_with("UndefinedBehaviorSanitizer") || signature.starts_with("ThreadSanitizer"))
    return !signature.contains(": heap-use-after-free") && !signature.contains(": SEGV");
  return false;
}

std::string open_function(const Finding& finding, const Trace& trace) {
  return finding.culprit == Id::none ? "" : trace.function(finding.culprit);
}

Program minimal_of(const Reproducer& item) { return item.shapes.empty() ? item.plan.written() : item.shapes.front(); }

std::string crash_signature(const Finding& finding, const Trace& trace) {
  if (finding.rule != Rule::crash || trace.cause.ends_with(corrupted_heap)) return "";
  if (std::string assertion = assertion_in(trace); !assertion.empty()) return escape::line(assertion);
  const std::string kind = kind_of_crash(trace);
  // The first frame of an abort is often the driver's way of aborting.
  const size_t depth = kind == "SIGABRT" ? 3 : 2;
  std::vector<std::string> places;
  for (const std::string& frame : trace.frames) {
    const std::string function = function_in(frame);
    // What the compiler's own library was inlined into says more than it does.
    if (places.size() == depth || function.starts_with("std::")) continue;
    places.push_back(function.empty() ? frame.substr(0, frame.find(' ')) : function);
  }
  if (places.empty() && !open_function(finding, trace).empty()) places.push_back(open_function(finding, trace));
  return places.empty() ? "" : escape::line(fmt::format("{} in {}", kind, fmt::join(places, " < ")));
}

std::string program_signature(const Finding& finding, const Program& minimal) {
  const Phrases found = ingredients_of(minimal, finding);
  return fmt::format("{}: {}: {}", info(finding.rule).id, finding.symptom,
                     found.empty() ? fmt::format("only {}", fmt::join(verbs_of(minimal), ", "))
                                   : fmt::format("{}", fmt::join(found | std::views::keys, ", ")));
}

std::string early_signature(const Finding& finding, const Trace& trace) {
  const auto seen = finding.evidence.empty() ? Term::Of::constant : finding.evidence.front().left.of;
  const bool is_wrong_answer = seen == Term::Of::code || seen == Term::Of::handle;
  if (finding.culprit == Id::none || !is_wrong_answer || trace[finding.culprit].spoil == Spoil::none)
    return crash_signature(finding, trace);
  return fmt::format("{}: {}: {}", info(finding.rule).id, finding.symptom, refusal_word(trace, finding.culprit));
}

std::string signature_of(const Finding& finding, const Trace& trace, const Program& minimal) {
  const std::string place = early_signature(finding, trace);
  return place.empty() ? program_signature(finding, minimal) : place;
}

std::string signature_of(const Reproducer& item) {
  const Finding& finding = item.finding;
  // A program that did not fail again was not minimized either.
  if (item.hits == 0 && early_signature(finding, item.trace).empty())
    return fmt::format("{}: {}: not reproduced", info(finding.rule).id, finding.symptom);
  return signature_of(finding, item.trace, minimal_of(item));
}

std::string name_for(Rule rule, std::string_view signature) {
  uint32_t digest = 2'166'136'261;  // FNV-1a, since std::hash may differ between builds.
  for (char c : signature) digest = (digest ^ static_cast<unsigned char>(c)) * 16'777'619;
  return fmt::format("{}-{:06x}", info(rule).id, (digest ^ digest >> 24) & 0xffffff);
}

std::string sanitizer_of(const Trace& trace) {
  static const std::regex name(R"(^\w+Sanitizer)");
  return trace.ending == Ending::crash ? extract(trace.cause, name, "$&") : "";
}

}  // namespace cllife

#include "minimize/signature.hpp"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <map>
#include <regex>

#include "model/refusal.hpp"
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

/// The signal, the exit status or the sanitizer's error.
std::string kind_of_crash(const Trace& trace) {
  static const std::regex error(R"(^\w+Sanitizer: (data race|double lock|unlock of an unlocked mutex|[\w-]+))");
  const std::string reported = extract(trace.cause, error, "$&");
  return !reported.empty() ? reported
                           : trace.cause.substr(0, std::min(trace.cause.find(" ("), trace.cause.find(" on ")));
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

std::string open_function(const Finding& finding, const Trace& trace) {
  return finding.culprit == Id::none ? "" : trace.function(finding.culprit);
}

/// Each ingredient's word in a signature, and its phrase in a title.
using Phrases = std::map<std::string, std::string>;

bool is_observer(const Op& op) {
  return op.is(Effect::host) || op.is(Effect::query) || op.call == Call::flush || op.call == Call::finish ||
         op.call == Call::wait;
}

/// A command that is there only to be some command, or to make data or an order show.
bool is_plain_command(const Op& op, const Finding& finding) {
  if (op.call == Call::marker || op.call == Call::old_marker) return true;
  if (op.call == Call::read || op.call == Call::write) return true;
  const auto seen = finding.evidence.empty() ? Term::Of::constant : finding.evidence.front().left.of;
  return (seen == Term::Of::data && (op.call == Call::map || op.call == Call::unmap)) ||
         (seen == Term::Of::moment && op.is(Effect::command) && op.intent() != Intent::none);
}

/// A refusal that goes wrong lies in one function's check of one argument, whatever the objects are.
Phrases refusals_in(const Program& program) {
  Phrases found;
  for (Id id : program.ids()) {
    const Op& op = program[id];
    if (op.spoil == Spoil::none) continue;
    const std::string_view word = spoil_words.at(std::to_underlying(op.spoil));
    found.emplace(fmt::format("{} {}", program.function(id), word),
                  fmt::format("{} that {}", program.function(id), fault_of(op.spoil)));
  }
  return found;
}

Phrases ingredients_of(const Program& program, const Finding& finding) {
  Phrases found = refusals_in(program);
  if (!found.empty() && (finding.rule == Rule::refused_call_is_inert || finding.rule == Rule::null_handle_error))
    return found;
  constexpr Kinds ordinary{Kind::none,  Kind::context,    Kind::queue,       Kind::buffer, Kind::kernel,
                           Kind::event, Kind::user_event, Kind::root_device, Kind::program};
  constexpr Options incidental{Option::event, Option::blocking, Option::copy_host_ptr,
                               Option::slow,  Option::add,      Option::no_errcode};
  bool failed = false;
  for (Id id : program.ids()) {
    const Op& op = program[id];
    if (op.spoil != Spoil::none) continue;
    const std::string verb(op.call == Call::old_barrier ? "barrier" : op.form().verb);
    const std::string noun(info(program.kind(op.args[0])).noun);
    const auto add = [&](const std::string& word, const std::string& phrase) { found.emplace(word, phrase); };
    for (Option option : op.options) {
      if (!incidental.has(option)) add(std::string(info(option).word), std::string(info(option).word));
    }
    if (failed && op.is(Effect::command)) add("then command", "a later command");
    if (failed && op.intent() == Intent::event_status) add("then callback", "a later callback");
    if (program.in_callback(op) && op.call != Call::flush) {
      const std::string block(program[op.block].row().verb);
      add((op.call == Call::release ? "release in " : "call in ") + block, "a call inside a callback");
    }
    if (op.call == Call::fail) {
      failed = true;
      add(verb, "a failed user event");
    } else if (op.call == Call::thread) {
      add(verb, "racing threads");
    } else if (op.call == Call::release) {
      add("release " + noun, "an early release of the " + noun);
    } else if (destructor_intents.has(op.intent())) {
      add(fmt::format("{} {}", verb, noun), "a destructor of the " + noun);
    } else if (op.is(Effect::records)) {
      if (!op.is(Effect::fence)) add(verb, program.function(id));
    } else if (!ordinary.has(op.kind())) {
      add(verb, "the " + std::string(info(op.kind()).noun));
    } else if (op.is(Effect::command) ? !is_plain_command(op, finding)
                                      : (op.kind() == Kind::none || op.refused()) && !is_observer(op) &&
                                            op.intent() != Intent::event_status && op.call != Call::set &&
                                            op.arg(Role::change) == Id::none && op.call != Call::build) {
      add(verb, program.function(id));
    }
  }
  return found;
}

/// A program with nothing particular in it is told from others by all that it does.
std::vector<std::string> verbs_of(const Program& program) {
  std::vector<std::string> verbs;
  for (const Op& op : program.ops) verbs.emplace_back(op.row().verb);
  std::ranges::sort(verbs);
  verbs.erase(std::ranges::unique(verbs).begin(), verbs.end());
  return verbs;
}

Program minimal_of(const Reproducer& item) { return item.shapes.empty() ? item.plan.written() : item.shapes.front(); }

}  // namespace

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

bool shares_ingredient(const Finding& finding, const Program& first, const Program& second) {
  const Phrases others = ingredients_of(second, finding);
  return std::ranges::any_of(ingredients_of(first, finding) | std::views::keys, [&](const std::string& word) {
    return others.contains(word) && !word.starts_with("release ");
  });
}

std::string early_signature(const Finding& finding, const Trace& trace) {
  const bool is_wrong_answer = !finding.evidence.empty() && finding.evidence.front().left.of == Term::Of::code;
  if (finding.culprit == Id::none || !is_wrong_answer || trace[finding.culprit].spoil == Spoil::none)
    return crash_signature(finding, trace);
  return fmt::format("{}: {}: {} {}", info(finding.rule).id, finding.symptom, trace.function(finding.culprit),
                     spoil_words.at(std::to_underlying(trace[finding.culprit].spoil)));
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

std::string title_of(const Reproducer& item) {
  constexpr size_t longest = 99;
  const Finding& finding = item.finding;
  const std::string open = open_function(finding, item.trace);
  std::string title = finding.rule == Rule::hang && !open.empty() ? open + " never returns" : finding.symptom;
  const Phrases ingredients = item.hits == 0 ? Phrases() : ingredients_of(minimal_of(item), finding);
  if (constexpr std::string_view any = "an enqueue"; title.starts_with(any) && !open.empty())
    title.replace(0, any.size(), open);
  if (finding.rule == Rule::crash) {
    const std::string place = crash_signature(finding, item.trace);
    title = place.substr(0, place.find(" < "));
    // An offset tells a reader less than the call that was open.
    if (place.empty() || title.contains("+0x")) title = kind_of_crash(item.trace) + (open.empty() ? "" : " in " + open);
  }
  if (!title.empty() && !title.starts_with("cl") && !title.substr(0, title.find(' ')).contains('_'))
    title.front() = absl::ascii_toupper(title.front());
  title = escape::line(title);
  const Spoil spoil = finding.culprit == Id::none ? Spoil::none : item.trace[finding.culprit].spoil;
  const char* joint = ", with ";
  if (const std::string when = fmt::format(", when it {}", fault_of(spoil));
      spoil != Spoil::none && title.size() + when.size() <= longest) {
    title += when;
  } else {
    for (const auto& [word, phrase] : ingredients) {
      if (title.size() + phrase.size() + 7 <= longest && !title.contains(phrase))
        title += std::exchange(joint, " and ") + phrase;
    }
  }
  if (title.size() > longest) title = escape::line(title.substr(0, longest - 15)) + "...";
  return title;
}

std::string sanitizer_of(const Trace& trace) {
  static const std::regex name(R"(^\w+Sanitizer)");
  return trace.ending == Ending::crash ? extract(trace.cause, name, "$&") : "";
}

}  // namespace cllife

// A finding's title: what happens, in OpenCL's words and with none of the program's names, and then what that takes.

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <regex>

#include "minimize/ingredients.hpp"
#include "minimize/signature.hpp"
#include "model/refusal.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

constexpr size_t longest = 99;

std::string callback_phrase(const Trace& trace, Id id) {
  const Op& op = trace[id];
  if (destructor_intents.has(op.intent())) return fmt::format("the {}'s destructor", info(trace.kind(op.args[0])).noun);
  if (op.intent() == Intent::event_status) return fmt::format("a {} callback", status_name(registered_status(op.call)));
  return op.intent() == Intent::native_kernel ? "a native kernel" : "the callback of " + trace.function(id);
}

/// "destructor cb begins before clFinish(q) is entered" becomes "the buffer's destructor begins before clFinish is
/// called".
std::string without_names(std::string observed, const Trace& trace) {
  static const std::regex query(R"(\(\w+, (CL_(?!EVENT_COMMAND)\w+)\) gave)");
  static const std::regex arguments(R"(\([^()]*\))");
  static const std::regex callback(
      R"((?:the host function of|the (?:error )?callback of|destructor|callback) (\w+)(?: of \w+)?)");
  observed = std::regex_replace(std::regex_replace(observed, query, " of $1 gave"), arguments, "");
  const ById<std::string> names = names_of(trace);
  std::string text;
  for (std::smatch match; std::regex_search(observed, match, callback); observed = match.suffix()) {
    const auto name = std::ranges::find(names, match.str(1));
    text += match.prefix();
    text +=
        name == names.end() ? match.str() : callback_phrase(trace, id_at(static_cast<size_t>(name - names.begin())));
  }
  return absl::StrReplaceAll(text + observed, {{" is entered", " is called"},
                                               {" before the trace ends", " too soon"},
                                               {" was ", " is "},
                                               {" gave ", " gives "}});
}

std::string what_happens(const Finding& finding, const Trace& trace) {
  const std::string open = open_function(finding, trace);
  const std::string& symptom = finding.symptom;
  if (finding.rule == Rule::crash) {
    const std::string signature = crash_signature(finding, trace);
    const std::string place = signature.substr(0, signature.find(" < "));
    // An offset tells a reader less than the call that was open.
    return place.empty() || place.contains("+0x") ? kind_of_crash(trace) + (open.empty() ? "" : " in " + open) : place;
  }
  if (!open.empty() && finding.rule == Rule::hang) return open + " never returns";
  if (!open.empty() && symptom == "data is wrong") return open + " shows wrong data";
  if (constexpr std::string_view any = "an enqueue"; !open.empty() && symptom.starts_with(any))
    return open + symptom.substr(any.size());
  // These symptoms are the same for many bugs, or are in cllife's own words.
  const bool says_little = symptom.starts_with("an order breaks") || symptom.ends_with("is never called") ||
                           symptom.ends_with("gives another handle") || symptom.ends_with("gives a handle");
  const std::string fact =
      says_little && finding.observed.size() < 3 * longest ? without_names(finding.observed, trace) : "";
  return fact.empty() || fact.size() > longest ? symptom : fact;
}

}  // namespace

std::string title_of(const Reproducer& item) {
  const Finding& finding = item.finding;
  const Phrases ingredients = item.hits == 0 ? Phrases() : ingredients_of(minimal_of(item), finding);
  std::string title = what_happens(finding, item.trace);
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

}  // namespace cllife

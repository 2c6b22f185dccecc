#include "watch/render.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstring>
#include <filesystem>
#include <ranges>
#include <set>

#include "support/escape.hpp"
#include "support/json.hpp"

namespace cllife::watch {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr size_t frames_after_site = 5;

/// The stacks of a finding other than its own, with what happened at each.
std::vector<std::pair<std::string, const Stack*>> history(const Finding& finding) {
  std::vector<std::pair<std::string, const Stack*>> steps{{finding.related_label, &finding.related},
                                                          {"last released", &finding.released}};
  for (const Step& step : finding.history | std::views::reverse) {
    const int64_t times = std::abs(step.change);
    steps.emplace_back((step.change > 0 ? "retained" : "released") + (times > 1 ? fmt::format(" {} times", times) : ""),
                       &step.stack);
  }
  // A leak's own stack is its creation.
  if (finding.rule != Rule::no_leak) steps.emplace_back("created", &finding.created);
  std::erase_if(steps, [](const auto& step) { return step.second->empty(); });
  return steps;
}

std::string place_of(const Frame& frame) {
  const std::string place = frame.line != 0 ? fmt::format("{}:{}", frame.file, frame.line) : frame.address();
  return escape::line(frame.function.empty() ? place : frame.function + "  " + place);
}

std::string stack_text(std::string_view label, const Stack& stack) {
  std::string text;
  if (stack.empty()) return text;
  const auto site = static_cast<size_t>(site_of(stack) - stack.data());
  const std::string lead = label.empty() ? "at" : fmt::format("{} at", label);
  for (size_t i = 0; i < std::min(stack.size(), site + frames_after_site); ++i) {
    // Of a binding's frames, only the two ends tell anything.
    const bool is_skipped = site > 3 && i > 0 && i < site - 1;
    if (!is_skipped || i == 1)
      text += fmt::format("  {:>{}} {}\n", i == 0 ? lead : "", lead.size(), is_skipped ? "..." : place_of(stack[i]));
  }
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string headline(const Finding& finding) {
  std::vector<std::string> amounts;
  if (finding.count > 1) amounts.push_back(counted(finding.count, finding.rule == Rule::no_leak ? "object" : "time"));
  if (finding.bytes != 0) amounts.push_back(counted(finding.bytes, "byte"));
  return amounts.empty() ? finding.message : fmt::format("{} ({})", finding.message, fmt::join(amounts, ", "));
}

/// With as many of its callers as tell it from the other stacks of that site.
std::string distinct_place(const Stack& stack, const auto& all_stacks) {
  const auto from_site = [](const Stack& whole) { return std::span(site_of(whole), std::to_address(whole.end())); };
  if (stack.empty()) return "";
  const auto same = [](const Frame& a, const Frame& b) {
    return a.line != 0 ? a.line == b.line && a.file == b.file : a.offset == b.offset;
  };
  const auto own = from_site(stack);
  size_t shared = 0;
  for (const Stack& other : all_stacks) {
    const auto differs = other.empty() ? own.end() : std::ranges::mismatch(own, from_site(other), same).in1;
    if (differs != own.end()) shared = std::max(shared, static_cast<size_t>(differs - own.begin()));
  }
  return place_of(own[0]) + (shared != 0 ? "  from " + place_of(own[shared]) : "");
}

Json stack_json(const Stack& stack) {
  Json frames = Json::array();
  for (const Frame& frame : stack) {
    frames.push_back({{"function", frame.function},
                      {"file", frame.file},
                      {"line", frame.line},
                      {"module", frame.module},
                      {"offset", frame.offset}});
  }
  return frames;
}

/// Relative for a file below the current folder, which is what a code-scanning service can match to its checkout.
std::string uri_of(const fs::path& file) {
  std::error_code ignored;
  const fs::path relative = file.lexically_relative(fs::current_path(ignored));
  const bool is_below = !relative.empty() && *relative.begin() != "..";
  std::string uri = !is_below && file.is_absolute() ? "file://" : "";
  for (const char letter : (is_below ? relative : file).string()) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view("/-._~").contains(letter);
    uri += is_plain ? std::string(1, letter) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

/// Brackets would make a link of it.
Json sarif_message(const std::string& text) {
  return {{"text", absl::StrReplaceAll(text, {{"[", "\\["}, {"]", "\\]"}})}};
}

Json sarif_location(const Frame& frame) {
  Json place{{"artifactLocation", {{"uri", uri_of(frame.line != 0 ? frame.file : frame.module)}}}};
  if (frame.line != 0) place["region"] = {{"startLine", frame.line}};
  Json location{{"physicalLocation", place}};
  if (!frame.function.empty()) location["logicalLocations"] = Json::array({{{"fullyQualifiedName", frame.function}}});
  return location;
}

Json sarif_result(const Finding& finding) {
  Json result{{"ruleId", info(finding.rule).id},
              {"level", std::array{"error", "warning", "note"}.at(static_cast<size_t>(finding.verdict))},
              {"message", sarif_message(headline(finding))},
              {"occurrenceCount", finding.count}};
  if (const Frame* site = site_of(finding.blamed()); site != nullptr && !finding.stack.empty()) {
    result["locations"] = Json::array({sarif_location(*site)});
    Json frames;
    for (const Frame& frame : finding.stack) frames.push_back({{"location", sarif_location(frame)}});
    result["stacks"] = Json::array({{{"frames", frames}}});
  }
  for (const auto& [label, stack] : history(finding)) {
    Json location = sarif_location(*site_of(*stack));
    location["message"] = sarif_message(label + " here");
    result["relatedLocations"].push_back(location);
  }
  return result;
}

}  // namespace

std::string place_of(const Stack& stack) { return stack.empty() ? "an unknown place" : place_of(*site_of(stack)); }

std::string signal_name(int signal) {
  const char* name = sigabbrev_np(signal);
  return name != nullptr ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

std::string to_text(std::span<const LiveObjects> live) {
  constexpr size_t most_lines = 12;
  if (live.empty()) return "";
  std::string text =
      fmt::format("cllife: alive in {} (process {}):\n", escape::line(live[0].objects.program), live[0].objects.pid);
  const auto shown = live | std::views::take(most_lines);
  const auto stacks = shown | std::views::transform([](const LiveObjects& site) { return site.objects.stack; }) |
                      std::ranges::to<std::vector>();
  for (const auto& [objects, growing] : shown) {
    text += fmt::format("  {:>7} {:<8} {:>17}  {}  {}{}\n", objects.count, objects.kind,
                        objects.bytes != 0 ? counted(objects.bytes, "byte") : "", escape::line(objects.call),
                        distinct_place(objects.stack, stacks), growing ? "  (growing)" : "");
  }
  return live.size() > most_lines
             ? text + fmt::format("  and those of {}\n", counted(live.size() - most_lines, "more site"))
             : text;
}

std::string to_text(const Finding& finding) {
  std::string text = fmt::format("cllife: {} {}: {}\n", to_string(finding.verdict), info(finding.rule).id,
                                 escape::line(headline(finding)));
  if (!finding.kind.empty()) {
    text += fmt::format("  object: {}{}{}", finding.kind, finding.handle.empty() ? "" : " ", finding.handle);
    if (finding.pid != 0) text += fmt::format(" of {} (process {})", escape::line(finding.program), finding.pid);
    if (finding.owned > 0)
      text += fmt::format(", with {} left", counted(static_cast<uint64_t>(finding.owned), "reference"));
    text += '\n';
  }
  text += stack_text("", finding.stack);
  for (const auto& [label, stack] : history(finding)) text += stack_text(label, *stack);
  return text + fmt::format("  rule: {}\n\n", info(finding.rule).summary);
}

std::string to_summary(std::span<const Finding> findings, const Coverage& coverage) {
  std::string text;
  for (const std::string& gap : coverage.unchecked) text += fmt::format("cllife: {}\n", escape::line(gap));
  if (coverage.processes == 0) return text;
  for (const std::string& line : coverage.unused_suppressions)
    text += fmt::format("cllife: this suppression matched nothing: {}\n", escape::line(line));
  std::vector<std::string> parts;
  for (Verdict verdict : {Verdict::violation, Verdict::suspect, Verdict::note}) {
    const auto count = static_cast<uint64_t>(std::ranges::count(findings, verdict, &Finding::verdict));
    if (count != 0) parts.push_back(counted(count, to_string(verdict)));
  }
  if (parts.empty()) parts.emplace_back("no findings");
  text += fmt::format("cllife: {} in {}", fmt::join(parts, ", "), counted(coverage.processes, "process"));
  text += coverage.suppressed != 0 ? fmt::format(" ({} suppressed)\n", coverage.suppressed) : "\n";
  std::vector<std::string> places;
  for (const Finding& finding : findings)
    places.push_back(distinct_place(finding.blamed(), findings | std::views::transform(&Finding::blamed)));
  for (const auto& [finding, place] : std::views::zip(findings, places)) {
    const bool is_ambiguous = std::ranges::count(places, place) > 1 && finding.rule != Rule::no_leak &&
                              !finding.created.empty() && &finding.blamed() == &finding.stack;
    text += fmt::format("  {:>6}x {}  {}{}\n", finding.count, info(finding.rule).id, place,
                        is_ambiguous ? "  made at " + place_of(finding.created) : "");
  }
  return text;
}

std::string to_json(std::span<const Finding> findings, const Coverage& coverage) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json entry{{"rule", info(finding.rule).id},
               {"verdict", to_string(finding.verdict)},
               {"message", finding.message},
               {"call", finding.call},
               {"object", {{"kind", finding.kind}, {"handle", finding.handle}}},
               {"count", finding.count},
               {"program", finding.program},
               {"pid", finding.pid},
               {"stack", stack_json(finding.stack)},
               {"created", stack_json(finding.created)},
               {"released", stack_json(finding.released)}};
    if (!finding.related.empty())
      entry["related"] = {{"what", finding.related_label}, {"stack", stack_json(finding.related)}};
    if (finding.rule == Rule::no_leak) entry["bytes"] = finding.bytes;
    if (finding.owned > 0) entry["references"] = finding.owned;
    for (const Step& step : finding.history)
      entry["history"].push_back({{"change", step.change}, {"stack", stack_json(step.stack)}});
    list.push_back(entry);
  }
  Json live = Json::array();
  for (const auto& [objects, growing] : coverage.live) {
    live.push_back({{"kind", objects.kind},
                    {"call", objects.call},
                    {"count", objects.count},
                    {"bytes", objects.bytes},
                    {"growing", growing},
                    {"program", objects.program},
                    {"pid", objects.pid},
                    {"stack", stack_json(objects.stack)}});
  }
  return json_file({{"cllife_watch", 1},
                    {"findings", list},
                    {"live", live},
                    {"processes", coverage.processes},
                    {"suppressed", coverage.suppressed},
                    {"unused_suppressions", coverage.unused_suppressions},
                    {"unchecked", coverage.unchecked}});
}

std::string to_sarif(std::span<const Finding> findings, const Coverage& coverage) {
  Json rules = Json::array();
  Json results = Json::array();
  Json notices = Json::array();
  std::set<Rule> described;
  for (const Finding& finding : findings) {
    results.push_back(sarif_result(finding));
    if (!described.insert(finding.rule).second) continue;
    rules.push_back({{"id", info(finding.rule).id},
                     {"shortDescription", {{"text", info(finding.rule).summary}}},
                     {"helpUri", specification_url(finding.rule)}});
  }
  for (const std::string& gap : coverage.unchecked) notices.push_back({{"message", sarif_message(gap)}});
  const Json invocation{{"executionSuccessful", coverage.processes != 0}, {"toolExecutionNotifications", notices}};
  const Json run{{"tool", {{"driver", {{"name", "cllife"}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", results}};
  return json_file({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
                    {"version", "2.1.0"},
                    {"runs", Json::array({run})}});
}

}  // namespace cllife::watch

#include "watch/render.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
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
  // A leak's own stack is its creation.
  if (finding.rule != Rule::no_leak) steps.emplace_back("created", &finding.created);
  std::erase_if(steps, [](const auto& step) { return step.second->empty(); });
  return steps;
}

std::string place_of(const Frame& frame) {
  const std::string place = frame.line != 0
                                ? fmt::format("{}:{}", frame.file, frame.line)
                                : fmt::format("{}+{:#x}", fs::path(frame.module).filename().string(), frame.offset);
  return escape::line(frame.function.empty() ? place : frame.function + "  " + place);
}

std::string stack_text(std::string_view label, const Stack& stack) {
  std::string text;
  if (stack.empty()) return text;
  const size_t shown = std::min(stack.size(), static_cast<size_t>(site_of(stack) - stack.data()) + frames_after_site);
  const std::string lead = label.empty() ? "at" : fmt::format("{} at", label);
  for (size_t i = 0; i < shown; ++i)
    text += fmt::format("  {:>{}} {}\n", i == 0 ? lead : "", lead.size(), place_of(stack[i]));
  return text;
}

std::string counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : noun.ends_with('s') ? "es" : "s");
}

std::string headline(const Finding& finding) {
  return finding.message + (finding.count > 1 ? fmt::format(" ({} times)", finding.count) : "");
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
    const bool is_plain = std::isalnum(byte) != 0 || std::string_view("/-._~").find(letter) != std::string_view::npos;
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
  if (const Frame* site = site_of(finding.stack)) {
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

std::string to_text(const Finding& finding) {
  std::string text = fmt::format("cllife: {} {}: {}\n", to_string(finding.verdict), info(finding.rule).id,
                                 escape::line(headline(finding)));
  if (!finding.kind.empty()) {
    text += fmt::format("  object: {} {}", finding.kind, finding.handle);
    text += finding.pid != 0 ? fmt::format(" of {} (process {})\n", escape::line(finding.program), finding.pid) : "\n";
  }
  text += stack_text("", finding.stack);
  for (const auto& [label, stack] : history(finding)) text += stack_text(label, *stack);
  return text + fmt::format("  rule: {}\n\n", info(finding.rule).summary);
}

std::string to_summary(std::span<const Finding> findings, const Coverage& coverage) {
  std::string text;
  for (const std::string& gap : coverage.unchecked) text += fmt::format("cllife: {}\n", escape::line(gap));
  if (coverage.processes == 0) return text;
  std::vector<std::string> parts;
  for (Verdict verdict : {Verdict::violation, Verdict::suspect, Verdict::note}) {
    const auto count = static_cast<uint64_t>(std::ranges::count(findings, verdict, &Finding::verdict));
    if (count != 0) parts.push_back(counted(count, to_string(verdict)));
  }
  if (parts.empty()) parts.emplace_back("no findings");
  text += fmt::format("cllife: {} in {}", fmt::join(parts, ", "), counted(coverage.processes, "process"));
  text += coverage.suppressed != 0 ? fmt::format(" ({} suppressed)\n", coverage.suppressed) : "\n";
  for (const Finding& finding : findings) {
    const Frame* site = site_of(finding.stack);
    text +=
        fmt::format("  {:>6}x {}  {}\n", finding.count, info(finding.rule).id, site != nullptr ? place_of(*site) : "");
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
    list.push_back(entry);
  }
  return json_file({{"cllife_watch", 1},
                    {"findings", list},
                    {"processes", coverage.processes},
                    {"suppressed", coverage.suppressed},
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

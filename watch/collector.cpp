#include "watch/collector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

namespace cllife::watch {
namespace {

using Message = nlohmann::json;

/// The site and its callers, each once, so that recursion makes no new finding.
std::string key_of(const Stack& stack) {
  std::string key;
  for (const Frame* frame = site_of(stack); frame != nullptr && frame != std::to_address(stack.end()); ++frame) {
    const std::string place = frame->line != 0 ? fmt::format("<{}:{}>", frame->file, frame->line)
                                               : fmt::format("<{}+{}>", frame->module, frame->offset);
    if (!key.contains(place)) key += place;
  }
  return key;
}

/// Libraries keep a default context, its queue and a cache of programs until the process ends, and their users can do
/// nothing about it.
bool is_kept_by_a_library(const Finding& leak, uint64_t count) {
  constexpr uint64_t few = 8;
  constexpr std::array lasting{Kind::context, Kind::queue, Kind::program, Kind::kernel};
  if (leak.rule != Rule::no_leak || count > few || leak.stack.empty() || leak.owned > 1) return false;
  const auto maker =
      leak.stack | std::views::take_while([&](const Frame& frame) { return frame.module == leak.stack[0].module; });
  return leak.stack[0].module.contains(".so") && std::ranges::none_of(maker, &Frame::is_own) &&
         std::ranges::any_of(lasting, [&](Kind kind) { return info(kind).noun == leak.kind; });
}

}  // namespace

void Collector::feed(std::string_view lines) {
  for (const auto line : lines | std::views::split('\n')) {
    try {
      if (!line.empty()) take(Message::parse(line));
    } catch (const Message::exception&) {  // NOLINT(bugprone-empty-catch): its process was killed while writing it.
    }
  }
}

void Collector::add(Finding finding) {
  const uint64_t count = std::exchange(finding.count, 0);
  const auto folded_into = fold(std::move(finding));
  (folded_into ? findings_[*folded_into].count : suppressed_) += count;
}

Finding Collector::finding_at(std::string_view site, const Process& process) {
  Finding finding;
  finding.program = process.program;
  finding.pid = process.pid;
  try {
    const Message json = Message::parse(site);
    finding.call = json.at("call");
    finding.stack = stack_of(json.at("frames"));
  } catch (const Message::exception&) {  // NOLINT(bugprone-empty-catch): the ledger had no room for it.
  }
  return finding;
}

void Collector::add_history(Finding& leak, std::string_view sample) {
  try {
    const Message json = Message::parse(sample);
    leak.owned = json.at("owned");
    leak.history = history_of(json.at("history"));
  } catch (const Message::exception&) {  // NOLINT(bugprone-empty-catch): none was taken, or the ledger had no room.
  }
}

void Collector::take(const Message& line) {
  const std::string id = line.at("process");
  const auto [known, is_new] = process_by_id_.try_emplace(id, processes_.size());
  if (is_new) processes_.emplace_back().id = id;
  Process& process = processes_[known->second];
  const std::string is = line.at("is");
  if (is == "start") {
    process.pid = line.at("pid");
    process.program = line.at("program");
  } else if (is == "end") {
    process.ended = true;
  } else if (is == "unchecked") {
    process.unchecked = line.at("why");
  } else if (is == "cut") {
    process.cut_cause = line.at("cause");
    process.cut_at = line.at("at");
  } else if (is == "driver") {
    const Version version = parse_version(line.at("opencl").get<std::string>()).value_or(Version{});
    process.driver = {
        line.at("platform"), line.at("platform_version"), line.at("device"), line.at("version"), {version, {}}};
  } else if (is == "finding" || is == "repeat") {
    // One thread's repeat may be written before another's first report.
    Source& source = sources_[{id, line.at("number")}];
    const auto total = [&]() -> uint64_t& {
      return source.folded_into ? findings_[*source.folded_into].count : suppressed_;
    };
    auto finding = is == "finding" && !source.is_known ? finding_of(line, process) : std::nullopt;
    total() -= source.count;
    source.is_known |= finding.has_value();
    if (finding) source.folded_into = fold(std::move(*finding));
    source.count = std::max<uint64_t>(source.count, line.at("count"));
    total() += source.count;
  }
}

std::optional<Finding> Collector::finding_of(const Message& line, const Process& process) {
  const auto rule = find_rule(line.at("rule").get<std::string>());
  if (!rule) return std::nullopt;
  Finding finding{.rule = *rule,
                  .verdict = std::clamp(line.at("premise").get<Verdict>(), info(*rule).strongest, Verdict::note),
                  .call = line.at("call"),
                  .message = line.at("message"),
                  .kind = line.at("kind"),
                  .handle = line.at("handle"),
                  .program = process.program,
                  .pid = process.pid,
                  .stack = stack_of(line.at("stack")),
                  .created = stack_of(line.at("created")),
                  .released = stack_of(line.at("released")),
                  .related_label = line.at("related_label"),
                  .related = stack_of(line.at("related")),
                  .bytes = line.at("bytes"),
                  .owned = line.at("owned"),
                  .history = history_of(line.at("history"))};
  if (line.at("with_its_context") == true && is_kept_by_a_library(finding, line.at("count"))) {
    finding.verdict = Verdict::note;
    finding.message += "; a library may keep it on purpose";
  }
  return finding;
}

std::optional<size_t> Collector::fold(Finding finding) {
  if (suppressions_.cover(finding)) return std::nullopt;
  std::string key = fmt::format("{} {} {} {} {} {}", info(finding.rule).id, to_string(finding.verdict), finding.call,
                                finding.kind, key_of(finding.stack), key_of(finding.created));
  // Objects from one site may be leaked by different retains.
  if (finding.rule == Rule::no_leak) {
    for (const Step& step : finding.history) key += ' ' + key_of(step.stack);
  }
  const auto [known, is_new] = finding_by_key_.try_emplace(key, findings_.size());
  if (is_new) {
    findings_.push_back(std::move(finding));
  } else {
    findings_[known->second].bytes += finding.bytes;
  }
  return known->second;
}

std::vector<Step> Collector::history_of(const Message& steps) {
  std::vector<Step> history;
  for (const Message& step : steps) history.push_back({step.at(0), stack_of(step.at(1))});
  return history;
}

Stack Collector::stack_of(const Message& addresses) {
  Stack stack;
  for (const Message& address : addresses) {
    if (address.size() == 3) {
      stack.push_back({address.at(2), address.at(0), address.at(1), "", 0});
      continue;
    }
    const Stack& frames = symbols_.at(address.at(0), address.at(1));
    stack.insert(stack.end(), frames.begin(), frames.end());
    if (stack.back().function == "main") break;
  }
  return stack;
}

}  // namespace cllife::watch

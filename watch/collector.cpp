#include "watch/collector.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace cllife::watch {
namespace {

using Json = nlohmann::json;

std::string key_of(const Stack& stack) {
  const Frame* site = site_of(stack);
  if (site == nullptr) return "";
  return site->line != 0 ? fmt::format("{}:{}", site->file, site->line)
                         : fmt::format("{}+{}", site->module, site->offset);
}

}  // namespace

void Collector::feed(std::string_view text) {
  unfinished_ += text;
  size_t start = 0;
  for (size_t end = 0; (end = unfinished_.find('\n', start)) != std::string::npos; start = end + 1) {
    try {
      take(Json::parse(std::string_view(unfinished_).substr(start, end - start)));
    } catch (const Json::exception&) {  // NOLINT(bugprone-empty-catch): its process was killed while writing it.
    }
  }
  unfinished_.erase(0, start);
}

void Collector::take(const Json& line) {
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
    total() -= source.count;
    if (is == "finding") source.folded_into = fold(line, process);
    source.count = std::max<uint64_t>(source.count, line.at("count"));
    total() += source.count;
  }
}

std::optional<size_t> Collector::fold(const Json& line, const Process& process) {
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
                  .related = stack_of(line.at("related"))};
  // The layer keeps whole stacks only for a line's first calls. Later ones share the fate of those.
  const auto innermost = [&](const char* stack) { return line.at(stack).empty() ? "" : line.at(stack)[0].dump(); };
  const std::string lines = fmt::format("{} {} {}", info(*rule).id, innermost("stack"), innermost("created"));
  const bool is_cut = line.at("stack").size() == 1 || line.at("created").size() == 1;
  const bool covered = suppressions_.cover(finding);
  if (!is_cut) always_suppressed_.try_emplace(lines, true).first->second &= covered;
  const auto earlier = always_suppressed_.find(lines);
  if (covered || (is_cut && earlier != always_suppressed_.end() && earlier->second)) return std::nullopt;
  const std::string key = fmt::format("{} {} {} {} {} {}", info(*rule).id, to_string(finding.verdict), finding.call,
                                      finding.kind, key_of(finding.stack), key_of(finding.created));
  const auto [known, is_new] = finding_by_key_.try_emplace(key, findings_.size());
  if (is_new) findings_.push_back(std::move(finding));
  return known->second;
}

Stack Collector::stack_of(const Json& addresses) {
  Stack stack;
  for (const Json& address : addresses) {
    const Stack& frames = symbols_.at(address.at(0), address.at(1));
    stack.insert(stack.end(), frames.begin(), frames.end());
    if (stack.back().function == "main") break;
  }
  return stack;
}

}  // namespace cllife::watch

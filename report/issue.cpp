#include <fmt/format.h>

#include <set>

#include "model/text.hpp"
#include "oracle/explain.hpp"
#include "report/documents.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

std::string sequence_diagram(const Reproducer& item) {
  constexpr size_t most_lines = 80;
  const Trace& trace = item.trace;
  const Explainer say(trace);
  std::set<uint32_t> threads{0};
  std::string lines;
  // It goes on to the last moment of the evidence that was seen.
  const History history(trace);
  Stamp last = item.finding.stamp;
  for (const Evidence& fact : item.finding.evidence) {
    const Stamp seen = fact.right.of == Term::Of::moment ? history.stamp({fact.right.op, fact.right.stage}) : last;
    if (seen != Stamp::never) last = std::max(last, seen);
  }
  const size_t end = std::min<size_t>(size_t{index(last)} + 1, trace.records.size());
  for (size_t position = end > most_lines ? end - most_lines : 0; position < end; ++position) {
    const Record& record = trace.records[position];
    const Op& op = trace[record.op];
    const auto line = [&](std::string_view form, const std::string& text) {
      threads.insert(record.thread);
      lines += fmt::format("    {}: {}\n", fmt::format(fmt::runtime(form), record.thread), escape::mermaid(text));
    };
    if (record.tag == Tag::call && op.call == Call::await) line("Note over T{}", "waits for " + say.name(op.args[0]));
    if (record.tag == Tag::call && (!op.is(Effect::host) || op.call == Call::poll)) {
      line("T{}->>D", (op.kind() == Kind::none ? "" : say.name(record.op) + " = ") + say.call(record.op));
    }
    if (record.tag == Tag::ret &&
        (record.code != 0 || (op.blocks() && op.call != Call::await) || op.call == Call::status)) {
      line("D-->>T{}", record.code == 0 && op.call == Call::status ? status_name(static_cast<int32_t>(record.value))
                                                                   : error_name(record.code));
    }
    if (record.tag == Tag::callback) {
      line("D-)T{}", say.moment(began(record.op)) +
                         (record.intent == Intent::event_status ? " with " + status_name(record.code) : ""));
    }
  }
  std::string text = "sequenceDiagram\n    participant T0 as main thread\n    participant D as driver\n";
  for (uint32_t thread : threads | std::views::drop(1))
    text += fmt::format("    participant T{0} as thread {0}\n", thread);
  return text + lines + fmt::format("    Note over T0,D: {}\n", escape::mermaid(item.finding.observed));
}

std::string text_block(std::string_view text) {
  std::string lines;
  for (auto line : text | std::views::split('\n')) lines += escape::line(std::string_view(line)) + '\n';
  return escape::fenced("text", lines.substr(0, lines.find_last_not_of('\n') + 1));
}

/// A finding from before stacks were kept has only the frames of its trace.
std::string stacks_and_output(const Bucket& entry) {
  const auto& [stacks, output] = entry.diagnostics;
  std::string text = stacks.empty() ? fmt::format("{}", fmt::join(entry.item.trace.frames, "\n")) : "";
  for (const auto& [what, frames] : stacks) {
    text += what + ":\n";
    for (const auto& [depth, frame] : frames | std::views::enumerate)
      text += fmt::format("  #{} {}\n", depth, to_text(frame));
  }
  return (text.empty() ? "" : "\n## Stacks\n\n" + text_block(text)) +
         (output.empty() ? "" : "\n## The end of the driver's output\n\n" + text_block(output));
}

}  // namespace

std::string to_issue(const Bucket& entry) {
  using escape::markdown;
  const Reproducer& item = entry.item;
  const Finding& finding = item.finding;
  const Driver& driver = item.trace.driver;
  const RuleInfo& rule = info(finding.rule);
  std::string reasons;
  for (const Reason& reason : finding.reasons) {
    reasons += fmt::format("1. {}{}\n", markdown(reason.text),
                           reason.basis.empty() ? "" : " (" + markdown(reason.basis) + ")");
  }
  constexpr std::array caveats{"a stated rule is broken, or a legal program crashed",
                               "it rests on an inference, a deadline or a terminated command, as the chain shows",
                               "the specification leaves this open", "this proves nothing"};
  const std::string_view caveat = caveats.at(static_cast<size_t>(finding.verdict));
  return fmt::format(R"(# {}

| | |
|---|---|
| Platform | {} ({}) |
| Device | {} |
| Driver version | {} |
| Verdict | {}: {} |
| Rate | {} fresh processes{} |
| Signature | {} |

**Expected:** {}.

**Observed:** {}.

## Why

{}
Rule `{}`: {} See [{}]({}).
{}
## What happened

{}
## Reproducer

It exits 1 where the fault shows, 0 where it does not, 77 where a feature is missing, and 2 where set-up fails.

{}
<details><summary>The same program for cllife, to which the line numbers above refer</summary>

{}
</details>
)",
                     markdown(entry.title), markdown(driver.platform), markdown(driver.platform_version),
                     markdown(driver.device), markdown(driver.version), to_string(finding.verdict), caveat,
                     fmt::format("{} of {}", item.hits, item.runs),
                     item.flaky() ? "; flaky, so each process repeats the program" : "", markdown(entry.signature),
                     markdown(finding.expected), markdown(finding.observed), reasons, rule.id, markdown(rule.summary),
                     markdown(rule.source), specification_url(finding.rule), stacks_and_output(entry),
                     escape::fenced("mermaid", sequence_diagram(item)), escape::fenced("c", to_c(item)),
                     escape::fenced("text", to_text(item.plan.written())));
}

}  // namespace cllife

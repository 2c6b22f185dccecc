#include <fmt/format.h>

#include <set>

#include "model/text.hpp"
#include "oracle/explain.hpp"
#include "report/documents.hpp"
#include "report/story.hpp"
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

std::string stacks_and_output(const Bucket& bucket) {
  const std::string& output = bucket.diagnostics.output;
  const std::string text = stacks_of(bucket);
  return (text.empty() ? "" : "\n## Stacks\n\n" + text_block(text)) +
         (output.empty() ? "" : "\n## The end of the driver's output\n\n" + text_block(output));
}

std::string grounds(const Finding& finding, const Story& story) {
  using escape::markdown;
  std::string text;
  for (const Citation& citation : story.citations)
    text += fmt::format("- [{}]({}): {}\n", markdown(citation.section), citation.url, markdown(citation.says));
  if (has_a_chain(finding)) {
    text += "\nStep by step:\n\n";
    for (const auto& [words, basis] : finding.reasons)
      text += fmt::format("1. {}{}\n", markdown(words), basis.empty() ? "" : " (" + markdown(basis) + ")");
  }
  if (!story.answers.empty()) text += "\nThis is a suspect and not a violation, since a vendor could answer:\n\n";
  for (const std::string& answer : story.answers) text += fmt::format("- {}\n", markdown(answer));
  return text;
}

std::string fold(std::string_view label, std::string_view contents) {
  return fmt::format("\n<details><summary>{}</summary>\n\n{}\n</details>\n", label, contents);
}

}  // namespace

std::string to_issue(const Bucket& bucket) {
  using escape::fenced;
  using escape::markdown;
  const Reproducer& item = bucket.item;
  const Finding& finding = item.finding;
  const Driver& driver = item.trace.driver;
  const Story story = story_of(item);
  return fmt::format(R"(# {}

{}

**Expected:** {}

**Observed:** {}

{}
{}

| | |
|---|---|
| Platform | {} ({}) |
| Device | {} |
| Driver version | {} |
| Verdict | {}, under the rule `{}` |
| Rate | {} of {} fresh processes |
| Signature | {} |
{}
## What the specification says

{}
## Reproducer

`cc repro.c -lOpenCL -pthread && ./a.out` exits 1 where the fault shows, 0 where it does not, 77 where a feature is
missing, and 2 where set-up fails.
{}{}{})",
                     markdown(bucket.title), markdown(story.does), markdown(story.expected), markdown(story.observed),
                     fenced("c", to_excerpt(item)), markdown(story.conditions), markdown(driver.platform),
                     markdown(driver.platform_version), markdown(driver.device), markdown(driver.version),
                     to_string(finding.verdict), info(finding.rule).id, item.hits, item.runs,
                     markdown(bucket.signature), stacks_and_output(bucket), grounds(finding, story),
                     fold("repro.c", fenced("c", to_c(item))),
                     fold("repro.life, the same program for cllife", fenced("text", to_text(item.plan.written()))),
                     fold("The calls and callbacks as they happened", fenced("mermaid", sequence_diagram(item))));
}

}  // namespace cllife

#include <fmt/format.h>

#include <cmath>

#include "report/documents.hpp"
#include "report/story.hpp"
#include "report/terminal.hpp"
#include "support/escape.hpp"

namespace cllife {
namespace {

using escape::markup;

constexpr std::string_view style = R"(
:root { color-scheme: light dark; --ink: #1c2330; --soft: #5d6878; --line: #d7dce4; --paper: #fff; --wash: #f4f6f9;
        --red: #c0272d; --amber: #9a6200; --blue: #2f6fce; --green: #2c7d4f; }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ef; --soft: #9aa5b5; --line: #39414e; --paper: #15191f;
        --wash: #1e242d; --red: #ff7b7b; --amber: #e8b04c; --blue: #74a9f5; --green: #67c790; } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper); max-width: 1100px;
       margin: 0 auto; padding: 1rem 1.5rem 4rem; overflow-wrap: anywhere; }
a { color: var(--blue); } h2 { margin-top: 2.2rem; } small, .soft { color: var(--soft); }
table { border-collapse: collapse; width: 100%; } th, td { text-align: left; vertical-align: top; padding: .3rem .6rem;
        border-bottom: 1px solid var(--line); overflow-wrap: normal; } .number { text-align: right; }
pre { background: var(--wash); padding: .8rem; overflow-x: auto; border-radius: 6px; font-size: 13px; }
.finding { border: 1px solid var(--line); border-radius: 8px; padding: .5rem 1rem; margin: .5rem 0; }
summary { cursor: pointer; } .finding > summary small { display: block; margin-left: 1rem; } .lead { font-size: 1.2rem; }
.tiles, .charts { display: flex; flex-wrap: wrap; gap: .8rem; } .tiles div { background: var(--wash); border-radius: 8px;
        padding: .6rem 1rem; } .tiles b { display: block; font-size: 1.4rem; } .scroll { overflow-x: auto; }
.violation { color: var(--red); } .suspect { color: var(--amber); } .note, .inconclusive { color: var(--soft); }
.bar { background: var(--blue); height: .6rem; border-radius: 3px; margin-top: .45rem; }
svg text { fill: var(--ink); font-size: 11px; } svg polyline { fill: none; stroke: var(--blue); stroke-width: 2; }
svg .lane, svg .guide { stroke: var(--line); } rect.call { fill: var(--blue); stroke: var(--paper); }
rect.callback { fill: var(--amber); stroke: var(--paper); } svg text.callback { fill: var(--amber); }
rect.clean, svg text.clean { fill: var(--soft); } rect.life { fill: var(--green); }
line.offence { stroke: var(--red); stroke-width: 2; stroke-dasharray: 4 3; } svg text.offence { fill: var(--red); font-weight: 600; }
)";

std::string code_block(std::string_view code) {
  std::string text;
  for (const auto line : code.substr(0, code.find_last_not_of('\n') + 1) | std::views::split('\n'))
    text += markup(std::string_view(line)) + "\n";
  return text.empty() ? text : "<pre>" + text + "</pre>";
}

std::string grounds_as_html(const Finding& finding, const Story& story) {
  std::string text = "<ul>";
  for (const auto& [section, url, says] : story.citations)
    text += fmt::format(R"(<li><a href="{}">{}</a>: {})", url, markup(section), markup(says));
  for (const std::string& answer : story.answers) text += "<li>A vendor could answer: " + markup(answer);
  text += "</ul>";
  if (!has_a_chain(finding)) return text;
  text += "<ol>";
  for (const Reason& reason : finding.reasons)
    text += fmt::format("<li>{} <small>{}</small>", markup(reason.text), markup(reason.basis));
  return text + "</ol>";
}

std::string sighting(const Bucket& bucket) {
  return fmt::format(R"(<p id="{0}">{1}: {2}; sightings: {3}{4}. <a href="findings/{0}/issue.md">issue.md</a> ·
<a href="findings/{0}/repro.c">repro.c</a> · <a href="findings/{0}/trace.jsonl">trace.jsonl</a></p>)",
                     markup(bucket.name), markup(bucket.item.trace.driver.title()), rate_of(bucket.item),
                     bucket.occurrences, bucket.known.empty() ? "" : "; known as " + markup(bucket.known));
}

/// One signature. Where campaigns were merged, each driver that shows it has a line.
std::string finding_fold(std::span<const Bucket* const> alike, bool open) {
  const Bucket& bucket = *alike.front();
  const Story story = story_of(bucket.item);
  std::string sightings;
  for (const Bucket* one : alike) sightings += sighting(*one);
  return fmt::format(
      R"(<details class="finding"{0}><summary><span class="{1}">{1}</span> <b>{2}</b><small>{3} · {4}</small></summary>
<p>{5}</p><p><b>Expected:</b> {6}<br><b>Observed:</b> {7}</p>{8}<p class="soft">{9}</p>{10}{11}
<details><summary>Timeline</summary><div class="scroll">{12}</div>
<p><small>Blue: calls. Amber: callbacks. Grey: clean-up. Green: while an object is owned. Red: the fault.</small></p></details>
{13}</details>
)",
      open ? " open" : "", to_string(bucket.item.finding.verdict), markup(bucket.title), markup(bucket.name),
      markup(bucket.signature), markup(story.does), markup(story.expected), markup(story.observed),
      code_block(to_excerpt(bucket.item)), markup(story.conditions), code_block(stacks_of(bucket)),
      grounds_as_html(bucket.item.finding, story), to_timeline(bucket.item), sightings);
}

std::string findings(const Summary& summary) {
  const auto same = [](const Bucket* a, const Bucket* b) { return a->signature == b->signature; };
  std::string text;
  for (const auto& [heading, fails, buckets] : summary.groups()) {
    text += fmt::format("<h2>{} ({})</h2>\n", heading, buckets.size());
    for (const auto alike : buckets | std::views::chunk_by(same))
      text += finding_fold(alike, fails && buckets.size() == 1);
  }
  return text;
}

template <typename Value>
std::string chart(std::string_view title, const std::vector<Sample>& samples, Value Sample::* member) {
  if (samples.empty()) return "";
  const double seconds = std::max(samples.back().seconds, 1.0);
  const Value most = std::ranges::max(samples, {}, member).*member;
  std::string points = "10,130";
  for (const Sample& sample : samples) {
    points += fmt::format(" {:.1f},{:.1f}", 10 + 320 * sample.seconds / seconds,
                          130 - 105 * static_cast<double>(sample.*member) / std::max(static_cast<double>(most), 1.0));
  }
  return fmt::format(
      R"(<svg class="chart" role="img" aria-label="{0}" width="345" height="150"><text x="10" y="14">{0}: {1}</text>)"
      R"(<line class="lane" x1="10" x2="330" y1="130" y2="130"/><polyline points="{2}"/>)"
      R"(<text x="10" y="145">0 s</text><text x="330" y="145" text-anchor="end">{3:.0f} s</text></svg>)",
      title, fmt::group_digits(most), points, seconds);
}

std::string rules_table(const Summary& summary) {
  const double most = std::log(2.0 + static_cast<double>(std::ranges::max(summary.totals.tested)));
  std::string rows;
  for (const RuleInfo& rule : all_rules()) {
    if (rule.group != RuleGroup::driver) continue;
    const uint64_t count = summary.totals.tested[static_cast<size_t>(rule.rule)];
    rows += fmt::format(
        R"(<tr><td title="{}">{}<td class="number">{}<td style="width:45%"><div class="bar" style="width:{:.0f}%"></div>)"
        "\n",
        markup(rule.summary), rule.id, fmt::group_digits(count),
        100 * std::log(1.0 + static_cast<double>(count)) / most);
  }
  return R"(<table id="rules"><tr><th>Rule<th class="number">Chances to break it<th>On a logarithmic scale)" + rows +
         "</table>";
}

std::string coverage_table(const Totals& totals) {
  // gcc's instrumentation tells only of the edges that are reached.
  const bool knows_all = std::ranges::any_of(totals.edges_by_file | std::views::values,
                                             [](const auto& edges) { return edges.first != edges.second; });
  std::string rows;
  for (const auto& [file, edges] : totals.edges_by_file) {
    const auto [reached, all] = edges;
    rows += fmt::format(R"(<tr><td>{}<td class="number">{})", markup(file), reached);
    if (knows_all)
      rows += fmt::format(R"( of {}<td style="width:30%"><div class="bar" style="width:{}%"></div>)", all,
                          100 * uint64_t{reached} / std::max(all, 1U));
    rows += '\n';
  }
  if (rows.empty()) return "";
  return R"(<h2>Coverage of the driver</h2><table id="coverage"><tr><th>File<th class="number">Edges reached)" + rows +
         "</table>";
}

std::string known_list(const Summary& summary) {
  std::string items;
  for (const KnownStatus& bug : summary.known) {
    const std::string link =
        bug.link.starts_with("https://") ? fmt::format(R"(<a href="{0}">{0}</a>)", markup(bug.link)) : markup(bug.link);
    items += fmt::format("<li>{}: {} {} {}", markup(bug.id), markup(bug.title), link,
                         bug.reproduces ? "" : "<b>perhaps fixed</b>");
  }
  return items.empty() ? ""
                       : fmt::format(
                             "<h2>The list of known bugs</h2><details><summary>{} apply to this "
                             "driver</summary><ul>{}</ul></details>",
                             summary.known.size(), items);
}

}  // namespace

std::string html_page(std::string_view title, std::string_view body) {
  return fmt::format(R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style><h1>{0}</h1>
{2}
</html>
)",
                     markup(title), style, body);
}

std::string to_html(const Summary& summary) {
  const Totals& totals = summary.totals;
  const bool red = std::ranges::any_of(summary.buckets, &Bucket::is_new);
  std::string body = fmt::format(
      R"(<p class="lead {}"><b>{}</b></p><p class="soft">{} · {} · seed {}</p><div class="tiles">)",
      red                          ? "violation"
      : summary.too_little.empty() ? ""
                                   : "suspect",
      markup(summary.headline()), markup(summary.driver.device), markup(summary.driver.platform_version), summary.seed);
  const auto tile = [&](uint64_t number, std::string_view label) {
    body += fmt::format("<div><b>{}</b>{}</div>", fmt::group_digits(number), label);
  };
  tile(static_cast<uint64_t>(std::llround(totals.seconds)), "seconds");
  tile(totals.executions, "programs");
  tile(totals.calls, "calls");
  tile(totals.states, "states");
  tile(totals.notes, "notes");
  tile(totals.inconclusive, "inconclusive");
  body += "</div>";
  body += findings(summary) + known_list(summary);
  body += "<h2>Progress</h2><div class=\"charts\">" + chart("Programs", totals.progress, &Sample::executions) +
          chart("States", totals.progress, &Sample::states) + chart("Findings", totals.progress, &Sample::findings) +
          (totals.edges != 0 ? chart("Edges of the driver", totals.progress, &Sample::edges) : "") + "</div>";
  body += "<h2>How hard each rule was tested</h2>" + rules_table(summary);
  body += coverage_table(totals);
  body += "<h2>Functions that were never called</h2><ul>";
  for (const auto& [function, why] : never_called(summary))
    body += fmt::format("<li>{} <small>{}</small>", function, why);
  body += "</ul>";
  std::string skipped;
  for (const auto& [call, lack] : skipped_calls(summary.driver.support))
    skipped += fmt::format("<li>{} <small>needs {}</small>", call, lack);
  if (!skipped.empty()) body += "<h2>Skipped, since the driver lacks it</h2><ul>" + skipped + "</ul>";
  return html_page("cllife on " + summary.drivers(), body);
}

}  // namespace cllife

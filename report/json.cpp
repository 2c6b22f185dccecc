#include "support/json.hpp"
#include <fmt/format.h>

#include <set>

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/documents.hpp"
#include "report/terminal.hpp"

namespace cllife {
namespace {

using Json = nlohmann::ordered_json;

template <typename Read>
void read_json(std::string_view text, const Read& read) {
  try {
    read(Json::parse(text));
  } catch (const Json::exception& error) {
    throw InputError(error.what());
  }
}

Json brief(const Entry& entry) {
  const Case& item = entry.item;
  return {{"name", entry.name},
          {"rule", info(item.finding.rule).id},
          {"verdict", to_string(item.finding.verdict)},
          {"driver", item.trace.driver.title()},
          {"calls", calls_of(item)},
          {"reproduced", {item.hits, item.runs}},
          {"flaky", item.flaky()},
          {"new", entry.is_new()},
          {"known", entry.known.empty() ? Json() : Json(entry.known)},
          {"perhaps_fixed", entry.perhaps_fixed},
          {"symptom", item.finding.symptom},
          {"sightings", entry.sightings},
          {"found_at", entry.found_at},
          {"minimized_in", entry.minimized_in}};
}

}  // namespace

std::vector<std::pair<std::string, std::string>> skipped_calls(Support support) {
  std::vector<std::pair<std::string, std::string>> skipped;
  const auto consider = [&](std::string name, Support needs) {
    if (support.covers(needs) || name.empty() ||
        std::ranges::count(skipped, name, &decltype(skipped)::value_type::first) != 0)
      return;
    skipped.emplace_back(std::move(name), describe_lack(support, needs));
  };
  for (const CallInfo& row : call_table) {
    const bool plain =
        !row.is(Trait::query) && !row.refused() && row.call != Call::set_image && row.call != Call::set_sampler;
    consider(plain && !row.is(Trait::host) ? function_name(row.call, Kind::none) : std::string(row.verb), row.needs);
    for (Option option : row.options) consider("option " + std::string(info(option).word), info(option).needs);
  }
  return skipped;
}

std::string to_json(const Entry& entry) {
  const Case& item = entry.item;
  Json json = brief(entry);
  json["expected"] = item.finding.expected;
  json["observed"] = item.finding.observed;
  for (const Reason& reason : item.finding.reasons)
    json["reasons"].push_back({{"text", reason.text}, {"basis", reason.basis}});
  json["specification"] = specification_url(item.finding.rule);
  json["frames"] = item.trace.frames;
  json["race"] = item.race;
  json["needs_poison"] = item.needs_poison;
  json["needs_host_first"] = item.needs_host_first;
  json["shapes"] = Json::array();
  for (const Program& shape : item.shapes) json["shapes"].push_back(to_text(shape));
  return json_file(json);
}

void from_json(std::string_view text, Entry& entry) {
  read_json(text, [&](const Json& json) {
    Case& item = entry.item;
    entry.known = json.at("known").is_null() ? "" : json.at("known").get<std::string>();
    json.at("perhaps_fixed").get_to(entry.perhaps_fixed);
    json.at("sightings").get_to(entry.sightings);
    json.at("found_at").get_to(entry.found_at);
    json.at("minimized_in").get_to(entry.minimized_in);
    json.at("reproduced").at(0).get_to(item.hits);
    json.at("reproduced").at(1).get_to(item.runs);
    json.at("race").get_to(item.race);
    json.at("needs_poison").get_to(item.needs_poison);
    json.at("needs_host_first").get_to(item.needs_host_first);
    for (const Json& shape : json.at("shapes")) item.shapes.push_back(parse_program(shape.get<std::string>()));

    Finding& finding = item.finding;
    const auto rule = find_rule(json.at("rule").get<std::string>());
    if (!rule) throw InputError("the rule is unknown");
    finding.rule = *rule;
    finding.verdict = Verdict::inconclusive;
    for (Verdict verdict : {Verdict::violation, Verdict::suspect, Verdict::note}) {
      if (json.at("verdict") == to_string(verdict)) finding.verdict = verdict;
    }
    json.at("symptom").get_to(finding.symptom);
    json.at("expected").get_to(finding.expected);
    json.at("observed").get_to(finding.observed);
    for (const Json& reason : json.at("reasons")) finding.reasons.push_back({reason.at("text"), reason.at("basis")});
  });
}

std::string Summary::drivers() const {
  std::set<std::string> names{driver.title()};
  for (const Source& source : totals.sources) names.insert(source.driver);
  return fmt::format("{}", fmt::join(names, ", "));
}

std::string to_json(const Summary& summary) {
  const Totals& totals = summary.totals;
  const Driver& driver = summary.driver;
  Json json{{"driver", summary.drivers()},
            {"device", driver.device},
            {"opencl", to_string(driver.support.version)},
            {"seed", summary.seed},
            {"executions", totals.executions},
            {"calls", totals.calls},
            {"seconds", totals.seconds},
            {"states", totals.states},
            {"restarts", totals.restarts},
            {"notes", totals.notes},
            {"inconclusive", totals.inconclusive},
            {"cross_checked", totals.cross_checked},
            {"searching", totals.searching},
            {"findings", Json::array()},
            {"known", Json::array()},
            {"skipped", Json::object()}};
  for (const Entry& entry : summary.entries) json["findings"].push_back(brief(entry));
  for (const KnownStatus& bug : summary.known) {
    json["known"].push_back({{"id", bug.id},
                             {"title", bug.title},
                             {"link", bug.link},
                             {"perhaps_fixed", !bug.reproduces},
                             {"sightings", bug.sightings}});
  }
  for (const auto& [call, lack] : skipped_calls(driver.support)) json["skipped"][call] = lack;
  for (const RuleInfo& rule : all_rules()) {
    if (rule.group == RuleGroup::driver)
      json["tested"][std::string(rule.id)] = totals.tested[static_cast<size_t>(rule.rule)];
  }
  json["progress"] = Json::array();
  for (const Sample& sample : totals.progress) {
    json["progress"].push_back({{"seconds", sample.seconds},
                                {"executions", sample.executions},
                                {"states", sample.states},
                                {"findings", sample.findings}});
  }
  json["sources"] = Json::array();
  for (const auto& [name, calls, seconds] : totals.sources)
    json["sources"].push_back({{"driver", name}, {"calls", calls}, {"seconds", seconds}});
  return json_file(json);
}

Totals totals_from_json(std::string_view text) {
  Totals totals;
  read_json(text, [&](const Json& json) {
    totals = {json.at("executions"),   json.at("calls"),         json.at("seconds"),
              json.at("states"),       json.at("restarts"),      json.at("notes"),
              json.at("inconclusive"), json.at("cross_checked"), json.at("searching")};
    for (const auto& [id, count] : json.at("tested").items()) {
      if (const auto rule = find_rule(id)) totals.tested[static_cast<size_t>(*rule)] = count;
    }
    for (const Json& sample : json.at("progress")) {
      totals.progress.push_back(
          {sample.at("seconds"), sample.at("executions"), sample.at("states"), sample.at("findings")});
    }
    for (const Json& source : json.at("sources"))
      totals.sources.push_back({source.at("driver"), source.at("calls"), source.at("seconds")});
  });
  return totals;
}

}  // namespace cllife

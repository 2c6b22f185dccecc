#include "support/json.hpp"

#include "model/error.hpp"
#include "model/text.hpp"
#include "report/documents.hpp"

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

void write_counters(Json& json, const Counters& counters) {
  Counters::each([&](const char* name, auto member) { json[name] = counters.*member; });
  json["functions"] = counters.functions;
  for (const RuleInfo& rule : all_rules()) {
    if (rule.group == RuleGroup::driver)
      json["tested"][std::string(rule.id)] = counters.tested[static_cast<size_t>(rule.rule)];
  }
}

void read_counters(const Json& json, Counters& counters) {
  Counters::each([&](const char* name, auto member) { json.at(name).get_to(counters.*member); });
  counters.functions = json.value("functions", counters.functions);
  for (const auto& [id, count] : json.at("tested").items()) {
    if (const auto rule = find_rule(id)) counters.tested[static_cast<size_t>(*rule)] = count;
  }
}

Json brief(const Bucket& bucket) {
  const Reproducer& item = bucket.item;
  return {{"name", bucket.name},
          {"title", bucket.title},
          {"signature", bucket.signature},
          {"rule", info(item.finding.rule).id},
          {"verdict", to_string(item.finding.verdict)},
          {"driver", item.trace.driver.title()},
          {"calls", calls_of(item)},
          {"reproduced", {item.hits, item.runs}},
          {"flaky", item.flaky()},
          {"new", bucket.is_new()},
          {"known", bucket.known.empty() ? Json() : Json(bucket.known)},
          {"perhaps_fixed", bucket.perhaps_fixed},
          {"symptom", item.finding.symptom},
          {"sightings", bucket.occurrences},
          {"found_at", bucket.found_at},
          {"minimized_in", bucket.minimized_in}};
}

}  // namespace

std::string to_json(const Bucket& bucket) {
  const Reproducer& item = bucket.item;
  Json json = brief(bucket);
  json["expected"] = item.finding.expected;
  json["observed"] = item.finding.observed;
  for (const Reason& reason : item.finding.reasons)
    json["reasons"].push_back({{"text", reason.text}, {"basis", reason.basis}});
  json["specification"] = specification_url(item.finding.rule);
  json["frames"] = item.trace.frames;
  json["stacks"] = Json::array();
  for (const auto& [what, frames] : bucket.diagnostics.stacks) {
    Json& stack = json["stacks"].emplace_back(Json{{"what", what}, {"frames", Json::array()}});
    for (const auto& [function, file, line, module, offset] : frames) {
      stack["frames"].push_back(
          {{"function", function}, {"file", file}, {"line", line}, {"module", module}, {"offset", offset}});
    }
  }
  json["output"] = bucket.diagnostics.output;
  json["race"] = item.race;
  json["needs_poison"] = item.needs_poison;
  json["needs_host_first"] = item.plan.schedule() == Schedule::host_first;
  json["shapes"] = Json::array();
  for (const Program& shape : item.shapes) json["shapes"].push_back(to_text(shape));
  return json_file(json);
}

void from_json(std::string_view text, Bucket& bucket) {
  read_json(text, [&](const Json& json) {
    Reproducer& item = bucket.item;
    bucket.known = json.at("known").is_null() ? "" : json.at("known").get<std::string>();
    json.at("perhaps_fixed").get_to(bucket.perhaps_fixed);
    json.at("sightings").get_to(bucket.occurrences);
    json.at("found_at").get_to(bucket.found_at);
    json.at("minimized_in").get_to(bucket.minimized_in);
    json.at("reproduced").at(0).get_to(item.hits);
    json.at("reproduced").at(1).get_to(item.runs);
    json.at("race").get_to(item.race);
    json.at("needs_poison").get_to(item.needs_poison);
    // Before schedules were part of a program, only this told.
    if (json.at("needs_host_first").get<bool>()) item.plan.set_schedule(item.trace.schedule = Schedule::host_first);
    for (const Json& shape : json.at("shapes")) item.shapes.push_back(parse_program(shape.get<std::string>()));

    bucket.signature = json.value("signature", "");
    bucket.diagnostics.output = json.value("output", "");
    for (const Json& stack : json.value("stacks", Json::array())) {
      auto& frames = bucket.diagnostics.stacks.emplace_back(stack.at("what")).frames;
      for (const Json& frame : stack.at("frames"))
        frames.push_back(
            {frame.at("function"), frame.at("file"), frame.at("line"), frame.at("module"), frame.at("offset")});
    }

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

std::string to_json(const Summary& summary) {
  const Totals& totals = summary.totals;
  const Driver& driver = summary.driver;
  Json json{{"driver", summary.drivers()},
            {"device", driver.device},
            {"opencl", to_string(driver.support.version)},
            {"seed", summary.seed},
            {"too_little", summary.too_little.empty() ? Json() : Json(summary.too_little)},
            {"states", totals.states},
            {"edges", totals.edges},
            {"edges_by_file", totals.edges_by_file}};
  write_counters(json, totals);
  json["findings"] = json["known"] = Json::array();
  json["skipped"] = Json::object();
  for (const Bucket& bucket : summary.buckets)
    json["findings"].emplace_back(brief(bucket))["new_since_last_run"] = summary.is_new_since_last_run(bucket);
  for (const KnownStatus& bug : summary.known) {
    json["known"].push_back({{"id", bug.id},
                             {"title", bug.title},
                             {"link", bug.link},
                             {"perhaps_fixed", !bug.reproduces},
                             {"sightings", bug.occurrences}});
  }
  for (const auto& [call, lack] : skipped_calls(driver.support)) json["skipped"][call] = lack;
  for (const auto& [function, why] : never_called(summary)) json["never_called"][function] = why;
  json["progress"] = Json::array();
  for (const Sample& sample : totals.progress) {
    json["progress"].push_back({{"seconds", sample.seconds},
                                {"executions", sample.executions},
                                {"states", sample.states},
                                {"edges", sample.edges},
                                {"findings", sample.findings}});
  }
  json["runs"] = Json::array();
  for (const Run& run : totals.runs)
    write_counters(json["runs"].emplace_back(Json{{"id", run.id}, {"driver", run.driver}}), run);
  return json_file(json);
}

void from_json(std::string_view text, Summary& summary) {
  Totals& totals = summary.totals;
  read_json(text, [&](const Json& json) {
    if (const Json why = json.value("too_little", Json()); !why.is_null()) why.get_to(summary.too_little);
    json.at("states").get_to(totals.states);
    totals.edges = json.value("edges", 0U);
    totals.edges_by_file = json.value("edges_by_file", totals.edges_by_file);
    for (const Json& sample : json.at("progress")) {
      totals.progress.push_back({sample.at("seconds"), sample.at("executions"), sample.at("states"),
                                 sample.at("findings"), sample.value("edges", 0U)});
    }
    for (const Json& finding : json.value("findings", Json::array())) {
      if (!finding.value("perhaps_fixed", false)) totals.showed_before.insert(finding.at("name").get<std::string>());
    }
    for (const Json& saved : json.at("runs")) {
      Run run{{}, saved.at("id"), saved.at("driver")};
      read_counters(saved, run);
      totals.add(run);
    }
  });
}

}  // namespace cllife

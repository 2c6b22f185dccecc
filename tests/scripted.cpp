// Traces that are written by hand. helpers.hpp describes the scripts.

#include <absl/strings/str_split.h>

#include <regex>

#include "tests/helpers.hpp"

namespace cllife {
namespace {

/// Also by the name of an error or of an event's status.
int32_t number_in(const std::string& word) {
  if (!word.starts_with("CL_")) return word.empty() ? 0 : std::stoi(word);
  for (int32_t number = 3; number > -2000; --number) {
    if (error_name(number) == word || status_name(number) == word) return number;
  }
  throw std::invalid_argument("no such constant: " + word);
}

class Script {
 public:
  explicit Script(Trace& trace) : trace_(trace) { trace.names.resize(trace.ops.size()); }

  void take(const std::string& step) {
    static const std::regex form(R"((?:up to (\w+)|all|the rest)|(\w+)(?: (is entered|returns|runs|begins|ends))?)"
                                 R"((?: gives ([-\w]+))?(?: with ([-\w]+))?(?: on thread (\d+))?)");
    std::smatch parts;
    if (!std::regex_match(step, parts, form)) throw std::invalid_argument("no such step: " + step);
    if (parts[2].matched) return add(find(parts[2], parts[3] == "returns"), parts[3], parts[4], parts[5], parts[6]);
    const uint32_t end = parts[1].matched ? index(find(parts[1], false)) + 1 : index(trace_.ops.next_id());
    for (Id id : IdRange{entered_.empty() ? 0 : index(*entered_.rbegin()) + 1, end}) add(id, "", "", "", "");
  }

 private:
  Id find(const std::string& word, bool is_open) const {
    for (Id id : trace_.ids()) {
      const bool is_next = is_open ? open_.contains(id) : !entered_.contains(id);
      if (trace_.names[id] == word || (trace_.names[id].empty() && trace_[id].form().verb == word && is_next))
        return id;
    }
    throw std::invalid_argument("no such statement: " + word);
  }

  void add(Id id, const std::string& does, const std::string& value, const std::string& code,
           const std::string& thread) {
    const Op& op = trace_[id];
    const bool callback = does == "runs" || does == "begins" || does == "ends";
    const Id handled = callback ? op.args[op.is(Effect::command) ? 1 : 0] : op.kind() != Kind::none ? id : Id::none;
    const auto log = [&](Tag tag) -> Record& {
      return trace_.records.emplace_back(Record{.tag = tag,
                                                .intent = callback ? op.intent() : Intent::none,
                                                .thread = static_cast<uint32_t>(number_in(thread)),
                                                .op = id});
    };
    const auto log_with_result = [&](Tag tag) {
      Record& record = log(tag);
      record.code = number_in(code);
      record.value = value.empty() ? index(handled) + 1U : static_cast<uint64_t>(int64_t{number_in(value)});
    };
    if (does.empty() || does == "is entered") {
      log(Tag::call);
      entered_.insert(id);
      open_.insert(id);
    }
    if (does.empty() || does == "returns") {
      log_with_result(Tag::ret);
      open_.erase(id);
    }
    if (does == "runs" || does == "begins") log_with_result(Tag::callback);
    if (does == "runs" || does == "ends") log(Tag::callback_end);
  }

  Trace& trace_;
  std::set<Id> entered_;
  std::set<Id> open_;
};

}  // namespace

Trace scripted(std::string_view program, std::string_view script, Version version, Ending ending) {
  Trace trace;
  static_cast<Listing&>(trace) = parse_program(program);
  trace.driver = {"scripted", "", "", "1", Support::everything(version)};
  trace.ending = ending;
  Script steps(trace);
  const std::vector<std::string> parts = absl::StrSplit(std::string(script), ", ");
  for (const std::string& step : parts) steps.take(step);
  return trace;
}

}  // namespace cllife

// A trace is JSON Lines: a header, the operations, the records in the order of their stamps, and an ending.

#include <fmt/compile.h>
#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "model/error.hpp"
#include "model/payload.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

constexpr auto tag_words = std::to_array<std::string_view>({"", "call", "return", "callback", "callback_end", "data"});
constexpr auto check_words = std::to_array<std::string_view>({"contents", "untouched", "freed", "map_pointer"});
constexpr auto ending_words = std::to_array<std::string_view>({"complete", "abandoned", "crash", "hang", "cut"});
constexpr auto origin_words = std::to_array<std::string_view>({"program", "probe", "application"});
/// As in a program, but for `name`, which here is the statement's.
constexpr auto number_keys = std::to_array<std::string_view>({"size", "offset", "from", "index", "asks"});
static_assert(number_keys.size() == number_words.size());
constexpr size_t max_line = size_t{16} << 20;
constexpr size_t max_records = 200'000'000;

template <typename Enum>
std::string_view word(std::span<const std::string_view> words, Enum value) {
  return words[static_cast<size_t>(value)];
}

std::string dump(const nlohmann::ordered_json& json) {
  return json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string header_line(const Trace& trace) {
  const Driver& driver = trace.driver;
  std::vector<std::string_view> capabilities;
  for (Capability offered : driver.support.capabilities) capabilities.push_back(word(capability_names, offered));
  nlohmann::ordered_json json{{"cllife_trace", trace_format},
                              {"origin", word(origin_words, trace.origin)},
                              {"platform", driver.platform},
                              {"platform_version", driver.platform_version},
                              {"device", driver.device},
                              {"driver_version", driver.version},
                              {"opencl", to_string(driver.support.version)},
                              {"capabilities", capabilities},
                              {"command_buffer_revision", driver.support.revision},
                              {"devices", driver.support.devices},
                              {"root_device", trace.root_device}};
  if (!driver.positions.empty()) json["device_positions"] = driver.positions;
  if (trace.schedule != Schedule::any) json["schedule"] = to_text(trace.schedule);
  if (trace.question) json["question"] = info(*trace.question).id;
  return dump(json);
}

void append_op(fmt::memory_buffer& text, const Trace& trace, Id id) {
  const Op& op = trace[id];
  const auto out = std::back_inserter(text);
  const auto append_ids = [&](std::string_view key, std::span<const Id> ids) {
    if (ids.empty()) return;
    fmt::format_to(out, FMT_COMPILE(",\"{}\":[{}"), key, index(ids.front()));
    for (Id named : ids.subspan(1)) fmt::format_to(out, FMT_COMPILE(",{}"), index(named));
    text.push_back(']');
  };
  fmt::format_to(out, FMT_COMPILE("{{\"op\":{},\"do\":\"{}\""), index(id), op.form().verb);
  append_ids("args", op.operands());
  append_ids("after", op.waits);
  for (Option option : op.options) fmt::format_to(out, FMT_COMPILE(",\"{}\":true"), info(option).word);
  for (Number number : op.form().numbers) {
    if (op[number] != op.usual(number))
      fmt::format_to(out, FMT_COMPILE(",\"{}\":{}"), word(number_keys, number), op[number]);
  }
  if (op.spoil != Spoil::none) fmt::format_to(out, FMT_COMPILE(",\"refused\":\"{}\""), word(spoil_words, op.spoil));
  if (op.slot != op.form().slot) fmt::format_to(out, FMT_COMPILE(",\"slot\":{}"), op.slot);
  if (op.block != Id::none) fmt::format_to(out, FMT_COMPILE(",\"in\":{}"), index(op.block));
  if (op.line != 0) fmt::format_to(out, FMT_COMPILE(",\"line\":{}"), op.line);
  if (op.clean_up) fmt::format_to(out, ",\"clean_up\":true");
  if (index(id) < trace.names.size() && !trace.names[id].empty())
    fmt::format_to(out, ",\"name\":{}", dump(trace.names[id]));
  fmt::format_to(out, FMT_COMPILE("}}\n"));
}

void append_record(fmt::memory_buffer& text, const Record& record) {
  const auto out = std::back_inserter(text);
  fmt::format_to(out, FMT_COMPILE("{{\"{}\":{}"), word(tag_words, record.tag), index(record.op));
  if (record.thread != 0) fmt::format_to(out, FMT_COMPILE(",\"thread\":{}"), record.thread);
  if (record.intent != Intent::none)
    fmt::format_to(out, FMT_COMPILE(",\"intent\":\"{}\""), word(intent_names, record.intent));
  if (record.tag == Tag::data) fmt::format_to(out, FMT_COMPILE(",\"check\":\"{}\""), word(check_words, record.check));
  if (record.code != 0) fmt::format_to(out, FMT_COMPILE(",\"code\":{}"), record.code);
  if (record.value != 0) fmt::format_to(out, FMT_COMPILE(",\"value\":{}"), record.value);
  fmt::format_to(out, FMT_COMPILE("}}\n"));
}

class Reader {
 public:
  Trace read(std::istream& in) && {
    std::string pending;
    constexpr size_t chunk = size_t{1} << 18;
    while (in) {
      const size_t kept = pending.size();
      pending.resize(kept + chunk + simdjson::SIMDJSON_PADDING);
      in.read(&pending[kept], chunk);
      pending.resize(kept + static_cast<size_t>(in.gcount()));
      size_t start = 0;
      for (size_t end = 0; (end = pending.find('\n', std::max(start, kept))) != std::string::npos; start = end + 1) {
        take({&pending[start], end - start}, true);
      }
      pending.erase(0, start);
      if (pending.size() > max_line) refuse(fmt::format("a line is longer than the limit of {} bytes", max_line));
    }
    pending.reserve(pending.size() + simdjson::SIMDJSON_PADDING);
    take(pending, false);
    if (!started_) throw InputError("this is not a cllife trace: it has no header");
    if (!ended_) {
      trace_.ending = Ending::cut;
      trace_.cause = "the file stops before the trace's end";
    }
    return std::move(trace_);
  }

 private:
  using Element = simdjson::dom::element;
  using Object = simdjson::dom::object;

  [[noreturn]] void refuse(const std::string& cause) const { throw InputError(cause, line_); }

  void take(std::string_view text, bool whole) {
    ++line_;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.find_first_not_of(" \t\r") == std::string_view::npos) return;
    Object object;
    if (const auto error = parser_.parse(text.data(), text.size(), false).get(object)) {
      if (!whole && started_) return;
      refuse(fmt::format("{}not a JSON object ({})",
                         started_ ? "" : "this is not a cllife trace: ", error_message(error)));
    }
    if (ended_) refuse("there is more after the trace's end");
    try {
      if (!std::exchange(started_, true)) return header(object);
      if (object["op"].error() == simdjson::SUCCESS) return op(object);
      if (object["end"].error() == simdjson::SUCCESS) return ending(object);
      record(object);
    } catch (const simdjson::simdjson_error& error) {
      refuse(fmt::format("a field is missing or has the wrong type ({})", error.what()));
    }
  }

  template <typename Enum>
  Enum choice(std::span<const std::string_view> words, std::string_view given) const {
    const auto found = std::ranges::find(words, given);
    if (found == words.end() || given.empty()) refuse(fmt::format("unknown word {:?}", given.substr(0, 60)));
    return static_cast<Enum>(found - words.begin());
  }

  template <typename Number>
  Number number(Element value) const {
    const int64_t wide = value.get_int64();
    if (!std::in_range<Number>(wide)) refuse(fmt::format("the number {} is out of range", wide));
    return static_cast<Number>(wide);
  }

  Id earlier(Element value) const {
    const auto position = number<uint32_t>(value);
    if (position >= trace_.ops.size()) refuse(fmt::format("operation {} is not defined before this line", position));
    return id_at(position);
  }

  static std::string text(Element value) { return std::string(value.get_string().value()); }

  void header(Object object) {
    if (object["cllife_trace"].error() != simdjson::SUCCESS) refuse("this is not a cllife trace: it has no header");
    check_format("trace", number<int>(object["cllife_trace"]), trace_format, line_);
    const auto version = parse_version(object["opencl"]);
    if (!version) refuse("the OpenCL version is not of the form 1.2");
    trace_.driver = {text(object["platform"]),
                     text(object["platform_version"]),
                     text(object["device"]),
                     text(object["driver_version"]),
                     {*version, {}}};
    for (Element name : object["capabilities"].get_array().value())
      trace_.driver.support.capabilities |= choice<Capability>(capability_names, name);
    Support& support = trace_.driver.support;
    if (object["devices"].error() == simdjson::SUCCESS) support.devices = number<uint8_t>(object["devices"]);
    if (object["command_buffer_revision"].error() == simdjson::SUCCESS)
      support.revision = number<uint8_t>(object["command_buffer_revision"]);
    if (object["device_positions"].error() == simdjson::SUCCESS) {
      for (Element position : object["device_positions"].get_array().value())
        trace_.driver.positions.push_back(number<uint8_t>(position));
    }
    if (object["schedule"].error() == simdjson::SUCCESS) trace_.schedule = parse_schedule(object["schedule"], line_);
    trace_.origin = choice<Origin>(origin_words, object["origin"]);
    trace_.root_device = object["root_device"];
    if (trace_.origin == Origin::probe) {
      trace_.question = find_rule(object["question"]);
      if (!trace_.question) refuse("the probe's question is unknown");
    }
  }

  void op(Object object) {
    if (!trace_.records.empty()) refuse("operations must come before the records");
    if (trace_.ops.size() == max_records) refuse(fmt::format("more operations than the limit of {}", max_records));
    Op op;
    std::string_view verb;
    std::optional<uint8_t> slot;
    Flags<Number> given;
    Spoil spoil = Spoil::none;
    for (const auto [key, value] : object) {
      if (key == "op") {
        if (number<uint32_t>(value) != trace_.ops.size()) refuse("operations must be numbered in order, from 0");
      } else if (key == "do") {
        verb = value;
      } else if (key == "args") {
        size_t count = 0;
        for (Element named : value.get_array().value()) {
          if (count == op.args.size()) refuse("too many arguments");
          op.args[count++] = earlier(named);
        }
      } else if (key == "after") {
        for (Element named : value.get_array().value()) op.waits.push_back(earlier(named));
      } else if (key == "in") {
        op.block = earlier(value);
      } else if (key == "slot") {
        slot = number<uint8_t>(value);
      } else if (key == "line") {
        op.line = number<uint32_t>(value);
      } else if (key == "clean_up") {
        op.clean_up = value;
      } else if (key == "name") {
        if (!is_name(value)) refuse("a name has only letters, digits and '_'");
        trace_.names.resize(trace_.ops.size());
        trace_.names.push_back(text(value));
      } else if (key == "refused") {
        spoil = choice<Spoil>(spoil_words, value);
      } else if (key == "upper" && bool(value)) {  // Format 1.
        op.set(Number::offset, payload::alignment);
      } else if (std::ranges::count(number_keys, key) != 0) {
        const auto which = choice<Number>(number_keys, key);
        op.set(which, number<uint16_t>(value));
        given |= which;
      } else if (const auto option = find_option(key); option && bool(value)) {
        op.options |= *option;
      } else {
        refuse(fmt::format("unknown field {:?}", key.substr(0, 60)));
      }
    }
    if (!resolve(op, verb, trace_, given, spoil)) refuse(fmt::format("{:?} is not a call", verb.substr(0, 60)));
    op.slot = slot.value_or(op.slot);
    try {
      check_form(trace_, op);
    } catch (const InputError& error) {
      refuse(error.what());
    }
    trace_.ops.push_back(std::move(op));
  }

  void record(Object object) {
    if (trace_.records.size() == max_records) refuse(fmt::format("more records than the limit of {}", max_records));
    Record record;
    for (const auto [key, value] : object) {
      if (key == "value") {
        record.value = value;
      } else if (key == "code") {
        record.code = number<int32_t>(value);
      } else if (key == "thread") {
        record.thread = number<uint32_t>(value);
      } else if (key == "intent") {
        record.intent = choice<Intent>(intent_names, value);
      } else if (key == "check") {
        record.check = choice<Check>(check_words, value);
      } else if (record.tag == Tag::empty) {
        record.tag = choice<Tag>(tag_words, key);
        record.op = earlier(value);
      } else {
        refuse(fmt::format("unknown field {:?}", key.substr(0, 60)));
      }
    }
    if (record.tag == Tag::empty) refuse("an empty record");
    const auto stamp = static_cast<uint32_t>(trace_.records.size());
    if (trace_.line_of(Stamp{stamp}) != line_) trace_.lines.emplace_back(Stamp{stamp}, line_);
    trace_.records.push_back(record);
  }

  void ending(Object object) {
    ended_ = true;
    trace_.ending = choice<Ending>(ending_words, object["end"]);
    if (object["cause"].error() == simdjson::SUCCESS) trace_.cause = text(object["cause"]);
    if (object["leaked"].error() == simdjson::SUCCESS) trace_.leaked = object["leaked"];
    if (object["frames"].error() != simdjson::SUCCESS) return;
    for (Element frame : object["frames"].get_array().value()) trace_.frames.push_back(text(frame));
  }

  simdjson::dom::parser parser_;
  Trace trace_;
  uint32_t line_ = 0;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace

Trace read_trace(std::istream& in) { return Reader().read(in); }

void write_trace(const Trace& trace, std::ostream& out) {
  fmt::memory_buffer text;
  const auto drain = [&](size_t above) {
    if (text.size() <= above) return;
    out.write(text.data(), static_cast<std::streamsize>(text.size()));
    text.clear();
  };
  constexpr size_t chunk = size_t{1} << 16;
  out << header_line(trace) << '\n';
  for (Id id : trace.ids()) {
    append_op(text, trace, id);
    drain(chunk);
  }
  for (const Record& record : trace.records) {
    append_record(text, record);
    drain(chunk);
  }
  drain(0);
  nlohmann::ordered_json end{
      {"end", word(ending_words, trace.ending)}, {"cause", trace.cause}, {"frames", trace.frames}};
  if (trace.leaked != 0) end["leaked"] = trace.leaked;
  out << dump(end) << '\n';
}

Trace parse_trace(std::string_view text) {
  std::istringstream in{std::string(text)};
  return read_trace(in);
}

std::string to_text(const Trace& trace) {
  std::ostringstream out;
  write_trace(trace, out);
  return std::move(out).str();
}

}  // namespace cllife

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <span>

#include "model/error.hpp"
#include "model/payload.hpp"
#include "model/text.hpp"

namespace cllife {
namespace {

using Words = std::span<const std::string_view>;

constexpr auto claim_words = std::to_array<std::string_view>({"forbid", "allow", "require"});
constexpr auto phase_words = std::to_array<std::string_view>({"begin", "end", "call", "return"});

bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == ','; }
bool ends_statement(char c) { return c == '\n' || c == ';' || c == '{' || c == '}' || c == '#'; }

std::span<const Call> calls_with_verb(std::string_view verb) {
  static const auto by_verb = [] {
    absl::flat_hash_map<std::string_view, std::vector<Call>> map;
    for (const CallInfo& row : call_table) {
      if (!row.verb.empty()) map[row.verb].push_back(row.call);
    }
    return map;
  }();
  const auto found = by_verb.find(verb);
  return found == by_verb.end() ? std::span<const Call>() : found->second;
}

class Parser {
 public:
  Program parse(std::string_view text) && {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    if (text.contains('\0')) refuse("this is not UTF-8 text (was it saved as UTF-16?)");
    for (size_t at = 0; at <= text.size();) at = scan(text, at);
    if (!open_.empty()) throw InputError("this block is never closed", program_.ops[open_.back()].line);
    for (const auto& [line, words] : claims_) {
      line_ = line;
      claim(words);
    }
    return std::move(program_);
  }

 private:
  template <typename... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) const {
    throw InputError(fmt::format(cause, std::forward<Args>(args)...), line_);
  }

  /// A word of the input, made safe and short for a message.
  static std::string shown(std::string_view word) { return fmt::format("{:?}", word.substr(0, 60)); }

  /// Takes one word or sign, and returns where the next may start.
  size_t scan(std::string_view text, size_t at) {
    const char c = at == text.size() ? '\n' : text[at];
    if (is_space(c) && (c != '\r' || text.substr(at + 1).starts_with('\n'))) return at + 1;
    if (c == '#') return std::min(text.find_first_of("\r\n", at), text.size());
    if (ends_statement(c) || c == '\r') {
      if (!words_.empty()) statement(words_);
      words_.clear();
      if (c == '{') open_block();
      if (c == '}') close_block();
      if (c == '\n' || c == '\r') ++line_;
      return at + 1;
    }
    size_t end = at + 1;
    while (c != '=' && end < text.size() && !is_space(text[end]) && !ends_statement(text[end]) && text[end] != '=')
      ++end;
    words_.push_back(text.substr(at, end - at));
    return end;
  }

  void open_block() {
    if (last_ == Id::none) refuse("a block needs a callback or a thread in front of it");
    const Op& op = program_.ops[last_];
    if (!op.is(Effect::body)) refuse("{} takes no block here", op.form().verb);
    if (!op.takes_block()) refuse("a block needs the option notify");
    if (open_.size() == max_nesting) refuse("blocks are nested deeper than the limit of {}", max_nesting);
    open_.push_back(std::exchange(last_, Id::none));
  }

  void close_block() {
    if (open_.empty()) refuse("there is no block to close");
    open_.pop_back();
    last_ = Id::none;
  }

  void statement(Words words) {
    last_ = Id::none;
    if (words.size() > 1 && words[1] == "=") {
      if (words.size() == 2) refuse("a call must follow '='");
      call(words[0], words[2], words.subspan(3));
    } else if (words[0] == "life") {
      version(words);
    } else if (words[0] == "schedule") {
      schedule(words.subspan(1));
    } else if (words[0] == "probe") {
      program_.probe = rule(words, RuleGroup::question, "an open question");
    } else if (words[0] == "illegal") {
      program_.illegal = rule(words, RuleGroup::application, "an application rule");
    } else if (words[0] == "about") {
      for (std::string_view word : words.subspan(1)) program_.about.push_back(rule(word));
    } else if (words[0] == "show" || std::ranges::count(claim_words, words[0]) != 0) {
      if (claims_.size() == max_statements) refuse("more claims than the limit of {}", max_statements);
      claims_.emplace_back(line_, words_);
    } else {
      call("", words[0], words.subspan(1));
    }
  }

  void version(Words words) const {
    int number = 0;
    if (words.size() != 2 || std::from_chars(words[1].begin(), words[1].end(), number).ptr != words[1].end() ||
        number < 1) {
      refuse("expected 'life' and a format version");
    }
    check_format("program", number, program_format, line_);
  }

  void schedule(Words words) {
    if (program_.schedule != Schedule::any) refuse("a program has only one schedule");
    std::string text;
    for (std::string_view word : words)
      text.append(text.empty() || word == "=" || text.back() == '=' ? "" : " ") += word;
    program_.schedule = parse_schedule(text, line_);
  }

  Rule rule(std::string_view id) const {
    const auto found = find_rule(id);
    if (!found) refuse("{} is not a rule; 'cllife rules' lists them", shown(id));
    return *found;
  }

  Rule rule(Words words, RuleGroup group, std::string_view what) const {
    if (words.size() != 2 || info(rule(words[1])).group != group) refuse("{} needs the id of {}", words[0], what);
    return rule(words[1]);
  }

  Id named(std::string_view name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) refuse("{} is neither an option here nor the name of an earlier statement", shown(name));
    return found->second;
  }

  void call(std::string_view name, std::string_view verb, Words rest) {
    const auto calls = calls_with_verb(verb);
    if (calls.empty()) refuse("{} is not a call", shown(verb));
    if (program_.ops.size() == max_statements) refuse("more statements than the limit of {}", max_statements);
    Op op = operands(calls, rest, !name.empty());
    listed_ += op.waits.size();
    if (listed_ > max_listed_events) refuse("more events in wait lists than the limit of {}", max_listed_events);
    op.line = line_;
    op.block = open_.empty() ? Id::none : open_.back();
    check_form(program_, op);

    last_ = program_.ops.next_id();
    if (!name.empty() && (!is_name(name) || name == "after")) refuse("{} cannot be a name", shown(name));
    if (!name.empty() && !ids_.emplace(name, last_).second)
      refuse("{} is already the name of a statement", shown(name));
    program_.ops.push_back(std::move(op));
    program_.names.emplace_back(name);
  }

  /// Calls that share a verb have as many operands that cannot be left out.
  Op operands(std::span<const Call> calls, Words words, bool has_name) const {
    const CallInfo& row = info(calls.front());
    Op op;
    Options options;
    for (Call call : calls) options |= info(call).options;
    if (has_name && row.is(Effect::may_event)) op.options |= Option::event;
    Flags<Number> given;
    Spoil spoil = Spoil::none;
    std::string_view asked;
    size_t count = 0;
    bool in_list = row.is(Effect::wait_list) && !row.parameters[0].exists();
    for (size_t at = 0; at < words.size(); ++at) {
      const std::string_view word = words[at];
      const bool wants_argument = count < op.args.size() && row.parameters[count].exists();
      const bool must_be_name = in_list || (wants_argument && !row.parameters[count].optional);
      const bool is_object = must_be_name && ids_.contains(word);
      const auto option = is_object ? std::nullopt : find_option(word);
      if (at + 1 < words.size() && words[at + 1] == "=") {
        if (at + 2 == words.size()) refuse("a value must follow {}", shown(word));
        const std::string_view value = words[at += 2];
        if (word == "refused") {
          spoil = choice<Spoil>(spoil_words, value, "a way to be refused");
        } else if (word == "name") {
          asked = value;
        } else {
          const auto which = choice<Number>(number_words, word, "a number that a statement takes");
          op.set(which, number(value));
          given |= which;
        }
      } else if (word == "after") {
        in_list = true;
      } else if (option && options.has(*option)) {
        op.options |= *option;
      } else if (word == "upper" && row.creates == Kind::sub_buffer && !is_object) {
        op.set(Number::offset, payload::alignment);
        given |= Number::offset;
      } else if (word == "no_event" && row.is(Effect::may_event)) {
        op.options = op.options - Option::event;
      } else if (in_list) {
        op.waits.push_back(named(word));
      } else {
        const Id id = named(word);
        if (!wants_argument) refuse("{} has too many arguments", row.verb);
        op.args[count++] = id;
      }
    }
    resolve(op, row.verb, program_, given, spoil);
    if (!asked.empty()) {
      const std::span<const QueryName> known = query_names(op.form().call, program_.kind(op.args[0]));
      const auto found = std::ranges::find(known, asked, &QueryName::name);
      if (found == known.end()) refuse("{} cannot ask for {} here", row.verb, shown(asked));
      op.set(Number::name, found->value);
    }
    return op;
  }

  template <typename Enum>
  Enum choice(std::span<const std::string_view> choices, std::string_view word, std::string_view what) const {
    const auto found = std::ranges::find(choices, word);
    if (found == choices.end()) refuse("{} is not {}", shown(word), what);
    return static_cast<Enum>(found - choices.begin());
  }

  uint16_t number(std::string_view word) const {
    uint16_t value = 0;
    const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
    if (end != word.end() || error != std::errc())
      refuse("{} is not a number up to {}", shown(word), payload::max_size);
    return value;
  }

  Point point(std::string_view word) const {
    const size_t dot = word.find('.');
    const auto* phase = std::ranges::find(phase_words, dot == std::string_view::npos ? "begin" : word.substr(dot + 1));
    if (phase == phase_words.end()) refuse("{} must end in .begin, .end, .call or .return", shown(word));
    return {named(word.substr(0, dot)), static_cast<Phase>(phase - phase_words.begin())};
  }

  void claim(Words words) {
    if (words[0] == "show") {
      for (std::string_view name : words.subspan(1)) program_.shown.push_back(named(name));
      return;
    }
    if (words.size() != 4 || words[2] != "before") refuse("expected '{} A before B'", words[0]);
    const auto sort = static_cast<Claim::Sort>(std::ranges::find(claim_words, words[0]) - claim_words.begin());
    program_.claims.push_back({sort, point(words[1]), point(words[3]), line_});
    if (program_.claims.back().first == program_.claims.back().second) refuse("a claim needs two different moments");
  }

  Program program_;
  absl::flat_hash_map<std::string_view, Id> ids_;
  std::vector<std::string_view> words_;
  std::vector<Id> open_;
  std::vector<std::pair<uint32_t, std::vector<std::string_view>>> claims_;  ///< They may name later statements.
  Id last_ = Id::none;                                                      ///< What a block would belong to.
  size_t listed_ = 0;
  uint32_t line_ = 1;
};

void append_statement(std::string& text, const Listing& listing, const Op& op, const ById<std::string>& names) {
  const CallInfo& row = op.form();
  text += row.verb;
  for (Id id : op.operands()) text.append(" ").append(names[id]);
  for (Option option : op.options - Option::event - row.always) text.append(" ").append(info(option).word);
  for (Number number : row.numbers) {
    if (op[number] == op.usual(number)) continue;
    text.append(" ").append(number_words[static_cast<size_t>(number)]).append("=");
    text.append(number == Number::name ? listing.question(op).name : fmt::format_int(op[number]).c_str());
  }
  if (op.spoil != Spoil::none) text.append(" refused=").append(spoil_words[static_cast<size_t>(op.spoil)]);
  if (!op.waits.empty() && row.parameters[0].exists()) text += " after";
  for (Id id : op.waits) text.append(" ").append(names[id]);
}

ById<char> needs_name(const Program& program) {
  ById<char> needed(program.ops.size());
  for (Id id : program.ids()) {
    const Op& op = program[id];
    const bool given = index(id) < program.names.size() && !program.names[id].empty();
    needed[id] = static_cast<char>(given || op.kind() != Kind::none || op.has(Option::event) ||
                                   (op.intent() != Intent::none && !op.is(Effect::command)));
    op.each_named([&](Id named) { needed[named] = 1; });
  }
  for (const Claim& claim : program.claims) needed[claim.first.op] = needed[claim.second.op] = 1;
  for (Id id : program.shown) needed[id] = 1;
  return needed;
}

}  // namespace

bool is_name(std::string_view word) {
  return !word.empty() && !absl::ascii_isdigit(word.front()) &&
         std::ranges::all_of(word, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

std::optional<Call> find_call(std::string_view verb, const Listing& listing, const Operands& args) {
  const auto calls = calls_with_verb(verb);
  if (calls.empty()) return std::nullopt;
  const auto fitting = std::ranges::find_if(calls, [&](Call candidate) {
    for (size_t i = 0; i < args.size() && args[i] != Id::none; ++i) {
      const Parameter& parameter = info(candidate).parameters[i];
      if (!parameter.kinds.has(listing.kind(parameter.role == Role::mapping ? listing[args[i]].args[1] : args[i])))
        return false;
    }
    return true;
  });
  return fitting == calls.end() ? calls.front() : *fitting;
}

bool resolve(Op& op, std::string_view verb, const Listing& listing, Flags<Number> given, Spoil spoil) {
  const auto call = find_call(verb, listing, op.args);
  if (!call) return false;
  op.call = *call;
  op.slot = op.row().slot;
  op.options |= op.row().always;
  if (!given.has(Number::size)) op.set(Number::size, op.usual(Number::size));
  if (spoil != Spoil::none) op = op.with(spoil);
  return true;
}

Program parse_program(std::string_view text) { return Parser().parse(text); }

std::string statement_text(const Listing& listing, const Op& op, const ById<std::string>& names) {
  std::string text;
  append_statement(text, listing, op, names);
  return text;
}

std::string order_text(const Claim& claim, const ById<std::string>& names) {
  const auto point = [&](Point p) {
    return p.phase == Phase::begin ? names[p.op]
                                   : fmt::format("{}.{}", names[p.op], phase_words[static_cast<size_t>(p.phase)]);
  };
  return fmt::format("{} before {}", point(claim.first), point(claim.second));
}

std::string claim_text(const Claim& claim, const ById<std::string>& names) {
  return fmt::format("{} {}", claim_words[static_cast<size_t>(claim.sort)], order_text(claim, names));
}

std::string to_text(const Program& program) {
  const ById<std::string> names = names_of(program);
  const ById<char> named = needs_name(program);
  std::string text = fmt::format("life {}\n", program_format);
  text.reserve(32 * program.ops.size());
  if (program.schedule != Schedule::any) text += fmt::format("schedule {}\n", to_text(program.schedule));
  if (program.probe) text += fmt::format("probe {}\n", info(*program.probe).id);
  if (program.illegal) text += fmt::format("illegal {}\n", info(*program.illegal).id);
  for (Rule rule : program.about) text += fmt::format("about {}\n", info(rule).id);

  std::vector<Id> open;
  const auto close_blocks = [&](Id block) {
    while (!open.empty() && open.back() != block) {
      open.pop_back();
      text.append(2 * open.size(), ' ').append("}\n");
    }
  };
  for (Id id : program.ids()) {
    const Op& op = program[id];
    close_blocks(op.block);
    text.append(2 * open.size(), ' ');
    if (named[id] != 0) text.append(names[id]).append(" = ");
    append_statement(text, program, op, names);
    if (named[id] != 0 && op.form().is(Effect::may_event) && !op.has(Option::event)) text += " no_event";
    if (index(id) + 1 < program.ops.size() && program[id_at(index(id) + 1)].block == id) {
      text += " {";
      open.push_back(id);
    }
    text += '\n';
  }
  close_blocks(Id::none);
  for (const Claim& claim : program.claims) text.append(claim_text(claim, names)).append("\n");
  for (Id id : program.shown) text.append("show ").append(names[id]).append("\n");
  return text;
}

}  // namespace cllife

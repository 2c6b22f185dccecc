#include "report/story.hpp"

#include <fmt/format.h>

#include "model/refusal.hpp"
#include "oracle/check_context.hpp"

namespace cllife {
namespace {

/// As in "a, b and c".
std::string listed(const std::vector<std::string>& parts, std::string_view last = " and ") {
  if (parts.size() < 2) return parts.empty() ? "" : parts.front();
  return fmt::format("{}{}{}", fmt::join(parts.begin(), parts.end() - 1, ", "), last, parts.back());
}

/// A sentence that starts with a name of the program or of the API keeps its case.
std::string sentence(std::string text) {
  for (std::string_view word :
       {"a ", "an ", "the ", "its ", "destructor ", "callback ", "inside ", "polling ", "in "}) {
    if (text.starts_with(word)) text.front() = static_cast<char>(text.front() - 'a' + 'A');
  }
  return text + ".";
}

/// Of an option that has no flag to be named by.
std::string_view phrase_of(Option option) {
  switch (option) {
    case Option::event:
    case Option::blocking:
    case Option::add:
    case Option::holding:
    case Option::pending: return "";
    case Option::notify: return "a callback";
    case Option::no_errcode: return "NULL for errcode_ret";
    case Option::no_pointer: return "a NULL value";
    case Option::image_1d: return "one dimension";
    case Option::image_1d_array: return "an array of 1D slices";
    case Option::image_2d_array: return "an array of 2D slices";
    case Option::image_3d: return "three dimensions";
    case Option::wide: return "all compute units";
    case Option::terminable: return "CL_CONTEXT_TERMINATE_KHR";
    case Option::printf: return "a printf callback";
    case Option::broken: return "a syntax error";
    case Option::unresolved: return "a call to an undefined function";
    case Option::helper: return "a function for other programs";
    case Option::arg_info: return "-cl-kernel-arg-info";
    case Option::library: return "-create-library";
    case Option::slow: return "a long run time";
    case Option::sample: return "an image and a sampler as parameters";
    case Option::speak: return "a call of printf";
    case Option::groups: return "work-groups of one work-item";
    case Option::empty: return "a global size of 0";
    case Option::long_pattern: return "a pattern of 64 bytes";
    case Option::size_only: return "no room for the answer";
    case Option::stage: return "local memory";
    default: return info(option).word;
  }
}

class Narration {
 public:
  /// The command `named` is given its name, even if it has no event.
  Narration(const Machine& plan, Id named) : plan_(plan), program_(plan.program()), say_(program_), named_(named) {}

  std::vector<std::string> clauses_of(Id block) const {
    std::vector<std::string> clauses;
    std::vector<std::string> made;
    const auto end_creations = [&] {
      if (!made.empty()) clauses.push_back("creates " + listed(std::exchange(made, {})));
    };
    bool racing = false;
    for (Id id : program_.ids()) {
      const Op& op = program_[id];
      if (op.block != block || op.clean_up || op.call == Call::ask_free) continue;
      if (op.row().creates != Kind::none && !op.is(Effect::build) && !op.is(Effect::host)) {
        made.push_back(creation(id) + body(id));
      } else if (op.call == Call::thread) {
        end_creations();
        clauses.push_back(
            fmt::format("{} [{}]", racing ? "at the same time, in another," : "in one thread", listed(clauses_of(id))));
      } else {
        end_creations();
        clauses.push_back(clause(id) + body(id));
      }
      racing = op.call == Call::thread;
    }
    end_creations();
    return clauses;
  }

 private:
  const std::string& name(Id id) const { return say_.name(id); }

  std::vector<std::string> names(std::span<const Id> ids) const {
    return ids | std::views::transform([&](Id id) { return name(id); }) | std::ranges::to<std::vector>();
  }

  std::string on(std::span<const Id> ids) const { return ids.empty() ? "" : " on " + listed(names(ids)); }

  std::string options(const Op& op) const {
    std::vector<std::string> phrases;
    for (Option option : op.options - op.form().always) {
      const std::string_view flag = info(option).flag.name;
      if (const std::string_view phrase = flag.empty() ? phrase_of(option) : flag; !phrase.empty())
        phrases.emplace_back(phrase);
    }
    return phrases.empty() ? "" : fmt::format(" (with {})", listed(phrases));
  }

  std::string body(Id id) const {
    const std::vector<std::string> inside = program_[id].takes_block() ? clauses_of(id) : std::vector<std::string>();
    return inside.empty() ? "" : fmt::format(" [when called, it {}]", listed(inside));
  }

  std::string creation(Id id) const {
    const Op& op = program_[id];
    std::vector<std::string> sources;
    for (Id operand : op.operands()) {
      if (program_.kind(operand) != Kind::context) sources.push_back(name(operand));
    }
    const bool is_part =
        program_.kind(op.args[0]) != Kind::context && op.kind() != Kind::context && op.kind() != Kind::command_buffer;
    std::string text = fmt::format("{} {}", op.kind() == Kind::image_view ? "image" : info(op.kind()).noun, name(id));
    if (op.call == Call::clone) return fmt::format("a clone {} of {}", name(id), name(op.args[0]));
    if (!sources.empty()) text += (is_part || op.kind() == Kind::image_view ? " from " : " for ") + listed(sources);
    if (program_.kind(op.args[0]) == Kind::context && std::ranges::count(program_.ops, Kind::context, &Op::kind) > 1)
      text += " in " + name(op.args[0]);
    // Where there are several ways to make such an object, an unusual one is likely to matter.
    const bool usual = std::ranges::find(call_table, op.kind(), &CallInfo::creates)->call == op.call;
    return text + (usual ? "" : " by " + program_.function(id)) + options(op);
  }

  std::string command(Id id) const {
    const Op& op = program_[id];
    std::string text = fmt::format("{} {}{}{}{}", op.is(Effect::records) ? "records" : "enqueues",
                                   op.has(Option::blocking) ? "a blocking " : "", program_.function(id),
                                   on(op.operands().subspan(1)), options(op));
    if (op.is(Effect::records) || std::ranges::count(program_.ops, Kind::queue, &Op::kind) > 1)
      text += " in " + name(op.args[0]);
    if (op.has(Option::event) || id == named_) text += " as " + name(id);
    return op.waits.empty() ? text : text + " behind " + listed(names(op.waits));
  }

  /// What still leans on an object is the point of most releases.
  std::string release(Id id) const {
    const Id object = program_[id].arg(Role::release);
    if (references_before(id, object) > 1 || program_.kind(object) == Kind::root_device)
      return "releases one reference to " + name(object);
    std::vector<std::string> pending;
    std::vector<std::string> alive;
    for (Id other : plan_[object].needed_by) {
      if (other == object || other > id) continue;
      const Op& op = program_[other];
      if (op.is(Effect::command) && !plan_[id].knows.done.has(other))
        pending.push_back(op.has(Option::event) || other == named_ ? name(other) : "the " + program_.function(other));
      if (op.row().creates != Kind::none && references_before(id, other) > 0) alive.push_back(name(other));
    }
    std::vector<std::string> states;
    if (!pending.empty()) states.push_back(listed(pending) + " may be pending");
    if (!alive.empty()) states.push_back(fmt::format("it still holds {}", listed(alive)));
    return fmt::format("releases {}{}", name(object), states.empty() ? "" : " while " + listed(states));
  }

  int references_before(Id end, Id object) const {
    int count = 1;
    for (Id id : IdRange{0, index(end)})
      count += int{program_[id].arg(Role::retain) == object} - int{program_[id].arg(Role::release) == object};
    return count;
  }

  std::string refused_call(Id id) const {
    const Op& op = program_[id];
    if (op.spoil == Spoil::none) {
      return fmt::format("calls {}{} {}", program_.function(id), on(op.operands()),
                         op.row().refusal.rule == Rule::null_handle_error ? "with NULL in place of an object"
                                                                          : "where that has to be refused");
    }
    const bool names_all = !std::ranges::contains(null_spoils, op.spoil);
    return fmt::format("makes a call of {}{} that {}", program_.function(id), names_all ? on(op.operands()) : "",
                       fault_of(op.spoil));
  }

  std::string clause(Id id) const {
    const Op& op = program_[id];
    const Id subject = op.args[0];
    const std::string function = program_.function(id);
    if (op.refused()) return refused_call(id);
    if (op.is(Effect::command) || op.is(Effect::records)) return command(id);
    if (op.arg(Role::release) != Id::none) return release(id);
    if (destructor_intents.has(op.intent()))
      return fmt::format("registers destructor {} on {}", name(id), name(subject));
    if (op.intent() == Intent::event_status) {
      return fmt::format("registers callback {} for {} of {}", name(id), status_name(registered_status(op.call)),
                         name(subject));
    }
    if (op.is(Effect::query)) return fmt::format("queries {} of {}", program_.question(op).name, name(subject));
    if (op.is(Effect::sets_argument) && op.row().sets != KernelParameter::indirect) {
      return fmt::format("sets argument {} of {} to {}", op.slot, name(subject),
                         op.args[1] != Id::none           ? name(op.args[1])
                         : op.row().verb.contains("null") ? "NULL"
                                                          : "a value");
    }
    switch (op.call) {
      case Call::device: return fmt::format("takes root device {} as {}", op[Number::index], name(id));
      case Call::retain: return "retains " + name(subject);
      case Call::flush: return "flushes " + name(subject);
      case Call::finish: return "finishes " + name(subject);
      case Call::wait: return "waits for " + listed(names(op.waits));
      case Call::set: return "completes " + name(subject);
      case Call::fail: return fmt::format("sets {} to an error status", name(subject));
      case Call::build: return fmt::format("builds {}{}", listed(names(op.operands()), " for "), options(op));
      case Call::finalize:
        return fmt::format("finalizes {}{}", name(subject),
                           plan_[subject].recorded.empty() ? " while it is empty" : "");
      case Call::await: return fmt::format("waits until {} has been called", say_.callback(subject));
      case Call::poll: return fmt::format("polls the status of {} until it has ended", name(subject));
      case Call::free_host: return "frees the host memory of " + name(subject);
      case Call::at_exit: return "registers a function to run at exit";
      case Call::exit: return "exits";
      default:
        if (op.is(Effect::host))
          return fmt::format("allocates {} with malloc, to use as fine-grained system SVM", name(id));
        return fmt::format("calls {}{}{}{}", function, on(op.operands()), options(op),
                           op.kind() == Kind::none ? "" : " to make " + name(id));
    }
  }

  const Machine& plan_;
  const Program& program_;
  Explainer say_;
  Id named_;
};

/// Long programs are left to their listing.
std::string what_it_does(const Reproducer& item) {
  constexpr size_t most_statements = 30;
  constexpr size_t clauses_a_sentence = 3;
  const size_t size = item.plan.written().ops.size();
  if (size > most_statements) return fmt::format("The program has {} statements.", size);
  const std::vector<std::string> clauses =
      Narration(item.plan, has_a_chain(item.finding) ? item.finding.culprit : Id::none).clauses_of(Id::none);
  std::vector<std::string> sentences;
  for (const auto& chunk : clauses | std::views::chunk(clauses_a_sentence)) {
    sentences.push_back(fmt::format("{} {}.", sentences.empty() ? "The program" : "Then it",
                                    listed({chunk.begin(), chunk.end()}, chunk.size() > 1 ? ", and " : "")));
  }
  const Program& program = item.plan.program();
  if (index(item.finding.culprit) < program.ops.size() && program[item.finding.culprit].clean_up)
    sentences.emplace_back("At the end it waits for its work and releases the rest.");
  return fmt::format("{}", fmt::join(sentences, " "));
}

std::string conditions_of(const Reproducer& item) {
  std::vector<std::string> needs;
  if (item.needs_poison) needs.emplace_back("freed memory overwritten");
  if (item.plan.schedule() == Schedule::host_first) needs.emplace_back("the driver's threads running after the host's");
  if (item.plan.schedule().sort == Schedule::seeded) needs.emplace_back("threads switched at certain locks");
  std::string text =
      needs.empty() ? "" : fmt::format("It was reproduced with {}; repro.c sees to that. ", listed(needs));
  if (item.hits == 0) return text + "It was seen once and not again, so the program is not minimized.";
  if (item.flaky()) text += "It is a race, so the reproducer repeats the program. ";
  return text + "The program has been minimized, so each step that is left is likely to be needed.";
}

Citation citation_of(Rule rule) {
  return {fmt::format("{}, OpenCL {}+", info(rule).source, to_string(info(rule).since)), specification_url(rule),
          std::string(info(rule).summary)};
}

/// Those that crash or hang break no rule of their own, so they cite what the open call leans on.
void cite(const Reproducer& item, Story& story) {
  const Finding& finding = item.finding;
  const Program& program = item.plan.program();
  const bool general = !has_a_chain(finding);
  const Id culprit = index(finding.culprit) < program.ops.size() ? finding.culprit : Id::none;
  if (culprit != Id::none && program[culprit].refused()) {
    const std::string function = program.function(culprit);
    const std::string errors = errors_due(program, program[culprit]);
    const std::string page = specification_url(finding.rule);
    story.citations.push_back({function, page.substr(0, page.find('#') + 1) + function,
                               fmt::format("Its list of errors names {} for this case.", errors)});
    if (general) story.expected = fmt::format("{} returns {}.", function, errors);
  } else if (culprit != Id::none && general && !program[culprit].is(Effect::host)) {
    story.expected = fmt::format("{} returns, and the program runs to its end.", Explainer(program).call(culprit));
    const Blame blame = blame_for_call(History(item.trace), culprit);
    if (blame.rule != Rule::owned_stays_valid) story.citations.push_back(citation_of(blame.rule));
  }
  story.citations.push_back(citation_of(finding.rule));
}

/// One for each weak link of the chain.
std::vector<std::string> answers_to(const Reproducer& item) {
  const Finding& finding = item.finding;
  std::vector<std::string> answers;
  const auto add = [&](std::string answer) {
    if (!std::ranges::contains(answers, answer)) answers.push_back(std::move(answer));
  };
  for (const auto& [text, basis] : finding.reasons) {
    if (basis.starts_with("inferred"))
      add(fmt::format("The specification implies, but does not state, that {}.", text));
    if (basis == "deadline")
      add("No rule has a deadline, so it might still have happened, though the driver made no progress.");
    if (basis.contains("advisory")) add(fmt::format("It is only advice that {}.", text));
    if (basis == "Execution Model") add("Once a command has been terminated, its context is implementation-defined.");
  }
  if (finding.rule == Rule::driver_frees_memory)
    add("The specification says when an object is deleted, not when its memory is returned; this may be a cache.");
  if (item.trace.cause.starts_with("ThreadSanitizer"))
    add("The sanitizer may not see how the driver synchronizes, and a race that it reports may do no harm.");
  if (!answers.empty()) return answers;
  if (finding.rule == Rule::event_callback_status && item.plan.program().has(Call::fail))
    return {"The negative status is promised for a command that is terminated, not in so many words for a user event."};
  if (finding.rule == Rule::crash) {
    return {
        "The program relies on an object staying alive, or a context usable, where the specification implies that but "
        "does not state it."};
  }
  return {fmt::format("For this case, the specification of OpenCL {} implies the rule but does not state it.",
                      to_string(item.trace.driver.support.version))};
}

}  // namespace

std::string errors_due(const Listing& listing, const Op& op) {
  return listed(refusal_errors(listing, op) | std::views::transform(error_name) | std::ranges::to<std::vector>(),
                " or ");
}

Story story_of(const Reproducer& item) {
  Story story{what_it_does(item),
              sentence(item.finding.expected),
              sentence(item.finding.observed),
              conditions_of(item),
              {},
              {}};
  cite(item, story);
  if (item.finding.verdict == Verdict::suspect) story.answers = answers_to(item);
  return story;
}

}  // namespace cllife

// The model, the layer and the oracle each work out counts, completion and kernel arguments. Generated programs hold
// them together. CLLIFE_TEST_ROUNDS runs more of them.

#include <gmock/gmock.h>

#include "fuzz/generator.hpp"
#include "model/text.hpp"
#include "oracle/judge.hpp"
#include "runner/runner.hpp"
#include "watch/calls.hpp"
#include "watch/watch.hpp"

namespace cllife::watch {
namespace {

struct Observed {
  Trace run;  ///< As the runner saw it.
  std::vector<Finding> findings = {};
  std::optional<Trace> trace = {};  ///< As the layer did.
};

std::string text_of(const Program& program, const Observed& observed) {
  std::string text = to_text(program);
  for (const Finding& finding : observed.findings) text += finding.message + '\n';
  return text;
}

class Generated : public testing::TestWithParam<const char*> {
 protected:
  /// In a worker of its own on the fault driver.
  Observed observe(const Machine& plan) const {
    Channel channel;
    Request request;
    request.trace = "wanted";
    Target target = target_;
    target.environment.merge(variables_for(request, channel));
    Observed observed{Runner(target).run(plan, plan.program().probe ? Patience::quick(false) : Patience::full(false))};
    Collector collector({});
    channel.read([&](std::string_view lines) { collector.feed(lines); });
    observed.findings = collector.findings();
    observed.trace = trace_of(collector.processes().at(0), {}, channel.folder());
    return observed;
  }

  const Target target_ = choose_driver(FAULT_DRIVER, {{"CLLIFE_FAULT_COMMAND_BUFFER", GetParam()}});
  const Support support_ = target_.driver.support;
  const uint64_t rounds_ = std::stoull(variable("CLLIFE_TEST_ROUNDS", "90"));
};

/// With its clean-up written out, and then an exit, at which leaks are judged.
Machine ending_in_exit(const Machine& plan) {
  Program program = concatenate({plan}).program();
  for (Op& op : program.ops) op.clean_up = false;
  program.ops.emplace_back(Call::exit);
  return rebuild(program, plan.support());
}

/// What may test a driver, and is still a mistake in an application.
bool is_called_for(const Finding& finding, const Program& program) {
  const auto is_refused = [&](Id id) {
    return program[id].spoil != Spoil::none && program.function(id) == finding.call;
  };
  if (finding.rule == Rule::valid_call || finding.rule == Rule::map_discipline) {
    for (Id id : program.ids()) {
      if (is_refused(id)) return true;
    }
  }
  // The runner makes all its queries from one site, so two in a row are a loop.
  const auto asks_again = [&](const Op& query) {
    return query.call == Call::status && std::ranges::count(program.ops, query) > 1;
  };
  return finding.rule == Rule::flush_for_progress &&
         (finding.verdict == Verdict::note || std::ranges::any_of(program.ops, asks_again));
}

TEST_P(Generated, LegalProgramsGiveNoFindingAndTheirTracesConform) {
  std::set<Call> traced;
  for (uint64_t seed = 0; seed < rounds_; ++seed) {
    Random random(seed);
    const Machine plan = ending_in_exit(generate(random, support_));
    const Observed observed = observe(plan);
    SCOPED_TRACE(testing::Message() << "seed " << seed << '\n' << text_of(plan.program(), observed));
    for (const Finding& finding : observed.findings) {
      // After a termination a map may fail, and the unmap with it.
      const bool is_open = finding.verdict == Verdict::note && plan.terminates();
      EXPECT_TRUE(is_open || is_called_for(finding, plan.program())) << finding.message;
    }
    if (!observed.trace) continue;
    const Trace trace = parse_trace(to_text(*observed.trace));
    const cllife::Finding* accusation = nullptr;
    const Judgement judgement = judge(trace);
    EXPECT_EQ(accusation = judgement.accusation(), nullptr) << accusation->observed;
    // The layer cannot name system SVM, which leaves a command on it nothing to be traced by.
    const bool has_system_svm =
        std::ranges::any_of(plan.program().ops, [](const Op& op) { return op.row().allocator == Allocator::system; });
    if (observed.findings.empty() && plan.program().has(Call::exit) && observed.run.ending == Ending::complete &&
        !has_system_svm) {
      EXPECT_EQ(trace.cause, "");
    }
    for (const Op& op : trace.ops) traced.insert(op.call);
  }
  EXPECT_GT(traced.size(), call_table.size() / 2);
}

/// The model refuses what any schedule might get wrong, and the layer reports what did. They are the same in a program
/// of one thread, which learns of its commands only by waiting and has none of them terminated.
Program sequential(const Machine& plan) {
  ById<char> left_out;
  for (const Op& op : plan.program().ops) {
    const bool learns = op.call == Call::status || op.call == Call::poll || op.row().verb == "profiling_info" ||
                        (op.has(Option::blocking) && op.is(Effect::from_host));
    left_out.push_back(static_cast<char>(learns || op.block != Id::none || op.call == Call::thread || op.refused() ||
                                         op.intent() != Intent::none || op.call == Call::fail ||
                                         op.call == Call::terminate || op.row().allocator == Allocator::system));
  }
  Program program = rebuild(plan.program(), plan.support(), left_out).program();
  for (Op& op : program.ops) op.clean_up = false;
  return program;
}

/// Whether the statement does break the rule, where the model also refuses some that only come near to it.
bool is_certain(const Machine& machine, const Op& op, const Rejection& rejection) {
  const Program& program = machine.program();
  // To tell a handle from a number the layer may make a kernel, which the fault driver refuses for a dropped program.
  const Id kernel = op.is(Effect::sets_argument) ? op.args[0] : op.is(Effect::runs_kernel) ? op.args[1] : Id::none;
  if (kernel != Id::none && !machine.owned().has(program.parent(kernel))) return false;
  switch (rejection.rule) {
    case Rule::destructor_handle_dead:
    case Rule::resolve_user_events: return true;
    case Rule::release_only_owned:
    case Rule::no_use_after_drop: return !kinds::devices.has(program.kind(rejection.object));
    case Rule::keep_kernel_args: return op.is(Effect::runs_kernel);
    // The fault driver keeps freed memory, so any other call may be taken to use the application's own at that address.
    case Rule::svm_free_when_idle: return op.arg(Role::release) != Id::none || op.is(Effect::runs_kernel);
    case Rule::no_blocking_in_callback: return op.blocks() || op.kind() == Kind::context || op.kind() == Kind::queue;
    case Rule::no_release_while_gated: return op.call == Call::release;
    case Rule::map_discipline: {
      const Op& map = program[rejection.object];
      return op.is(Effect::command) && !op.is(Effect::maps) && map.has(Option::blocking) &&
             machine[rejection.object].unmapped_by == Id::none && kinds::memory.has(program.kind(map.args[1])) &&
             (op.arg(Role::write) == map.args[1] || (op.arg(Role::read) == map.args[1] && map.maps_for_writing())) &&
             !program.has(Call::user_event);
    }
    default: return false;
  }
}

struct Mistake {
  Program program;
  Id statement;
  Id object;
};

/// A part of a legal program, and then some of its statements out of turn, up to one that breaks the wanted rule.
std::optional<Mistake> breaking(Rule wanted, Random& random, Support support) {
  const Program legal = sequential(generate(random, support));
  if (legal.ops.empty()) return std::nullopt;
  Machine machine(support);
  for (const Op& op : legal.ops | std::views::take(random.between(1, legal.ops.size()))) machine.force(op);
  const Id end = machine.program().ops.next_id();
  const auto any = [&] { return legal[id_at(random.below(legal.ops.size()))]; };
  Id block = Id::none;
  if (wanted == Rule::destructor_handle_dead || wanted == Rule::no_blocking_in_callback) {
    const Id buffer = (machine.objects(kinds::memory) & machine.owned()).first();
    block = end;
    if (buffer == Id::none || machine.step(Op(Call::on_destroy_memory, buffer))) return std::nullopt;
  }
  for (int tries = 0; tries < 40; ++tries) {
    Op op = any();
    op.block = block;
    bool exists = true;
    op.each_named([&](Id named) { exists &= named < end; });
    if (!exists || op.is(Effect::host)) continue;
    const auto rejection = block == Id::none ? machine.step(op) : Machine(machine).step(op);
    if (!rejection || rejection->rule != wanted || !is_certain(machine, op, *rejection)) continue;
    Program program = machine.program();
    program.ops.push_back(op);
    program.probe = Rule::gated_release;
    if (block != Id::none) {
      const Id buffer = program[block].args[0];
      program.ops.insert(program.ops.end(), machine[buffer].references.size(), Op(Call::release, buffer));
      program.ops.emplace_back(Call::await, block);
    }
    return Mistake{program, machine.program().ops.next_id(), rejection->object};
  }
  return std::nullopt;
}

/// Not if the statement was never reached. Nor if the fault driver, which has a pool of its own, has given the handle
/// to another object by then.
bool can_be_seen(const Mistake& mistake, const Trace& run) {
  std::optional<uint64_t> handle;
  for (const Record& record : run.records) {
    if (record.op == mistake.statement) return true;
    if (record.tag != Tag::ret || run.kind(record.op) == Kind::none) continue;
    if (record.value == handle) return false;
    if (record.op == mistake.object) handle = record.value;
  }
  return false;
}

TEST_P(Generated, ProgramsMadeIllegalGiveTheRuleThatTheModelNames) {
  constexpr std::array rules{Rule::release_only_owned,     Rule::no_use_after_drop,      Rule::keep_kernel_args,
                             Rule::svm_free_when_idle,     Rule::map_discipline,         Rule::resolve_user_events,
                             Rule::no_release_while_gated, Rule::destructor_handle_dead, Rule::no_blocking_in_callback};
  std::set<Rule> tried;
  for (uint64_t seed = 0; seed < rounds_; ++seed) {
    Random random(seed);
    const Rule rule = rules[seed % rules.size()];
    std::optional<Mistake> mistake;
    while (!mistake) mistake = breaking(rule, random, support_);
    const Machine plan = admit(mistake->program, support_);
    const Observed observed = observe(plan);
    if (!can_be_seen(*mistake, observed.run)) continue;
    tried.insert(rule);
    EXPECT_TRUE(std::ranges::contains(observed.findings, rule, &Finding::rule))
        << "seed " << seed << " breaks " << info(rule).id << '\n'
        << text_of(mistake->program, observed);
  }
  EXPECT_EQ(tried.size(), rules.size());
}

// The recording functions have one signature before revision 0.9.5 of cl_khr_command_buffer, and another since.
INSTANTIATE_TEST_SUITE_P(Watch, Generated, testing::Values("0.9.4", "0.9.7"));

}  // namespace
}  // namespace cllife::watch

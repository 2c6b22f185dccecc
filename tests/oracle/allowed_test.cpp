// Checks of the rule set itself, over every legal program that adds up to `bound` statements to one scene.

#include "oracle/allowed.hpp"

#include <csignal>
#include <thread>

#include "fuzz/builder.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

using May = Possibility::Is;

constexpr size_t bound = 3;
constexpr const char* scene =
    "ctx = context notify; q = queue ctx; buf = buffer ctx use_host_ptr; on_destroy buf; on_destroy ctx";

/// Every statement that could come next, of the calls that the ordering rules speak of.
std::vector<Op> continuations(const Program& program) {
  std::vector<Op> ops;
  const Id queue{1};
  const auto command = [&](Call call, Id argument, Options options) -> Op& {
    Op& op = ops.emplace_back(call, queue, argument);
    op.options = options;
    return op;
  };
  for (Id id : program.ids()) {
    for (Call call : {Call::release, Call::on_destroy_memory, Call::sub_buffer, Call::user_event, Call::set,
                      Call::on_complete, Call::on_running, Call::finish})
      ops.emplace_back(call, id);
    command(Call::native, id, Option::event);
    command(Call::marker, Id::none, Option::event).waits = {id};
    ops.emplace_back(Call::wait).waits = {id};
  }
  command(Call::read, Id{2}, Option::blocking);
  return ops;
}

/// Stops as soon as `visit` gives false, and then gives false.
bool every_program(const std::function<bool(const Machine&)>& visit, const Builder& builder, size_t left) {
  Machine plan = builder.machine();
  if (!plan.clean_up() && !visit(plan)) return false;
  for (const Op& op : left == 0 ? std::vector<Op>() : continuations(builder.program())) {
    if (form_error(builder.program(), op) != nullptr) continue;
    Builder longer = builder;
    if (longer.add(op) != Id::none && !every_program(visit, longer, left - 1)) return false;
  }
  return true;
}

bool every_program(const std::function<bool(const Machine&)>& visit, const char* start = scene,
                   size_t statements = bound) {
  Builder builder(Support::everything());
  for (const Op& op : parse_program(start).ops) builder.add(op);
  return every_program(visit, builder, statements);
}

Clauses without(Clause clause) { return all_clauses().reset(static_cast<size_t>(clause)); }

using Guarantee = bool (*)(const Machine&, Outcomes&);

template <typename Holds>
bool of_each_destructor(const Program& program, Intent intent, const Holds& holds) {
  for (Id id : program.ids()) {
    if (program[id].intent() == intent && !holds(id, program[id].args[0])) return false;
  }
  return true;
}

bool never(Outcomes& outcomes, Moment first, Moment second) {
  return outcomes.admits(std::array{first, second}) == false;
}

bool destructors_follow_releases(const Machine& plan, Outcomes& outcomes) {
  const Program& program = plan.program();
  return of_each_destructor(program, Intent::memory_destructor, [&](Id destructor, Id object) {
    return std::ranges::all_of(program.ops, [&](const Op& op) {
      return op.call != Call::release || op.args[0] != object ||
             never(outcomes, began(destructor), entered(id_at(static_cast<size_t>(&op - program.ops.data()))));
    });
  });
}

bool destructors_follow_commands(const Machine& plan, Outcomes& outcomes) {
  const Program& program = plan.program();
  return of_each_destructor(program, Intent::memory_destructor, [&](Id destructor, Id object) {
    for (Id id : program.ids()) {
      if (program[id].is(Effect::command) && program[id].args[1] == object &&
          !never(outcomes, began(destructor), finished(id)))
        return false;
    }
    return true;
  });
}

/// Nothing that stands on the host memory, sub-buffers included, is owned or at work when its destructor begins.
bool host_memory_is_free_in_the_destructor(const Machine& plan, Outcomes& outcomes) {
  const Program& program = plan.program();
  return of_each_destructor(program, Intent::memory_destructor, [&](Id destructor, Id object) {
    for (Id id : program[object].has(Option::use_host_ptr) ? program.ids() : IdRange{0, 0}) {
      const Op& op = program[id];
      const Id on = op.is(Effect::command) ? op.args[1] : op.call == Call::release ? op.args[0] : Id::none;
      if (on == Id::none || program.storage(on) != object) continue;
      if (!never(outcomes, began(destructor),
                 op.call == Call::native    ? ended(id)
                 : op.call == Call::release ? entered(id)
                                            : finished(id)))
        return false;
    }
    return true;
  });
}

bool error_data_is_free_in_the_destructor(const Machine& plan, Outcomes& outcomes) {
  return of_each_destructor(plan.program(), Intent::context_destructor, [&](Id destructor, Id context) {
    return never(outcomes, began(destructor), ended(context));
  });
}

bool always(Guarantee guarantee, Clauses clauses) {
  return every_program([&](const Machine& plan) {
    Outcomes outcomes(plan, latest_version, clauses);
    return guarantee(plan, outcomes);
  });
}

TEST(RuleSet, LeavesEveryLegalProgramAScheduleAndKeepsItsGuarantees) {
  size_t programs = 0;
  every_program([&](const Machine& plan) {
    ++programs;
    Outcomes outcomes(plan, latest_version);
    EXPECT_EQ(outcomes.consistent(), true) << to_text(plan.written());
    for (Guarantee guarantee : {destructors_follow_releases, destructors_follow_commands,
                                host_memory_is_free_in_the_destructor, error_data_is_free_in_the_destructor}) {
      EXPECT_TRUE(guarantee(plan, outcomes)) << to_text(plan.written());
    }
    return !testing::Test::HasFailure();
  });
  EXPECT_GT(programs, 500);
  RecordProperty("programs", static_cast<int>(programs));
}

TEST(RuleSet, LosesEachGuaranteeWithTheClauseThatItNeeds) {
  EXPECT_FALSE(always(destructors_follow_releases, without(Clause::released_first)));
  EXPECT_FALSE(always(destructors_follow_commands, without(Clause::command_keeps_memory)));
  EXPECT_FALSE(always(host_memory_is_free_in_the_destructor, without(Clause::slice_destructors_first)));
  EXPECT_FALSE(always(host_memory_is_free_in_the_destructor, without(Clause::function_before_finish)));
  EXPECT_FALSE(always(error_data_is_free_in_the_destructor, without(Clause::notify_stops)));
}

// No rule can be taken out to make a contradiction, so here one is put in: an old destructor must also come first.
TEST(RuleSet, WouldShowAContradiction) {
  EXPECT_FALSE(every_program([](const Machine& plan) {
    Outcomes outcomes(plan, latest_version);
    std::vector<Moment> oldest_first;
    std::ranges::transform(plan[Id{2}].callbacks, std::back_inserter(oldest_first), began);
    return outcomes.admits(oldest_first) == true;
  }));
}

TEST(RuleSet, HasNoClauseThatTheOthersImplyUnlessItIsMarked) {
  Clauses needed;
  const auto look = [&](const Machine& plan) {
    const History history(plan, latest_version);
    for (const auto& [first, second, clause] : order_of(history).constraints) {
      if (is_link(clause) || needed[static_cast<size_t>(clause)]) continue;
      needed[static_cast<size_t>(clause)] =
          Outcomes(plan, latest_version, without(clause)).admits(std::array{second, first}) == true;
    }
    return true;
  };
  every_program(look, scene, 2);
  every_program(look,
                "ctx = context; p = program ctx; build p; kernel p; on_destroy p; on_destroy p; "
                "release p; on_destroy ctx; on_destroy ctx; release ctx",
                0);
  every_program(
      look,
      "ctx = context; q = queue ctx; b = buffer ctx; on_destroy b; c = command_buffer q holding; record_fill c b; "
      "finalize c; release b; submit q c",
      0);
  for (size_t position = 0; !is_link(static_cast<Clause>(position)); ++position) {
    EXPECT_EQ(needed[position], !is_implied(static_cast<Clause>(position))) << info(static_cast<Clause>(position)).text;
  }
}

TEST(Outcomes, SayWhetherAnAnswerRestsOnAnInference) {
  const Machine plan =
      plan_of("c = context; p = buffer c; s = sub_buffer p; a = on_destroy p; b = on_destroy s; z = on_destroy p");
  Outcomes outcomes(plan, latest_version);
  const Possibility parent_first = outcomes.may_precede(began(Id{3}), began(Id{4}));
  EXPECT_TRUE(parent_first.is == May::forbidden && parent_first.inferred && !parent_first.reasons.empty());
  const Possibility oldest_first = outcomes.may_precede(began(Id{3}), began(Id{5}));
  EXPECT_TRUE(oldest_first.is == May::forbidden && !oldest_first.inferred);
}

TEST(Outcomes, GiveAWitnessThatHasTheOrderAskedFor) {
  const Machine plan = plan_of("c = context; u = user_event c; a = on_complete u; b = on_complete u; set u");
  const Possibility answer = Outcomes(plan, latest_version).may_precede(began(Id{3}), began(Id{2}));
  EXPECT_THAT(answer.witness, testing::ElementsAre(entered(Id{4}), began(Id{3}), began(Id{2})));
}

TEST(Outcomes, KeepTheOrderOfCommandsUntilOneMayBeTerminated) {
  const Machine plan = plan_of(
      "c = context; q = queue c; a = marker q; b = marker q; finish q; "
      "u = user_event c; x = marker q after u; y = marker q; f = fail u");
  Outcomes outcomes(plan, latest_version);
  EXPECT_EQ(outcomes.may_precede(started(Id{3}), completed(Id{2})).is, May::forbidden);
  EXPECT_EQ(outcomes.may_precede(started(Id{7}), entered(Id{8})).is, May::forbidden);
  EXPECT_EQ(outcomes.may_precede(started(Id{7}), completed(Id{6})).is, May::allowed);
}

TEST(Outcomes, LeaveCtrlCToTheProgram) {
  static std::atomic<int> heard;
  const auto earlier = std::signal(SIGINT, [](int) { ++heard; });
  std::atomic<bool> solved = false;
  const std::jthread solver([&] {
    const Machine plan = plan_of("c = context; u = user_event c; a = on_complete u; b = on_complete u; set u");
    for (int round = 0; round < 100; ++round) Outcomes(plan, latest_version).may_precede(began(Id{3}), began(Id{2}));
    solved = true;
  });
  int sent = 0;
  for (; !solved; ++sent) std::raise(SIGINT);
  EXPECT_EQ(heard.exchange(0), sent);
  std::signal(SIGINT, earlier);
}

TEST(Outcomes, DependOnTheVersion) {
  const Machine plan = plan_of("c = context; q = queue c; b = buffer c; write q b blocking");
  EXPECT_EQ(Outcomes(plan, {1, 2}).may_precede(returned(Id{3}), completed(Id{3})).is, May::allowed);
  EXPECT_EQ(Outcomes(plan, {2, 2}).may_precede(returned(Id{3}), completed(Id{3})).is, May::forbidden);
}

}  // namespace
}  // namespace cllife

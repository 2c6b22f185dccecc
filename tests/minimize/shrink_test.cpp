#include "minimize/shrink.hpp"

#include "fuzz/generator.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

const std::vector<Shape>& needle() {
  static const std::vector<Shape> shapes{
      Shape(parse_program("c = context; b = buffer c; s = sub_buffer b; on_destroy s"))};
  return shapes;
}

Machine haystack(Random& random) {
  while (true) {
    Machine plan = generate(random, Support::everything());
    if (plan.written().ops.size() > 30 && contains_any(plan.program(), needle())) return plan;
  }
}

TEST(Shrink, FindsTheSmallestProgramThatFails) {
  Random random(1);
  for (int round = 0; round < 10; ++round) {
    const Machine least = shrink(
        haystack(random), [](const Machine& plan) { return contains_any(plan.program(), needle()); },
        [] { return false; });
    EXPECT_EQ(to_text(least.written()), to_text(Program{Listing{needle().front().pattern().ops, {}}}));
  }
}

TEST(Shrink, NeverLosesAFlakyFailure) {
  Random random(2);
  const Machine start = haystack(random);
  const Machine least = shrink(
      start, [&](const Machine& plan) { return contains_any(plan.program(), needle()) && !random.one_in(3); },
      [] { return false; });
  EXPECT_TRUE(contains_any(least.program(), needle()));
  EXPECT_LT(least.written().ops.size(), start.written().ops.size() / 2);
}

TEST(Shrink, PutsAReadInThePlaceOfWhateverReachesTheBuffer) {
  const auto uses_buffer = [](const Machine& plan) {
    const Id buffer = plan.objects(Kind::buffer).first();
    return buffer != Id::none && !(plan[buffer].needed_by & plan.commands()).empty();
  };
  const std::string scene = "ctx = context; q = queue ctx; buf = buffer ctx; ";
  for (const char* use : {"view = image_view ctx buf; fill q view",
                          "cmds = command_buffer q; record_fill cmds buf; finalize cmds; submit q cmds",
                          "prog = program ctx; build prog; kern = kernel prog; set_arg kern buf; launch q kern"}) {
    EXPECT_EQ(shrink(plan_of(scene + use), uses_buffer, [] { return false; }).written().ops,
              parse_program(scene + "read q buf").ops)
        << use;
  }
}

TEST(Shrink, PutsABarrierInThePlaceOfItsOlderForms) {
  const auto has_fence = [](const Machine& plan) {
    return std::ranges::any_of(plan.program().ops, [](const Op& op) { return op.is(Effect::fence); });
  };
  const std::string scene = "ctx = context; q = queue ctx; ";
  for (const char* older : {"old_barrier q", "ev = marker q; old_wait q after ev"}) {
    EXPECT_EQ(shrink(plan_of(scene + older), has_fence, [] { return false; }).written().ops,
              parse_program(scene + "barrier q").ops);
  }
}

TEST(Shrink, TriesABufferForAnImageAndACopyForBorrowedMemory) {
  const auto reads_known_data = [](const Machine& plan) {
    const auto& ops = plan.program().ops;
    return std::ranges::any_of(ops, [&](const Op& op) {
      return op.is(Effect::to_host) && ops[op.args[1]].options.meets({Option::use_host_ptr, Option::copy_host_ptr});
    });
  };
  const std::string scene = "ctx = context; q = queue ctx; ";
  const Machine start = plan_of(scene + "img = image ctx use_host_ptr; read q img");
  EXPECT_EQ(shrink(start, reads_known_data, [] { return false; }).written().ops,
            parse_program(scene + "buf = buffer ctx copy_host_ptr; read q buf").ops);
}

TEST(Shrink, TriesTheBufferUnderAnImageWithTheSameVerb) {
  const auto maps = [](const Machine& plan) {
    return std::ranges::any_of(plan.program().ops, [](const Op& op) { return op.is(Effect::maps); });
  };
  const std::string scene = "ctx = context; q = queue ctx; buf = buffer ctx; ";
  const Machine start = plan_of(scene + "view = image_view ctx buf; map q view");
  EXPECT_EQ(shrink(start, maps, [] { return false; }).written().ops, parse_program(scene + "map q buf").ops);
}

TEST(Shrink, TriesABufferForSharedMemory) {
  const auto launches = [](const Machine& plan) { return plan.program().has(Call::launch); };
  const std::string scene = "ctx = context; q = queue ctx; prog = program ctx; build prog; kern = kernel prog; ";
  for (const char* maker : {"svm", "usm_host"}) {
    const Machine start = plan_of(scene + "shared = " + maker + " ctx; set_arg kern shared; launch q kern");
    EXPECT_EQ(shrink(start, launches, [] { return false; }).written().ops,
              parse_program(scene + "buf = buffer ctx; set_arg kern buf; launch q kern").ops);
  }
}

TEST(Shrink, SlicesEachStatementTogetherWithTheCulprit) {
  const Machine plan = plan_of("c = context; q = queue c; b = buffer c; u = user_event c; set u; read q b; finish q");
  const std::vector<Machine> parts = slices_beside(plan, Id{6});
  const auto ops = parts | std::views::transform([](const Machine& part) { return part.written().ops; });
  EXPECT_EQ(ops.front(), parse_program("c = context; q = queue c; finish q").ops);
  EXPECT_TRUE(
      std::ranges::contains(ops, parse_program("c = context; q = queue c; b = buffer c; read q b; finish q").ops));
  for (const Machine& part : parts) EXPECT_LE(part.written().ops.size(), 5);
}

TEST(Shrink, TriesBothOrdersOfThreadsThatNeedNotRace) {
  // It fails if the fill can come before the read.
  const auto may_fill_first = [](const Machine& plan) {
    const auto& ops = plan.program().ops;
    const auto read = std::ranges::find(ops, Call::read, &Op::call);
    const auto fill = std::ranges::find(ops, Call::fill, &Op::call);
    if (read == ops.end() || fill == ops.end()) return false;
    return fill < read || (read->block != Id::none && fill->block != Id::none);
  };
  const std::string scene = "ctx = context; q = queue ctx; buf = buffer ctx; ";
  const Machine start = plan_of(scene + "buf2 = buffer ctx; thread { read q buf }; thread { fill q buf2 }");
  EXPECT_EQ(shrink(start, may_fill_first, [] { return false; }).written().ops,
            parse_program(scene + "fill q buf; read q buf").ops);
}

TEST(Shrink, TriesSourceForAnyOtherWayToMakeAProgram) {
  const auto has_program = [](const Machine& plan) { return !plan.objects(Kind::program).empty(); };
  for (const char* maker : {"ctx = context; program_il ctx", "ctx = context; program_built_in ctx"}) {
    EXPECT_EQ(shrink(plan_of(maker), has_program, [] { return false; }).written().ops,
              parse_program("ctx = context; program ctx").ops);
  }
}

TEST(Filter, AvoidsAShapeWhoseLastCallIsSpoiledToo) {
  const Avoidance first{.shapes = {Shape(parse_program("ctx = context; q = queue ctx; barrier q"))}};
  Avoidance second = first;
  second.shapes.emplace_back(parse_program("ctx = context; user_event ctx"));
  Filter filter(parse_avoidance(to_text(second), first));
  const auto kept = [&](const std::string& last) {
    return rebuild(parse_program("ctx = context; q = queue ctx; " + last), Support::everything(), {}, &filter)
               .written()
               .ops.size() == 3;
  };
  EXPECT_FALSE(kept("barrier q refused=count_without_list"));
  EXPECT_FALSE(kept("user_event ctx"));
  EXPECT_TRUE(kept("marker q refused=count_without_list"));
}

TEST(Shape, NeedsTheSameObjectsInTheSameOrder) {
  const std::vector<Shape> shapes{
      Shape(parse_program("c = context; q = queue c; u = user_event c; fail u; marker q after u"))};
  const auto matches = [&](const std::string& rest) {
    return contains_any(
        plan_of("c = context; u = user_event c; v = user_event c; q = queue c; b = buffer c\n" + rest).program(),
        shapes);
  };
  EXPECT_TRUE(matches("fail u; count b; read q b after v u"));
  EXPECT_FALSE(matches("read q b after u; fail u"));
  EXPECT_FALSE(matches("fail v; read q b after u"));
}

TEST(Generator, GivesTheSameProgramsForTheSameSeed) {
  Random first(5);
  Random second(5);
  EXPECT_EQ(generate(first, Support::everything()).program(), generate(second, Support::everything()).program());
}

TEST(Generator, MakesEveryCallThatALegalProgramCan) {
  Random random(3);
  std::bitset<max_calls> seen;
  const size_t makeable =
      call_table.size() - static_cast<size_t>(std::ranges::count(call_table, Topic::never, &CallInfo::topic));
  for (int round = 0; round < 60'000 && seen.count() < makeable; ++round) {
    for (const Op& op : generate(random, Support::everything()).written().ops)
      seen.set(static_cast<size_t>(op.form().call));
  }
  for (const CallInfo& row : call_table)
    EXPECT_EQ(seen[static_cast<size_t>(row.call)], row.topic != Topic::never) << row.function << " " << row.verb;
}

}  // namespace
}  // namespace cllife

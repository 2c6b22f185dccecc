#include "minimize/shrink.hpp"
#include "model/text.hpp"
#include "properties/programs.hpp"

namespace cllife {
namespace {

/// Legal as a user's file would be found legal: read from its text by a model that has seen nothing else.
bool is_legal(const Program& program, Support support = Support::everything()) {
  Machine machine(support);
  return !first_rejection(parse_program(to_text(program)), machine);
}

TEST(Programs, AreLegalOnWhateverTheDriverSupports) {
  expect_property([] {
    const Support support{*rc::gen::elementOf(std::vector<Version>{{1, 0}, {1, 1}, {1, 2}, {2, 0}, {2, 2}, {3, 1}}),
                          Flags<Capability>::from_bits(static_cast<uint32_t>(*seeds()))};
    const Program program = *programs(support);
    RC_ASSERT(is_legal(program, support));
    RC_ASSERT(support.covers(program.needs()));
  });
}

TEST(Programs, StayLegalUnderMutationAndCrossover) {
  expect_property([] {
    Random random(*seeds());
    Program program = *programs();
    const Program other = *programs();
    for (int round = 0; round < 6; ++round) {
      program = (round == 3 ? cross_over(program, other, random, Support::everything())
                            : mutate(program, random, Support::everything()))
                    .written();
      RC_ASSERT(is_legal(program));
    }
  });
}

TEST(Programs, StayLegalAndGetSimplerUnderShrinking) {
  expect_property([] {
    Random random(*seeds());
    const Program program = *programs();
    for (const Shrink& step : shrinks(program, Support::everything())) {
      const std::optional<Machine> smaller = random.one_in(8) ? step() : std::nullopt;
      if (!smaller) continue;
      RC_ASSERT(is_legal(smaller->written()));
      RC_ASSERT(complexity(smaller->program()) < complexity(program));
    }
  });
}

TEST(Programs, RoundTripThroughTheirText) {
  expect_property([] {
    const Program program = *programs();
    const std::string text = to_text(program);
    RC_ASSERT(parse_program(text) == program);
    RC_ASSERT(to_text(parse_program(text)) == text);
  });
}

TEST(Programs, ContainTheirOwnShapeUntilItIsAvoided) {
  expect_property([] {
    const Program program = *programs();
    RC_PRE(!program.ops.empty());
    const std::vector<Shape> shapes{Shape(program)};
    const Machine plan = admit(program);
    RC_ASSERT(contains_any(plan.program(), shapes));
    Filter filter({shapes, {}});
    RC_ASSERT(!contains_any(rebuild(program, plan.support(), {}, &filter).program(), shapes));
  });
}

}  // namespace
}  // namespace cllife

#include "campaign/causes.hpp"

#include "fuzz/avoidance.hpp"
#include "tests/helpers.hpp"

namespace cllife {
namespace {

Cause cause_of(const char* program) {
  return {{Rule::event_callback_delivered, Verdict::suspect, "lost", "", ""}, {}, parse_program(program), false};
}

TEST(Causes, OfAPlainProgramAreNotThoseOfAFailedEvent) {
  const Cause failed = cause_of("c = context; u = user_event c; on_complete u; fail u");
  const Cause plain = cause_of("c = context; u = user_event c; on_complete u; on_complete u");
  EXPECT_TRUE(failed.same_as(cause_of("c = context; u = user_event c; fail u; on_complete u")));
  EXPECT_FALSE(plain.same_as(failed));
  EXPECT_FALSE(plain.is_particular());
}

TEST(Dampers, SpareOtherUsesOfAFeature) {
  const std::vector ways{parse_program("c = context; q = queue c out_of_order; barrier q; barrier q"),
                         parse_program("c = context; q = queue c out_of_order; barrier q; barrier q; marker q")};
  Avoidance avoidance;
  avoidance.damp(ways, 2);
  ASSERT_EQ(avoidance.dampers.size(), 1);
  EXPECT_TRUE(covers(gist(ways[1]), avoidance.dampers[0].gist));
  EXPECT_FALSE(
      covers(gist(parse_program("c = context; q = queue c; barrier q; barrier q")), avoidance.dampers[0].gist));
}

}  // namespace
}  // namespace cllife
